// Swaps in a fresh copy of the page, and says so when there is none to be had.

const PERIOD_MS = 2000;
const PATIENCE_MS = 4000;
const HOLD_MS = 15000;

const lost = /** @type {HTMLElement} */ (document.getElementById("lost"));
const age = /** @type {HTMLElement} */ (document.getElementById("age"));
let answered = Date.now();

/** @returns {Promise<void>} */
async function refresh() {
  // Not `location.href`: fetch refuses an address that holds a password.
  const address = location.origin + location.pathname + location.search;
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = document.createElement("template");
  page.innerHTML = await response.text();
  const main = page.content.querySelector("main:has(#verdict)");
  const title = page.content.querySelector("title");
  if (!main || !title) {
    throw new Error("something other than the exporter answered");
  }
  // Leave time to copy a name, unless the verdict has changed.
  if (String(getSelection()) && title.text === document.title && Date.now() - answered < HOLD_MS) {
    return;
  }
  document.querySelector("main")?.replaceWith(main);
  document.title = title.text;
  answered = Date.now();
}

for (;;) {
  await new Promise((resume) => setTimeout(resume, PERIOD_MS));
  try {
    await refresh();
    lost.hidden = true;
  } catch {
    const seconds = Math.max(0, Math.round((Date.now() - answered) / 1000));
    age.textContent = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
    document.title = document.title.replace(/^[^·]*/, "Not answering ");
    lost.hidden = false;
  }
}
