// Streamlit adds a step to the history whenever the server changes the address. Back would then
// land on the same page without its filters, so a change within one page replaces the step.
if (!history.stepsByPage) {
  history.stepsByPage = true;
  const push = history.pushState;
  history.pushState = (state, unused, url) => {
    const staysOnPage = new URL(url, location.href).pathname === location.pathname;
    (staysOnPage ? history.replaceState : push).call(history, state, unused, url);
  };
}
