"""How often gangrene is seen, and how often other feet are taken for it, on any ground."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from solewatch.analysis import networks
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.grading import GANGRENE, SEVERE
from solewatch.analysis.result import Analysis
from solewatch.errors import SetupError
from training import dataset, photos
from training.loop import load_average
from training.photos import Pixels, Split
from training.scoring.figures import Figure, figure
from training.second_look import heads, labels, limbs, samples, train
from training.second_look.labels import Case, Label

_INTACT_PER_SWAP = 3
_HOME = "no-wound/home"
_TOES = ("unlabelled/feet", "medetec/toes")

Results = dict[str, list[tuple[Case, Analysis]]]


def score(analyzer: Analyzer, data: Path, split: Split, runs: Path) -> Iterator[Figure]:
    """A clinic's photos are scored by split. The few public people are scored by fold."""
    results: Results = defaultdict(list)
    if dataset.is_imported(data):
        for case in labels.imported(data, split):
            if case.label not in (Label.UNSURE, Label.NO_FOOT):
                analysis = analyzer.analyze(case.photo.path.read_bytes())
                results[case.label.capitalize()].append((case, analysis))
    else:
        for fold in range(labels.FOLDS):
            _score_fold(of_fold(analyzer, runs, fold), data, runs, fold, results)
    for name, rows in sorted(results.items()):
        people = [case.person for case, _ in rows]
        grades = np.array([each.wagner.grade if each.wagner else -1 for _, each in rows])
        for label, hits in {
            "wound reported": [each.outcome == "wound" for _, each in rows],
            "retake asked for": [each.outcome == "retake" for _, each in rows],
            "3 or worse": grades >= SEVERE,
            "4 or worse": grades >= GANGRENE,
        }.items():
            yield figure(f"{name}: {label}", hits, groups=people)


def of_fold(analyzer: Analyzer, runs: Path, fold: int) -> Analyzer:
    """With the second look that never saw this fold's people."""
    checkpoint = train.fold_checkpoint(runs, fold)
    if not checkpoint.exists():
        raise SetupError(f"{checkpoint} is missing. Train the second look with its folds.")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "fold.onnx"
        heads.write(load_average(heads.Heads(), checkpoint), train.backbone_path(runs), path)
        return replace(analyzer, second_look=networks.load(path))


def _score_fold(analyzer: Analyzer, data: Path, runs: Path, fold: int, results: Results) -> None:
    for index, case in enumerate(labels.listed(data)):
        if case.fold != fold or not (name := _name_of(case)):
            continue
        results[name].append((case, analyzer.analyze(case.photo.path.read_bytes())))
        is_dead = case.label == Label.GANGRENE
        if is_dead or (case.label in labels.HEALTHY and index % _INTACT_PER_SWAP == 0):
            for change, rgb in _swapped(case, runs).items():
                kind = name if is_dead else "Intact feet"
                results[f"{kind}, {change}"].append((case, analyzer.analyze(photos.as_jpeg(rgb))))


def _swapped(case: Case, runs: Path) -> dict[str, Pixels]:
    """If a ground or a skin tone stands for an answer, these change the answer."""
    rgb = case.photo.rgb
    limb = limbs.read(train.limbs_folder(runs), case, rgb.shape[1::-1])
    return {
        "on black": samples.swap_ground(rgb, limb, np.full_like(rgb, 12)),
        "on white": samples.swap_ground(rgb, limb, np.full_like(rgb, 235)),
        "skin darkened": samples.darken_skin(rgb, limb, 0.9),
    }


def _name_of(case: Case) -> str | None:
    if case.label == Label.GANGRENE:
        return "Gangrene"
    if case.source == _HOME:
        return "Healthy feet at home"
    if case.source in _TOES and case.label in (Label.NO_GANGRENE, Label.INTACT):
        return "Clinic feet with no gangrene"
    return None
