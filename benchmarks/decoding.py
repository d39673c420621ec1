"""Time and peak memory of decoding each format (Linux only), and how much damage is refused."""

import argparse
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.timing import medians_ms
from solewatch.analysis import containers
from solewatch.analysis.photo import decode, inspect
from testkit.damage import (
    DAMAGE,
    ENCODINGS,
    QUICK_HEVC,
    encoded,
    filled_in,
    is_refused,
)

MP_12, MP_48, MP_108 = (4032, 3024), (8000, 6000), (12000, 9000)
CASES: list[tuple[str, tuple[int, int], str, dict[str, Any]]] = [
    ("JPEG", MP_12, "RGB", {"quality": 92}),
    ("JPEG", MP_48, "RGB", {}),
    ("JPEG", MP_108, "RGB", {}),
    ("JPEG", MP_108, "CMYK", {"progressive": True}),
    ("PNG", MP_12, "RGB", {"compress_level": 1}),
    ("PNG", MP_48, "RGBA", {"compress_level": 1}),
    ("WEBP", MP_12, "RGB", {"method": 0}),
    ("WEBP", MP_48, "RGBA", {"method": 0}),
    ("AVIF", MP_12, "RGB", {"speed": 10}),
    ("AVIF", MP_48, "RGBA", {"speed": 10, "subsampling": "4:4:4"}),
    ("HEIF", MP_12, "RGB", QUICK_HEVC | {"tile_size": 512}),
    ("HEIF", MP_48, "RGBA", QUICK_HEVC | {"chroma": 444}),
]


def sample_file(kind: str, size: tuple[int, int], mode: str, options: dict[str, Any]) -> bytes:
    """Textured at 12 MP, to be as slow as a photo; smooth above, to stay within the size limit."""
    cells = (756, 1008, 3) if size == MP_12 else (30, 40, 3)
    texture = np.random.default_rng(0).integers(100, 140, cells, np.uint8)
    return encoded(Image.fromarray(cv2.resize(texture, size)), kind, mode, options)


def memory_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(data: bytes) -> tuple[float, float, int]:
    before = memory_bytes("VmRSS")
    decode(data)
    peak = memory_bytes("VmHWM") - before
    start = time.process_time()
    inspect(data)
    inspected = time.process_time()
    decode(data)
    return inspected - start, time.process_time() - inspected, peak


def report_cost() -> None:
    for kind, size, mode, options in CASES:
        data = sample_file(kind, size, mode, options)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            inspect_s, decode_s, peak = fresh.submit(measure, data).result()
        print(
            f"{kind:<4} {mode:<4} {size[0] * size[1] / 1e6:3.0f} MP {len(data) / 2**20:4.1f} MB:  "
            f"inspect {1000 * inspect_s:4.1f} ms  decode {1000 * decode_s:4.0f} ms  "
            f"peak {peak >> 20:4} MB"
        )
    data = sample_file(*CASES[0])
    strict, lenient = medians_ms(40, partial(decode, data), partial(decode, data, strict=False))
    print(f"12 MP JPEG, taking turns: strict {strict:.1f} ms, lenient (Pillow) {lenient:.1f} ms")


def report_damage(folder: Path) -> None:
    rng = np.random.default_rng(0)
    paths = sorted((folder / "no-wound/home").rglob("*.jpg"))[::17]
    paths += sorted((folder / "fuseg/test/images").iterdir())[::10]
    pictures = [ImageOps.contain(Image.open(path), (1024, 1024)) for path in paths]
    for picture in pictures:
        picture.info.clear()
    for name, encoding in ENCODINGS.items():
        files = [encoded(picture, *encoding) for picture in pictures]
        counts = {"undamaged": sum(map(is_refused, files))}
        for kind, damage in DAMAGE.items():
            spoilt = (damage(it, int(len(it) * rng.uniform(0.2, 0.85))) for it in files * 2)
            counts[kind] = sum(map(is_refused, spoilt))
        print(f"{name}: refused, of {len(files)} undamaged and {2 * len(files)} damaged", counts)
    for fill in ("grey", "smear"):
        spoilt = (filled_in(it, rng.uniform(0.1, 0.7), fill) for it in pictures * 5)
        refused = sum(is_refused(encoded(it, "JPEG", "RGB", {"quality": 80})) for it in spoilt)
        print(f"Saved again with {fill}: {refused} of {5 * len(pictures)} refused")
    files = [path for path in folder.rglob("*") if path.suffix in containers.SUFFIXES]
    names = [path.name for path in files if is_refused(path.read_bytes())]
    print(f"Refused, of the {len(files)} files in the photo sets:", names)
    jpegs = [path.read_bytes() for path in sorted(folder.rglob("*.jpg"))[5::5]]
    strays = sum(is_refused(it[:-2] + bytes(range(40)) + it[-2:]) for it in jpegs)
    print(f"With 40 stray bytes before the end marker: {strays} of {len(jpegs)} refused")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--damage", type=Path, metavar="PHOTO_SETS", help="count refusals instead")
    folder = parser.parse_args().damage
    cv2.setNumThreads(1)
    if folder:
        report_damage(folder)
    else:
        report_cost()


if __name__ == "__main__":
    main()
