// Keeps the secret of this tab's comparison across a reload. In the address, a link would share it.
const NAME = "mercari-comparison";
let isFreshLoad = true;

export default function ({ data, parentElement, setTriggerValue }) {
  const host = parentElement.host ?? parentElement;
  host.closest('[data-testid="stElementContainer"]')?.style.setProperty("display", "none");
  const kept = sessionStorage.getItem(NAME);
  if (data.secret) {
    sessionStorage.setItem(NAME, data.secret);
  } else if (isFreshLoad && kept) {
    setTriggerValue("kept", kept);
  }
  isFreshLoad = false;
}
