// Keeps a worklist that is left open up to date, but never under someone's hand.

import { pause } from "./send.js";

const IDLE_MS = 120_000;
let touchedAt = Date.now();

for (const type of ["pointermove", "pointerdown", "keydown", "scroll"]) {
  addEventListener(type, () => (touchedAt = Date.now()), { passive: true });
}

const inUse = () => Date.now() - touchedAt < IDLE_MS || document.querySelector("details[open]");
// With the server away, a reload would end on the browser's own error page, and stay there.
const serverAnswers = () => fetch("/readyz").then((reply) => reply.ok, () => false);

while (inUse() || !(await serverAnswers())) await pause(10_000);
location.reload();
