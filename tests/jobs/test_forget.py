from support import contents, ids
from synthetic import Scene, across, person

import survidx


def test_a_forgotten_clip_leaves_the_disk_and_stays_away_under_another_id(tmp_path, index):
    walks = [across(person(1), 1, 7, y=0.6), across(person(2), 1, 7, y=0.97, leftward=True)]
    survidx.ingest(Scene(walks, person_height=0.25).write(tmp_path / "a.mp4", 9), index=index)
    doomed, kept = sorted(survidx.clips(boxes=True, index=index), key=lambda clip: clip.boxes[0][1])
    crops, histograms = survidx.crops(doomed.id, index=index), set(index.glob("cache/*"))
    assert any(crops[0][-100:] in content for content in contents(index).values())

    survidx.forget([doomed.id[:6]], index=index)
    assert ids(index) == [kept.id]
    assert not any(crop[-100:] in content for crop in crops for content in contents(index).values())
    assert histograms.isdisjoint(index.glob("cache/*"))

    # Ignoring the edges makes both start later, which gives them new ids.
    (index / "survidx.toml").write_text("ignore = [[0, 0, 0.15, 1], [0.85, 0, 0.15, 1]]")
    survidx.reindex(index=index)
    (left,) = survidx.clips(boxes=True, index=index)
    assert left.id != kept.id
    assert left.boxes[0][1] > left.boxes[-1][1]
