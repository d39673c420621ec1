// What the reviewer has drawn so far, with undo. pages/review.py reads the same shape:
// { regions: [{ outline, holes, wound, grade }], redrawn, ruler: [point, point] }

export class Draft {
  #input;
  #past = [];
  #future = [];
  #onChange;

  /** `input` is the form's hidden field, which still holds the draft of a refused review. */
  constructor(input, onChange) {
    this.#input = input;
    this.#onChange = onChange;
    this.saved = JSON.parse(input.dataset.saved);
    this.now = input.value ? JSON.parse(input.value) : this.saved;
  }

  get isChanged() { return this.now !== this.saved; }
  get canUndo() { return this.#past.length > 0; }
  get canRedo() { return this.#future.length > 0; }

  change(changes) { this.#step({ ...this.now, ...changes }); }
  reset() { this.#step(this.saved); }
  undo() { this.#travel(this.#past, this.#future); }
  redo() { this.#travel(this.#future, this.#past); }

  #step(next) {
    this.#future = [next];
    this.redo();
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.now);
    this.now = from.pop();
    this.#input.value = this.isChanged ? JSON.stringify(this.now) : "";
    this.#onChange();
  }
}
