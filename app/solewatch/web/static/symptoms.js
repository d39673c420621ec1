// The page that reports warning signs with no photo.

import { newKey } from "./send.js";
import { answersIn, delivered, report, showBefore } from "./signs.js";

const [form, unanswered, onward] = ["symptoms", "unanswered", "onward"].map((id) => document.getElementById(id));
const key = newKey();

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const answers = answersIn(form);
  unanswered.hidden = Object.keys(answers).length > 0;
  if (!unanswered.hidden) return unanswered.focus();
  report(form, answers, key);
  showBefore(form);
  // It stays on this page, since the next one might not load and the advice would go with it.
  if (await delivered(form)) {
    form.hidden = true;
    onward.hidden = false;
  }
});
