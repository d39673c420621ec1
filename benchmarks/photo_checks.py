"""How often real clinic photos are sent back, by skin tone, and how often spoiled ones are."""

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.notes import RETAKE_CODES
from solewatch.analysis.photo import Pixels, decode
from testkit.spoiling import blurred, on_white, retake_codes

SETS = {
    "Photos that the thresholds were chosen on": (
        "fuseg/train/images",
        "medetec/feet/images",
        "medetec/pressure/images",
        "no-wound/feet",
    ),
    "Held-out photos": ("fuseg/unlabelled", "fuseg/test/images"),
}


CHANGES: dict[str, Callable[[Pixels], Pixels]] = {
    "should pass: values halved, as darker skin": lambda rgb: rgb // 2,
    "should pass: halved, on a burnt-out sheet": lambda rgb: on_white(rgb // 2),
    "should pass: blur of 0.2% of the side": lambda rgb: blurred(rgb, 0.002),
    "blur of 1% of the side": lambda rgb: blurred(rgb, 0.01),
    "shaken by 5% of the side": lambda rgb: cv2.blur(rgb, (max(rgb.shape) // 20, 1)),
    "values at a fifth": lambda rgb: rgb // 5,
    "values tripled": lambda rgb: cv2.convertScaleAbs(rgb, alpha=3),
}


def skin_tone(rgb: Pixels) -> str:
    """By the individual typology angle of the lit skin-coloured pixels. Lighting sways it too."""
    lab = cv2.cvtColor(rgb[::4, ::4].astype(np.float32) / 255, cv2.COLOR_RGB2Lab).reshape(-1, 3)
    lightness, a, b = lab.T
    skin = (lightness > 15) & (a > 3) & (a < 30) & (b > 3)
    if skin.mean() < 0.02:
        return "unknown"
    angle = math.degrees(math.atan2(np.percentile(lightness[skin], 75) - 50, np.median(b[skin])))
    return "light (ITA > 41°)" if angle > 41 else "medium" if angle > 10 else "dark (ITA ≤ 10°)"


def report(name: str, results: list[list[str]]) -> None:
    retaken = sum(map(bool, results))
    causes = Counter(code for codes in results for code in codes)
    print(
        f"  {name:<44}{retaken:4} of {len(results):<4} {retaken / len(results):6.1%}", dict(causes)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public photo sets")
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    analyzer = Analyzer.load()
    for title, folders in SETS.items():
        print(f"{title}: retakes asked by the whole analysis")
        paths = sorted(path for name in folders for path in (data / name).rglob("*.jpg"))
        by_tone = defaultdict(list)
        for path in paths:
            quality = analyzer.analyze(path.read_bytes()).quality
            codes = [note.code for note in quality if note.code in RETAKE_CODES]
            by_tone[skin_tone(decode(path.read_bytes()).rgb)].append(codes)
        report("all", [codes for results in by_tone.values() for codes in results])
        for tone in sorted(by_tone):
            report(tone, by_tone[tone])

    print("The held-out photos, changed: retakes asked by the photo checks")
    photos = [decode(path.read_bytes()).rgb for path in paths]
    for name, change in CHANGES.items():
        report(name, [retake_codes(change(rgb)) for rgb in photos])


if __name__ == "__main__":
    main()
