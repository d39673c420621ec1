// Shows a scan's result as soon as there is one.

import { pause } from "./send.js";

async function hasNews(url) {
  try {
    const reply = await fetch(url, { redirect: "manual" });
    // Logged out, or no longer allowed: the page itself will say so.
    return reply.ok ? (await reply.json()).finished : reply.status < 500 && reply.status !== 429;
  } catch {
    return false;
  }
}

while (!(await hasNews(document.querySelector("[data-wait]").dataset.wait))) await pause(2000);
location.reload();
