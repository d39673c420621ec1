// The review screen: ties the tools, the toolbar, the keyboard and the form together.

import { Draft } from "./draft.js";
import { listen } from "./gestures.js";
import { paint } from "./paint.js";
import { showArea, showFields, warnOfClosure } from "./panel.js";
import { bounds } from "./rings.js";
import { makeTools } from "./tools.js";
import { Viewport } from "./viewport.js";

const canvas = document.getElementById("canvas");
const form = document.getElementById("review");
const toolButtons = [...document.querySelectorAll("button[data-tool]")];
const button = (action) => document.querySelector(`[data-does=${action}]`);

let underWay = {};
const draft = new Draft(form.elements.draft, refresh);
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
form.elements.wound.addEventListener("change", () => warnOfClosure(draft.now));
listen(canvas, viewport, () => tools[canvas.dataset.tool]);

// Each control names its own keys. While typing, only the one that confirms applies.
addEventListener("keydown", (event) => {
  const control = event.ctrlKey || event.metaKey;
  const keys = `${control ? "Control+" : ""}${control && event.shiftKey ? "Shift+" : ""}${event.key}`.toLowerCase();
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  // Enter in a field would confirm by accident, and a held key would confirm the next photo unseen.
  if (keys === "enter" && event.target.matches("input")) return event.preventDefault();
  if (event.altKey || (keys === "control+enter" ? event.repeat : typing)) return;
  if (keys === "escape") return tools.draw.abandon();
  const grade = /^[0-5]$/.test(keys) && form.querySelector(`[name=wagner_grade][value="${keys}"]`);
  const target = grade || [...document.querySelectorAll("[aria-keyshortcuts]")].find((it) =>
    it.getAttribute("aria-keyshortcuts").toLowerCase().split(" ").includes(keys),
  );
  if (!target) return;
  event.preventDefault();
  target.click();
});

let leavingSaves = false;
form.addEventListener("submit", (event) => {
  // Half an outline is neither saved nor dropped unasked.
  if (tools.draw.points.length) {
    document.getElementById("hint").textContent = "Close the outline at its first point, or undo it, and then confirm.";
    event.preventDefault();
  } else leavingSaves = true;
});
addEventListener("beforeunload", (event) => {
  if (draft.isChanged && !leavingSaves) event.preventDefault();
});

refresh();
pick(toolButtons[draft.now.regions.length ? 0 : 1]);
