// Carries an unsaved review through a new login. It waits in this tab, for that clinician alone.

const OF_THE_PAGE = new Set(["csrf", "page", "notes_read", "replaces"]);
const NOT_TYPED = new Set([...OF_THE_PAGE, "version", "wound", "wound_closed"]);
const keyOf = (form) => `review ${form.dataset.reviewer} ${form.action}`;

export function hasUnsaved(form) {
  return [...new FormData(form)].some(([name, value]) => value.trim() && !NOT_TYPED.has(name));
}

export function setAside(form) {
  const fields = [...new FormData(form)].filter(([name]) => !OF_THE_PAGE.has(name));
  sessionStorage.setItem(keyOf(form), JSON.stringify(fields));
}

export function takeBack(form) {
  const fields = JSON.parse(sessionStorage.getItem(keyOf(form)));
  if (!fields) return;
  sessionStorage.removeItem(keyOf(form));
  form.elements.wound_closed.checked = false;
  for (const [name, value] of fields) {
    const control = form.elements[name];
    if (!control) continue;
    if (control.type === "checkbox") control.checked = true;
    else control.value = value;
    if (value) form.querySelector(`details:has([name="${name}"])`)?.setAttribute("open", "");
  }
  document.getElementById("restored").hidden = false;
}
