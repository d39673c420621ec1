"""How well the kinds of tissue, and their shares of the wound bed, match the labelled ones."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from solewatch.analysis import geometry
from solewatch.analysis.analyzer import Analyzer, window_of
from solewatch.analysis.photo import decode
from solewatch.analysis.tissue import Kind, map_tissue
from solewatch.errors import SetupError
from training import photos
from training.photos import Pool, Split
from training.scoring.figures import Figure, dice, figure, overlap

_BED = (Kind.GRANULATION, Kind.FIBRIN)


def score(analyzer: Analyzer, data: Path, split: Split) -> Iterator[Figure]:
    """Only tissue inside the analysis's own outline counts as found."""
    if not analyzer.tissue:
        raise SetupError("These models include no tissue mapper.")
    overlaps, errors = [], []
    for labelled in photos.load(data, Pool.TISSUE, split):
        encoded = labelled.path.read_bytes()
        photo, analysis = decode(encoded), analyzer.analyze(encoded)
        wounds = [window_of(photo, region) for region in analysis.regions]
        kinds = map_tissue(analyzer.tissue, photo.rgb, wounds)
        outlined = geometry.fill(analysis.regions, analysis.image) > 0
        overlaps.append([overlap(outlined & (kinds == k), labelled.mask == k) for k in _BED])
        # The labels have no class for other tissue: it is what they leave blank in the outline.
        bed = labelled.mask[
            np.isin(labelled.mask, _BED) | (outlined & (labelled.mask == Kind.OTHER))
        ]
        if (found := analysis.tissue) and bed.size:
            truth = [100 * np.mean(bed == kind) for kind in (*_BED, Kind.OTHER)]
            reported = [found.granulation_pct, found.fibrin_pct, found.other_pct]
            errors.append(np.abs(np.subtract(reported, truth)))
    yield figure("Tissue Dice, pooled", overlaps, dice)
    for index, kind in enumerate(_BED):
        yield figure(f"Tissue Dice, {kind.name.lower()}", [row[index] for row in overlaps], dice)
    for index, kind in enumerate((*_BED, Kind.OTHER)):
        name = f"Mean error of {kind.name.lower()} share, points"
        yield figure(name, [row[index] for row in errors])
