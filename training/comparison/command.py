"""`python -m training compare`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import torch
import typer
from torch import nn

from solewatch.analysis import networks, outlining
from solewatch.analysis.networks import Network, resized
from solewatch.analysis.outlining import SURVEY_PX
from solewatch.errors import SetupError
from training import dataset, loop, photos, weights
from training.architectures import registry
from training.architectures.registry import Architecture
from training.comparison import measures, table
from training.comparison.table import Cost
from training.photos import Pool, Split
from training.segmenter import train as segmenter

_TRAINED = (
    Architecture.SOLEWATCH,
    Architecture.STDC_CA,
    Architecture.TOPFORMER_T,
    Architecture.UNEXT_S,
    Architecture.ENET,
)
_IACMSOCE = "iacmsoce"


def compare(
    data: Annotated[
        Path,
        typer.Option(
            exists=True, file_okay=False, help="An imported data set, or the public photos"
        ),
    ],
    architectures: Annotated[
        list[Architecture] | None,
        typer.Argument(help="Those to train", show_default=" ".join(_TRAINED)),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Batches for each network")] = 1250,
    time_all: Annotated[bool, typer.Option(help="Also time those that are not trained")] = False,
    split: Annotated[Split, typer.Option(help="Choose on tune; only report test")] = "tune",
    runs: Annotated[Path, typer.Option(help="The folder of checkpoints")] = Path("runs"),
) -> None:
    """Train architectures on the same samples, then score and time them. A second run resumes."""
    from solewatch.analysis import iacmsoce  # needs an extra, which no other command does

    wounds = photos.load(data, Pool.WOUNDS, split)
    if not wounds:
        raise SetupError(f"{data} has no {split} photo with a wound's mask. Import more patients.")
    dataset.claim(runs, data)
    # A folder for each budget, so that no row can have had more steps than another.
    folder = runs / f"comparison-{steps}"
    trained = {each: folder / f"{each}.pt" for each in architectures or _TRAINED}
    built, exported = {}, {}
    for architecture, checkpoint in trained.items():
        typer.echo(f"Training {architecture}", err=True)
        if not checkpoint.exists():
            checkpoint.with_suffix(".onnx").unlink(missing_ok=True)
        torch.manual_seed(0)
        start = registry.build(architecture, pretrained=True)
        built[architecture] = segmenter.train(start, data, checkpoint, steps)
        exported[architecture] = _exported(built[architecture], checkpoint.with_suffix(".onnx"))
    for architecture in Architecture if time_all else ():
        if architecture not in trained:
            built[architecture] = registry.build(architecture)
            path = folder / f"{architecture}-untrained.onnx"
            exported[architecture] = _exported(built[architecture], path)

    typer.echo("Scoring and timing", err=True)
    methods = {each.value: partial(outlining.map_wounds, exported[each]) for each in trained}
    scores = {
        name: measures.score(method, data, split)
        for name, method in (methods | {_IACMSOCE: iacmsoce.map_wounds}).items()
    }
    frame = resized(wounds[0].rgb, SURVEY_PX, SURVEY_PX)
    jobs: dict[str, Callable[[], object]] = {
        each: partial(network, frame[None]) for each, network in exported.items()
    }
    latency = measures.milliseconds(jobs | {_IACMSOCE: partial(iacmsoce.outline, frame)})
    costs = {
        each.value: Cost(
            weights.count(network),
            latency[each],
            pretrained=each in registry.IMAGENET_BACKBONES,
            training_minutes=loop.cpu_seconds_in(trained[each]) / 60 if each in trained else None,
        )
        for each, network in built.items()
    }
    typer.echo(f"\n{steps} steps each, scored on {len(wounds)} {split} photos.\n")
    typer.echo(table.accuracy(scores) + "\n")
    typer.echo(table.cost(costs | {_IACMSOCE: Cost(0, latency[_IACMSOCE])}))


def _exported(network: nn.Module, path: Path) -> Network:
    if not path.exists():
        weights.write_onnx(network, path)
    return networks.load(path)
