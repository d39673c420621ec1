import io
import struct
import zlib
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from solewatch.analysis import photo
from solewatch.errors import Problem
from testkit.photos import encode, exif, turned

FORMATS = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "WEBP": "image/webp",
    "AVIF": "image/avif",
    "HEIF": "image/heic",
}
SKIN = (200, 120, 90)


def noisy(width=96, height=64):
    pixels = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC)


def refusal(data, read=photo.inspect):
    with pytest.raises(Problem) as caught:
        read(data)
    return caught.value.status, caught.value.code


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def jpeg_claiming(width, height):
    data = encode(noisy())
    at = data.index(b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]


def png_claiming(width, height):
    data = encode(noisy(), "PNG")
    return data[:8] + chunk(b"IHDR", struct.pack(">II", width, height) + data[24:29]) + data[33:]


def colour_of(data):
    return photo.decode(data).rgb[8, 8].tolist()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_format_is_told_by_content(kind):
    header = photo.inspect(encode(noisy(), kind))
    assert (header.media_type, header.size.width, header.size.height) == (FORMATS[kind], 96, 64)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_cut_anywhere_is_refused_as_truncated(kind):
    data = encode(noisy(), kind)
    for length in [*range(40, len(data), 37), len(data) - 1]:
        assert refusal(data[:length]) == (422, "truncated_image"), length


def test_the_end_of_an_embedded_thumbnail_does_not_pass_for_the_photos():
    data = encode(noisy(), comment=encode(noisy(16, 16)))
    assert refusal(data[:-200]) == (422, "truncated_image")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("video", [b"\0\0\0\x18ftypmp42" + bytes(range(256)), b"\1\0\0\0mpvd\0"])
def test_a_motion_photo_is_read_as_its_still(kind, video):
    still = encode(noisy(), kind)
    assert np.array_equal(photo.decode(still + video).rgb, photo.decode(still).rgb)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", (422, "empty_file")),
        (b"%PDF-1.7 a letter", (415, "not_an_image")),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", (415, "not_an_image")),
        (encode(noisy(), "GIF"), (415, "not_an_image")),
        (b"\xff\xd8\xff\xd9", (422, "damaged_image")),
        (encode(noisy())[:-2] + b"\xff\xda\0\2" * 100 + b"\xff\xd9", (422, "damaged_image")),
        (jpeg_claiming(12000, 10001), (413, "too_many_pixels")),
        (png_claiming(8000, 6501), (413, "too_many_pixels")),
        (png_claiming(1, 40_000_000), (413, "too_many_pixels")),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
def test_bad_files_are_refused_by_name(data, expected):
    assert refusal(data) == expected


def test_the_limits_themselves_are_allowed():
    assert photo.inspect(jpeg_claiming(12000, 10000)).size.height == 10000
    assert photo.inspect(png_claiming(8000, 6500)).size.height == 6500
    largest = encode(noisy()).ljust(photo.MAX_BYTES, b"\0")
    assert photo.inspect(largest).size.width == 96
    assert refusal(largest + b"\0") == (413, "file_too_large")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_a_corrupt_file_is_read_or_refused_but_never_crashes(kind):
    rng = np.random.default_rng(0)
    clean = encode(noisy(), kind, exif=exif(6, DateTimeOriginal="2024:05:06 07:08:09"))
    refused = 0
    for _ in range(80):
        data = bytearray(clean)
        for at in rng.integers(0, min(len(data), 700), 3):
            data[at] = rng.integers(256)
        try:
            assert photo.decode(bytes(data)).rgb.shape[2] == 3
        except Problem:
            refused += 1
    assert refused


@pytest.mark.parametrize("size", [(8000, 6000), (12000, 9000)])
def test_a_huge_jpeg_gives_an_ordinary_working_copy(size):
    decoded = photo.decode(encode(Image.new("L", size, 90)))
    assert decoded.rgb.shape == (750, 1000, 3)
    assert decoded.to_working(size).tolist() == pytest.approx([1000, 750])


@pytest.mark.parametrize(("size", "kind"), [((3600, 240), "JPEG"), ((3603, 241), "PNG")])
def test_one_pass_gives_what_two_would(size, kind):
    data = turned(noisy(*size), 6, kind)
    (decoded, picture), alone = photo.decode_and_render(data), photo.decode(data)
    assert np.array_equal(decoded.rgb, alone.rgb) and np.array_equal(decoded.detail, alone.detail)
    assert np.array_equal(picture, photo.render(data, None))


@pytest.mark.parametrize("size", [(1800, 64), (1801, 64), (3000, 96), (3456, 96), (4032, 96)])
def test_the_working_copy_is_the_photo_at_900_pixels_or_more(size):
    smooth = noisy(400, 16).resize(size, Image.Resampling.BICUBIC)
    rgb = photo.decode(encode(smooth, "PNG")).rgb
    assert 900 <= rgb.shape[1] <= 1150
    assert np.abs(rgb - np.asarray(smooth.resize(rgb.shape[1::-1]), int)).mean() < 1


@pytest.mark.parametrize("size", [(1, 1), (3, 5000), (5000, 2), (1001, 999)])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_odd_sizes_decode(size, kind):
    decoded = photo.decode(encode(Image.new("RGB", size, SKIN), kind))
    assert np.abs(decoded.rgb - np.array(SKIN)).max() <= 2
    assert decoded.to_working(size) == pytest.approx(decoded.rgb.shape[1::-1])


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(kind, orientation):
    decoded = photo.decode(turned(noisy(), orientation, kind))
    assert (decoded.size.width, decoded.size.height) == (96, 64)
    assert np.abs(decoded.rgb - np.asarray(noisy(), int)).mean() < 12


def test_a_png_may_give_its_orientation_after_its_pixels():
    data = encode(noisy(), "PNG")
    late = data[:-12] + chunk(b"eXIf", exif(6)[6:]) + data[-12:]
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(late)))
    assert expected.size == (64, 96)
    assert np.array_equal(photo.decode(late).rgb, expected)


@pytest.mark.parametrize("broken", [exif(0), exif(9), b"Exif\0\0nonsense"])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_is_ignored(kind, broken):
    assert photo.decode(encode(noisy(), kind, exif=broken)).rgb.shape == (64, 96, 3)


NAIVE = datetime.fromisoformat("2024-05-06T07:08:09")


@pytest.mark.parametrize(
    ("time", "offset", "expected"),
    [
        ("2024:05:06 07:08:09", "-03:30", NAIVE.replace(tzinfo=timezone(-timedelta(hours=3.5)))),
        ("2024:05:06 07:08:09", "", NAIVE),
        ("2024:05:06 07:08:09\0", "   :  ", NAIVE),
        ("2024:05:06 07:08:09", "00", NAIVE),
        ("2024-05-06 07:08:09", "", NAIVE),
        ("0000:00:00 00:00:00", "", None),
        ("    :  :     :  :  ", "", None),
        ("1970:01:01 00:00:07", "", None),
        ("2024:05:06", "+02:00", None),
        ("", "+02:00", None),
    ],
)
def test_the_capture_time(time, offset, expected):
    data = encode(noisy(), exif=exif(DateTimeOriginal=time, OffsetTimeOriginal=offset))
    assert photo.inspect(data).taken_at == expected


def test_the_lens_is_read_and_a_zoom_of_zero_means_none():
    tags = exif(FocalLength=5.7, FocalLengthIn35mmFilm=26, DigitalZoomRatio=0.0)
    lens = photo.inspect(encode(noisy(), exif=tags)).lens
    assert (lens.focal_mm, lens.focal_35mm, lens.digital_zoom) == (5.7, 26, 1)


@pytest.mark.parametrize(
    ("mode", "value", "expected"),
    [
        ("L", 90, [90] * 3),
        ("1", 1, [255] * 3),
        ("I;16", 90 * 257, [90] * 3),
        ("LA", (90, 255), [90] * 3),
        ("P", SKIN, list(SKIN)),
        ("RGBA", (*SKIN, 255), list(SKIN)),
        ("RGBA", (*SKIN, 0), [255] * 3),
    ],
)
def test_every_pixel_format_becomes_rgb(mode, value, expected):
    assert colour_of(encode(Image.new(mode, (32, 32), value), "PNG")) == expected


def test_display_p3_becomes_srgb_however_it_is_declared(data):
    flat = Image.new("RGB", (64, 64), SKIN)
    profile = Image.open(data / "phone/pixel6-ultrahdr-p3.jpg").info["icc_profile"]
    expected = ImageCms.profileToProfile(flat, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert expected.getpixel((0, 0))[0] > SKIN[0] + 8
    png = encode(flat, "PNG")
    for file in [
        *(encode(flat, kind, icc_profile=profile) for kind in FORMATS),
        encode(flat, "HEIF", color_primaries=12, transfer_characteristics=13),
        png[:33] + chunk(b"cICP", bytes([12, 13, 0, 1])) + png[33:],
    ]:
        assert colour_of(file) == pytest.approx(expected.getpixel((0, 0)), abs=3)


def test_a_broken_or_unsuitable_profile_is_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert colour_of(encode(Image.new("RGB", (32, 32), SKIN), "PNG", icc_profile=b"x")) == [*SKIN]
    assert colour_of(encode(Image.new("L", (32, 32), 90), icc_profile=srgb)) == [90] * 3
