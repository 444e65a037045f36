// Draws a word cloud, whose SVG has every word escaped, and reports the word that is chosen.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector("div");
  holder.innerHTML = data;
  for (const [position, word] of holder.querySelectorAll("text").entries()) {
    word.setAttribute("role", "button");
    word.setAttribute("tabindex", "0");
    word.style.cursor = "pointer";
    word.onclick = () => setTriggerValue("chosen", position);
    word.onkeydown = (event) => event.key === "Enter" && word.onclick();
  }
}
