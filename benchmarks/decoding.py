"""Time and peak memory of decoding each format, against the header's estimate. Linux only."""

import io
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis.photo import decode, inspect

MP_12, MP_48, MP_108 = (4032, 3024), (8000, 6000), (12000, 9000)
QUICK_HEVC = {"enc_params": {"preset": "ultrafast"}}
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
    file = io.BytesIO()
    Image.fromarray(cv2.resize(texture, size)).convert(mode).save(file, kind, **options)
    return file.getvalue()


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


def main() -> None:
    for kind, size, mode, options in CASES:
        data = sample_file(kind, size, mode, options)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            inspect_s, decode_s, peak = fresh.submit(measure, data).result()
        estimate = inspect(data).decode_bytes
        print(
            f"{kind:<4} {mode:<4} {size[0] * size[1] / 1e6:3.0f} MP {len(data) / 2**20:4.1f} MB:  "
            f"inspect {1000 * inspect_s:4.1f} ms  decode {1000 * decode_s:4.0f} ms  "
            f"peak {peak >> 20:4} MB  estimate {estimate >> 20:4} MB"
            + "  TOO LOW"
            * (peak > estimate)
        )


if __name__ == "__main__":
    main()
