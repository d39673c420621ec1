// Keeps the review form in step with the draft: the area, the ruler's length, each outline's wound.

import { area, distance, projected } from "./rings.js";

const [areaOutput, areaNote, ruler, oneWound, severalWounds, rowTemplate, canvas] = [
  "area", "area-note", "ruler", "one-wound", "several-wounds", "outline-row", "canvas",
].map((id) => document.getElementById(id));
const asSaved = { area: areaOutput.textContent, note: areaNote.textContent };
const savedScale = JSON.parse(canvas.dataset.toMm);
const lengthInput = ruler.querySelector("input");

function showIf(fieldset, wanted) {
  fieldset.hidden = fieldset.disabled = !wanted;
}

function scaleOf(points) {
  if (!points.length) return savedScale;
  const mm = points.length === 2 && lengthInput.valueAsNumber / distance(...points);
  return mm ? [[mm, 0, 0], [0, mm, 0], [0, 0, 1]] : null;
}

/** A preview. The server measures the outline afresh when the review is saved. */
export function showArea({ regions, redrawn, ruler: points }) {
  const edited = redrawn || points.length > 0;
  const scale = scaleOf(points);
  areaNote.textContent = edited ? "Not saved yet" : asSaved.note;
  if (!edited) areaOutput.textContent = asSaved.area;
  else if (!regions.length) areaOutput.textContent = "No wound";
  else if (!scale) areaOutput.textContent = "No scale";
  else {
    const cm2 = (ring) => area(projected(ring, scale)) / 100;
    const total = regions.reduce((sum, it) => it.holes.reduce((left, hole) => left - cm2(hole), sum + cm2(it.outline)), 0);
    areaOutput.textContent = `${total.toFixed(total < 1 ? 2 : 1)}\u00a0cm²`;
  }
}

export function warnOfClosure({ regions, redrawn }) {
  const judged = redrawn || oneWound.form.dataset.outcome === "no_wound";
  const onWound = oneWound.querySelector("select").value;
  document.getElementById("closes").hidden = !(judged && onWound && !regions.length);
}

export function showFields(draft) {
  const { regions, ruler: points } = draft.now;
  if (oneWound.hidden && regions.length === 1) oneWound.querySelector("select").value = regions[0].wound;
  warnOfClosure(draft.now);
  showIf(ruler, points.length > 0);
  showIf(oneWound, regions.length < 2);
  const rows = regions.length < 2 ? [] : regions;
  // Rows are kept where they can be, so that the one in use keeps the keyboard's focus.
  while (severalWounds.children.length > rows.length) severalWounds.lastElementChild.remove();
  rows.forEach((region, index) => {
    const row = severalWounds.children[index] ?? addRow(draft, index);
    for (const select of row.querySelectorAll("select")) select.value = region[select.dataset.sets] ?? "";
  });
}

function addRow(draft, index) {
  const row = rowTemplate.content.firstElementChild.cloneNode(true);
  row.querySelector("legend").textContent = `Outline ${index + 1}`;
  row.addEventListener("change", () => {
    const [wound, grade] = [...row.querySelectorAll("select")].map((select) => select.value);
    const chosen = { wound, grade: grade ? Number(grade) : null };
    draft.change({ regions: draft.now.regions.map((it, i) => (i === index ? { ...it, ...chosen } : it)) });
  });
  return severalWounds.appendChild(row);
}
