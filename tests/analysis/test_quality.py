import cv2
import numpy as np
import pytest
from PIL import Image

from solewatch.analysis.photo import decode
from solewatch.analysis.quality import check_photo, needs_retake
from solewatch.analysis.result import ImageSize
from testkit import scenes
from testkit.photos import encode
from testkit.spoiling import blurred, on_white, retake_codes


@pytest.fixture(scope="module")
def photos(data):
    paths = sorted((data / "fuseg/train/images").iterdir())[::40]
    return [decode(path.read_bytes()).rgb for path in paths]


def with_sharp_surroundings(rgb):
    mixed = rgb.copy()
    middle = np.s_[rgb.shape[0] // 8 : -rgb.shape[0] // 8, rgb.shape[1] // 8 : -rgb.shape[1] // 8]
    mixed[middle] = blurred(rgb, 0.02)[middle]
    return mixed


@pytest.mark.parametrize(
    "change",
    [
        lambda rgb: rgb,
        lambda rgb: rgb // 2,
        lambda rgb: on_white(rgb // 2),
        lambda rgb: cv2.resize(rgb, None, fx=3, fy=3),
        lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY),
    ],
    ids=["as taken", "darker", "on a burnt-out sheet", "enlarged", "greyscale"],
)
def test_clinic_photos_pass(photos, change):
    assert [code for rgb in photos for code in retake_codes(change(rgb))] == []


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda rgb: blurred(rgb, 0.01), "blurred"),
        (lambda rgb: blurred(rgb // 2, 0.01), "blurred"),
        (lambda rgb: cv2.blur(rgb, (1, 30)), "blurred"),
        (with_sharp_surroundings, "blurred"),
        (lambda rgb: rgb // 6, "dark"),
        (lambda rgb: cv2.convertScaleAbs(rgb, alpha=3), "overexposed"),
        (lambda rgb: rgb // 8 + 220, "overexposed"),
    ],
    ids=["unfocused", "dark skin", "shaken", "focus behind", "dark", "burnt", "washed out"],
)
def test_spoiled_photos_are_sent_back_with_the_cause(photos, change, code):
    caught = [retake_codes(change(rgb)) == [code] for rgb in photos]
    assert np.mean(caught) >= 0.9


@pytest.mark.parametrize("skin", scenes.SKIN_TONES)
@pytest.mark.parametrize("aim", [(0, 0), (120, 60)])
def test_a_small_sharp_wound_on_featureless_skin_passes(skin, aim):
    wound = scenes.blob(0.5, np.random.default_rng(0))
    size = ImageSize(width=1000, height=750)
    scene = scenes.Scene(wound, (), 480, aim=aim, blur_px=0.6, skin=skin, size=size)
    assert check_photo(decode(scenes.render(scene))) == []


@pytest.mark.parametrize("size", [(1, 1), (320, 240), (2000, 3)])
def test_a_small_photo_is_noted_but_not_sent_back(size):
    notes = check_photo(decode(encode(Image.new("RGB", size, (190, 140, 110)))))
    assert [note.code for note in notes] == ["low_resolution"]
    assert not needs_retake(notes)


@pytest.mark.parametrize(("colour", "code"), [("black", "dark"), ("white", "overexposed")])
def test_a_blank_photo_is_sent_back(colour, code):
    notes = check_photo(decode(encode(Image.new("RGB", (800, 600), colour))))
    assert [note.code for note in notes] == [code]
    assert needs_retake(notes)
