// Keeps warning signs on the device until the clinic has stored them, and says where they stand.

import { box, element } from "./dom.js";
import { pause, pauses, post } from "./send.js";

const shown = document.getElementById("signs");
const { account, csrf } = shown.dataset;
/** Each warning sign's `level`, `advice` and `name`, most urgent first. */
const SIGNS = new Map(JSON.parse(shown.dataset.signs));
// The account is in the name, so that nobody else's page reads or sends these reports.
const PREFIX = `solewatch-signs ${account} `;
const WHY_NOT = {
  unreachable: "The clinic cannot be reached.",
  unstored: "The clinic's system could not save them.",
  loggedOut: "You have been logged out. Log in, and they will be sent.",
  refused: "This account can no longer send them. Call the clinic.",
};

/** By the address that each goes to, for a browser that refuses to store them. */
const inMemory = new Map();
/** By address: the `report` on screen, its `state`, and once it is sent the patient's `risk`. */
const progress = new Map();
const deliveries = new Map();

export function answersIn(form) {
  return Object.fromEntries([...new FormData(form)].filter(([name]) => SIGNS.has(name)));
}

export function yeses(answers) {
  return [...SIGNS.keys()].filter((sign) => answers[sign] === "true");
}

export function levelOf(answers) {
  return SIGNS.get(yeses(answers)[0])?.level;
}

/** Returns the report's key. Answers that still wait for this patient keep theirs, and any yes. */
export function report(form, answers, key) {
  const { signsTo: address, whose } = form.dataset;
  const earlier = read(address) ?? { key, whose, answers: {} };
  const stillYes = Object.fromEntries(yeses(earlier.answers).map((sign) => [sign, "true"]));
  write(address, { ...earlier, answers: { ...earlier.answers, ...answers, ...stillYes } });
  show(address, "sending");
  deliver(address);
  return earlier.key;
}

/** Resolves once this form's answers are stored (true), or cannot be from this page (false). */
export function delivered(form) {
  return deliveries.get(form.dataset.signsTo)?.done ?? Promise.resolve(true);
}

/** Moves the news to where the reader is looking. */
export function showBefore(place) {
  place.before(shown);
  shown.focus();
}

function deliver(address) {
  if (deliveries.has(address)) return deliveries.get(address).wake();
  const delivery = { wake() {} };
  deliveries.set(address, delivery);
  delivery.done = keepTrying(address, delivery).finally(() => deliveries.delete(address));
}

async function keepTrying(address, delivery) {
  for (const pauseMs of pauses()) {
    const waiting = read(address);
    if (!waiting) return true;
    const headers = { "X-CSRF-Token": csrf, "Idempotency-Key": waiting.key };
    const { status, body } = await post(address, headers, new URLSearchParams(waiting.answers));
    // A hotel's or a train's login page answers 200 too, so only the clinic's own reply counts.
    if (status === 200 && body.risk) {
      // An answer that was added meanwhile goes in the next try.
      if (JSON.stringify(read(address)) === JSON.stringify(waiting)) write(address, null);
      if (!read(address)) show(address, "sent", body.risk);
      continue;
    }
    const state = stateAfter(status, body.code);
    if (read(address)) show(address, state);
    if (state === "loggedOut" || state === "refused") return false;
    await Promise.race([pause(pauseMs), new Promise((wake) => (delivery.wake = wake))]);
  }
}

function stateAfter(status, code) {
  if (code === "invalid_token" || code === "stale_form") return "loggedOut";
  if (code === "not_found" || code === "forbidden") return "refused";
  return status >= 500 && code ? "unstored" : "unreachable";
}

function read(address) {
  try {
    return inMemory.get(address) ?? JSON.parse(localStorage.getItem(PREFIX + address));
  } catch {
    return null;
  }
}

function write(address, waiting) {
  inMemory.delete(address);
  try {
    if (waiting) localStorage.setItem(PREFIX + address, JSON.stringify(waiting));
    else localStorage.removeItem(PREFIX + address);
  } catch {
    if (waiting) inMemory.set(address, waiting);
  }
}

function show(address, state, risk) {
  const before = progress.get(address);
  // A lesser sign that is sent later must not make the advice calmer.
  risk ??= before?.risk?.level === "immediate" ? before.risk : undefined;
  const now = { report: read(address) ?? before?.report, state, risk };
  // A screen reader would read the whole alert again after each try.
  if (JSON.stringify(now) === JSON.stringify(before)) return;
  progress.set(address, now);
  draw();
}

function draw() {
  shown.replaceChildren(...[...progress].flatMap(([address, it]) => describe(address, it)));
  shown.hidden = !progress.size;
}

function describe(address, { report: { answers, whose }, state, risk }) {
  const signs = yeses(answers).map((sign) => SIGNS.get(sign));
  const what = whose ? `The answers for ${whose}` : "Your answers";
  const said = signs.length ? `Warning signs: ${signs.map((it) => it.name).join("; ")}.` : "No warning signs.";
  const [mostUrgent] = SIGNS.values();
  const wasUrgent = document.querySelector("main > section.advice.immediate");
  const { level, advice } = risk ?? (wasUrgent ? mostUrgent : signs[0]) ?? {};
  const parts = advice ? [box(`advice ${level ?? "unknown"}`, advice)] : [];
  if (state === "sent") return [...parts, box("sent", `${what} were sent.`, said)];

  const notYet = `${what} are not sent yet, so the foot team has not been told.`;
  const news = box("unsent", notYet, said, WHY_NOT[state] ?? "Sending them now…");
  if (state === "loggedOut") {
    // Another account may log in, so the link leads to no patient's record.
    news.append(element("a", { className: "button primary", href: "/app/login", textContent: "Log in" }));
  } else if (state === "refused") {
    news.append(element("button", { type: "button", textContent: "Delete these answers", onclick: () => forget(address) }));
  }
  if (inMemory.has(address)) {
    news.append(element("p", { textContent: "This browser cannot keep them. They are lost if you leave this page." }));
  } else if (state === "unreachable" || state === "unstored") {
    news.append(element("p", { textContent: "They are kept on this device. Leave this site open, and it will keep trying." }));
  }
  return [...parts, news];
}

function forget(address) {
  write(address, null);
  progress.delete(address);
  draw();
}

function resume(name) {
  if (!name?.startsWith(PREFIX)) return;
  const address = name.slice(PREFIX.length);
  if (read(address)) {
    show(address, "sending");
    deliver(address);
  } else if (progress.has(address) && progress.get(address).state !== "refused") {
    show(address, "sent"); // by another tab
  }
}

addEventListener("storage", ({ key }) => resume(key));
addEventListener("beforeunload", (event) => {
  if (inMemory.size) event.preventDefault();
});

try {
  Object.keys(localStorage).forEach(resume);
} catch {
  // This browser stores nothing, so nothing can be waiting.
}
