// The scan page: choosing a photo, and sending it over a poor connection.

import { sendUntilAnswered } from "./send.js";

const [form, preview, chosen, place, refusal, sending, state] = [
  "upload", "preview", "chosen", "place", "refusal", "sending", "state",
].map((id) => document.getElementById(id));
const pickers = [...form.querySelectorAll("[type=file]")];
const sendButton = form.querySelector("button.primary");
const progress = sending.querySelector("progress");

let photo, key;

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
  chosen.hidden = false;
  chosen.className = "refusal";
  if (file.size > maxBytes) {
    chosen.textContent = `That file is over ${maxBytes >> 20} MB. Choose a smaller photo.`;
    return;
  }
  try {
    // Copied now, since a phone may take the camera's file away before a retry.
    photo = new Blob([await file.arrayBuffer()], { type: file.type });
  } catch {
    chosen.textContent = "That file could not be read. Choose the photo again.";
    return;
  }
  key = crypto.randomUUID();
  chosen.className = "";
  chosen.textContent = "The photo is ready. If it is not sharp, take another.";
  URL.revokeObjectURL(preview.src);
  preview.src = URL.createObjectURL(photo);
}

// Most browsers cannot show a HEIC file, which the server reads all the same.
preview.addEventListener("load", () => (preview.hidden = false));

form.addEventListener("change", () => {
  const isNew = form.querySelector("[name=wound_id]:checked")?.value === "new";
  place.hidden = !isNew;
  form.elements.place.required = isNew;
});

addEventListener("beforeunload", (event) => {
  if (!sending.hidden) event.preventDefault();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!photo) return refuse("Take or choose a photo first, in step 2.");
  setSending(true);
  showProgress(0);
  const headers = { "X-CSRF-Token": form.elements.csrf.value, "Idempotency-Key": key };
  const { status, body } = await sendUntilAnswered(form.action, headers, fields, {
    onProgress: showProgress,
    onDropped() {
      progress.removeAttribute("value");
      state.textContent = "Not sent yet: the clinic cannot be reached. Keep this page open, and it will try again.";
    },
  });
  setSending(false);
  if (body.location) location.replace(body.location);
  else if (status === 401 || body.code === "stale_form") {
    refuse("Nothing was sent, because you had been logged out. Reload this page and start again.");
  } else {
    const why = body.checklist?.join(". ") ?? body.detail ?? "Something went wrong.";
    refuse(`The photo was not accepted. ${why}`, body.risk);
  }
});

// The answers go first, so that they arrive even if the photo breaks off.
function fields() {
  const data = new FormData(form);
  data.delete("csrf");
  data.delete("page");
  data.append("image", photo, "photo");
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

function refuse(why, risk) {
  const unsaved = !risk || risk.reasons.includes("not_recorded");
  const answers = unsaved ? "Your answers have not been saved." : "Any warning signs you gave are saved.";
  refusal.replaceChildren(box("refusal", why, answers));
  if (risk) refusal.append(box(`advice ${risk.level ?? "unknown"}`, risk.advice));
  refusal.hidden = false;
  refusal.focus();
}

function box(className, ...sentences) {
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  const made = element("div", { className });
  made.append(...sentences.map((textContent) => element("p", { textContent })));
  return made;
}
