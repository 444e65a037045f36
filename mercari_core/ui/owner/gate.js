// Keeps the owner's key in this browser, and shows it to the server. See gate.py.
const NAME = "mercari-owner-key";
const IN_LINK = /^#key=(.+)$/;
// Community Cloud shows the app in a frame of its own origin, and the address bar is the outer one.
const windows = window.frameElement ? [window, window.top] : [window];
let scanned;
let hasAnswered = false;

// A link's fragment is never sent in a request, so the key reaches no server's or proxy's log.
function takeFromAddress() {
  let found = false;
  for (const { location, history } of windows) {
    const key = location.hash.match(IN_LINK)?.[1];
    if (!key) continue;
    history.replaceState(history.state, "", location.pathname + location.search);
    scanned = new URLSearchParams(`key=${key}`).get("key");
    found = true;
  }
  return found;
}

// A browser may be set to refuse storage. A scanned key then lasts for this visit.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

// A scanned key is kept only once the server has accepted it, so a wrong link signs nobody out.
const keys = () => [scanned, withStorage((kept) => kept.getItem(NAME))].filter(Boolean);

async function answer({ data, setStateValue }) {
  hasAnswered = true;
  const fetching = data.passAt && fetch(data.passAt, { signal: AbortSignal.timeout(20000) });
  const pass = await fetching?.then((reply) => reply.text()).catch(() => "");
  setStateValue("answer", { keys: keys(), pass, from: data.passAt, to: data.ask });
}

// The name and icon for a home screen. Streamlit has no setting for a page's head.
function describeApp() {
  const { head } = windows.at(-1).document;
  if (head.querySelector("[data-mercari]")) return;
  const file = (name) => new URL(`app/static/${name}`, location.href).href;
  for (const [tag, naming, name, values] of [
    ["link", "rel", "manifest", { href: file("manifest.json"), crossOrigin: "use-credentials" }],
    ["link", "rel", "apple-touch-icon", { href: file("icon-192.png") }],
    ["meta", "name", "apple-mobile-web-app-title", { content: "My shop" }],
  ]) {
    head.querySelectorAll(`${tag}[${naming}="${name}"]`).forEach((other) => other.remove());
    const element = Object.assign(document.createElement(tag), { [naming]: name }, values);
    element.dataset.mercari = "";
    head.append(element);
  }
}

export default function (component) {
  const { data } = component;
  if ("keep" in data) {
    withStorage((kept) => (data.keep ? kept.setItem(NAME, data.keep) : kept.removeItem(NAME)));
  }
  if (data.reload) location.reload();
  if (data.reload || "keep" in data) return;
  const isFresh = takeFromAddress();
  // Every answer reruns the page, so a visitor who is not asked and has no key gives none.
  if (data.ask || isFresh || (!hasAnswered && keys().length)) answer(component);
  for (const each of windows) each.onhashchange = () => takeFromAddress() && answer(component);
  describeApp();
  // What is here draws nothing, so it must not leave a gap above the page either.
  const host = component.parentElement.host ?? component.parentElement;
  host.closest(".st-key-gate").parentElement.style.display = "none";
}
