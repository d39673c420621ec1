// Geometry of closed outlines. A point is [x, y] in the photo's pixels; a ring is a list of them.

export const distance = ([x1, y1], [x2, y2]) => Math.hypot(x2 - x1, y2 - y1);

const edges = (ring) => ring.map((point, i) => [point, ring[(i + 1) % ring.length]]);
const between = ([x1, y1], [x2, y2], t) => [x1 + t * (x2 - x1), y1 + t * (y2 - y1)];

export const perimeter = (ring) => edges(ring).reduce((sum, [a, b]) => sum + distance(a, b), 0);

export function area(ring) {
  return Math.abs(edges(ring).reduce((sum, [a, b]) => sum + a[0] * b[1] - b[0] * a[1], 0)) / 2;
}

export function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

export function contains(ring, [x, y]) {
  const crossed = edges(ring).filter(
    ([a, b]) => a[1] > y !== b[1] > y && x < between(a, b, (y - a[1]) / (b[1] - a[1]))[0],
  );
  return crossed.length % 2 === 1;
}

export function overlap(one, other) {
  const theirs = edges(other);
  const touch = edges(one).some((edge) => theirs.some((second) => crossing(edge, second)));
  return touch || contains(one, other[0]) || contains(other, one[0]);
}

/** Through a 3×3 homography. */
export function projected(ring, matrix) {
  return ring.map(([x, y]) => {
    const [u, v, w] = matrix.map(([a, b, c]) => a * x + b * y + c);
    return [u / w, v / w];
  });
}

/** The same shape, with no edge longer than `step`. */
export function subdivided(ring, step) {
  return edges(ring).flatMap(([a, b]) => {
    const parts = Math.ceil(distance(a, b) / step);
    return Array.from({ length: parts }, (_, n) => between(a, b, n / parts));
  });
}

/** Moves the point at `index` by `shift`, and those within `reach` along the edge by less. */
export function pulled(ring, index, shift, reach) {
  let length = 0;
  const along = edges(ring).map(([a, b]) => (length += distance(a, b)) - distance(a, b));
  return ring.map(([x, y], i) => {
    const apart = Math.abs(along[i] - along[index]);
    const share = (1 + Math.cos(Math.PI * Math.min(1, Math.min(apart, length - apart) / reach))) / 2;
    return [x + share * shift[0], y + share * shift[1]];
  });
}

/** Without the points that lie on a straight edge, or on their neighbour. */
function thinned(ring) {
  const kept = [];
  ring.forEach((point, i) => {
    const [before, after] = [kept.at(-1), ring[(i + 1) % ring.length]];
    if (!before || area([before, point, after]) > 0.005 * distance(before, after)) kept.push(point);
  });
  return kept;
}

/** A hand that overshoots leaves loops. At each crossing, the larger side stays. */
export function tidied(drawn) {
  const ring = thinned(drawn);
  const sides = edges(ring);
  for (let i = 0; i < sides.length; i++) {
    for (let j = i + 2; j < sides.length - (i === 0 ? 1 : 0); j++) {
      const at = crossing(sides[i], sides[j]);
      if (!at) continue;
      const loop = [at, ...ring.slice(i + 1, j + 1)];
      const rest = [...ring.slice(0, i + 1), at, ...ring.slice(j + 1)];
      return tidied(area(loop) > area(rest) ? loop : rest);
    }
  }
  return ring;
}

function crossing([a, b], [c, d]) {
  const cross = (p, q, r, s) => (q[0] - p[0]) * (s[1] - r[1]) - (q[1] - p[1]) * (s[0] - r[0]);
  const turn = cross(a, b, c, d);
  const [t, u] = [cross(a, c, c, d) / turn, cross(a, c, a, b) / turn];
  return t >= 0 && t <= 1 && u >= 0 && u <= 1 ? between(a, b, t) : null;
}
