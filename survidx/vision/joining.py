"""Join pieces into routes across crossings and occlusions, where colour and motion leave no doubt."""

import bisect
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from survidx.vision import boxes, kind, likeness
from survidx.vision.pieces import Piece
from survidx.vision.routes import Route, trace

_MAX_HIDDEN_S = 3.0
_MAX_TWICE_S = 0.45
_MAX_APART_S = 1.0
_MAX_IN_GROUP_S = 40.0
_MAX_GROUPS_SEARCHED = 60
_GROUP_BULK = 1.45
_MIN_SIGHTINGS = 2  # a piece seen less often is only passed through
_MAX_COST = 6.5  # of colour and motion together; higher mixes people, lower splits visits
_MIN_MARGIN = 0.5  # by which a link must beat its rivals


@dataclass(frozen=True, eq=False)
class _Link:
    """The chance that one piece goes on as another."""

    before: Piece
    after: Piece
    via: tuple[Piece, ...]
    motion_cost: float
    is_sure: bool  # nobody else came near, so that colour has no say


def join(pieces: Sequence[Piece], size: tuple[int, int]) -> list[Route]:
    """`pieces` are in order of their start; `size` is that of the working picture."""
    if not pieces:
        return []
    bulk = likeness.bulks(pieces, size)
    singles = [p for p in pieces if len(p.blobs) >= _MIN_SIGHTINGS and not _is_group(p, bulk)]
    chosen = _choose(list(_links(singles, size)), singles)
    members = Counter(group for link in chosen.values() for group in link.via)
    continued = {link.after for link in chosen.values()}
    chains = []
    for piece in (piece for piece in singles if piece not in continued):
        chains.append([piece])
        while link := chosen.get(chains[-1][-1]):
            chains[-1].append(link.after)

    routes: list[Route] = []
    alone = set(singles)

    def crowd_beside(piece: Piece, is_later: bool) -> list[Piece]:
        """The groups that a route's end goes on in, while there is one way on and room in it."""
        groups = []
        while len(next_ones := piece.children if is_later else piece.parents) == 1:
            (piece,) = next_ones
            if piece in alone or members[piece] >= max(2, round(bulk[piece])):
                break
            members[piece] += 1
            groups.append(piece)
        return groups if is_later else groups[::-1]

    for chain in sorted(chains, key=lambda chain: -sum(len(piece.blobs) for piece in chain)):
        if not _is_explained(chain, routes):
            between = [chosen[piece].via for piece in chain[:-1]]
            route = trace(chain, [crowd_beside(chain[0], False), *between, crowd_beside(chain[-1], True)])
            if kind.is_real(route, size):
                routes.append(route)
    # People who never come apart are better found together than not at all.
    lonely = [p for p in pieces if p not in alone and len(p.blobs) >= _MIN_SIGHTINGS and not _is_taken(p, routes)]
    return routes + [route for piece in lonely if kind.is_real(route := trace([piece], [(), ()]), size)]


def _is_group(piece: Piece, bulk: dict[Piece, float]) -> bool:
    for relatives in piece.parents, piece.children:
        if len(relatives) > 1 and bulk[piece] > 1.2 * max(1.0, *(min(bulk[r], 1.2) for r in relatives)):
            return True
    is_vehicle = kind.is_vehicle_like(piece.blobs[len(piece.blobs) // 2])
    return bulk[piece] > _GROUP_BULK and bool(piece.parents or piece.children) and not is_vehicle


def _is_taken(group: Piece, routes: Sequence[Route]) -> bool:
    return any(group in route.groups for route in routes) or _is_explained([group], routes)


def _is_explained(chain: Sequence[Piece], routes: Sequence[Route]) -> bool:
    """Whether pieces lie mostly where a longer route already is: a fragment, or a glimpse of somebody hidden."""
    times_s = [time_s for piece in chain for time_s in piece.times_s]
    rects = [blob.rect for piece in chain for blob in piece.blobs]
    for route in routes:
        if route.times_s[0] <= times_s[len(times_s) // 2] <= route.times_s[-1]:
            shares = [_share_within(a, b) for a, b in zip(rects, route.at(times_s).tolist(), strict=True)]
            if sum(shares) > 0.6 * len(shares):
                return True
    return False


def _share_within(rect: boxes.Rect, other: boxes.Rect) -> float:
    other = boxes.padded(other, 0.05 * boxes.height(other))
    return boxes.overlap(rect, other) * min(1.0, 1.5 * boxes.area(other) / boxes.area(rect))


def _links(singles: Sequence[Piece], size: tuple[int, int]) -> Iterator[_Link]:
    starts_s, alone = [piece.times_s[0] for piece in singles], set(singles)
    entries = {piece: _motion(piece, 0) for piece in singles}
    for before in singles:
        end_s, leaving = before.times_s[-1], _motion(before, -1)
        ways, has_left = _ways_through_groups(before, alone), _heads_out(before.rect, leaving[1], size)
        reunion = _reunion(before)
        # Passing a post, somebody shows on both of its sides for a moment.
        from_s = end_s if before.children else max(end_s - _MAX_TWICE_S, before.times_s[len(before.blobs) // 2])
        soon = singles[bisect.bisect_right(starts_s, from_s) : bisect.bisect_right(starts_s, end_s + _MAX_HIDDEN_S)]
        for after in dict.fromkeys([*ways, *soon]):
            gap_s = max(0.0, after.times_s[0] - end_s)
            if not gap_s and (after.parents or after.times_s[-1] <= end_s):
                continue
            short, tall = sorted(
                max(boxes.height(b.rect) for b in near) for near in (before.blobs[-5:], after.blobs[:5])
            )
            way = entries[after][0] - leaving[0]
            misses = [math.hypot(*(way - velocity * gap_s)) / tall for velocity in (leaving[1], entries[after][1])]
            cost = (sum(misses) / 2 / (0.2 + 0.25 * gap_s)) ** 2
            if after in ways:
                cost = min(cost, 2 + 0.1 * cost) + 0.1 * min(gap_s, 10)
            else:
                cost += 1 + 0.3 * gap_s
            cost += 4 * max(0.0, math.log(tall / short) - 0.3 - 0.05 * gap_s)
            if has_left and not ways.get(after):
                cost += 4.5 + gap_s  # who comes in need not be who went out
            is_sure = after is reunion and after in ways and not has_left
            if is_sure or cost < _MAX_COST:
                yield _Link(before, after, ways.get(after, ()), 0.0 if is_sure else cost, is_sure)


def _reunion(start: Piece) -> Piece | None:
    """The piece in which all fragments of another are soon together again, if nothing else has joined them."""
    family, waiting = {start}, list(start.children)
    while waiting:
        piece = min(waiting, key=lambda piece: piece.times_s[0])
        if piece.times_s[0] - start.times_s[-1] > _MAX_APART_S or not family.issuperset(piece.parents):
            return None
        family.add(piece)
        waiting = [other for other in waiting if other is not piece]
        if not waiting:
            return piece if len(piece.parents) > 1 else None
        waiting += piece.children
    return None


def _ways_through_groups(start: Piece, alone: set[Piece]) -> dict[Piece, tuple[Piece, ...]]:
    """The single pieces that descend from one, each with the groups on the way."""
    ways: dict[Piece, tuple[Piece, ...]] = {}
    queue: deque[tuple[Piece, tuple[Piece, ...]]] = deque([(start, ())])
    while queue and len(ways) < _MAX_GROUPS_SEARCHED:
        piece, via = queue.popleft()
        for child in piece.children:
            if child not in ways and child.times_s[0] - start.times_s[-1] < _MAX_IN_GROUP_S:
                ways[child] = via
                if child not in alone or len(child.parents) > 1 or len(child.children) > 1:
                    queue.append((child, (*via, child)))
    return {piece: via for piece, via in ways.items() if piece in alone}


def _motion(piece: Piece, end: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Place and velocity at a piece's first (0) or last (-1) sighting, where its own box is often only a part."""
    count = max(2, sum(abs(time_s - piece.times_s[end]) <= 1.1 for time_s in piece.times_s))
    near = slice(-count, None) if end else slice(count)
    times_s = np.array(piece.times_s[near]) - piece.times_s[end]
    centres = np.array([boxes.centre(blob.rect) for blob in piece.blobs[near]])
    weights = np.array([blob.pixels for blob in piece.blobs[near]], float) ** 2
    weights /= weights.sum()
    mean_s, mean = weights @ times_s, weights @ centres
    velocity = (weights * (times_s - mean_s)) @ centres / (weights @ (times_s - mean_s) ** 2 + 1e-3)
    return mean - velocity * mean_s, velocity


def _heads_out(rect: boxes.Rect, velocity: NDArray[np.float64], size: tuple[int, int]) -> bool:
    outward = np.concatenate([-velocity, velocity])
    return any(outward[side] > 0.15 * boxes.height(rect) for side in boxes.edges_touched(rect, size))


def _choose(links: list[_Link], singles: Sequence[Piece]) -> dict[Piece, _Link]:
    """Take the clear links, pool the colours of what they join, and look again. Keyed by the earlier piece."""
    chosen: dict[Piece, _Link] = {}
    if not links:
        return chosen
    # Kept up to date for the two ends of each chain.
    colour, other_end = likeness.colours(singles), {piece: piece for piece in singles}
    weight = {piece: float(min(len(piece.blobs), 25)) for piece in singles}

    def cost(link: _Link) -> float:
        if link.is_sure:
            return 0.0
        gap = colour[link.before] - colour[link.after]
        return link.motion_cost + float(gap @ gap) / (0.25 + 2 / weight[link.before] + 2 / weight[link.after])

    for limit in np.repeat(np.linspace(_MAX_COST / 3, _MAX_COST, 5), 2):
        costs = {link: cost(link) for link in links}
        rivals: defaultdict[tuple[Piece, bool], list[_Link]] = defaultdict(list)
        for link in links:
            rivals[link.before, True].append(link)
            rivals[link.after, False].append(link)
        continued: set[Piece] = set()
        for link in sorted((link for link in links if costs[link] < limit), key=costs.__getitem__):
            if link.before in chosen or link.after in continued:
                continue
            close = [
                rival
                for rival in rivals[link.before, True] + rivals[link.after, False]
                if rival is not link and costs[rival] < costs[link] + _MIN_MARGIN
                if rival.before not in chosen and rival.after not in continued
            ]
            if any(_exclude_each_other(link, rival) for rival in close):
                continue
            link = min([link, *close], key=lambda link: link.after.times_s[0] - link.before.times_s[-1])
            chosen[link.before] = link
            continued.add(link.after)
            a, b = link.before, link.after
            pooled = (weight[a] * colour[a] + weight[b] * colour[b]) / (weight[a] + weight[b])
            first, last, total = other_end[a], other_end[b], weight[a] + weight[b]
            other_end[first], other_end[last] = last, first
            colour[first] = colour[last] = pooled
            weight[first] = weight[last] = total
        links = [link for link in links if link.before not in chosen and link.after not in continued]
    return chosen


def _exclude_each_other(a: _Link, b: _Link) -> bool:
    """Of two links with one end in common, whether the other ends were in view at once, and so are two people."""
    one, other = (a.after, b.after) if a.before is b.before else (a.before, b.before)
    return one.times_s[0] <= other.times_s[-1] and other.times_s[0] <= one.times_s[-1]
