"""How far a measured area is from the truth, with the scale's error apart from the outline's.

No model runs here. The scale's error is that of the true outline under the scale that was found.
The outline's error is that of a colour edge, traced in the working copy, under the true scale.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from solewatch.analysis import geometry, quality
from solewatch.analysis.colour import LINEAR_LIGHT
from solewatch.analysis.distance import calibrate, fit_line
from solewatch.analysis.markers import find_markers, marker_mask, search_markers
from solewatch.analysis.photo import Photo, decode
from solewatch.analysis.result import Scale
from solewatch.analysis.scale import DistanceScale, MarkerScale, find_scale
from testkit import scenes
from testkit.area_errors import BOARD, board_errors_pct, error_pct, in_range, scale_in
from testkit.curved_scenes import FORMS, CurvedScene, random_curved_scene
from testkit.hindrances import HINDRANCES, hindered
from testkit.scenes import Scene

# The range finder sits this far ahead of the lens, and reads with this standard deviation.
FINDER_OFFSET_MM = 12
FINDER_ERROR_MM = 1


def report(name: str, errors_pct: list[float]) -> None:
    size = np.abs(errors_pct)
    print(
        f"  {name:<44} mean {size.mean():5.2f}%  median {np.median(size):5.2f}%  "
        f"95th {np.percentile(size, 95):5.2f}%  bias {np.mean(errors_pct):+5.2f}%  n={len(size)}"
    )


def redness(photo: Photo, scene: Scene) -> np.ndarray:
    """Positive where the colour is nearer to the wound's than to the skin's, in hue."""
    red, green, _ = cv2.split(cv2.LUT(photo.rgb, LINEAR_LIGHT))
    halfway = LINEAR_LIGHT[np.array([scene.skin, scenes.WOUND_RGB])].mean(axis=0)
    return red * halfway[1] / halfway[0] - green


def one_marker(count: int) -> None:
    print("Rendered 12 MP scenes, one marker 10 mm from the wound")
    rng = np.random.default_rng(1)
    errors: dict[str, list[float]] = {"scale": [], "outline": [], "both": []}
    notes: Counter[str] = Counter()
    seconds, missed = [], 0
    for _ in range(count):
        scene = scenes.random_scene(rng)
        data = scenes.render(scene)
        scores = redness(decode(data), scene)

        start = time.process_time()
        photo = decode(data)
        found = quality.check_photo(photo)
        markers = find_markers(photo)
        scores[marker_mask(markers, photo.size, scores.shape)] = -1
        traced = geometry.trace(scores, photo.size)[0]
        scale, scale_notes = find_scale(photo, MarkerScale(), markers, [traced])
        geometry.measure(traced, id=1, image=photo.size, scale=scale, outline_error=0)
        seconds.append(time.process_time() - start)

        scale = None if quality.needs_retake(found) else scale
        missed += scale is None
        notes.update(note.code for note in found + scale_notes)
        truth = Scale(
            method="marker", to_mm=np.linalg.inv(scene.to_pixels()).tolist(), area_error=0
        )
        errors["scale"].append(error_pct(scene, scene.outline, scale))
        errors["outline"].append(error_pct(scene, traced, truth))
        errors["both"].append(error_pct(scene, traced, scale))
    report("scale (target: mean 1%, 95th 2.5%)", errors["scale"])
    report("outline", errors["outline"])
    report("both", errors["both"])
    print(f"  missed or sent back: {missed}; notes: {dict(notes) or 'none'}")
    print(
        f"  decode, checks, marker and geometry: median {1000 * np.median(seconds):.0f} ms of CPU"
    )


def marker_error_pct(scene: Scene) -> float:
    scale, _ = scale_in(decode(scenes.render(scene)), scene.outline)
    return error_pct(scene, scene.outline, scale)


def other_placements(count: int) -> None:
    print("Scale error with other placements")
    for name, fixed in {
        "a card of two markers": {"markers": 2},
        "10 mm above the wound's plane, from 15 cm": {"lift_mm": 10, "distance_mm": 150},
        "10 mm above the wound's plane, from 30 cm": {"lift_mm": 10, "distance_mm": 300},
        "10 mm above the wound's plane, from 50 cm": {"lift_mm": 10, "distance_mm": 500},
    }.items():
        rng = np.random.default_rng(2)
        report(name, [marker_error_pct(scenes.random_scene(rng, **fixed)) for _ in range(count)])


def scored(name: str, shots: Iterable[tuple[Scene | CurvedScene, bytes]]) -> None:
    """A photo with no scale is outside both 3% and its range, and has no part in the mean."""
    errors, held, spreads, seconds = [], [], [], []
    notes: Counter[str] = Counter()
    for scene, jpeg in shots:
        photo, wound = decode(jpeg), scene.outline
        start = time.process_time()
        scale, codes = scale_in(photo, wound)
        error = error_pct(scene, wound, scale)
        seconds.append(time.process_time() - start)
        held.append(in_range(error, scale))
        notes.update(codes)
        if scale:
            errors.append(error)
            spreads.append(scale.area_error)
    report(name, errors)
    print(
        f"    of {len(held)}: measured {len(errors) / len(held):.1%}, "
        f"within 3% {(np.abs(errors) <= 3).sum() / len(held):.1%}, in range {np.mean(held):.1%}; "
        f"area_error median {np.median(spreads):.3f}, 95th {np.percentile(spreads, 95):.3f}; "
        f"median {1000 * np.median(seconds):.1f} ms of CPU; notes: {dict(notes) or 'none'}"
    )


def curved(count: int) -> None:
    print("Cylinders, spheres and saddles of radius up to 150 mm, with the camera up to 30° aside")
    for name, kind, least_radius_mm in (
        ("C card, from 25 mm (target: mean 2%, 95th 6%)", "card", 25),
        ("one bent marker, from 35 mm (target: mean 5%)", "bent", 35),
        ("one stiff marker, from 35 mm", "stiff", 35),
    ):
        rng = np.random.default_rng(4)
        drawn = (
            random_curved_scene(rng, kind, form, least_radius_mm, focal=rng.uniform(0.68, 0.85))
            for form in islice(cycle(FORMS), count)
        )
        scored(name, ((scene, scene.render()) for scene in drawn))
    drawn = (random_curved_scene(rng, "card", "sphere", 150) for _ in range(count // 5))
    level = (replace(scene, skin=replace(scene.skin, radius_mm=1e6)) for scene in drawn)
    scored("C card on flat skin", ((scene, scene.render()) for scene in level))
    flat = (scenes.random_scene(rng, tilt_degrees=rng.uniform(0, 30)) for _ in range(count // 3))
    scored("one marker on flat skin", ((scene, scenes.render(scene)) for scene in flat))


def hindrances(count: int) -> None:
    print("One marker on flat skin, hindered (target: 95% measured within 3%)")
    for hindrance in HINDRANCES:
        rng = np.random.default_rng(5)
        drawn = (scenes.random_scene(rng) for _ in range(count))
        scored(hindrance, ((scene, hindered(scene, hindrance, rng)) for scene in drawn))


def by_distance(count: int) -> None:
    print(f"Distance method, with a range finder good to {FINDER_ERROR_MM} mm")
    rng = np.random.default_rng(3)

    def reading(distance_mm: float) -> float:
        return distance_mm - FINDER_OFFSET_MM + rng.normal(0, FINDER_ERROR_MM)

    def shot(distance_mm: float) -> tuple[bytes, float]:
        scene = scenes.random_scene(rng, distance_mm=distance_mm, tilt_degrees=0)
        return scenes.render(scene), reading(distance_mm)

    shots = [shot(distance_mm) for distance_mm in np.linspace(145, 505, 41)]
    calibration = calibrate(shots[::10])
    photo = decode(shots[0][0])  # this method reads only a photo's header
    for tilt in (0, 10, 20):
        errors = []
        for _ in range(count):
            scene = replace(scenes.random_scene(rng), tilt_degrees=tilt, aim=(0, 0))
            request = DistanceScale(calibration=calibration, distance_mm=reading(scene.distance_mm))
            errors.append(error_pct(scene, scene.outline, find_scale(photo, request, [], [])[0]))
        report(f"5 heights, tilt {tilt}°" + " (target: 1.5%)" * (tilt == 0), errors)

    print("The fit alone: the inverse-square law against polynomials of pixels in height")
    heights = np.array([height_mm for _, height_mm in shots])
    pixels = np.array([find_markers(decode(data))[0].side_px ** 2 for data, _ in shots])
    distances = np.linspace(150, 500, 71)
    truth = (scenes.SIDE_MM * replace(scene, tilt_degrees=0).to_pixels()[0, 0] / distances) ** 2
    asked = distances - FINDER_OFFSET_MM
    for stride, degrees in ((10, (2, 3, 4)), (1, (4, 6, 8))):
        x, y = heights[::stride], pixels[::stride]
        fits = {"inverse square": np.polyval(fit_line(x, y**-0.5), asked) ** -2}
        fits |= {f"degree {n}": np.polynomial.Polynomial.fit(x, y, n)(asked) for n in degrees}
        for name, fitted in fits.items():
            report(f"{len(x)} heights, {name}", list(100 * (truth / fitted - 1)))


def real_photos(folder: Path) -> None:
    print("Real photos of a board: squared distance to each adjacent marker")
    photos = [decode(path.read_bytes()) for path in sorted(folder.iterdir())]
    found = [find_markers(photo, BOARD.dictionary) for photo in photos]
    errors = [
        error for pair in zip(photos, found, strict=True) for error in board_errors_pct(*pair)
    ]
    report("scale from one marker (target: median 1.5%)", errors)
    print(f"  markers found: {sum(map(len, found))} of {20 * len(photos)}")


def no_markers(folder: Path) -> None:
    photos = (decode(path.read_bytes()) for path in sorted(folder.glob("*/*.jpg")))
    found = [search_markers(photo) for photo in photos]
    print(
        f"Of {len(found)} real photos with no marker, {sum(bool(it) for it, _ in found)} give one "
        f"and {sum(bool(it) for _, it in found)} a note on one"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public photo sets")
    parser.add_argument("--scenes", type=int, default=200)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    one_marker(options.scenes)
    other_placements(options.scenes // 8)
    curved(options.scenes // 2)
    hindrances(options.scenes // 2)
    by_distance(options.scenes)
    if options.data:
        real_photos(options.data / "marker-board")
        no_markers(options.data / "no-wound")
    else:
        print("Real photos were not measured: pass --data.")


if __name__ == "__main__":
    main()
