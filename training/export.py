"""Turns checkpoints into a folder of models that the product accepts."""

import math
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from solewatch.analysis import manifest
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.manifest import REQUIRED, Manifest, model_path
from solewatch.errors import SetupError
from training import dataset, photos, preview
from training.architectures import registry
from training.grader import crops, labels, temperature
from training.grader.network import GraderNetwork
from training.loop import load_average
from training.photos import Pool
from training.pools import Pools
from training.scoring import outlines
from training.second_look import heads
from training.second_look import train as second_look
from training.tissue.network import TissueMapper
from training.weights import write_onnx

_COVERAGE = 0.9
_SKINLESS_SCENES = 40
_MOST_SKINLESS_PASSED = 0.25


def export(data: Path, runs: Path, base: Path | None, out: Path) -> Manifest:
    """A model with no checkpoint in `runs` is taken from `base`, if any. `out` is written last."""
    borrowed = manifest.verify(base) if base else None
    trained = {checkpoint.stem for checkpoint in runs.glob("*.pt")}
    for model in REQUIRED:
        if not (base or model in trained):
            raise SetupError(
                f"{runs} holds no {model}. Train one, or borrow one with --models FOLDER. "
                "A borrowed model keeps its terms of use."
            )
    with TemporaryDirectory() as name:
        draft = Path(name)
        if base and borrowed:
            for model in borrowed.hashes:
                shutil.copy(model_path(base, model), draft)
        if "segmenter" in trained:
            segmenter = registry.from_checkpoint(runs / "segmenter.pt")
            write_onnx(segmenter, model_path(draft, "segmenter"))
        if "tissue" in trained:
            mapper = load_average(TissueMapper(), runs / "tissue.pt")
            write_onnx(mapper, model_path(draft, "tissue"))
        if "preview" in trained:
            preview.write(runs / "preview.pt", model_path(draft, "preview"))
        if "second_look" in trained:
            _export_second_look(runs, model_path(draft, "second_look"))
        grades = borrowed.grades if borrowed else []
        if "grader" in trained:
            export_grader = _export_grader if dataset.is_imported(data) else _export_grader_folds
            grades = export_grader(data, runs, model_path(draft, "grader"))
        hashes = {file.stem: manifest.content_hash(file) for file in sorted(draft.iterdir())}
        listed = Manifest(hashes=hashes, grades=grades, outline_error_per_doubt=1)
        _write(listed, draft)

        analyzer = Analyzer.load(draft)
        if dataset.is_imported(data) and "segmenter" in trained:
            _check_skin_is_needed(analyzer, data)
        if borrowed and "segmenter" not in trained and not photos.load(data, Pool.WOUNDS, "tune"):
            fitted = borrowed.outline_error_per_doubt
        else:
            fitted = _fit_outline_error(analyzer, data)
        listed = listed.model_copy(update={"outline_error_per_doubt": fitted})
        _write(listed, draft)
        out.mkdir(parents=True, exist_ok=True)
        for file in draft.iterdir():
            shutil.copy(file, out)
    return listed


def _export_second_look(runs: Path, path: Path) -> None:
    fitted = load_average(heads.Heads(), runs / "second_look.pt")
    heads.write(fitted, second_look.backbone_path(runs), path)


def _export_grader(data: Path, runs: Path, path: Path) -> list[int]:
    """A few easy tuning photos would argue for certainty, so the temperature only ever softens."""
    grades = labels.grades_of(crops.load(data, "train", runs))
    network = load_average(GraderNetwork(grades), runs / "grader.pt")
    surprise = temperature.surprise(network, crops.load(data, "tune", runs))
    write_onnx(temperature.set_best(network, [surprise], least=1), path)
    return grades


def _export_grader_folds(data: Path, runs: Path, path: Path) -> list[int]:
    """Each fold's temperature comes from the other folds, so its score stays out of sample."""
    graded = labels.load(data)
    grades = labels.grades_of(graded)
    checkpoints = [labels.fold_checkpoint(runs, fold) for fold in range(labels.FOLDS)]
    networks = [load_average(GraderNetwork(grades), checkpoint) for checkpoint in checkpoints]
    surprises = [
        temperature.surprise(network, held_out)
        for network, (_, held_out) in zip(networks, labels.folds(graded), strict=True)
    ]
    for fold, (network, checkpoint) in enumerate(zip(networks, checkpoints, strict=True)):
        others = surprises[:fold] + surprises[fold + 1 :]
        write_onnx(temperature.set_best(network, others), checkpoint.with_suffix(".onnx"))
    whole = load_average(GraderNetwork(grades), runs / "grader.pt")
    write_onnx(temperature.set_best(whole, surprises), path)
    return grades


def _check_skin_is_needed(analyzer: Analyzer, data: Path) -> None:
    """A patient who photographs the floor must be asked for a retake, not told that all is well."""
    pools, rng = Pools(data, "tune"), np.random.default_rng(0)
    scenes = (pools.pick(rng, Pool.OBJECTS).rgb for _ in range(_SKINLESS_SCENES))
    passed = sum(analyzer.analyze(photos.as_jpeg(rgb)).outcome == "no_wound" for rgb in scenes)
    if passed > _MOST_SKINLESS_PASSED * _SKINLESS_SCENES:
        raise SetupError(
            f"The segmenter takes {passed} of {_SKINLESS_SCENES} pictures with no skin for feet "
            'with no wound. Train it for longer, or import more photos in a "no-skin" folder.'
        )


def _fit_outline_error(analyzer: Analyzer, data: Path) -> float:
    results = outlines.outline(analyzer, data, photos.WOUND_SETS, "tune")
    if not results:
        raise SetupError(f"{data} has no tuning photo with a wound's mask. Import more patients.")
    needed = [each.stretch_needed for each in results if each.stretch_needed is not None]
    # Conformal prediction's rank, which counts the unseen photo as one more.
    rank = min(math.ceil(_COVERAGE * (len(needed) + 1)), len(needed))
    stretch = sorted(needed)[rank - 1] if needed else np.inf
    if not 0 < stretch < np.inf:
        raise SetupError("The segmenter outlines too few tuning photos well. Train it for longer.")
    return round(float(stretch), 3)


def _write(listed: Manifest, folder: Path) -> None:
    (folder / manifest.FILE_NAME).write_text(listed.model_dump_json(indent=2) + "\n")
