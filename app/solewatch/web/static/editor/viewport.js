// Zoom and pan, by the SVG's view box.

const SMALLEST_VIEW_PX = 40;

export class Viewport {
  #svg;
  #onMove;

  constructor(svg, onMove) {
    this.#svg = svg;
    this.#onMove = onMove;
    const { width, height } = svg.viewBox.baseVal;
    this.photo = { x: 0, y: 0, width, height };
  }

  /** How many of the photo's pixels one pixel of the screen covers. */
  get pixel() { return 1 / this.#svg.getScreenCTM().a; }

  toPhoto([x, y]) {
    const point = new DOMPoint(x, y).matrixTransform(this.#svg.getScreenCTM().inverse());
    return [point.x, point.y];
  }

  inPhoto([x, y]) { return [clamp(x, 0, this.photo.width), clamp(y, 0, this.photo.height)]; }

  show({ x, y, width, height }) {
    const [middleX, middleY] = this.inPhoto([x + width / 2, y + height / 2]);
    this.#svg.setAttribute("viewBox", [middleX - width / 2, middleY - height / 2, width, height].join(" "));
    this.#onMove();
  }

  /** `box`, with some skin around it. */
  frame({ x, y, width, height }) {
    const margin = Math.max(width, height, SMALLEST_VIEW_PX) * 0.7;
    this.show({ x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin });
  }

  pan([screenX, screenY]) {
    const { x, y, width, height } = this.#svg.viewBox.baseVal;
    this.show({ x: x - screenX * this.pixel, y: y - screenY * this.pixel, width, height });
  }

  /** The screen's point `about`, or else the middle, stays where it is. */
  zoom(factor, about) {
    const { x, y, width, height } = this.#svg.viewBox.baseVal;
    const [fixedX, fixedY] = about ? this.toPhoto(about) : [x + width / 2, y + height / 2];
    const k = clamp(width / factor, SMALLEST_VIEW_PX, 2 * this.photo.width) / width;
    this.show({ x: fixedX + (x - fixedX) * k, y: fixedY + (y - fixedY) * k, width: width * k, height: height * k });
  }
}

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
