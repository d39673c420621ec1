"""Whole analyses of files as phones send them, and the pictures made from them."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from solewatch.analysis import pictures, polygons
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.photo import decode, inspect
from solewatch.errors import Problem
from testkit.photos import encode, marker_card, turned, with_marker

PX_PER_MM = 12


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer.load()


@pytest.fixture(scope="module")
def ulcer(data):
    """A training photo with one clear ulcer, and that ulcer's mask."""
    for path in sorted((data / "fuseg/train/masks").iterdir()):
        mask = np.asarray(Image.open(path).convert("L"))
        if 6000 < np.count_nonzero(mask) < 12_000 and cv2.connectedComponents(mask)[0] == 2:
            return data / "fuseg/train/images" / f"{path.stem}.jpg", mask > 0
    raise AssertionError("no suitable photo")


def opened(data):
    return Image.open(io.BytesIO(data))


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def assert_bare(data):
    picture = opened(data)
    assert set(picture.info) <= {"jfif", "jfif_version", "jfif_unit", "jfif_density"}
    assert [name for name, _ in getattr(picture, "applist", [])] in ([], ["APP0"])


def test_all_eight_orientations_give_the_same_area_with_everything_lined_up(analyzer, ulcer):
    path, truth = ulcer
    upright = opened(with_marker(path, PX_PER_MM, zoom=3, format="PNG"))
    expected = np.zeros(upright.size[::-1], bool)
    expected[: 3 * truth.shape[0], : 3 * truth.shape[1]] = truth.repeat(3, 0).repeat(3, 1)
    areas, masks = [], []
    for orientation in range(1, 9):
        data = turned(upright, orientation)
        analysis = analyzer.analyze(data)
        areas.append(analysis.area_cm2)
        assert analysis.area_cm2 == pytest.approx(analysis.area_px / PX_PER_MM**2 / 100, rel=0.005)

        mask = np.asarray(opened(pictures.mask_png(analysis)))
        assert np.unique(mask).tolist() == [0, 255]
        assert np.count_nonzero(mask) == pytest.approx(analysis.area_px, rel=0.002)
        masks.append(mask > 0)
        assert dice(masks[-1], expected) > 0.7
        assert dice(masks[-1], masks[0]) > 0.98

        for max_side in (None, 700):
            overlay = np.asarray(opened(pictures.overlay_jpeg(data, analysis, max_side)), int)
            zoom = overlay.shape[1] / upright.width
            x, y = (np.array(analysis.regions[0].outline) * zoom).astype(int).T
            assert np.mean(overlay[y, x, 1] > overlay[y, x, 0]) > 0.9
    assert areas == pytest.approx([areas[0]] * 8, rel=0.02)


def test_the_eight_sample_orientations_show_one_scene(data):
    first, *others = (
        decode((data / f"phone/orientation-{n}.jpg").read_bytes()).rgb for n in range(1, 9)
    )
    assert max(cv2.absdiff(first, other).mean() for other in others) < 5


def test_every_phone_file_is_analysed_and_served_without_metadata(analyzer, data):
    paths = sorted((data / "phone").iterdir())
    assert len(paths) >= 17
    for path in paths:
        file = path.read_bytes()
        analysis = analyzer.analyze(file)
        viewed = ImageOps.exif_transpose(Image.open(path))
        assert (analysis.image.width, analysis.image.height) == viewed.size, path.name
        assert opened(pictures.mask_png(analysis)).size == viewed.size
        served = pictures.overlay_jpeg(file, analysis, 400)
        assert max(opened(served).size) == min(400, max(viewed.size))
        assert_bare(served)
        with pytest.raises(Problem, match="truncated"):
            inspect(file[: len(file) // 3])


def test_no_served_picture_keeps_a_location_or_a_comment(data):
    source = Image.open(data / "phone/iphone4-gps.jpg")
    assert source.getexif().get_ifd(0x8825)
    file = encode(source, exif=source.info["exif"], comment="Ward 4", xmp=b"<x>Ward 4</x>")
    for served, long_px in (
        (pictures.image_jpeg(file), 1296),
        (pictures.thumbnail_jpeg(file), 320),
    ):
        assert_bare(served)
        assert b"Ward 4" not in served
        assert max(opened(served).size) == long_px


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "HEIF"])
def test_every_format_is_measured_alike(analyzer, ulcer, kind):
    jpeg, other = (analyzer.analyze(with_marker(ulcer[0], format=name)) for name in ("JPEG", kind))
    assert other.area_cm2 / other.area_px == pytest.approx(jpeg.area_cm2 / jpeg.area_px, rel=0.01)
    assert other.area_px == pytest.approx(jpeg.area_px, rel=0.1)  # each codec smooths differently


@pytest.mark.parametrize("tint", [(255, 255, 255), (255, 120, 110)])
def test_a_marker_is_never_outlined_even_when_it_lies_on_the_wound(analyzer, ulcer, tint):
    path, truth = ulcer
    picture = Image.open(path)
    card = ImageOps.colorize(marker_card(1.8), "black", tint)
    y, x = np.argwhere(truth).mean(axis=0).astype(int) - card.width // 2
    picture.paste(card, (x, y))
    analysis = analyzer.analyze(encode(picture))
    (corners,) = analysis.scale.markers
    assert polygons.area(np.array(corners)) == pytest.approx(36**2, rel=0.02)
    mask = np.asarray(opened(pictures.mask_png(analysis)))
    assert mask.any()
    assert not mask[y + 9 : y + 45, x + 9 : x + 45].any()
