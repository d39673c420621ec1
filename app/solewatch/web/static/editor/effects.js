// Keeps up to date what the screen says that confirming would end, leave open and raise.

import { ask } from "./connection.js";

const SETTLE_MS = 250;
const [box, unknown] = ["effects", "no-effects"].map((id) => document.getElementById(id));
let timer;
let latest = 0;

/** A slow answer to an earlier change is dropped. */
export function showEffects(form) {
  const turn = ++latest;
  box.setAttribute("aria-busy", "true");
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const body = new URLSearchParams(new FormData(form));
    const reply = await ask(form, `${form.action}/dry-run`, { method: "POST", body });
    const html = reply?.ok && (await reply.text().catch(() => null));
    if (turn !== latest) return;
    box.innerHTML = html || unknown.innerHTML;
    box.setAttribute("aria-busy", "false");
  }, SETTLE_MS);
}
