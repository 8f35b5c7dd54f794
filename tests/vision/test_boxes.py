import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.vision import boxes

quick = settings(derandomize=True, deadline=None, max_examples=60)


def rects(least):
    place, side = st.integers(least, 30), st.integers(1, 20)
    return st.builds(lambda x, y, w, h: (x, y, x + w, y + h), place, place, side, side)


@quick
@given(rects(0), rects(0))
def test_overlap_equals_counting_pixels(a, b):
    masks = np.zeros((2, 50, 50), bool)
    masks[0][boxes.window(a)] = masks[1][boxes.window(b)] = True
    assert boxes.overlap(a, b) == pytest.approx(masks.all(axis=0).sum() / masks.sum(axis=(1, 2)).min())


@quick
@given(rects(-25), st.integers(1, 4000), st.integers(1, 4000))
def test_a_box_has_at_least_one_pixel_and_lies_in_the_frame(rect, width, height):
    x, y, w, h = boxes.to_box(rect, (32, 24), (width, height))
    assert 0 <= x < x + w <= width
    assert 0 <= y < y + h <= height
