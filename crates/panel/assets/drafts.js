// Keeps what is typed into a field with `data-keep` until the ledger has it. A draft belongs to its
// tab, and outlasts a reload, a failed request and signing in again.

const SENT = "sent";

/** @param {ParentNode} parent
 * @returns {(HTMLInputElement | HTMLTextAreaElement)[]} */
const keptFields = (parent) => [.../** @type {NodeListOf<HTMLInputElement>} */ (parent.querySelectorAll("[data-keep]"))];

/** @param {HTMLElement} field */
const keyOf = (field) => `draft:${field.dataset.keep}`;

function restore() {
  for (const field of keptFields(document)) {
    const draft = sessionStorage.getItem(keyOf(field));
    if (!draft || field.value) continue;
    field.value = draft;
    field.closest("details")?.setAttribute("open", "");
  }
}

/** Only a write redirects to a confirmation. Back or a reload may show an older one. */
function dropSaved() {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (!arrival?.redirectCount || !document.querySelector("[data-saved]")) return;
  for (const key of JSON.parse(sessionStorage.getItem(SENT) ?? "[]")) sessionStorage.removeItem(key);
  sessionStorage.removeItem(SENT);
}

document.addEventListener("input", ({ target }) => {
  const field = keptFields(document).find((it) => it === target);
  if (field) sessionStorage.setItem(keyOf(field), field.value);
});

document.addEventListener("submit", ({ target }) => {
  if (target instanceof HTMLFormElement) sessionStorage.setItem(SENT, JSON.stringify(keptFields(target).map(keyOf)));
});

dropSaved();
restore();
new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });

export {};
