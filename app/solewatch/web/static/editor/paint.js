// Draws a draft over the photo.

import { bounds } from "./rings.js";

function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

/** `pixel` is the size of one pixel of the screen, so that marks keep their size at any zoom. */
export function paint({ regions, ruler, sketch = [] }, pixel) {
  const dot = ([cx, cy]) => shape("circle", { cx, cy, r: 5 * pixel });
  const outlines = regions.flatMap(({ outline, holes }, index) => {
    const { x, y, width } = bounds(outline);
    const label = { class: "number", x: x + width / 2, y: y - 8 * pixel, "font-size": 20 * pixel };
    return [
      ...[outline, ...holes].map((ring) => shape("polygon", { class: "outline", points: ring.join(" ") })),
      ...(regions.length > 1 ? [shape("text", label, index + 1)] : []),
    ];
  });
  document.getElementById("outlines").replaceChildren(...outlines);
  document.getElementById("sketch").replaceChildren(
    shape("polyline", { class: "outline", points: sketch.join(" ") }),
    shape("polyline", { class: "ruler", points: ruler.join(" ") }),
    ...[...sketch.slice(0, 1), ...ruler].map(dot),
  );
}
