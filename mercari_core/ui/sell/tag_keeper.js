// Keeps the tag price in this tab across a reload. In the address, a shared link would reveal it.
const NAME = "mercari-tag-price";
let isFreshLoad = true;

export default function ({ data, parentElement, setTriggerValue }) {
  const host = parentElement.host ?? parentElement;
  host.closest('[data-testid="stElementContainer"]')?.style.setProperty("display", "none");
  const kept = JSON.parse(sessionStorage.getItem(NAME));
  if (isFreshLoad && data.cost === null && kept?.title === data.title && kept.cost !== null) {
    setTriggerValue("kept", kept.cost);
  } else {
    sessionStorage.setItem(NAME, JSON.stringify(data));
  }
  isFreshLoad = false;
}
