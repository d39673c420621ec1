"""The curved surface that a bent marker, or the tiles of a card, lie on.

Paper bends but does not stretch. So the right surface is the one on which every square, lifted
from the photo and laid flat again, has its printed size and shape. It is a quadric, which holds
planes, cylinders, spheres and saddles.

The unknowns, at the middle of the markers, are a depth, two slopes, three curvatures, three terms
for how the curvature changes, and the log of the focal length.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solewatch.analysis import corners, polygons, surface
from solewatch.analysis.camera import Camera
from solewatch.analysis.markers import Marker
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import Surface
from solewatch.analysis.surface import dot, unit

# What the fit expects before it looks, as standard deviations. Curvatures are per millimetre.
_EXPECTED = np.array([1e3, 3, 3, 1 / 40, 1 / 55, 1 / 40, 1 / 400, 1 / 400, 1 / 150, 0.2])
_HOLLOW = 1 / 400  # a foot has few hollows, and a bulge can look like one
_RUCKED = 0.003  # how far a square's size and shape stray where the paper does not lie snugly

_GIVE = 0.5  # the share of a dome's excess paper that stretching takes up, and not creases

_STARTING_CURVATURES = np.array([-1 / 150, 1 / 1000, 1 / 200, 1 / 100, 1 / 65, 1 / 45, 1 / 32])
_NUDGES = np.array([1e-3, 1e-5, 1e-5, 1e-6, 1e-6, 1e-6, 1e-6, 1e-6, 1e-6, 1e-5])
_STEP_SHARES = np.array([1, 0.4, 0.1])
_ROUNDS = 2
_STEPS = 6
_CLEAR_RADIANS = 0.11  # from one side of a marker to the other
_CLEAR_STANDARD_ERRORS = 10
_MAX_SCATTER_SIDES = 0.02


@dataclass(frozen=True, eq=False)
class Curve:
    model: "_Model"
    values: Floats
    covariance: Floats

    @property
    def surface(self) -> Surface:
        quadric, focal_px = self.model.quadrics(self.values[None])
        return Surface(
            focal_px=focal_px[0],
            principal_point=self.model.camera.principal_point,
            quadric=quadric[0].tolist(),
        )

    @property
    def distance_mm(self) -> float:
        return float(self.model.distances.mean())

    @property
    def is_clear(self) -> bool:
        """Whether the bend is more than a lens and a printer can give to a flat marker."""
        xx, xy, yy = curvatures = self.values[3:6]
        radians = (abs(xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)) * self.model.side_mm
        errors = math.sqrt(curvatures @ np.linalg.solve(self.covariance[3:6, 3:6], curvatures))
        return bool(radians > _CLEAR_RADIANS and errors > _CLEAR_STANDARD_ERRORS)

    def area_error(self, ring: Floats) -> float:
        """The standard deviation that the fit leaves in the log area of a ring of pixels."""
        # A sample of the pixels is enough for a slope.
        pixels, areas = (it[::13] for it in surface.quadrature(polygons.hull(ring)))
        quadrics, focals = self.model.quadrics(_nudged(self.values))
        rays = surface.rays_through(pixels, self.model.camera.principal_point, focals)
        logs = np.log(surface.mm2_per_px(quadrics, rays, focals) @ areas)
        slope = (logs[1:] - logs[0]) / _NUDGES
        return math.sqrt(slope @ self.covariance @ slope)


def fit_curve(markers: Sequence[Marker], side_mm: float, camera: Camera) -> Curve | None:
    """None if the markers, which are all of this size, lie on no smooth surface."""
    model = _Model(markers, side_mm, camera)
    limit = _MAX_SCATTER_SIDES * float(np.median(model.px_per_side)) + 0.1
    fits = []
    for starts in model.starts():
        fits.append(_fitted(model, starts))
        if fits[-1][0] < limit / 5:  # a poorer fit may be a false minimum
            break
    scatter, curve = min(fits, key=lambda fit: fit[0])
    return curve if scatter < limit else None


def _fitted(model: "_Model", values: Floats) -> tuple[float, Curve]:
    """The scatter of the edges, in pixels, about the best curve that these starts lead to."""
    weights, scatter = model.weights, 0.3
    for _ in range(_ROUNDS):
        misfit = _Misfit(model, values[0], weights, scatter)
        values, information, residuals = misfit.minimised(values)
        scatter, weights = corners.reweighted(residuals, model.weights > 0)
    return scatter, Curve(model, values[0], np.linalg.inv(information).astype(np.float64))


class _Model:
    """The edges of all the markers in one list, and where a surface would put them on paper."""

    def __init__(self, markers: Sequence[Marker], side_mm: float, camera: Camera) -> None:
        # Points on paper are complex numbers, in sides from their square's middle.
        seen = [marker.edges for marker in markers]
        self.camera, self.side_mm = camera, side_mm
        self.owners = np.repeat(np.arange(len(seen)), [len(it.pixels) for it in seen])
        self.members = (self.owners[:, None] == np.arange(len(seen))).astype(np.float64)
        self.weights = np.concatenate([it.weights for it in seen])
        self.px_per_side = np.concatenate([it.px_per_side for it in seen])
        self.pixels = np.vstack([it.pixels for it in seen])
        middles = np.vstack([it.printed.middles for it in seen]) - 0.5
        to_white = np.vstack([it.printed.to_white for it in seen])

        lifted = np.column_stack([middles, np.ones(len(middles))])
        by_marker = self.members.T[:, None] * lifted.T
        affine = np.linalg.solve(by_marker @ lifted, by_marker @ self.pixels)
        self.centres = affine[:, 2]
        self.distances, self.leans = camera.poses(self.centres, affine[:, :2] / side_mm)
        self.middle = self.centres.mean(axis=0, keepdims=True)
        mirror = np.sign(np.linalg.det(affine[:, :2]))[self.owners]
        self.printed = middles[:, 0] + 1j * mirror * middles[:, 1]
        self.to_white = to_white[:, 0] + 1j * mirror * to_white[:, 1]
        self.printed_mean = self.printed @ self.members / self.members.sum(axis=0)
        self.slack, self.slack_prior = self._slack(markers)
        # On a dome of curvature K, a circle of radius r is short by a share of Kr²/6.
        outward = np.linalg.solve(affine[:, :2].mT, (self.centres - self.middle)[..., None])[..., 0]
        around = side_mm * (1j * outward[self.owners, 0] - mirror * outward[self.owners, 1])
        moves = -around * (self.printed * around.conj()).real / 6
        self.shrinkage = (moves * self.to_white.conj()).real * self.px_per_side

    def slack_at(self, values: Floats) -> tuple[Floats, Floats]:
        """The slack, with one more column: a card that is pressed onto a dome shrinks round it."""
        xx, xy, yy = values[3:6]
        shrinkage = _GIVE * (xx * yy - xy * xy) * self.shrinkage
        return np.column_stack([self.slack, shrinkage]), np.append(self.slack_prior, 1)

    def _slack(self, markers: Sequence[Marker]) -> tuple[Floats, Floats]:
        """Columns for what moves the edges but is not the surface, and their inverse variances."""
        at, ones = self.printed, np.ones(len(self.printed))
        free = [ones, 1j * ones, 1j * at]  # each square's place and turn
        rucks = [_RUCKED * move for move in (at, at.conj(), 1j * at.conj())]
        moves = (np.array(free + rucks) * self.to_white.conj()).real.T
        columns = [(moves[..., None] * self.members[:, None]).reshape(len(at), -1)]
        for index, marker in enumerate(markers):
            if not marker.is_tile:
                strays = np.zeros((len(at), marker.edges.printed.line_moves.shape[1]))
                strays[self.owners == index] = marker.edges.printed.line_moves
                columns.append(corners.EVEN_CELLS * strays)
        slack = np.hstack(columns) * self.px_per_side[:, None]
        slack = np.column_stack([slack, corners.SHIFT_PX * ones])
        return slack, np.where(np.arange(slack.shape[1]) < len(free) * len(markers), 1e-9, 1)

    def _frames(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """The origins, the normals into the foot, and the focal lengths."""
        zoom = np.exp(values[:, 9])
        focals = self.camera.focal_px * zoom
        sight = unit(surface.rays_through(self.middle, self.camera.principal_point, focals))
        right, down = surface.tangents(-sight)
        inward = unit(sight + right * values[:, 1, None, None] + down * values[:, 2, None, None])
        origins = sight * (self.distances.mean() * zoom + values[:, 0])[:, None, None]
        return origins, inward, focals

    def quadrics(self, values: Floats) -> tuple[Floats, Floats]:
        """The quadric and the focal length for each row of unknowns."""
        origins, inward, focals = self._frames(values)
        return surface.quadrics_at(origins, inward, values[:, 3:9]), focals

    def shifts_px(self, values: Floats) -> Floats:
        """How far towards white each edge is from its printed place, for each row of unknowns."""
        quadrics, focals = self.quadrics(values)
        count = len(self.centres)
        pixels = np.vstack([self.centres, self.pixels])
        rays = surface.rays_through(pixels, self.camera.principal_point, focals)
        points, normals = surface.intersect(quadrics, rays)
        right, down = surface.tangents(normals[..., :count])
        centre, up, right, down = (
            it.take(self.owners, axis=2) for it in (points, normals, right, down)
        )
        chords = points[..., count:] - centre
        # A chord is shorter than its arc; this restores the arc to the third order.
        arcs = chords - dot(chords, up) / 3 * normals[..., count:]
        flat = (dot(arcs, right) + 1j * dot(arcs, down))[:, 0] / self.side_mm
        turns = (flat.conj() * (self.printed - self.printed_mean[self.owners])) @ self.members
        flat *= np.exp(1j * np.angle(turns)).take(self.owners, axis=1)
        shifts: Floats = ((flat - self.printed) * self.to_white.conj()).real * self.px_per_side
        return shifts

    def starts(self) -> Floats:
        """Sets of rows of unknowns to start from, the likeliest set first."""
        if len(self.centres) < 3:  # a square looks the same leaning either way
            values = np.zeros((4, len(_EXPECTED)))
            values[:, 1:3] = np.outer((1, 1, -1, -1), self.leans[0])
            values[:, 3] = values[:, 5] = (1 / 200, 1 / 60, 1 / 200, 1 / 60)
            return values[None]
        # The squares' sizes place them in space, which gives all but the mean curvature of a ring.
        points = self.camera.sights(self.centres) * self.distances
        values = np.zeros((len(_STARTING_CURVATURES), len(_EXPECTED)))
        ridge = np.diag([1e-6, 1, 1, 2e3, 2e3])
        for _ in range(2):
            origins, inward, _ = self._frames(values)
            x, y, z = (surface.axes_at(inward).mT @ (points - origins)).swapaxes(0, 1)
            terms = np.stack([np.ones_like(x), x, y, (x * x - y * y) / 2, x * y], axis=1)
            rest = z - _STARTING_CURVATURES[:, None] * (x * x + y * y + z * z) / 2
            depth, *slopes, oval, skew = np.linalg.solve(
                terms @ terms.mT + ridge, terms @ rest[..., None]
            )[..., 0].T
            values[:, :3] += np.column_stack([depth, -slopes[0], -slopes[1]])
        curvature = _STARTING_CURVATURES
        values[:, 3:6] = np.column_stack([curvature + oval, skew, curvature - oval])
        costs = _Misfit(self, values[-2], self.weights, 0.3).costs(values)
        return values[np.array([costs.argmin(), -1, 2]), None]


class _Misfit:
    """The sum of squares to minimise, with the slack in the edges solved for."""

    def __init__(self, model: _Model, near: Floats, weights: Floats, scatter: float) -> None:
        self.model = model
        self.scales = np.sqrt(weights) / scatter
        self.slack, self.slack_prior = model.slack_at(near)
        scaled = self.slack * self.scales[:, None]
        self.to_slack = scaled @ np.linalg.inv(scaled.T @ scaled + np.diag(self.slack_prior))

    def _terms(self, values: Floats) -> tuple[Floats, Floats]:
        """The terms to square, and the edges' residuals in pixels."""
        shifts = self.model.shifts_px(values)
        taken = (shifts * self.scales) @ self.to_slack
        residuals = shifts - taken @ self.slack.T
        hollow = np.minimum(values[:, 3] + values[:, 5], 0)[:, None] / 2 / _HOLLOW
        priors = [taken * np.sqrt(self.slack_prior), values / _EXPECTED, hollow]
        return np.nan_to_num(np.hstack([residuals * self.scales, *priors]), nan=1e3), residuals

    def costs(self, values: Floats) -> Floats:
        costs: Floats = (self._terms(values)[0] ** 2).sum(axis=1)
        return costs

    def minimised(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """The starts still worth following, best first, and its information and residuals."""
        for _ in range(_STEPS):
            terms, residuals = self._terms(_nudged(values).reshape(-1, len(_NUDGES)))
            terms = terms.reshape(len(values), len(_NUDGES) + 1, -1)
            jacobians = (terms[:, 1:] - terms[:, :1]) / _NUDGES[:, None]
            information, slopes = jacobians @ jacobians.mT, jacobians @ terms[:, 0, :, None]
            steps = np.linalg.solve(information, slopes)[..., 0]
            costs, gains = (terms[:, 0] ** 2).sum(axis=1), (steps * slopes[..., 0]).sum(axis=1)
            best = int(costs.argmin())
            apart = np.abs((values - values[best]) / _EXPECTED).max(axis=1) > 0.1
            rivals = np.flatnonzero(apart & (costs - 2 * gains < costs[best] + 10))
            kept = np.append(best, rivals)
            values, steps = values[kept], steps[kept]
            if gains[kept].max() < 1 + 0.02 * costs[best]:
                values = values - steps
                break
            # A full step can overshoot the skyline, so shorter ones are tried as well.
            tried = values[:, None] - steps[:, None] * _STEP_SHARES[:, None]
            after = self.costs(tried.reshape(-1, len(_NUDGES))).reshape(len(values), -1)
            values = tried[np.arange(len(values)), after.argmin(axis=1)]
        return values, information[best], residuals[best * (len(_NUDGES) + 1)]


def _nudged(values: Floats) -> Floats:
    """Each row of unknowns as it is, and then with each unknown nudged."""
    rows: Floats = values[..., None, :] + np.vstack([0 * _NUDGES, np.diag(_NUDGES)])
    return rows
