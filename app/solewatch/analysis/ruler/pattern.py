"""Decides whether a row of lines is a millimetre scale, from the lengths of its ticks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from solewatch.analysis.colour import LINEAR_LIGHT
from solewatch.analysis.photo import Pixels
from solewatch.analysis.polygons import Floats
from solewatch.analysis.ruler.search import Points
from solewatch.analysis.ruler.tracking import SAMPLES, Track, level_for, run_around

MIN_MM = 20

_ROWS = 4  # to a step
_MIDDLE = 9 * _ROWS
_ACROSS = np.arange(-_MIDDLE, _MIDDLE + 1) / _ROWS
# How much longer each rank of tick must be than the one below, in steps.
_MIN_RISE = 0.3


@dataclass(frozen=True)
class Reading:
    """Ticks that rise at every fifth, and higher at every tenth. The first is a fifth."""

    track: Track  # its `ups` point from the ticks' common base to their tips
    base: float  # in steps from the track, as the tips are
    tips: Floats
    short: float  # the length of a plain tick, in steps
    long: float  # and of a tenth
    width: float  # of a fifth tick, in steps, were its ink black

    def ends(self) -> tuple[Points, Points]:
        up = self.track.ups * self.track.steps_px
        return self.track.centres + self.base * up, self.track.centres + self.tips * up


def read_ticks(pyramid: Sequence[Pixels], track: Track) -> Reading | None:
    # Every second line alone is the millimetre scale of a rule with half-millimetre ticks.
    for lines in (track, track[::2], track[1::2]):
        if len(lines.centres) <= MIN_MM:
            continue
        strip = _straightened(pyramid, lines)
        between = Track(lines.centres + np.gradient(lines.centres) / 2, lines.ups)
        for ticks, light in ((lines, False), (between, True)):
            ink = _ink(strip, light)
            for side in (1, -1):
                up = Track(ticks.centres, side * ticks.ups)
                if reading := _ranked(up, ink[::side], strip[::side], light):
                    return reading
    return None


def _straightened(pyramid: Sequence[Pixels], track: Track) -> Pixels:
    """The ticks upright, `SAMPLES` columns apart, the first in column `SAMPLES // 2`."""
    count, steps_px = len(track.centres), track.steps_px
    grey, pixel = level_for(pyramid, float(np.median(steps_px)))
    along = np.arange(-SAMPLES // 2, count * SAMPLES + 1) / SAMPLES
    lines = np.arange(count)
    beyond = along - along.clip(0, count - 1)
    centres = np.interp(along, lines, track.centres)
    centres += beyond * np.interp(along, lines, np.gradient(track.centres))
    places = (centres + np.outer(_ACROSS, np.interp(along, lines, track.ups * steps_px))) / pixel
    x, y = places.real.astype(np.float32), places.imag.astype(np.float32)
    strip = cv2.remap(grey, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(strip, np.uint8)


def _ink(strip: Pixels, light: bool) -> Floats:
    """How far each tick stands out from the gaps on either side, row by row."""
    halves = strip[:, :: SAMPLES // 2].astype(np.float64)
    dark = (halves[:, :-2] + halves[:, 2:]) / 2 - halves[:, 1:-1]
    return -dark[:, 1::2] if light else dark[:, ::2]


def _ranked(track: Track, ink: Floats, strip: Pixels, light: bool) -> Reading | None:
    count = ink.shape[1]
    # A numeral or a speck of dirt is at few of the ticks that lie whole centimetres apart.
    padded = np.full((len(ink), -(-count // 10) * 10), np.inf)
    padded[:, :count] = ink
    ordered = np.sort(padded.reshape(len(ink), -1, 10), axis=1)
    repeats = (count - np.arange(10) + 9) // 10
    folded = ordered[:, (repeats - 1) // 2, np.arange(10)]
    plain = np.sort(folded, axis=1)[:, 4]
    level = plain[_MIDDLE - 1 : _MIDDLE + 2].mean()
    if level < 1:
        return None
    tips = _reach(folded[_MIDDLE:], level / 2)
    fifth = int(np.minimum(tips[:5], tips[5:]).argmax())
    tenth = fifth if tips[fifth] > tips[fifth + 5] else fifth + 5
    half_tip, long_tip = sorted(tips[fifth::5])
    others = np.sort(np.delete(tips, [fifth, fifth + 5]))
    short_tip = float(others[4])
    rise = half_tip - short_tip
    if min(half_tip - others[-1], long_tip - half_tip) < _MIN_RISE or others[0] < short_tip / 3:
        return None
    if others[-1] - others[2] > rise / 2:
        return None

    above_short, above_half = _rows(short_tip, half_tip), _rows(half_tip, long_tip)
    lines = _confirmed(ink[above_short].mean(axis=0), fifth)
    if lines.stop - lines.start <= MIN_MM:
        return None
    index = np.arange(count)[lines]
    fifths, tallest = index[::5], ink[above_half].mean(axis=0)
    is_tenth = fifths % 10 == tenth
    if np.mean((tallest[fifths] > np.median(tallest[fifths[is_tenth]]) / 2) == is_tenth) < 0.8:
        return None
    if np.mean(ink[_MIDDLE - 1 : _MIDDLE + 2, lines].mean(axis=0) > level / 5) < 0.8:
        return None
    base = -float(_reach(plain[_MIDDLE::-1, None], level / 2)[0])
    ranks = np.where(index % 10 == tenth, long_tip, np.where(index % 5 == fifth, half_tip, short_tip))
    width = _width(strip[above_short], fifths[1:-1], light)
    return Reading(track[lines], base, ranks, short_tip - base, long_tip - base, width)


def _reach(ink: Floats, faintest: float) -> Floats:
    """How many steps each column's ink runs unbroken from the first row."""
    ink = np.vstack([ink, np.zeros(ink.shape[1])])
    end, columns = (ink[1:] < faintest).argmax(axis=0), np.arange(ink.shape[1])
    last, beyond = ink[end, columns], ink[end + 1, columns]
    share = ((last - faintest) / np.maximum(last - beyond, 1e-9)).clip(0, 1)
    return np.asarray((end + share) / _ROWS)


def _rows(low: float, high: float) -> slice:
    """The rows well between two tips, and not far above the lower, where numerals begin."""
    high = min(high, low + 1.5)
    start, last = (_MIDDLE + round((low + share * (high - low)) * _ROWS) for share in (0.35, 0.7))
    return slice(min(start, 2 * _MIDDLE), last + 1)


def _confirmed(ink: Floats, first: int) -> slice:
    """The longest stretch in which each fifth tick stands alone, so that none was miscounted."""
    around = np.pad(ink, 2, constant_values=-np.inf)
    fifths = np.arange(first, len(ink), 5)
    rivals = np.max([around[fifths + 2 + aside] for aside in (-2, -1, 1, 2)], axis=0)
    alone = (ink[fifths] > np.median(ink[fifths]) / 3) & (ink[fifths] > 1.5 * rivals)
    if alone.mean() < 0.7:
        return slice(0, 0)
    # One smudged tick between two good ones does not break the count.
    alone[1:-1] |= alone[:-2] & alone[2:]
    runs = (run_around(alone, index) for index in np.flatnonzero(alone).tolist())
    run = max(runs, key=lambda run: run.stop - run.start)
    return slice(int(fifths[run.start]), int(fifths[run.stop - 1]) + 1)


def _width(rows: Pixels, ticks: Floats, light: bool) -> float:
    """Blur spreads a line but keeps the light that it takes away, so its width can be summed."""
    columns = (ticks + (1 if light else 0.5)) * SAMPLES
    around = np.add.outer(columns.astype(int), np.arange(-2 * SAMPLES, 2 * SAMPLES + 1))
    profile = np.median(LINEAR_LIGHT[rows].mean(axis=0)[around], axis=0)
    line, ground = profile[SAMPLES:-SAMPLES], np.r_[profile[:SAMPLES], profile[-SAMPLES:]].mean()
    return float(abs((line - ground).sum()) / SAMPLES / max(ground, line.max(), 1e-6))
