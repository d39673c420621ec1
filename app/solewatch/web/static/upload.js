// The scan page: choosing a photo, and sending it over a poor connection.

import { box } from "./dom.js";
import { newKey, sendUntilAnswered } from "./send.js";
import { answersIn, delivered, levelOf, report, showBefore, yeses } from "./signs.js";

const [form, preview, chosen, place, refusal, sending, state] = [
  "upload", "preview", "chosen", "place", "refusal", "sending", "state",
].map((id) => document.getElementById(id));
const pickers = [...form.querySelectorAll("[type=file]")];
const sendButton = form.querySelector("button.primary");
const progress = sending.querySelector("progress");
const reported = new Set();

let photo;
let whyNoPhoto = "Take or choose a photo first, in step 2.";
// The warning signs and the photo share it, which makes them one report.
let key = newKey();
let mayHaveArrived = false;

for (const picker of pickers) {
  picker.addEventListener("change", async () => {
    const [file] = picker.files;
    if (file) await choose(file);
    picker.value = "";
  });
}

async function choose(file) {
  const maxBytes = Number(form.dataset.maxBytes);
  photo = undefined;
  refusal.hidden = preview.hidden = true;
  if (file.size > maxBytes) return reject(`That file is over ${maxBytes >> 20} MB. Choose a smaller photo.`);
  try {
    // Copied now, since a phone may take the camera's file away before a retry.
    photo = new Blob([await file.arrayBuffer()], { type: file.type });
  } catch {
    return reject("That file could not be read. Choose the photo again.");
  }
  if (mayHaveArrived) [key, mayHaveArrived] = [newKey(), false];
  Object.assign(chosen, { hidden: false, className: "", textContent: "The photo is ready. If it is not sharp, take another." });
  URL.revokeObjectURL(preview.src);
  preview.src = URL.createObjectURL(photo);
}

function reject(why) {
  whyNoPhoto = why;
  Object.assign(chosen, { hidden: false, className: "refusal", textContent: why });
}

// Most browsers cannot show a HEIC file, which the server reads all the same.
preview.addEventListener("load", () => (preview.hidden = false));

form.addEventListener("change", () => {
  place.hidden = woundChoice() !== "new";
  if (!sending.hidden) reportNewYeses();
});

addEventListener("beforeunload", (event) => {
  if (!sending.hidden) event.preventDefault();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (reportNewYeses()) showBefore(refusal);
  const missing = whatIsMissing();
  if (missing.length) return refuse("The photo was not sent.", missing);
  setSending(true);
  const { body } = await sendPhoto();
  setSending(false);
  if (body.location) return location.replace(body.location);
  if (body.code === "idempotency_key_reused") key = newKey();
  const why = ["invalid_token", "stale_form"].includes(body.code)
    ? "You had been logged out. Log in, and choose the photo again."
    : (body.checklist?.join(". ") ?? body.detail ?? "Something went wrong.");
  const doubt = mayHaveArrived && "An earlier try may have arrived. Look in History.";
  refuse("The photo was not accepted.", [why, doubt], body.risk);
});

// A yes travels by itself, so that no fault or delay of the photo's holds it back.
function reportNewYeses() {
  const answers = answersIn(form);
  const news = yeses(answers).filter((sign) => !reported.has(sign));
  if (!news.length) return false;
  for (const sign of reported) delete answers[sign];
  const reportKey = report(form, answers, key);
  if (sending.hidden && !mayHaveArrived) key = reportKey;
  for (const sign of news) reported.add(sign);
  return true;
}

function woundChoice() {
  return new FormData(form).get("wound");
}

function whatIsMissing() {
  return [
    !photo && whyNoPhoto,
    !woundChoice() && "Say which wound it is, in step 3. “Not sure” is a good answer too.",
    woundChoice() === "new" && !form.elements.place.value && "Say where the new wound is, in step 3.",
    !form.elements.captured_at.validity.valid && "Give the whole date and time in step 4, or clear it.",
  ].filter(Boolean);
}

async function sendPhoto() {
  const headers = { "X-CSRF-Token": form.elements.csrf.value, "Idempotency-Key": key };
  let reply, sent;
  async function body() {
    // Once a photo has taken the report over, a late retry of the report would store it again.
    await delivered(form);
    const data = fields();
    sent = String(new URLSearchParams(data));
    data.append("image", photo, "photo");
    return data;
  }
  // What was changed while the photo was on its way is sent after it.
  do {
    progress.removeAttribute("value");
    state.textContent = "The photo is not sent yet. Keep this page open.";
    reply = await sendUntilAnswered(form.action, headers, body, { onProgress: showProgress, onDropped });
    mayHaveArrived ||= Boolean(reply.body.location);
  } while (reply.body.location && sent !== String(new URLSearchParams(fields())));
  return reply;
}

function fields() {
  const data = new FormData(form);
  for (const name of ["csrf", "page", "wound", "place"]) data.delete(name);
  const [side, site] = form.elements.place.value.split(" ");
  if (woundChoice() === "new" && site) {
    data.set("new_wound_side", side);
    data.set("new_wound_site", site);
  } else if (["new", "unsure"].includes(woundChoice())) data.set("wound_unsure", "true");
  else data.set("wound_id", woundChoice());
  return data;
}

function setSending(underWay) {
  sending.hidden = !underWay;
  refusal.hidden = true;
  for (const control of [sendButton, ...pickers]) control.disabled = underWay;
  if (underWay) sending.scrollIntoView({ block: "nearest" });
}

function showProgress(share) {
  progress.value = share;
  state.textContent = share < 1 ? "Sending the photo…" : "Sent. Waiting for the clinic's server…";
}

function onDropped() {
  mayHaveArrived = true;
  progress.removeAttribute("value");
  state.textContent = "The photo is not sent yet: the clinic cannot be reached. Keep this page open, and it will try again.";
}

function refuse(what, why, risk) {
  const hasNote = form.elements.note.value.trim();
  const stored = reported.size || (risk && !risk.reasons.includes("not_recorded"));
  const rest = [!stored && "Your answers were not sent.", hasNote && "The note was not sent. It goes with the photo."];
  refusal.replaceChildren(box("refusal", what, ...why, ...rest));
  // The warning signs' own advice is already on the page.
  if (risk && risk.level !== levelOf(answersIn(form))) refusal.append(box(`advice ${risk.level ?? "unknown"}`, risk.advice));
  refusal.hidden = false;
  refusal.focus();
}
