"""The one training loop: AdamW, warm-up and linear decay, averaged weights, resume."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from solewatch.errors import SetupError
from training.architectures import UNNAMED_ARCHITECTURE

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_STEPS_PER_SAVE = 250
# A processor that has to emulate bfloat16 trains many times more slowly with it.
_HAS_BFLOAT16 = DEVICE.type != "cpu" or torch.cpu._is_avx512_bf16_supported()

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    weight_decay: float = 0.05
    backbone_share: float = 1
    """Of the learning rate, for the weights under a network's `backbone`."""
    seed: int = 0

    def rate_at(self, step: int) -> float:
        warm_up = (step + 1) / min(150, self.steps / 10)
        decay = (self.steps - step) / (0.7 * self.steps)
        return self.learning_rate * min(1, warm_up, decay)


def fit(
    network: Network,
    batch_loss: Callable[[Network, Generator], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    describe: Callable[[Network], str] = lambda _: "",
) -> Network:
    """Trains from `checkpoint` if it exists, and returns the running average of the weights.

    Each step seeds its own batch, so a resumed run sees the same samples as an unbroken one.
    """
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    decay = 1 - max(1 / 400, min(1, 15 / schedule.steps))
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    average: Network = averaged.module.eval()  # type: ignore[assignment]
    groups: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
    for name, weights in network.named_parameters():
        if weights.requires_grad:
            share = schedule.backbone_share if name.startswith("backbone.") else 1
            groups[share, schedule.weight_decay * (weights.ndim > 1)].append(weights)
    groups = dict(sorted(groups.items(), reverse=True))
    optimiser = torch.optim.AdamW(
        [{"params": group, "weight_decay": decay} for (_, decay), group in groups.items()],
        fused=True,
    )
    parts: dict[str, Any] = {"network": network, "averaged": averaged, "optimiser": optimiser}
    architecture = getattr(network, "architecture", None)
    done, seconds = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        if architecture and (held := architecture_in(checkpoint)) != architecture:
            raise SetupError(
                f"{checkpoint} holds a run of {held}. "
                "Name that architecture to resume it, or use another --runs."
            )
        done, seconds = saved["step"], saved.get("seconds", 0.0)
        for name, part in parts.items():
            _restore(part, saved[name], checkpoint)

    losses = []
    started = time.process_time() - seconds
    network.train()
    for step in track(range(done + 1, schedule.steps + 1), checkpoint.stem, transient=True):
        for group, (share, _) in zip(optimiser.param_groups, groups, strict=True):
            group["lr"] = share * schedule.rate_at(step - 1)
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HAS_BFLOAT16):
            loss = batch_loss(network, np.random.default_rng([schedule.seed, step]))
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        averaged.update_parameters(network)
        losses.append(loss.item())
        if step % _STEPS_PER_SAVE == 0 or step == schedule.steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            seconds = time.process_time() - started
            progress = {"step": step, "seconds": seconds, "architecture": architecture}
            _save(state | progress, checkpoint)
            with torch.no_grad():
                print(f"step {step}: loss {np.mean(losses):.4f} {describe(average)}", flush=True)
            losses.clear()
    return average


def load_average(network: Network, checkpoint: Path) -> Network:
    averaged = AveragedModel(network)
    _restore(averaged, torch.load(checkpoint, map_location="cpu")["averaged"], checkpoint)
    network.load_state_dict(averaged.module.state_dict())
    return network.eval()


def architecture_in(checkpoint: Path) -> str:
    saved = torch.load(checkpoint, map_location="cpu", mmap=True)
    return saved.get("architecture") or UNNAMED_ARCHITECTURE


def cpu_seconds_in(checkpoint: Path) -> float:
    return torch.load(checkpoint, map_location="cpu", mmap=True)["seconds"]


def as_batch(arrays: Any) -> Tensor:
    return torch.from_numpy(np.stack(arrays)).to(DEVICE)


def _restore(part: Any, state: dict[str, Any], checkpoint: Path) -> None:
    try:
        part.load_state_dict(state)
    except (RuntimeError, ValueError) as error:
        raise SetupError(
            f"{checkpoint} holds a network of another shape. Train again with another --runs."
        ) from error


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    partial = checkpoint.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(checkpoint)
