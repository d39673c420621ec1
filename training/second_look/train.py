"""Fits the second look's heads to cached features."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from solewatch.analysis import networks
from solewatch.analysis.second_look import DEAD, LIMB, VARNISH, WOUND
from solewatch.errors import SetupError
from training import dataset
from training.loop import DEVICE, Schedule, fit
from training.second_look import backbone, features, labels, limbs
from training.second_look.features import Views
from training.second_look.heads import Heads
from training.second_look.labels import Label
from training.second_look.samples import Samples

VIEWS = 6000
STEPS = 1000

_BATCH = 32
_DROPOUT = 0.15
_FILLED = 2
# Black eschar away from the toes is like gangrene, but seldom is it.
_ESCHAR_CHANCE = 0.3


def backbone_path(runs: Path) -> Path:
    return runs / "second_look" / "backbone.onnx"


def limbs_folder(runs: Path) -> Path:
    return runs / "second_look" / "limbs"


def fold_checkpoint(runs: Path, fold: int) -> Path:
    return runs / "second_look" / f"fold-{fold + 1}.pt"


def train(data: Path, runs: Path, views: int, steps: int) -> None:
    """On the public photos, a fold without each person with gangrene comes first."""
    folder = backbone_path(runs).parent
    cases = labels.load(data, folder / "drawn")
    if not any(case.photo.mask_path for case in cases):
        raise SetupError("The second look needs photos with a wound's mask, or it would see none.")
    if not backbone_path(runs).exists():
        backbone.write(backbone_path(runs))
    network = networks.load(backbone_path(runs), torch.get_num_threads())
    limbs.label(network, cases, limbs_folder(runs))
    seen = features.load(network, Samples(cases, limbs_folder(runs)), folder / "features", views)
    for fold in range(0 if dataset.is_imported(data) else labels.FOLDS):
        fit_heads(seen, np.flatnonzero(seen["fold"] != fold), steps, fold_checkpoint(runs, fold))
    fit_heads(seen, np.arange(len(seen["fold"])), steps, runs / "second_look.pt")


def fit_heads(views: Views, rows: NDArray[np.intp], steps: int, checkpoint: Path) -> Heads:
    foot, tissue = _foot_targets(views), _tissue_targets(views)

    # These layers are so small that half precision only slows them, greatly so on older CPUs.
    @torch.autocast(DEVICE.type, enabled=False)
    def batch_loss(heads: Heads, rng: Generator) -> Tensor:
        batch = rng.choice(rows, _BATCH)
        pictures, patches, has_foot, shows = (
            torch.from_numpy(each[batch]).to(DEVICE).float()
            for each in (views["picture"], views["patches"], foot, tissue)
        )
        # One mask for all of a view's patches, since one for each is slow on a CPU.
        kept = F.dropout(torch.ones_like(patches[:, :1]), _DROPOUT)
        foot_logits, logits = heads(pictures, patches * kept)
        # Few kinds of other thing are photographed, so scrambled features stand for the rest.
        strange = heads.foot(pictures[:, rng.permutation(backbone.WIDTH)])
        # One patch can raise the alarm, so the worst of each view without gangrene counts again.
        worst = logits[..., DEAD].amax(1)
        return (
            _loss(foot_logits[:, 0], has_foot)
            + _loss(strange, torch.zeros_like(strange))
            + _loss(logits[..., LIMB], shows[..., LIMB])
            + 2 * _loss(logits[..., WOUND], shows[..., WOUND])
            + 4 * _loss(logits[..., DEAD], shows[..., DEAD])
            + 4 * _loss(logits[..., VARNISH], shows[..., VARNISH])
            + 0.1 * _loss(worst, torch.where(shows[..., DEAD].amax(1) == 0, 0.0, torch.nan))
        )

    return fit(Heads(), batch_loss, Schedule(steps, 2e-3, weight_decay=0.2), checkpoint)


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    """A target that is NaN is unknown, and costs nothing."""
    known = (~targets.isnan()).float()
    return F.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), known)


def _foot_targets(views: Views) -> NDArray[np.float32]:
    share, unsure = views["limb_share"], views["label"] == Label.UNSURE
    return np.float32(np.select([share > 0.06, (share < 0.002) & ~unsure], [1, 0], np.nan))


def _tissue_targets(views: Views) -> NDArray[np.float32]:
    limb, wound, black, varnish = np.moveaxis(np.float32(views["shares"]), 2, 0)
    label, outlined, painted = (views[name][:, None] for name in ("label", "outlined", "painted"))
    on_limb, unsure, dead = limb > 0.05, label == Label.UNSURE, label == Label.GANGRENE
    wound_known = outlined | np.isin(label, labels.HEALTHY) | ~(on_limb | unsure)
    # Paint would teach that dark skin and nail varnish are wounds.
    wound_known &= ~(painted & (black > 0.05))
    gangrene = np.select(
        [
            unsure,
            (black > 0.5) & (dead | painted),
            (black > 0.5) & (label == Label.ESCHAR),
            (black > 0.05) | (dead & on_limb),
        ],
        [np.nan, 1, _ESCHAR_CHANCE, np.nan],
        0,
    )
    # A dusky toe may have been left out of its limb's mask.
    limb = np.where(unsure & (limb < 0.5), np.nan, limb)
    # A nail or a small ulcer seldom fills a patch.
    wound, varnish = (np.minimum(_FILLED * share, 1) for share in (wound, varnish))
    return np.float32(np.dstack([limb, np.where(wound_known, wound, np.nan), gangrene, varnish]))
