// Keeps a visitor's shop in IndexedDB, one record for each change. See shop/visitor.py.
const NAME = "mercari-shop";
const otherTabs = new BroadcastChannel(NAME);
// A reloaded page names the tab that it was, to take over what the server holds for it. The name
// is stored only while the page is gone, so that a duplicated tab has its own.
let tab = crypto.getRandomValues(new Uint32Array(4)).join("-");
try {
  tab = sessionStorage.getItem(NAME) ?? tab;
  sessionStorage.removeItem(NAME);
  addEventListener("pagehide", () => sessionStorage.setItem(NAME, tab));
} catch {
  // A browser may be set to refuse storage, and then it has no shop.
}
let queue = Promise.resolve();
let latest;

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function write(database, put, drop) {
  const transaction = database.transaction("changes", "readwrite", { durability: "strict" });
  const changes = transaction.objectStore("changes");
  Object.entries(put).forEach(([id, text]) => changes.put(text, id));
  drop.forEach((id) => changes.delete(id));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  otherTabs.postMessage("changed");
  // Asks the browser not to clear the shop when the disk runs low.
  navigator.storage?.persist?.();
}

async function exchange({ put, drop, known, begun, most, awaited }) {
  const opening = indexedDB.open(NAME, 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("changes");
  const database = await result(opening);
  try {
    const hasWrites = Object.keys(put).length + drop.length > 0;
    if (hasWrites) await write(database, put, drop);
    const stored = database.transaction("changes").objectStore("changes");
    const ids = await result(stored.getAllKeys());
    const onServer = new Set(known);
    const fresh = ids.filter((id) => !onServer.has(id));
    // Every reply reruns the page, so there is none when both sides agree.
    if (!awaited && !hasWrites && !fresh.length && ids.length === known.length) return null;
    const pieces = [];
    for (const id of fresh.sort((a, b) => (b in begun) - (a in begun))) {
      const [text, start] = [String(await result(stored.get(id))), begun[id] ?? 0];
      const piece = text.slice(start, start + most);
      pieces.push([id, start, piece, start + piece.length === text.length]);
      if ((most -= piece.length) <= 0) break;
    }
    return { tab, ids, pieces };
  } finally {
    database.close();
  }
}

function synchronise() {
  queue = queue.then(async () => {
    const { data, setTriggerValue } = latest;
    try {
      const reply = await exchange(data);
      if (reply) setTriggerValue("reply", reply);
    } catch (error) {
      const hasWrites = Object.keys(data.put).length + data.drop.length > 0;
      if (hasWrites && !data.warned) setTriggerValue("reply", { error: error?.name ?? "Error" });
      else if (data.awaited) setTriggerValue("reply", { ids: [], pieces: [] });
    }
  });
}

export default function (component) {
  latest = component;
  // It draws nothing, so it must not leave a gap above the page either.
  const host = component.parentElement.host ?? component.parentElement;
  host.closest('[data-testid="stElementContainer"]')?.style.setProperty("display", "none");
  otherTabs.onmessage = synchronise;
  synchronise();
}
