"""The nine safety rules hold after any sequence of actions, by anyone, at any clock.

SAFETY_SEQUENCES and SAFETY_SEED choose a longer or another run. With `-s` it prints what it did.
"""

import os

from tests.safety.machine import explore
from tests.safety.world import SETTINGS, Clock, World

# A step takes several times as long on the servers, and the rules are the same on both.
SEQUENCES = {"sqlite": 32, "postgresql": 8}
SEED = os.environ.get("SAFETY_SEED", "0")


def test_the_safety_rules_hold(new_site, monkeypatch):
    world = World(new_site(**SETTINGS).runtime)
    monkeypatch.setattr("solewatch.core.db.datetime", Clock)
    wanted = int(os.environ.get("SAFETY_SEQUENCES", SEQUENCES[world.runtime.engine.dialect.name]))
    sequences, counts = explore(world, wanted, SEED)

    print(f"\n{sequences} sequences, {counts.total()} steps")
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{count:7} {kind}, {outcome}")
    done = sum(count for (_, outcome), count in counts.items() if outcome == "done")
    assert done > 0.8 * counts.total(), "too many steps were refused to prove anything"
