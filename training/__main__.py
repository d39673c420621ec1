"""`python -m training`: import a clinic's photos, and train, export and score the models."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import cv2
import rich
import torch
import typer

from solewatch.analysis import manifest, networks
from solewatch.analysis.analyzer import Analyzer
from solewatch.errors import SetupError
from training import dataset, photos, preview
from training.architectures import registry
from training.architectures.registry import Architecture
from training.comparison.command import compare
from training.export import export as export_models
from training.grader import crops, labels
from training.grader import train as grader
from training.grader.network import GraderNetwork
from training.importing import importer, masks, summary
from training.scoring import false_alarms, gangrene, grades, outlines, repeatability, tissues
from training.scoring.tables import tables
from training.second_look import train as second_look
from training.segmenter import train as segmenter
from training.tissue import train as tissue
from training.tissue.network import TissueMapper

app = typer.Typer(no_args_is_help=True, add_completion=False)
train = typer.Typer(no_args_is_help=True, help="Train a model. The same command resumes it.")
app.add_typer(train, name="train")

Data = Annotated[
    Path,
    typer.Option(exists=True, file_okay=False, help="An imported data set, or the public photos"),
]
Runs = Annotated[Path, typer.Option(help="The folder of checkpoints")]
Base = Annotated[
    Path | None,
    typer.Option(
        "--models",
        exists=True,
        file_okay=False,
        help="Exported models to build on, whose terms of use carry over",
        show_default="the shipped ones for the public photos; none for an imported data set",
    ),
]
Steps = Annotated[int, typer.Option(min=1)]
_RUNS = Path("runs")
_SHIPPED = manifest.default_folder()


class Part(StrEnum):
    OUTLINES = "outlines"
    FALSE_ALARMS = "false-alarms"
    REPEATABILITY = "repeatability"
    TISSUE = "tissue"
    GRADES = "grades"
    PREVIEW = "preview"
    GANGRENE = "gangrene"


@app.callback()
def main(threads: Annotated[int, typer.Option(min=1, help="CPU threads")] = 1) -> None:
    """Train, export and score Solewatch's models."""
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    torch.manual_seed(0)


@app.command("import")
def import_photos(
    sources: Annotated[list[Path], typer.Argument(exists=True, help="Folders and CSV tables")],
    out: Annotated[Path, typer.Option(file_okay=False, help="A new folder for the data set")],
    skip_faulty: Annotated[
        bool, typer.Option("--skip-faulty", help="List faulty photos and go on without them")
    ] = False,
    masks_drawn_on: Annotated[
        masks.Way | None, typer.Option(help="How the drawing tool showed photos stored turned")
    ] = None,
) -> None:
    """Make one clean data set, split by patient, from photos with masks or grades."""
    imported = importer.run(sources, out, skip_faulty, masks_drawn_on)
    for line in (*(f"Skipped. {fault}" for fault in imported.skipped), *imported.notes):
        typer.echo(line)
    rich.print(summary.counts(imported.entries))
    for line in summary.gaps(imported.entries):
        typer.echo(line)


@train.command("segmenter")
def train_segmenter(
    data: Data,
    steps: Steps = 17000,
    from_imagenet: Annotated[bool, typer.Option(help="Start afresh, not from --models")] = False,
    architecture: Annotated[
        Architecture | None, typer.Option(help="Start afresh with this network")
    ] = None,
    runs: Runs = _RUNS,
    models: Base = None,
) -> None:
    """Train the segmenter further, or afresh."""
    base = _begin(data, runs, models)
    if base and not (from_imagenet or architecture):
        network = registry.from_onnx(_segmenter_in(base))
    else:
        network = registry.build(architecture or Architecture.SOLEWATCH, pretrained=True)
    segmenter.train(network, data, runs / "segmenter.pt", steps)


@train.command("tissue")
def train_tissue(data: Data, steps: Steps = 1500, runs: Runs = _RUNS, models: Base = None) -> None:
    """Train the tissue mapper, starting from the exported segmenter."""
    start = registry.from_onnx(_segmenter_in(_begin(data, runs, models)))
    if start.architecture != Architecture.SOLEWATCH:  # the mapper shares its layers with no other
        start = registry.build(Architecture.SOLEWATCH, pretrained=True)
    tissue.train(TissueMapper(start), data, runs / "tissue.pt", steps)


@train.command("preview")
def train_preview(data: Data, steps: Steps = preview.STEPS, runs: Runs = _RUNS) -> None:
    """Train the phone's live-preview model, from ImageNet."""
    dataset.claim(runs, data)
    preview.train(data, runs / "preview.pt", steps)


@train.command("grader")
def train_grader(data: Data, steps: Steps = 600, runs: Runs = _RUNS, models: Base = None) -> None:
    """Train the grader from ImageNet. On the public photos, five folds come first."""
    base = _begin(data, runs, models)
    if dataset.is_imported(data):
        crops.cut(data, runs, lambda: _wound_finder(runs, base))
        graded, jobs = crops.load(data, "train", runs), {}
    else:
        graded = labels.load(data)
        folds = enumerate(labels.folds(graded))
        jobs = {labels.fold_checkpoint(runs, fold): kept for fold, (kept, _) in folds}
    for checkpoint, kept in (jobs | {runs / "grader.pt": graded}).items():
        network = GraderNetwork(labels.grades_of(graded), pretrained=True)
        grader.train(network, data, kept, checkpoint, steps)


@train.command("second-look")
def train_second_look(
    data: Data,
    steps: Steps = second_look.STEPS,
    views: Annotated[
        int, typer.Option(min=1, help="Random views to learn from")
    ] = second_look.VIEWS,
    runs: Runs = _RUNS,
) -> None:
    """Train the second look's heads on DINOv2. On the public photos, nine folds come first."""
    dataset.claim(runs, data)
    second_look.train(data, runs, views, steps)


@app.command()
def export(
    data: Data,
    out: Annotated[Path, typer.Option(file_okay=False, help="Where the models go")],
    runs: Runs = _RUNS,
    models: Base = None,
) -> None:
    """Export each model that has a checkpoint, copy the others from --models, and calibrate."""
    rich.print_json(export_models(data, runs, _begin(data, runs, models), out).model_dump_json())
    typer.echo(f"To use them, set SOLEWATCH_MODELS_DIR={out.resolve()}", err=True)


@app.command()
def evaluate(
    data: Data,
    parts: Annotated[list[Part], typer.Argument()],
    split: Annotated[photos.Split, typer.Option(help="Choose on tune; only report test")] = "tune",
    worst: Annotated[Path | None, typer.Option(help="Draw the 20 worst outlines here")] = None,
    runs: Runs = _RUNS,
    models: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="Exported models")
    ] = _SHIPPED,
) -> None:
    """Score exported models.

    On the public photos, `grades` and `gangrene` score folds in --runs.
    """
    analyzer = Analyzer.load(models)
    scores = {
        Part.OUTLINES: outlines.score(analyzer, data, split),
        Part.FALSE_ALARMS: false_alarms.score(analyzer, data, split),
        Part.REPEATABILITY: repeatability.score(analyzer, data, split),
        Part.TISSUE: tissues.score(analyzer, data, split),
        Part.GRADES: grades.score(analyzer, data, split, runs),
        Part.GANGRENE: gangrene.score(analyzer, data, split, runs),
        Part.PREVIEW: preview.score(manifest.model_path(models, "preview"), data, split),
    }
    if Part.PREVIEW in parts and "preview" not in analyzer.manifest.hashes:
        raise SetupError(f"{models} holds no preview model.")
    typer.echo(f"Scoring the models in {models}", err=True)
    for table in tables(score for part in parts for score in scores[part]):
        rich.print(table)
    if worst:
        outlines.write_worst(outlines.outline(analyzer, data, photos.WOUND_SETS, split), worst)


app.command()(compare)


def _begin(data: Path, runs: Path, models: Path | None) -> Path | None:
    """The models to build on. A clinic's owe nothing to the shipped ones unless it asks."""
    dataset.claim(runs, data)
    return models or (None if dataset.is_imported(data) else _SHIPPED)


def _segmenter_in(models: Path | None) -> Path:
    if not models:
        raise SetupError("This needs a segmenter. Train one, or name a folder of --models.")
    manifest.verify(models)
    return manifest.model_path(models, "segmenter")


def _wound_finder(runs: Path, base: Path | None) -> networks.Network:
    """The segmenter that `export` will put beside the grader."""
    if not (runs / "segmenter.pt").exists():
        return networks.load(_segmenter_in(base))
    network = registry.from_checkpoint(runs / "segmenter.pt").requires_grad_(False)
    return lambda batch: [logits.numpy() for logits in network(torch.tensor(batch))]


if __name__ == "__main__":
    try:
        app()
    except (SetupError, FileNotFoundError, PermissionError) as error:
        raise SystemExit(str(error)) from error
