"""Join pieces into routes across crossings and occlusions, where colour and motion leave no doubt."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from survidx.vision import boxes, kind, likeness
from survidx.vision.boxes import Rect, Size
from survidx.vision.links import MAX_COST, Link, find_links
from survidx.vision.pieces import Piece
from survidx.vision.routes import Route, trace

_GROUP_BULK = 1.45  # in areas of one person
_MIN_SIGHTINGS = 2  # a piece seen less often is only passed through
_MIN_MARGIN = 0.5  # by which a link must beat its rivals


def join(pieces: Sequence[Piece], size: Size, light_switches_s: Sequence[float]) -> list[Route]:
    """The routes of real things. `pieces` are in order of their start; `size` is that of the working picture."""
    if not pieces:
        return []
    bulk = likeness.bulks(pieces, size)
    singles = [p for p in pieces if len(p.blobs) >= _MIN_SIGHTINGS and not _is_group(p, bulk)]
    chosen = _choose(list(find_links(singles, size, light_switches_s)), singles)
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
    for relatives, own, theirs in (piece.parents, 0, -1), (piece.children, -1, 0):
        # Where sizes are not yet known, a wide piece that comes apart in whole figures gives itself away.
        height = boxes.height(piece.blobs[own].rect)
        whole = [r for r in relatives if len(r.blobs) > 2 and boxes.height(r.blobs[theirs].rect) > 0.8 * height]
        if len(whole) > 1 and np.median([boxes.width(b.rect) / boxes.height(b.rect) for b in piece.blobs]) > 0.55:
            return True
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


def _share_within(rect: Rect, other: Rect) -> float:
    other = boxes.padded(other, 0.05 * boxes.height(other))
    return boxes.overlap(rect, other) * min(1.0, 1.5 * boxes.area(other) / boxes.area(rect))


def _choose(links: list[Link], singles: Sequence[Piece]) -> dict[Piece, Link]:
    """Take the clear links, pool the colours of what they join, and look again. Keyed by the earlier piece."""
    chosen: dict[Piece, Link] = {}
    if not links:
        return chosen
    # Kept up to date for the two ends of each chain.
    colour, other_end = likeness.colours(singles), {piece: piece for piece in singles}
    weight = {piece: float(min(len(piece.blobs), 25)) for piece in singles}

    def cost(link: Link) -> float:
        if not link.colour_counts:
            return link.motion_cost
        gap = colour[link.before] - colour[link.after]
        return link.motion_cost + float(gap @ gap) / (0.25 + 2 / weight[link.before] + 2 / weight[link.after])

    for limit in np.repeat(np.linspace(MAX_COST / 3, MAX_COST, 5), 2):
        costs = {link: cost(link) for link in links}
        rivals: defaultdict[tuple[Piece, bool], list[Link]] = defaultdict(list)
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


def _exclude_each_other(a: Link, b: Link) -> bool:
    """Of two links with one end in common, whether the other ends were in view at once, and so are two people."""
    one, other = (a.after, b.after) if a.before is b.before else (a.before, b.before)
    return one.times_s[0] <= other.times_s[-1] and other.times_s[0] <= one.times_s[-1]
