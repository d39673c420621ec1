// What the reviewer has drawn and chosen so far, with undo. pages/review_form.py reads the same shape:
// { regions: [{ id, outline, holes, wound, grade }], redrawn, ruler: [point, point] }
// Beside those, `wound` and `grade` are what all outlines share, or the photo's if it has none.

const shared = (regions, name, otherwise) => (new Set(regions.map((it) => it[name])).size === 1 ? regions[0][name] : otherwise);
const shapes = ({ regions }) => JSON.stringify(regions.map(({ id, outline, holes }) => [id, outline, holes]));

function summed(state) {
  const { regions } = state;
  return regions.length ? { ...state, wound: shared(regions, "wound", ""), grade: shared(regions, "grade", null) } : state;
}

export const gradeOf = (text) => (text === "" ? null : Number(text));

export class Draft {
  #input;
  #past = [];
  #future = [];
  #onChange;
  #emptiedByGrade;

  /** The form's hidden field still holds the draft of a review that was refused or interrupted. */
  constructor({ draft: input, wound, wagner_grade: grade }, onChange) {
    this.#input = input;
    this.#onChange = onChange;
    this.now = this.saved = summed({ ...JSON.parse(input.dataset.saved), wound: input.dataset.wound, grade: null });
    if (!input.value) return;
    const kept = JSON.parse(input.value);
    // If a colleague has changed the outlines meanwhile, saving these ones is a redrawing.
    const redrawn = kept.redrawn || shapes(kept) !== shapes(this.saved);
    this.#show(summed({ ...kept, redrawn, wound: wound.value, grade: gradeOf(grade.value) }));
  }

  get isChanged() { return this.now !== this.saved; }
  get canUndo() { return this.#past.length > 0; }
  get canRedo() { return this.#future.length > 0; }

  change(changes) {
    const next = summed({ ...this.now, ...changes });
    // A photo with no outline is never assumed onto a wound.
    const emptied = this.now.regions.length && !next.regions.length;
    if (emptied && "assumed" in this.#input.dataset && next.wound === this.saved.wound) next.wound = "";
    this.#step(next);
  }

  /** Gives the photo and each of its outlines this wound or grade. */
  changeAll(chosen) {
    this.change({ ...chosen, regions: this.now.regions.map((it) => ({ ...it, ...chosen })) });
  }

  /** Grade 0 is unbroken skin, so the outlines go. Another grade straight after brings them back. */
  gradeAll(grade) {
    if (this.now === this.#emptiedByGrade) this.undo();
    if (grade !== 0) return this.changeAll({ grade });
    this.change({ regions: [], redrawn: true, grade });
    this.#emptiedByGrade = this.now;
  }

  /** The new outline takes the wound and the worst grade of those that it replaces. */
  add(outline, replaced) {
    const { regions, wound, grade } = this.now;
    const added = {
      outline,
      holes: [],
      wound: regions.length ? shared(replaced, "wound", "") : wound || this.saved.wound,
      grade: Math.max(grade, ...replaced.map((it) => it.grade)) || null,
    };
    this.change({ regions: [...regions.filter((it) => !replaced.includes(it)), added], redrawn: true });
  }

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
    this.#show(from.pop());
    this.#onChange();
  }

  #show(state) {
    this.now = state;
    const { regions, redrawn, ruler } = state;
    this.#input.value = this.isChanged ? JSON.stringify({ regions, redrawn, ruler }) : "";
  }
}
