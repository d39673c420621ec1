// The review screen: ties the tools, the toolbar, the keyboard and the form together.

import { canSend, isLoggedOut } from "./connection.js";
import { Draft, gradeOf } from "./draft.js";
import { showEffects } from "./effects.js";
import { listen } from "./gestures.js";
import { paint } from "./paint.js";
import { showArea, showFields } from "./panel.js";
import { bounds } from "./rings.js";
import { makeTools } from "./tools.js";
import { hasUnsaved, setAside, takeBack } from "./unsaved.js";
import { Viewport } from "./viewport.js";

const canvas = document.getElementById("canvas");
const form = document.getElementById("review");
const toolButtons = [...document.querySelectorAll("button[data-tool]")];
const button = (action) => document.querySelector(`[data-does=${action}]`);

takeBack(form);
let underWay = {};
const draft = new Draft(form.elements, () => {
  refresh();
  showEffects(form);
});
const viewport = new Viewport(canvas, () => preview(underWay));
const tools = makeTools(draft, viewport, preview);

function preview(changes) {
  underWay = changes;
  const shown = { ...draft.now, ...changes, redrawn: draft.now.redrawn || "regions" in changes };
  paint(shown, viewport.pixel);
  showArea(shown);
  button("undo").disabled = !(draft.canUndo || tools.draw.points.length);
}

function refresh() {
  tools.draw.abandon();
  showFields(draft);
  button("redo").disabled = !draft.canRedo;
  button("reset").disabled = !draft.isChanged;
}

function pick(chosen) {
  for (const it of toolButtons) it.setAttribute("aria-pressed", it === chosen);
  canvas.dataset.tool = chosen.dataset.tool;
  document.getElementById("hint").textContent = chosen.dataset.hint;
  document.getElementById("show-outlines").checked = true;
  tools.draw.finish();
}

const actions = {
  undo: () => (tools.draw.points.length ? tools.draw.abandon() : draft.undo()),
  redo: () => draft.redo(),
  reset: () => draft.reset(),
  zoomIn: () => viewport.zoom(1.5),
  zoomOut: () => viewport.zoom(1 / 1.5),
  fitPhoto: () => viewport.show(viewport.photo),
  fitWound() {
    const points = draft.now.regions.flatMap((region) => region.outline);
    if (points.length) viewport.frame(bounds(points));
  },
};

for (const it of toolButtons) it.addEventListener("click", () => pick(it));
for (const [name, action] of Object.entries(actions)) button(name).addEventListener("click", action);
form.elements.length_mm.addEventListener("input", () => preview(underWay));
form.addEventListener("input", ({ target }) => {
  if (target.name === "wagner_grade") draft.gradeAll(gradeOf(target.value));
  else if (target.name === "wound") {
    form.elements.wound_closed.checked = false; // the tick was about another wound
    draft.changeAll({ wound: target.value });
  } else if (target.name !== "message") showEffects(form);
});
addEventListener("online", () => showEffects(form));
listen(canvas, viewport, () => tools[canvas.dataset.tool]);

// Each control names its own keys. While typing, only the one that confirms applies.
addEventListener("keydown", (event) => {
  const control = event.ctrlKey || event.metaKey;
  const keys = `${control ? "Control+" : ""}${control && event.shiftKey ? "Shift+" : ""}${event.key}`.toLowerCase();
  const digit = /^[0-5]$/.test(keys);
  // A digit straight after choosing the wound is a grade, and not a search in that list.
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])")
    && !(digit && event.target.matches("[name=wound], [data-sets=wound]"));
  // Enter in a field would confirm by accident, and a held key would confirm the next photo unseen.
  if (keys === "enter" && event.target.matches("input")) return event.preventDefault();
  if (event.altKey || (keys === "control+enter" ? event.repeat : typing)) return;
  if (keys === "escape") return tools.draw.abandon();
  const grade = digit && form.querySelector(`[name=wagner_grade][value="${keys}"]`);
  const target = grade || [...document.querySelectorAll("[aria-keyshortcuts]")].find((it) =>
    it.getAttribute("aria-keyshortcuts").toLowerCase().split(" ").includes(keys),
  );
  if (!target) return;
  event.preventDefault();
  target.click();
});

let sending = "no"; // then "checking", then "yes"
form.addEventListener("submit", async (event) => {
  if (sending === "yes") return;
  event.preventDefault();
  // Half an outline is neither saved nor dropped unasked.
  if (tools.draw.points.length) {
    document.getElementById("hint").textContent = "Close the outline at its first point, or undo it, and then confirm.";
  } else if (sending === "no") {
    sending = "checking";
    sending = (await canSend(form)) && form.reportValidity() ? "yes" : "no";
    if (sending === "yes") form.requestSubmit(event.submitter);
  }
});
addEventListener("beforeunload", (event) => {
  if (sending === "yes") return;
  if (isLoggedOut()) setAside(form);
  else if (hasUnsaved(form) || tools.draw.points.length) event.preventDefault();
});
// A page that Back takes from the browser's memory would still hold the review that was sent.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

refresh();
if (hasUnsaved(form)) showEffects(form);
pick(toolButtons[draft.now.regions.length ? 0 : 1]);
