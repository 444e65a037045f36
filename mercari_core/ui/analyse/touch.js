// Plotly takes a touch for a drag, so a finger on a chart cannot scroll the page and the first tap
// only hovers. Kept from Plotly, a swipe scrolls and a tap arrives as a mouse's move and click.
if (!window.chartsIgnoreTouch) {
  window.chartsIgnoreTouch = true;
  const keepFromPlotly = (event) => event.target.closest?.(".draglayer") && event.stopPropagation();
  document.addEventListener("touchstart", keepFromPlotly, { capture: true, passive: true });
}
