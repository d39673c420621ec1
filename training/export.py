"""Turns checkpoints into a folder of models that the product accepts."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from solewatch.analysis import manifest
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.manifest import MODELS, Manifest, model_path
from solewatch.errors import SetupError
from training import photos
from training.grader import labels, temperature
from training.grader.network import GraderNetwork
from training.loop import load_average
from training.scoring import outlines
from training.segmenter.network import Segmenter
from training.tissue.network import TissueMapper
from training.weights import write_onnx

_COVERAGE = 0.9


def export(data: Path, runs: Path, base: Path, out: Path) -> Manifest:
    """A model with no checkpoint in `runs` is taken from `base`. `out` is written last."""
    grades = manifest.verify(base).grades
    with TemporaryDirectory() as name:
        draft = Path(name)
        for model in MODELS:
            shutil.copy(model_path(base, model), draft)
        for model, network in (("segmenter", Segmenter()), ("tissue", TissueMapper())):
            if (runs / f"{model}.pt").exists():
                write_onnx(load_average(network, runs / f"{model}.pt"), model_path(draft, model))
        if (runs / "grader.pt").exists():
            grades = _export_grader(data, runs, model_path(draft, "grader"))
        hashes = {model: manifest.content_hash(model_path(draft, model)) for model in MODELS}
        listed = Manifest(hashes=hashes, grades=grades, outline_error_per_doubt=1)
        _write(listed, draft)
        fitted = _fit_outline_error(Analyzer.load(draft), data)
        listed = listed.model_copy(update={"outline_error_per_doubt": fitted})
        _write(listed, draft)
        out.mkdir(parents=True, exist_ok=True)
        for file in draft.iterdir():
            shutil.copy(file, out)
    return listed


def _export_grader(data: Path, runs: Path, path: Path) -> list[int]:
    """Each fold's temperature comes from the other folds, so its score stays out of sample."""
    crops = labels.load(data)
    grades = labels.grades_of(crops)
    checkpoints = [labels.fold_checkpoint(runs, fold) for fold in range(labels.FOLDS)]
    networks = [load_average(GraderNetwork(grades), checkpoint) for checkpoint in checkpoints]
    surprises = [
        temperature.surprise(network, held_out)
        for network, (_, held_out) in zip(networks, labels.folds(crops), strict=True)
    ]
    for fold, (network, checkpoint) in enumerate(zip(networks, checkpoints, strict=True)):
        others = surprises[:fold] + surprises[fold + 1 :]
        write_onnx(temperature.set_best(network, others), checkpoint.with_suffix(".onnx"))
    whole = load_average(GraderNetwork(grades), runs / "grader.pt")
    write_onnx(temperature.set_best(whole, surprises), path)
    return grades


def _fit_outline_error(analyzer: Analyzer, data: Path) -> float:
    results = outlines.outline(analyzer, data, photos.WOUND_SETS, "tune")
    needed = [each.stretch_needed for each in results if each.stretch_needed is not None]
    stretch = np.quantile(needed or [np.inf], _COVERAGE, method="higher")
    if not 0 < stretch < np.inf:
        raise SetupError("The segmenter outlines too few tuning photos well. Train it for longer.")
    return round(float(stretch), 3)


def _write(listed: Manifest, folder: Path) -> None:
    (folder / manifest.FILE_NAME).write_text(listed.model_dump_json(indent=2) + "\n")
