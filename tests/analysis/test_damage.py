"""Lost picture data is refused, and a fault that leaves the picture whole is not."""

import io
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from typer.testing import CliRunner

from solewatch.analysis import containers, pictures
from solewatch.analysis.photo import decode, decode_and_render, render
from solewatch.cli import app
from solewatch.errors import Problem
from testkit.damage import DAMAGE, ENCODINGS, encoded, filled_in, is_refused
from testkit.photos import encode

JPEGS = [name for name in ENCODINGS if name.startswith("JPEG")]
PHONE_FILES = [
    "iphone4-gps.jpg",
    "lumix-mpo.jpg",
    "pixel6-ultrahdr-p3.jpg",
    "htc-gps.webp",
    "srgb.avif",
    "iphone8-rotated-p3.heic",
    "iphone13-gps-gainmap.heic",
]
END = b"\xff\xd9"


@pytest.fixture(scope="module")
def scene():
    rng = np.random.default_rng(0)
    shapes = Image.fromarray(rng.integers(40, 216, (12, 16, 3), np.uint8)).resize((512, 384))
    return Image.fromarray(np.asarray(shapes) + rng.integers(0, 12, (384, 512, 3), np.uint8))


@pytest.fixture(scope="module")
def files(scene):
    return {name: encoded(scene, *encoding) for name, encoding in ENCODINGS.items()}


def code_of(file, read=decode):
    with pytest.raises(Problem) as caught:
        read(file)
    return caught.value.code


def assert_same_picture(file, original):
    assert file != original
    assert np.array_equal(decode(file).rgb, decode(original).rgb)


def zeroed(file, part):
    at = file.index(part)
    return file[:at] + bytes(len(part)) + file[at + len(part) :]


@pytest.mark.parametrize("name", ["damaged-cut.jpg", "damaged-hole.jpg"])
def test_a_damaged_photo_is_refused_but_can_still_be_viewed(data, name):
    path = data / "cases" / name
    file = path.read_bytes()
    assert code_of(file) == code_of(file, decode_and_render) == "damaged_image"
    for view in (pictures.image_jpeg, pictures.rendition_jpeg, pictures.thumbnail_jpeg):
        width, height = Image.open(io.BytesIO(view(file))).size
        assert width / height == pytest.approx(3 / 4, abs=0.01)
    error = json.loads(CliRunner().invoke(app, ["analyze", str(path)]).stdout)["error"]
    assert error["code"] == "damaged_image"
    assert "take a new photo" in error["message"]


def test_no_other_photo_is_refused(data):
    paths = [*(data / "phone").iterdir(), *(data / "cases").iterdir()]
    paths += sorted(data.rglob("*.jpg"))[::8]
    refused = {path.name for path in paths if is_refused(path.read_bytes())}
    assert refused == {"damaged-cut.jpg", "damaged-hole.jpg"}


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_checks_change_no_pixel(files, name):
    assert np.array_equal(decode(files[name]).rgb, decode(files[name], strict=False).rgb)


@pytest.mark.parametrize("size", [(3001, 67), (35, 6003), (12001, 3), (25000, 40)])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_is_shrunk_as_pillow_shrinks_it(scene, size, mode):
    file = encode(scene.resize(size).convert(mode))
    assert np.array_equal(decode(file).detail, decode(file, strict=False).detail)


@pytest.mark.parametrize("name", ENCODINGS)
@given(share=st.floats(0.1, 0.95))
def test_a_file_cut_anywhere_is_refused_even_with_its_end_restored(files, name, share):
    file = files[name]
    assert is_refused(DAMAGE["cut, end restored"](file, int(len(file) * share)))


# Zeros are valid lossless WebP data, which its decoder refuses only by chance.
@pytest.mark.parametrize("name", [name for name in ENCODINGS if name != "WebP, lossless"])
@pytest.mark.parametrize("kind", ["hole", "zeroed block"])
def test_nearly_every_lost_block_is_refused(files, name, kind):
    file = files[name]
    offsets = np.random.default_rng(0).integers(len(file) // 10, len(file) * 9 // 10, 20)
    assert sum(is_refused(DAMAGE[kind](file, at)) for at in offsets) >= 18


@pytest.mark.parametrize("name", PHONE_FILES)
def test_a_phone_file_with_a_zeroed_block_is_refused(data, name):
    file = (data / "phone" / name).read_bytes()
    assert code_of(DAMAGE["zeroed block"](file, len(file) // 2)) == "damaged_image"


@given(from_end=st.integers(13, 5000))
def test_any_flipped_byte_in_the_pixels_of_a_png_is_refused(files, from_end):
    assert is_refused(DAMAGE["flipped byte"](files["PNG"], len(files["PNG"]) - from_end))


def test_at_least_a_fifth_of_flipped_bytes_in_a_jpeg_are_refused(files):
    file = files["JPEG"]
    offsets = np.random.default_rng(0).integers(1000, len(file) * 3 // 4, 200)
    spoilt = [DAMAGE["flipped byte"](file, at) for at in offsets]
    assert sum(map(is_refused, spoilt)) >= 40


@pytest.mark.parametrize("name", JPEGS)
def test_a_jpeg_whose_end_is_zeros_is_not_taken_for_a_padded_one(files, name):
    file = files[name]
    assert code_of(file[:-6000] + bytes(5998) + END) == "damaged_image"


def test_a_progressive_jpeg_that_lacks_whole_scans_is_refused(files):
    file = files["JPEG, progressive"]
    starts = [found.start() for found in re.finditer(b"\xff\xda", file)]
    assert {code_of(file[:at] + END) for at in starts[1:]} == {"damaged_image"}


def test_a_missing_tile_is_refused(files):
    file = files["HEIC, tiled"]
    tiles = list(containers.heif_tiles(file))
    assert len(tiles) == 4
    for tile in tiles:
        assert code_of(zeroed(file, tile)) == "damaged_image"
    # A motion photo's video keeps the file as long as its header says.
    assert code_of(file.replace(tiles[1], b"") + b"\xff" * len(tiles[1])) == "damaged_image"


HARMLESS = {
    "bytes between segments": lambda file: file.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
    "bytes before the end": lambda file: file[:-2] + bytes(range(1, 200)) + END,
    "zeros before the end": lambda file: file[:-2] + bytes(5000) + END,
    "fill before the end": lambda file: file[:-2] + b"\xff" * 5000 + END,
    "bytes after the end": lambda file: file + file[:999],
    "a broken thumbnail": lambda file: (
        file[:2] + b"\xff\xe1\0\x0cExif\0\0\xff\xd8\xff\xda" + file[2:]
    ),
    "a broken profile": lambda file: file[:2] + b"\xff\xe2\0\x11ICC_PROFILE\0\7\2x" + file[2:],
    "a new JFIF version": lambda file: (
        file[:2] + b"\xff\xe0\0\x10JFIF\0\2\0\0\0\1\0\1\0\0" + file[2:]
    ),
}


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize("fault", HARMLESS)
def test_a_harmless_fault_is_accepted_and_hides_no_loss(files, name, fault):
    file, add_fault = files[name], HARMLESS[fault]
    assert_same_picture(add_fault(file), file)
    assert code_of(add_fault(DAMAGE["hole"](file, len(file) // 3))) == "damaged_image"


@pytest.mark.parametrize("marker", [b"\xff\xd3", END])
@given(stray=st.lists(st.integers(0, 254), min_size=1, max_size=12).map(bytes))
def test_a_few_stray_bytes_after_coded_data_are_accepted(files, marker, stray):
    file = files["JPEG, restart markers"]
    assert_same_picture(file.replace(marker, stray + marker, 1), file)


def test_stray_bytes_at_a_restart_marker_hide_no_later_loss(files):
    file = files["JPEG, restart markers"].replace(b"\xff\xd1", b"stray bytes\xff\xd1", 1)
    assert code_of(DAMAGE["cut, end restored"](file, len(file) // 2)) == "damaged_image"


def test_zeros_in_the_unused_fields_of_a_scan_header_are_accepted(files):
    assert_same_picture(files["JPEG"].replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1), files["JPEG"])


def test_a_jpeg_with_rare_subsampling_is_read(scene):
    file = encode(scene.convert("CMYK"), subsampling=2)
    assert np.abs(decode(file).rgb - np.asarray(scene, int)).mean() < 5


@pytest.mark.parametrize("name", ["pixel6-ultrahdr-p3.jpg", "lumix-mpo.jpg"])
def test_a_damaged_gain_map_or_second_picture_is_ignored(data, name):
    file = (data / "phone" / name).read_bytes()
    assert_same_picture(file[:-3000], file)
    assert_same_picture(DAMAGE["zeroed block"](file, len(file) - 3000), file)


@pytest.mark.parametrize("name", ["iphone13-gps-gainmap.heic", "iphone8-rotated-p3.heic"])
def test_a_damaged_heic_gain_map_or_thumbnail_is_ignored(data, name):
    file = (data / "phone" / name).read_bytes()
    others = file[file.index(b"mdat") :]
    for tile in containers.heif_tiles(file):
        others = others.replace(tile, b"|end|")
    largest = max(others.split(b"|end|"), key=len)
    middle = len(largest) // 2
    assert_same_picture(zeroed(file, largest[middle : middle + 500]), file)


def test_a_damaged_comment_in_a_png_is_ignored(files):
    file = files["PNG"]
    assert_same_picture(file[:33] + b"\0\0\0\3tEXta\0b" + bytes(4) + file[33:], file)


@pytest.mark.parametrize("fill", ["grey", "smear"])
@given(share=st.floats(0.1, 0.8), turns=st.integers(0, 3), quality=st.integers(70, 95))
def test_a_photo_that_was_filled_in_and_saved_again_is_refused(scene, fill, share, turns, quality):
    picture = filled_in(scene, share, fill).rotate(90 * turns, expand=True)
    assert code_of(encode(picture, quality=quality)) == "damaged_image"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_the_cut_photo_is_still_refused_after_it_is_saved_again(data, kind):
    viewed = render((data / "cases/damaged-cut.jpg").read_bytes(), 800)
    assert code_of(encode(viewed, kind)) == "damaged_image"


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize(
    ("border", "colour"),
    [((0, 0, 0, 600), "black"), ((0, 0, 200, 0), "white"), ((0, 100), "grey"), (150, "grey")],
)
def test_padding_is_not_damage(scene, name, border, colour):
    padded = ImageOps.expand(scene, border, colour)
    assert decode(encoded(padded, *ENCODINGS[name])).size.height == padded.height


def test_the_zeros_of_a_padded_lossless_webp_are_not_damage(scene):
    padded = ImageOps.expand(scene, (0, 0, 40, 200))
    file = encode(padded, "WEBP", lossless=True, method=0, quality=0)
    assert bytes(4000) in file
    assert np.array_equal(decode(file).rgb, padded)


def test_a_foot_on_a_plain_grey_ground_is_not_damage(scene):
    ground = Image.new("RGB", (800, 600), "grey")
    ground.paste(scene, (150, 0))
    assert decode(encode(ground)).size.width == 800
