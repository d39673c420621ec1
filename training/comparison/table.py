"""The comparison as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from training.comparison.measures import Scores
from training.scoring.figures import Figure

_UNKNOWN = "n/a"


@dataclass(frozen=True)
class Cost:
    parameters: int
    milliseconds: float
    pretrained: bool = False
    training_minutes: float | None = None


def accuracy(scores: Mapping[str, Scores]) -> str:
    header = ("Method", "Dice, per image", "Pooled", "IoU", "Precision", "Recall")
    return _markdown(
        (*header, "Close-up Dice", "False wounds on objects"),
        (
            (
                name,
                _with_interval(each.dice),
                *map(_share, (each.pooled_dice, each.iou, each.precision, each.recall)),
                _share(each.close_up_dice.value if each.close_up_dice.count else None),
                f"{each.false_wounds} of {each.objects}" if each.objects else _UNKNOWN,
            )
            for name, each in scores.items()
        ),
    )


def cost(costs: Mapping[str, Cost]) -> str:
    return _markdown(
        ("Method", "Pretrained", "Parameters", "Latency, ms", "Training, CPU minutes"),
        (
            (
                name,
                "ImageNet" if each.pretrained else "no",
                f"{each.parameters:,}",
                f"{each.milliseconds:.1f}",
                "not trained" if each.training_minutes is None else f"{each.training_minutes:.1f}",
            )
            for name, each in costs.items()
        ),
    )


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _with_interval(figure: Figure) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(figure.value, *figure.interval)


def _share(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:.3f}"
