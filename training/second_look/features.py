"""The backbone's features of many views, computed once and kept on disk."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from rich.progress import track

from solewatch.analysis.networks import Network
from training.second_look.samples import Sample, Samples

VIEWS_PER_FILE = 250

_PATCHES_KEPT = 72

Views = dict[str, NDArray[np.generic]]
"""Arrays with a row for each view."""


def load(backbone: Network, samples: Samples, folder: Path, views: int) -> Views:
    """Each photo as it is, and `views` random ones. Computes the files that `folder` lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{start}.npz" for start in range(0, views, VIEWS_PER_FILE)]
    for seed, path in enumerate(track([folder / "plain.npz", *paths], "features", transient=True)):
        if not path.exists():
            rng = np.random.default_rng(seed)
            drawn = (samples.draw(rng) for _ in range(VIEWS_PER_FILE))
            chosen = drawn if seed else map(samples.plain, samples.cases)
            _write([_row(rng, backbone, sample) for sample in chosen], path)
    files = [np.load(path) for path in (folder / "plain.npz", *paths)]
    return {name: np.concatenate([file[name] for file in files]) for name in files[0]}


def _write(rows: list[dict[str, object]], path: Path) -> None:
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, **{name: np.array([row[name] for row in rows]) for name in rows[0]})
    partial.replace(path)


def _row(rng: Generator, backbone: Network, sample: Sample) -> dict[str, object]:
    """Most patches are plain ground or skin, so wounds and dark parts of the limb are preferred."""
    picture, patches = backbone(sample.rgb[None])
    shares, colours = (
        np.concatenate(cv2.resize(each, patches.shape[1::-1], interpolation=cv2.INTER_AREA)) / 255
        for each in (sample.planes, sample.rgb)
    )
    limb, wound, _, varnish = shares.T
    odds = 1 + limb + 6 * (wound + varnish > 0.05) + 4 * (limb > 0.1) * (colours[:, 1] < 0.25)
    kept = rng.choice(len(odds), _PATCHES_KEPT, replace=False, p=odds / odds.sum())
    return {
        "picture": picture.astype(np.float16),
        "patches": np.concatenate(patches)[kept].astype(np.float16),
        "shares": shares[kept].astype(np.float16),
        "limb_share": limb.mean(),
        "painted": sample.painted,
        "label": str(sample.case.label),
        "outlined": sample.case.photo.mask_path is not None,
        "fold": sample.case.fold,
    }
