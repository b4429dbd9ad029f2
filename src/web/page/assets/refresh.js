// Keeps the page current without disturbing its reader, and says so when it cannot.

const PERIOD_MS = 2000;
const PATIENCE_MS = 4000;
const GLANCE_MS = 1000;
// Not `location.href`: fetch refuses an address that holds a password.
const ADDRESS = location.origin + location.pathname + location.search;

/** @typedef {{ title: string, text: string }} Trouble */
const SILENT = { title: "Not answering", text: "The exporter is not answering" };
const LOCKED = { title: "Password needed", text: "The exporter asks for a password" };

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
let answered = Date.now();
/** @type {Trouble | undefined} */
let trouble;

/** @returns {Promise<DocumentFragment | Trouble>} */
async function load() {
  try {
    // The browser holds a request while it asks for a password, and typing takes time.
    const signal = trouble === LOCKED ? null : AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(ADDRESS, { signal });
    const page = document.createElement("template");
    page.innerHTML = await response.text();
    return page.content.querySelector("main #verdict") ? page.content : refusal(response.status);
  } catch {
    // Without credentials it never asks, which tells an open prompt from silence.
    const glance = fetch(ADDRESS, { credentials: "omit", signal: AbortSignal.timeout(GLANCE_MS) });
    return (await glance.catch(() => null))?.status === 401 ? LOCKED : SILENT;
  }
}

/** @param {number} status */
function refusal(status) {
  const text = `The answer is HTTP ${status}, and not the status page`;
  return status === 401 ? LOCKED : { title: `HTTP ${status}`, text };
}

/**
 * Makes one node like another, keeping all of it that is the same.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function patch(old, fresh) {
  if (!old.cloneNode().isEqualNode(fresh.cloneNode())) {
    return old.replaceWith(fresh);
  }
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  for (const [index, child] of olds.entries()) {
    index < freshes.length ? patch(child, freshes[index]) : child.remove();
  }
  for (const child of freshes.slice(olds.length)) {
    old.appendChild(child);
  }
}

/**
 * A part that holds selected text waits, but a new verdict never does.
 * @param {DocumentFragment} page
 */
function show(page) {
  const title = page.querySelector("title")?.text ?? "";
  const parts = [...page.querySelectorAll("main > *")];
  const selection = getSelection();
  for (const [index, part] of [...find("main").children].entries()) {
    const isSelected = selection?.type === "Range" && selection.containsNode(part, true);
    const isNews = part.contains(find("#verdict")) && title !== document.title;
    if (!part.toggleAttribute("data-paused", isSelected && !isNews)) {
      patch(part, parts[index]);
    }
  }
  document.title = title;
  answered = Date.now();
}

/** @param {Trouble} why */
function warn({ title, text }) {
  const seconds = Math.max(0, Math.round((Date.now() - answered) / 1000));
  find("#age").textContent = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  find("#lost strong").textContent = text;
  document.title = document.title.replace(/^[^·]*/, `${title} `);
}

/**
 * Keeps what the reader is looking at in its place, however much grows or shrinks above it.
 * @param {() => void} change
 */
function inPlace(change) {
  const blocks = scrollY > 0 ? [...document.querySelectorAll("main :is(h2, tr, li, dt, p)")] : [];
  const tops = blocks.map((block) => block.getBoundingClientRect().top);
  change();
  const first = blocks.findIndex((block, index) => tops[index] > 0 && block.isConnected);
  const moved = first < 0 ? 0 : blocks[first].getBoundingClientRect().top - tops[first];
  if (Math.abs(moved) >= 1) {
    scrollBy(0, moved);
  }
}

for (;;) {
  await new Promise((resume) => setTimeout(resume, PERIOD_MS));
  const answer = await load();
  inPlace(() => {
    if (answer instanceof DocumentFragment) {
      trouble = undefined;
      show(answer);
    } else {
      trouble = answer;
      warn(answer);
    }
    find("#lost").hidden = !trouble;
  });
}
