// Turns mouse, pen and touch into strokes for the current tool. Two fingers always zoom and pan.

import { distance } from "./rings.js";

/** `tool().press(point)` returns a stroke, { move, end, cancel }, or nothing to let the drag pan. */
export function listen(svg, viewport, tool) {
  const pointers = new Map();
  let stroke;
  const onScreen = (event) => [event.clientX, event.clientY];
  const onPhoto = (event) => viewport.inPhoto(viewport.toPhoto(onScreen(event)));

  svg.addEventListener("pointerdown", (event) => {
    svg.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, onScreen(event));
    stroke?.cancel();
    const draws = pointers.size === 1 && event.button === 0;
    stroke = draws ? tool().press(onPhoto(event)) : undefined;
  });

  svg.addEventListener("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), onScreen(event)];
    if (!from) return void svg.classList.toggle("on-edge", Boolean(tool().edgeNear?.(onPhoto(event))));
    pointers.set(event.pointerId, to);
    if (stroke) return stroke.move(onPhoto(event));
    const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
    viewport.pan([(to[0] - from[0]) / pointers.size, (to[1] - from[1]) / pointers.size]);
    if (other && distance(from, other) && distance(to, other)) {
      const middle = [(to[0] + other[0]) / 2, (to[1] + other[1]) / 2];
      viewport.zoom(distance(to, other) / distance(from, other), middle);
    }
  });

  for (const [type, outcome] of [["pointerup", "end"], ["pointercancel", "cancel"]]) {
    svg.addEventListener(type, (event) => {
      pointers.delete(event.pointerId);
      stroke?.[outcome]();
      stroke = undefined;
    });
  }

  const onWheel = (event) => {
    event.preventDefault();
    viewport.zoom(Math.exp(-event.deltaY / 400), onScreen(event));
  };
  svg.addEventListener("wheel", onWheel, { passive: false });
}
