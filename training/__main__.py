"""`python -m training`: train, export and score the models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import cv2
import rich
import torch
import typer
from rich.table import Table

from solewatch.analysis import manifest
from solewatch.analysis.analyzer import Analyzer
from solewatch.errors import SetupError
from training import photos
from training.export import export as export_models
from training.grader import labels
from training.grader import train as grader
from training.grader.network import GraderNetwork
from training.scoring import false_alarms, grades, outlines, repeatability, tissues
from training.segmenter import train as segmenter
from training.segmenter.network import Segmenter
from training.tissue import train as tissue
from training.tissue.network import TissueMapper
from training.weights import read_onnx

app = typer.Typer(no_args_is_help=True, add_completion=False)
train = typer.Typer(no_args_is_help=True, help="Train a model. The same command resumes it.")
app.add_typer(train, name="train")

Data = Annotated[Path, typer.Option(exists=True, file_okay=False, help="The photo sets")]
Runs = Annotated[Path, typer.Option(help="The folder of checkpoints")]
Models = Annotated[Path, typer.Option(exists=True, file_okay=False, help="Exported models")]
Steps = Annotated[int, typer.Option(min=1)]
_RUNS = Path("runs")
_MODELS = manifest.default_folder()


class Part(StrEnum):
    OUTLINES = "outlines"
    FALSE_ALARMS = "false-alarms"
    REPEATABILITY = "repeatability"
    TISSUE = "tissue"
    GRADES = "grades"


@app.callback()
def main(threads: Annotated[int, typer.Option(min=1, help="CPU threads")] = 1) -> None:
    """Train, export and score Solewatch's models."""
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    torch.manual_seed(0)


@train.command("segmenter")
def train_segmenter(
    data: Data,
    steps: Steps = 17000,
    from_imagenet: Annotated[bool, typer.Option(help="Start afresh, not from --models")] = False,
    runs: Runs = _RUNS,
    models: Models = _MODELS,
) -> None:
    """Train the segmenter further, or afresh."""
    network = Segmenter(pretrained=True) if from_imagenet else _exported_segmenter(models)
    segmenter.train(network, data, runs / "segmenter.pt", steps)


@train.command("tissue")
def train_tissue(
    data: Data, steps: Steps = 1500, runs: Runs = _RUNS, models: Models = _MODELS
) -> None:
    """Train the tissue mapper, starting from the exported segmenter."""
    tissue.train(TissueMapper(_exported_segmenter(models)), data, runs / "tissue.pt", steps)


@train.command("grader")
def train_grader(data: Data, steps: Steps = 500, runs: Runs = _RUNS) -> None:
    """Train five folds and the final grader, each from ImageNet so that no fold saw its crops."""
    crops = labels.load(data)
    jobs = {
        labels.fold_checkpoint(runs, k): kept for k, (kept, _) in enumerate(labels.folds(crops))
    }
    for checkpoint, kept in (jobs | {runs / "grader.pt": crops}).items():
        network = GraderNetwork(labels.grades_of(crops), pretrained=True)
        grader.train(network, data, kept, checkpoint, steps)


@app.command()
def export(
    data: Data,
    out: Annotated[Path, typer.Option(file_okay=False, help="Where the models go")],
    runs: Runs = _RUNS,
    models: Models = _MODELS,
) -> None:
    """Export each model that has a checkpoint, copy the others from --models, and calibrate."""
    rich.print_json(export_models(data, runs, models, out).model_dump_json())


@app.command()
def evaluate(
    data: Data,
    parts: Annotated[list[Part], typer.Argument()],
    split: Annotated[photos.Split, typer.Option(help="Choose on tune; only report test")] = "tune",
    worst: Annotated[Path | None, typer.Option(help="Draw the 20 worst outlines here")] = None,
    runs: Runs = _RUNS,
    models: Models = _MODELS,
) -> None:
    """Score exported models. `grades` uses the folds in --runs, whatever the split."""
    analyzer = Analyzer.load(models)
    scores = {
        Part.OUTLINES: outlines.score(analyzer, data, split),
        Part.FALSE_ALARMS: false_alarms.score(analyzer, data, split),
        Part.REPEATABILITY: repeatability.score(analyzer, data, split),
        Part.TISSUE: tissues.score(analyzer, data, split),
        Part.GRADES: grades.score(analyzer, data, runs),
    }
    table = Table("Figure", "Value", "95% interval", "Of", box=None)
    for figure in (figure for part in parts for figure in scores[part]):
        interval = "{:.3f} to {:.3f}".format(*figure.interval)
        table.add_row(figure.name, f"{figure.value:.3f}", interval, str(figure.count))
    rich.print(table)
    if worst:
        outlines.write_worst(outlines.outline(analyzer, data, photos.WOUND_SETS, split), worst)


def _exported_segmenter(models: Path) -> Segmenter:
    manifest.verify(models)
    return read_onnx(Segmenter(), manifest.model_path(models, "segmenter"))


if __name__ == "__main__":
    try:
        app()
    except (SetupError, FileNotFoundError) as error:
        raise SystemExit(str(error)) from error
