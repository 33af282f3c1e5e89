// Keeps what is typed into a field with `data-keep` until the ledger has it. A draft belongs to its
// tab, and outlasts a reload, a failed request and signing in again.

const SENT = "sent";

/** @param {ParentNode} parent */
const keptFields = (parent) =>
  /** @type {HTMLTextAreaElement[]} */ ([...parent.querySelectorAll("[data-keep]")]);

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
  const [arrival] = performance.getEntriesByType("navigation");
  const redirected = arrival instanceof PerformanceNavigationTiming && arrival.redirectCount > 0;
  if (!redirected || !document.querySelector("[data-saved]")) return;
  const sent = JSON.parse(sessionStorage.getItem(SENT) ?? "[]");
  for (const key of sent) sessionStorage.removeItem(key);
  sessionStorage.removeItem(SENT);
}

document.addEventListener("input", ({ target }) => {
  const field = keptFields(document).find((it) => it === target);
  if (field) sessionStorage.setItem(keyOf(field), field.value);
});

document.addEventListener("submit", ({ target }) => {
  if (!(target instanceof HTMLFormElement)) return;
  sessionStorage.setItem(SENT, JSON.stringify(keptFields(target).map(keyOf)));
});

dropSaved();
restore();
new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });

export {};
