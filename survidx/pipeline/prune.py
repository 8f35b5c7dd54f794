"""Take what is superseded, forgotten, expired or folded off the disk, by writing segments again without it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace

from survidx.pipeline.catalogue.fold import Folding
from survidx.pipeline.catalogue.tables import camera_of, utc_s_of
from survidx.pipeline.extract.dispatch import store
from survidx.pipeline.scan.placing import Placed
from survidx.store.bookmarks import StoredBookmarks
from survidx.store.files import UNFINISHED_SUFFIX, delete
from survidx.store.folder import IndexFolder
from survidx.store.segments import Segment, StoredStretch, WholeStretch

# Writing a segment again costs describing its clips again, so folding must halve its slots and spare this many.
MIN_FOLDED_SLOTS = 20
MERGED, MERGED_RANKS = 8, 3  # a segment is small while it has fewer than 8 ** 3 tracks and slots


def prune(
    folder: IndexFolder,
    stored: Sequence[StoredStretch],
    kept: Sequence[StoredStretch],
    unwanted_tracks: Set[str],
    placed: Mapping[str, Placed],
    folding: Folding,
) -> list[StoredStretch]:
    """Return the kept stretches, rewriting each segment that holds anything unwanted or is worth folding.

    The old segments stay until `sweep`.
    """
    sizes: dict[str, int] = {}
    for stretch in stored:
        sizes[stretch.segment] = max(sizes.get(stretch.segment, 0), stretch.number + 1)
    by_segment = defaultdict(list)
    for stretch in kept:
        by_segment[stretch.segment].append(stretch)
    pruned = []
    for name, stretches in by_segment.items():
        heads = [folding.folded(stretch.head) for stretch in stretches]
        slots_left = sum(len(head.slots) for head in heads)
        if (
            len(stretches) < sizes[name]
            or any(track.id in unwanted_tracks for head in heads for track in head.tracks)
            or sum(len(stretch.head.slots) for stretch in stretches) - slots_left >= max(MIN_FOLDED_SLOTS, slots_left)
        ):
            segment = Segment(folder, name)
            wholes = (segment.whole(s._replace(head=head)) for s, head in zip(stretches, heads, strict=True))
            stretches = store(folder, [_without(whole, unwanted_tracks) for whole in wholes], placed)
        pruned += stretches
    return pruned


def merge(folder: IndexFolder, stretches: Sequence[StoredStretch], placed: Mapping[str, Placed]) -> list[StoredStretch]:
    """Return the stretches, having written small segments of like size as one wherever there are `MERGED` of them.

    So no stretch is merged more than a few times. Each camera's latest may yet grow, and its segment is left alone.
    """
    dated = (stretch for stretch in stretches if placed[stretch.head.slots[-1].recording_id].stamp)
    latest = {camera_of(s, placed): s.segment for s in sorted(dated, key=lambda stretch: utc_s_of(stretch, 0, placed))}
    by_segment, sizes, growing = defaultdict(list), Counter[str](), set(latest.values())
    for stretch in stretches:
        by_segment[stretch.segment].append(stretch)
        sizes[stretch.segment] += len(stretch.head.tracks) + len(stretch.head.slots)
    for rank in range(MERGED_RANKS):
        small = sorted((size, name) for name, size in sizes.items() if MERGED**rank <= size < MERGED ** (rank + 1))
        names = [name for _, name in small if name not in growing]
        for first in range(0, len(names) - MERGED + 1, MERGED):
            wholes: list[WholeStretch] = []
            for name in names[first : first + MERGED]:
                wholes += map(Segment(folder, name).whole, by_segment.pop(name))
            merged, size = store(folder, wholes, placed), sum(map(sizes.pop, names[first : first + MERGED]))
            by_segment[merged[0].segment], sizes[merged[0].segment] = merged, size
    return [stretch for own in by_segment.values() for stretch in own]


def _without(stretch: WholeStretch, unwanted: Set[str]) -> WholeStretch:
    """The stretch without the unwanted tracks."""
    head = stretch.head
    kept = [number for number, track in enumerate(head.tracks) if track.id not in unwanted]
    if len(kept) == len(head.tracks):
        return stretch
    renumbered = {old: new for new, old in enumerate(kept)}
    pairs = tuple((renumbered[a], renumbered[b]) for a, b in head.side_by_side if a in renumbered and b in renumbered)
    # The backdrop goes too: somebody who stood still for long is in it.
    head = replace(head, tracks=tuple(head.tracks[n] for n in kept), side_by_side=pairs, has_backdrop=False)
    crops, times_s = [stretch.crops_jpeg[n] for n in kept], [stretch.crop_times_s[n] for n in kept]
    return WholeStretch(head, [stretch.boxes[n] for n in kept], crops, times_s, b"")


def sweep(folder: IndexFolder, published: Iterable[str]) -> None:
    """Delete what the published index does not list, and what killed runs left half written."""
    listed = set(published)
    for name in set(folder.segment_names()) - listed:
        delete(folder.segment_file(name))
    for path in folder.cache.glob("*.h5"):
        if path.name.partition(".")[0] not in listed:
            delete(path)
    for place in folder.path, folder.segments, folder.cache:
        for path in place.glob(f"*{UNFINISHED_SUFFIX}"):
            delete(path)
    delete(folder.next_file)
    StoredBookmarks(folder).drop_old()
