import numpy as np
import pytest

torch = pytest.importorskip("torch")

from training.loop import Schedule, as_batch, fit, load_average  # noqa: E402


def line():
    torch.manual_seed(0)
    return torch.nn.Linear(1, 1)


def loss_of_doubling(network, rng):
    x = as_batch(rng.standard_normal((8, 1), np.float32))
    return (network(x) - 2 * x).square().mean()


def test_an_interrupted_run_ends_where_an_unbroken_one_does(tmp_path):
    schedule, calls = Schedule(400, 0.05, weight_decay=0), []

    def interrupted(network, rng):
        calls.append(None)
        if len(calls) == 300:
            raise KeyboardInterrupt
        return loss_of_doubling(network, rng)

    unbroken = fit(line(), loss_of_doubling, schedule, tmp_path / "unbroken.pt")
    with pytest.raises(KeyboardInterrupt):
        fit(line(), interrupted, schedule, tmp_path / "resumed.pt")
    fit(line(), interrupted, schedule, tmp_path / "resumed.pt")
    assert len(calls) == 300 + 150
    assert load_average(line(), tmp_path / "resumed.pt").weight.item() == unbroken.weight.item()
    assert unbroken.weight.item() == pytest.approx(2, abs=0.05)
