from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from media.films import film, film_bytes, number_in, save, steady

from survidx.media.decode import read_pictures
from survidx.media.picture import Picture
from survidx.media.probe import probe

LOSSLESS = {"preset": "ultrafast", "qp": "0"}


def smooth(number=0, size=(192, 128)):
    return cv2.resize(np.random.default_rng(0).integers(30, 220, (4, 6, 3), np.uint8), size)


def pictures(path):
    found = probe(path)
    return list(read_pictures(path, found, [(0, found.duration_s)], losses=[]))


def error(image, expected):
    assert image.shape == expected.shape
    assert image.dtype == np.uint8
    return np.abs(image.astype(int) - expected).mean()


@pytest.mark.parametrize(
    "pixels", ["yuv420p", "yuvj420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv411p", "nv12", "yuyv422", "rgb24"]
)
def test_colours_are_true_in_every_layout(pixels):
    image = smooth()
    picture = Picture(av.VideoFrame.from_ndarray(image, "bgr24").reformat(format=pixels), 0, 192, 128)
    assert error(picture.crop((31, 17, 45, 91), 200), image[17:108, 31:76]) < 2
    assert error(picture.small(40, 27), cv2.resize(image, (40, 27), interpolation=cv2.INTER_AREA)) < 2


@pytest.mark.parametrize("matrix", ["ITU601", "ITU709"])
@pytest.mark.parametrize("levels", ["MPEG", "JPEG"])
def test_the_colour_matrix_and_range_are_obeyed(matrix, levels):
    image = np.full((32, 32, 3), (20, 230, 40), np.uint8)
    frame = av.VideoFrame.from_ndarray(image, "bgr24")
    frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=levels)
    assert error(Picture(frame, 0, 32, 32).small(8, 8), image[:8, :8]) < 2


@pytest.mark.parametrize("pixels", ["gray", "gray10le", "yuv420p10le"])
def test_grey_and_deep_files_keep_their_brightness(tmp_path, pixels):
    grey = np.repeat(smooth()[..., :1], 3, axis=2)
    options = {**LOSSLESS, "color_range": "pc" if pixels.startswith("gray") else "tv"}
    path = film(tmp_path / "cam.mp4", [0], size=(192, 128), draw=lambda *_: grey, pixels=pixels, options=options)
    assert error(pictures(path)[0].crop((0, 0, 192, 128), 128), grey) < 1.5


@pytest.mark.parametrize("turns", range(4))
def test_a_rotation_flag_is_applied(tmp_path, turns):
    def flag(stream):
        stream.set_display_rotation(90 * turns)

    (picture,) = pictures(film(tmp_path / "cam.mp4", [0], size=(192, 128), draw=smooth, options=LOSSLESS, prepare=flag))
    upright = np.ascontiguousarray(np.rot90(smooth(), turns))
    assert (picture.height, picture.width) == upright.shape[:2]
    assert error(picture.crop((9, 21, 40, 90), 100), upright[21:111, 9:49]) < 2
    assert error(picture.small(30, 20), cv2.resize(upright, (30, 20), interpolation=cv2.INTER_AREA)) < 2.5


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    (picture,) = pictures(film(tmp_path / "cam.mp4", [0], size=(96, 128), draw=smooth, options=LOSSLESS, prepare=widen))
    assert (picture.width, picture.height) == (192, 128)
    assert error(picture.crop((101, 20, 40, 90), 100), smooth()[20:110, 101:141]) < 2.5


def test_boxes_keep_their_meaning_when_the_size_changes(tmp_path):
    halves = [film_bytes(steady(4), muxer="mpegts", size=size, first=77) for size in ((96, 64), (192, 96))]
    later = pictures(save(tmp_path / "cam.ts", b"".join(halves)))[4]
    assert (later.width, later.height, number_in(later.crop((0, 0, 96, 64), 64))) == (96, 64, 77)


def test_interlaced_frames_show_one_moment(tmp_path):
    combed = np.zeros((64, 96, 3), np.uint8)
    combed[::2] = 200
    options = {"preset": "ultrafast", "qp": "5", "x264-params": "tff=1"}
    picture = pictures(film(tmp_path / "cam.mp4", steady(2), draw=lambda *_: combed, options=options))[0]
    assert error(picture.crop((10, 11, 20, 30), 100), np.full((30, 20, 3), 200)) < 3


def test_shrinking_averages_fine_detail_away():
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920), np.uint8)
    picture = Picture(av.VideoFrame.from_ndarray(noise, "gray"), 0, 1920, 1080)
    assert picture.small(400, 225).std() < 1.1 * noise.std() / 4.8
    assert picture.crop((100, 100, 400, 800), 100).std() < 1.1 * noise.std() / 8


@pytest.mark.parametrize(
    ("box", "shape"),
    [
        ((-5, -5, 20, 30), (25, 15)),
        ((180, 100, 50, 50), (28, 12)),
        ((500, 500, 0, 0), (1, 1)),
        ((0, 0, 1, 128), (64, 1)),
    ],
)
def test_a_crop_is_cut_to_the_picture_and_never_empty(box, shape):
    picture = Picture(av.VideoFrame.from_ndarray(smooth(), "bgr24").reformat(format="yuv420p"), 0, 192, 128)
    assert picture.crop(box, 64).shape == (*shape, 3)
