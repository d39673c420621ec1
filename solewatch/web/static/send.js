// Posts a body until the server answers. The caller's idempotency key makes each repeat safe.

const STALL_MS = 45_000;
const LONGEST_PAUSE_MS = 30_000;
const WORTH_ANOTHER_TRY = new Set([0, 408, 502, 503, 504]);

/** Ends early when the connection comes back. */
export function pause(ms) {
  return new Promise((resume) => {
    setTimeout(resume, ms);
    addEventListener("online", resume, { once: true });
  });
}

/** `body` is called for each try, so that an answer changed in between goes along. */
export async function sendUntilAnswered(url, headers, body, { onProgress, onDropped }) {
  for (let pauseMs = 2000; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const reply = await post(url, headers, body(), onProgress);
    if (!WORTH_ANOTHER_TRY.has(reply.status)) return reply;
    onDropped();
    await pause(pauseMs);
  }
}

// Not fetch, which cannot tell how much has been sent.
function post(url, headers, body, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    let stall;
    const expectProgress = () => {
      clearTimeout(stall);
      stall = setTimeout(() => request.abort(), STALL_MS);
    };
    request.upload.onprogress = ({ loaded, total }) => {
      expectProgress();
      onProgress(total && loaded / total);
    };
    request.onloadend = () => {
      clearTimeout(stall);
      resolve({ status: request.status, body: request.response ?? {} });
    };
    request.open("POST", url);
    request.responseType = "json";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    expectProgress();
    request.send(body);
  });
}
