"""Deals whole groups of photos into the training, tuning and test splits."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from training.dataset import Split

SHARES: dict[Split, float] = {"train": 0.7, "tune": 0.15, "test": 0.15}


def joined(count: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets of numbers below `count` that links join, directly or through others."""
    sets = DisjointSet(range(count))
    for one, other in links:
        sets.merge(one, other)
    return sorted(sorted(members) for members in sets.subsets())


def deal(groups: list[Mapping[Hashable, int]]) -> list[Split]:
    """A split for each group, given how many of its photos have each label.

    Every label gets its largest group into training. Then, from the rarest label on, each group
    goes to the split that is furthest short of its share of that label.
    """
    splits: dict[int, Split] = {}
    order = np.random.default_rng(0).permutation(len(groups)).tolist()
    spread = Counter(label for group in groups for label in group)
    holders = {
        label: [index for index in order if label in groups[index]]
        for label in sorted(spread, key=lambda label: (spread[label], str(label)))
    }
    for label, indices in holders.items():
        if splits.keys().isdisjoint(indices):
            splits[max(indices, key=lambda index: groups[index][label])] = "train"
    for label, indices in holders.items():
        held = dict.fromkeys(SHARES, 0)
        for index in sorted(indices, key=lambda index: index not in splits):
            neediest = min(SHARES, key=lambda split: held[split] / SHARES[split])
            held[splits.setdefault(index, neediest)] += groups[index][label]
    return [splits[index] for index in range(len(groups))]
