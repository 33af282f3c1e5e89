// Keeps the Activity feed current, and says so only while it is. The server escaped all of its HTML.
//
// It asks again and again, and holds no stream open: a browser has six connections to a server for
// all of its tabs, and a stream that dies in silence looks like a quiet ledger.

const PAUSE_MS = 1000;
const ANSWER_WAIT_MS = 4000;

/** The server answered, but not with what was asked for. */
class Refusal extends Error {}

/** @param {string} address */
async function read(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(ANSWER_WAIT_MS) });
  if (reply.ok) return reply.text();
  throw new Refusal(reply.status === 401 ? "signed out" : "reconnecting");
}

/** Rows that are already shown stay in place, and so keep the focus.
 * @param {HTMLElement} feed */
async function catchUp(feed) {
  if ((await read("/activity/head")) === feed.dataset.head) return;
  const page = new DOMParser().parseFromString(await read(location.href), "text/html");
  const fresh = page.getElementById("feed");
  if (!fresh) throw new Refusal("reload the page");
  const rows = [...fresh.children].map((row) => {
    const shown = document.getElementById(row.id);
    return shown?.isEqualNode(row) ? shown : row;
  });
  for (const shown of [...feed.children]) if (!rows.includes(shown)) shown.remove();
  rows.forEach((row, at) => {
    if (feed.children[at] !== row) feed.insertBefore(row, feed.children[at] ?? null);
  });
  for (const part of page.querySelectorAll("[data-refresh]")) {
    const shown = document.getElementById(part.id);
    if (!shown?.isEqualNode(part)) shown?.replaceWith(part);
  }
  feed.dataset.head = fresh.dataset.head;
}

/** @param {HTMLElement} feed @param {HTMLElement} light */
async function follow(feed, light) {
  /** A screen reader speaks every change, so the same words are not written twice.
   * @param {string} words @param {string} tone */
  const show = (words, tone) => {
    if (light.textContent !== words) light.textContent = words;
    light.className = `tag ${tone}`;
  };
  for (;;) {
    try {
      if (document.hidden) show("Not live: paused", "plain");
      else await catchUp(feed).then(() => show("Live", "active"));
    } catch (error) {
      show(`Not live: ${error instanceof Refusal ? error.message : "reconnecting"}`, "missing");
    }
    await new Promise((wake) => {
      setTimeout(wake, PAUSE_MS);
      document.onvisibilitychange = wake;
    });
  }
}

const [feed, light] = [document.getElementById("feed"), document.getElementById("live")];
if (feed && light) follow(feed, light);

export {};
