"""Take what is superseded, forgotten or expired off the disk, by writing segments again without it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace

from survidx.pipeline.extract.dispatch import store
from survidx.pipeline.scan.placing import Placed
from survidx.store.files import UNFINISHED_SUFFIX
from survidx.store.folder import IndexFolder
from survidx.store.segments import Segment, StoredStretch, WholeStretch


def prune(
    folder: IndexFolder,
    stored: Sequence[StoredStretch],
    kept: Sequence[StoredStretch],
    unwanted_tracks: Set[str],
    placed: Mapping[str, Placed],
) -> list[StoredStretch]:
    """The kept stretches, in segments that hold nothing else. The old segments stay until `sweep`."""
    sizes: dict[str, int] = {}
    for stretch in stored:
        sizes[stretch.segment] = max(sizes.get(stretch.segment, 0), stretch.number + 1)
    by_segment = defaultdict(list)
    for stretch in kept:
        by_segment[stretch.segment].append(stretch)
    pruned = []
    for name, stretches in by_segment.items():
        if len(stretches) < sizes[name] or any(t.id in unwanted_tracks for s in stretches for t in s.head.tracks):
            segment = Segment(folder, name)
            stretches = store(folder, [_without(segment.whole(s), unwanted_tracks) for s in stretches], placed)
        pruned += stretches
    return pruned


def _without(stretch: WholeStretch, unwanted: Set[str]) -> WholeStretch:
    head = stretch.head
    kept = [number for number, track in enumerate(head.tracks) if track.id not in unwanted]
    if len(kept) == len(head.tracks):
        return stretch
    renumbered = {old: new for new, old in enumerate(kept)}
    pairs = tuple((renumbered[a], renumbered[b]) for a, b in head.side_by_side if a in renumbered and b in renumbered)
    # The backdrop goes too: somebody who stood still for long is in it.
    head = replace(head, tracks=tuple(head.tracks[n] for n in kept), side_by_side=pairs, has_backdrop=False)
    return WholeStretch(head, [stretch.boxes[n] for n in kept], [stretch.crops_jpeg[n] for n in kept], b"")


def sweep(folder: IndexFolder, published: Iterable[str]) -> None:
    """Delete what the published index does not list, and what killed runs left half written."""
    listed = set(published)
    for name in set(folder.segment_names()) - listed:
        folder.segment_file(name).unlink()
    for path in folder.cache.glob("*.h5"):
        if path.name.partition(".")[0] not in listed:
            path.unlink()
    for place in folder.path, folder.segments, folder.cache:
        for path in place.glob(f"*{UNFINISHED_SUFFIX}"):
            path.unlink()
