// A number box drops a comma, so "6,99" would be 699. Here a comma is the decimal point, unless
// three digits follow it. A point that a comma follows grouped thousands too, as in "1.200,50".
if (!window.numbersTakeCommas) {
  window.numbersTakeCommas = true;
  const NUMBER_BOX = 'input[type="number"], input.gdg-input[inputmode="numeric"]';
  const THOUSANDS = /^-?[1-9][\d,]*\.\d{3}$/;
  let withComma; // The box whose point was typed as a comma.

  // A number box hides its caret from scripts, and this is the one way to type at it.
  const insert = (text) => document.execCommand("insertText", false, text);

  const dropPoint = (box) => {
    const digits = box.value.replace(/[.,]/g, "");
    box.select();
    insert(digits);
    withComma = undefined;
  };

  const type = (box, character) => {
    if (character === "," && box.value.includes(".")) dropPoint(box);
    if (".,".includes(character)) withComma = character === "," ? box : undefined;
    insert(character === "," ? "." : character);
    if (box === withComma && THOUSANDS.test(box.value)) dropPoint(box);
  };

  const onBeforeInput = (event) => {
    const { target, data } = event;
    if (!data || !target.matches(NUMBER_BOX)) return;
    if (target !== withComma && !data.includes(",")) return;
    event.preventDefault();
    insert(""); // Whatever is selected goes first.
    for (const character of data) type(target, character);
  };

  document.addEventListener("beforeinput", onBeforeInput, true);
  document.addEventListener("focusout", () => (withComma = undefined), true);
}
