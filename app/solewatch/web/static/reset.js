// The token is in the address's fragment, which is never sent, so the form has to carry it.

const token = document.querySelector("[name=token]");

function takeToken() {
  token.value = location.hash.slice(1) || token.value;
  document.getElementById("no-token").hidden = Boolean(token.value);
}

takeToken();
addEventListener("hashchange", takeToken);
