// Copy and recheck. All HTML that is handled here was escaped by the server.

/** @param {string} id */
const byId = (id) => document.getElementById(id);
let saidTimer = 0;

/** @param {string} words */
function say(words) {
  const said = byId("said");
  said?.replaceChildren(words);
  clearTimeout(saidTimer);
  saidTimer = setTimeout(() => said?.replaceChildren(), 6000);
}

/** @param {HTMLElement} summary */
async function copy(summary) {
  try {
    await navigator.clipboard.writeText(summary.textContent ?? "");
    say("Copied the reconciliation summary.");
  } catch {
    // Browsers keep the clipboard from pages on plain HTTP, loopback aside.
    summary.closest("details")?.setAttribute("open", "");
    getSelection()?.selectAllChildren(summary);
    say("The browser would not copy it. The summary is selected, for you to copy.");
  }
}

/** This page as it is now, or nothing, in which case the visitor is told. */
async function reread() {
  try {
    const reply = await fetch(location.pathname);
    if (reply.ok) return new DOMParser().parseFromString(await reply.text(), "text/html");
    say(`This page may be out of date: the server answered ${reply.status}.`);
  } catch {
    say("This page may be out of date: the server did not answer.");
  }
  return null;
}

/** What a recheck compares.
 * @param {Document} page */
function standing(page) {
  const text = (/** @type {string} */ id) => page.getElementById(id)?.textContent;
  const report = page.getElementById("standing")?.dataset.report;
  return { report, sentence: text("sentence"), diagnosis: text("summary") };
}

/** @param {Document} page */
function whatChanged(page) {
  const [before, now] = [standing(document), standing(page)];
  if (now.report && now.report !== before.report) return "There is a new report.";
  if (now.sentence !== before.sentence) return `Rechecked. ${now.sentence}`;
  return `Rechecked: the diagnosis ${now.diagnosis === before.diagnosis ? "is the same" : "has changed"}.`;
}

async function recheck() {
  const page = await reread();
  if (!page) return;
  const [words, shown] = [whatChanged(page), standing(document).report];
  byId("main")?.replaceWith(page.getElementById("main") ?? "");
  // A new report is read from the top, before anything is decided on it.
  if (standing(document).report === shown) {
    byId("recheck")?.focus();
  } else {
    byId("main")?.focus();
    scrollTo(0, 0);
  }
  say(words);
}

document.addEventListener("click", ({ target }) => {
  const summary = byId("summary");
  if (summary && target === byId("copy")) copy(summary);
  if (target === byId("recheck")) recheck();
});
