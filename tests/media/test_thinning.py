import random

import pytest
from media.films import X264, X264_B, X265, film, steady

from survidx.media.decode import read_pictures
from survidx.media.probe import probe

REFRESHING = {**X264, "x264-params": "intra-refresh=1"}


def pictures(path, from_s=0, **options):
    """Each frame's pixels, by its number."""
    found, losses = probe(str(path)), []
    read = read_pictures(str(path), found, [(from_s, found.duration_s)], losses=losses, **options)
    frames = {round(picture.time_s * 4): picture.small(96, 64).tobytes() for picture in read}
    assert not losses
    return frames


@pytest.mark.parametrize("muxer", ["mp4", "mpegts"])
@pytest.mark.parametrize(("codec", "options"), [("libx264", X264), ("libx265", X265)])
def test_frames_between_the_last_one_due_and_a_keyframe_are_left_out(tmp_path, muxer, codec, options):
    film(path := tmp_path / "cam", steady(39), muxer=muxer, codec=codec, options=options)
    whole, rng = pictures(path), random.Random(0)
    for threads in 1, 3, 1, 3:
        first, step = rng.randrange(16), rng.randint(2, 5)
        due = range(first, 39, step)
        # Groups are 8 frames long, and no keyframe ends the last.
        needed = [n for n in range(first, 39) if n % 8 == 0 or n >= 32 or any(d >= n and d // 8 == n // 8 for d in due)]
        assert pictures(path, first / 4, step_s=step / 4 - 0.01, threads=threads) == {n: whole[n] for n in needed}


@pytest.mark.parametrize("options", [REFRESHING, X264_B])
def test_no_frame_is_left_out_where_later_ones_may_need_it(tmp_path, options):
    film(path := tmp_path / "cam.mp4", steady(40), options=options)
    assert pictures(path, step_s=0.99) == pictures(path)
