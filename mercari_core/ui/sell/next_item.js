// Moves the price form from one item to the next. See next_item.py for why the browser does it.
const TAGS = "mercari-tag-prices";
const FINDS = "mercari-unsaved-finds";
const CLEAR = 'button[aria-label="Clear value"]';
const FIELD = '[data-testid="stElementContainer"]';

const one = (selector) => document.querySelector(selector);
const titleBox = () => one(".st-key-item_title input");
const tagBox = () => one(".st-key-item_details_tag input");
const words = (title) => title.toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean).join(" ");
const tags = () => new Map(stored(TAGS));

// These lists outlast a reload, unless the browser is set to refuse storage.
function stored(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name)) ?? [];
  } catch {
    return [];
  }
}

function store(name, list) {
  try {
    sessionStorage.setItem(name, JSON.stringify(list));
  } catch {
    // See above.
  }
}

let page; // The last answer that the server drew.
let watchedBox; // A form that is drawn afresh has another.
let itemTitle; // The words of the title that the details describe.
let isFinished = false; // Whatever is typed beside the example or a bought item is for the next.
let typed = new Set(); // The fields that were filled for the title that is being typed.
let isTagUnasked = false; // A tag was typed, and nobody has waited for its verdict.
let unsaved = stored(FINDS); // Taps on "I bought it" that the server has yet to confirm.
const pending = new Map(); // What the server has sent, by the function that is to handle it.

function write(box, text) {
  // React hears of a value only through the prototype's setter, and sends it on leaving the box.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(box), "value").set.call(box, text);
  box.dispatchEvent(new Event("input", { bubbles: true }));
  box.dispatchEvent(new FocusEvent("focusout", { bubbles: true }));
}

function emptyDetails() {
  const focused = document.activeElement;
  for (const field of document.querySelectorAll(`[class*="st-key-item_details"] ${FIELD}`)) {
    if (typed.has(field)) continue;
    const box = field.querySelector('input:not([role="combobox"]), textarea');
    if (box?.value) write(box, "");
    else field.querySelector(`${CLEAR}, [aria-checked="true"]`)?.click();
  }
  if (focused !== document.body) focused.focus({ preventScroll: true });
}

function enterTitle() {
  const title = words(titleBox().value);
  if (title === itemTitle) return;
  const isNext = itemTitle !== "";
  if (!isFinished) typed = new Set(isTagUnasked ? [tagBox().closest(FIELD)] : []);
  [itemTitle, isFinished, isTagUnasked] = [title, false, false];
  if (isNext) emptyDetails();
}

function inForm() {
  const cost = tagBox()?.valueAsNumber;
  return {
    title: titleBox().value,
    cost: Number.isFinite(cost) ? cost : null,
    condition: one('.st-key-item_details_condition [aria-checked="true"]')?.innerText ?? null,
  };
}

// An answer to anything but what the form holds is faded. Another item's cannot be used at all.
function markAnswer() {
  const [answer, now, then] = [one(".st-key-answer"), inForm(), page?.data.answered];
  if (!answer || !then) return;
  const isOther = now.title !== then.title;
  const isOld = isOther || now.cost !== then.cost || now.condition !== then.condition;
  answer.inert = answer.ariaDisabled = isOther;
  answer.ariaBusy = isOld || unsaved.length > 0;
  answer.style.opacity = answer.ariaBusy === "true" ? 0.4 : "";
}

function keepTag() {
  // Not in the address, where a shared link would reveal it.
  const kept = tags().set(itemTitle, tagBox()?.value ?? "");
  store(TAGS, [...kept].slice(-200));
}

function onEvent(event) {
  if (itemTitle === undefined || !titleBox() || !event.isTrusted) return;
  const { type, target, key, relatedTarget } = event;
  const isLeaving = type === "focusout" || key === "Enter";
  if (target === titleBox() && isLeaving) enterTitle();
  if (target === tagBox() && (isLeaving || type === "input")) {
    isTagUnasked = type === "input" || (isTagUnasked && relatedTarget === titleBox());
  }
  if (["input", "click"].includes(type) && target.closest('[class*="st-key-item_details"]')) {
    typed.add(target.closest(FIELD));
  }
  if (type === "click" && page && target.closest(".st-key-bought button")) {
    event.stopPropagation();
    const find = inForm();
    const isDoubleTap = unsaved.some((each) => each.title === find.title && each.cost === find.cost);
    if (!isDoubleTap) unsaved.push({ id: `${Math.random()}`, ...find });
    store(FINDS, unsaved);
    [typed, isFinished] = [new Set(), true];
    page.setTriggerValue("bought", unsaved);
  }
  if (type === "click" && target.closest(".st-key-next_item button")) {
    event.stopPropagation();
    [isFinished, isTagUnasked] = [false, false];
    write(titleBox(), "");
    enterTitle();
    titleBox().focus();
  }
  setTimeout(() => titleBox() && (markAnswer(), keepTag()));
}

for (const type of ["input", "keydown", "focusout", "click"]) {
  document.addEventListener(type, onEvent, true);
}

function onFormDrawn({ title, example }) {
  if (titleBox() !== watchedBox) [watchedBox, itemTitle] = [titleBox(), undefined];
  if (words(title) === itemTitle) return;
  if (titleBox().value === title || itemTitle === undefined) {
    // A link, a reload or Back brought this title, with all its details but the tag.
    const isTypedAlready = itemTitle === undefined && tagBox()?.value;
    [itemTitle, isFinished] = [words(title), title === example];
    typed = new Set(isTypedAlready ? [tagBox().closest(FIELD)] : []);
    if (tagBox() && !isTypedAlready) write(tagBox(), tags().get(itemTitle) ?? "");
  } else if (words(titleBox().value) === itemTitle) {
    emptyDetails(); // The answer to a tap on the last item may have filled one in.
  }
}

function onAnswerDrawn({ answered, addressPrice }) {
  const box = titleBox().value === answered.title && one(".st-key-address_price input");
  if (box && box.value !== addressPrice) write(box, addressPrice);
  markAnswer();
}

// Streamlit downloads each kind of field at its first use, which can be after this script has run.
function handlePending(triesLeft = 10) {
  const fields = ["title", "details_tag", "details_condition"].map((f) => one(`.st-key-item_${f}`));
  if (!fields[0]) return pending.clear();
  if (fields.some((field) => field && !field.querySelector('input, [role="radio"]'))) {
    return setTimeout(handlePending, 50);
  }
  // A value that the server sets is lost if the next run comes before its field is there.
  const form = titleBox() !== watchedBox && pending.get(onFormDrawn);
  if (form?.title && !titleBox().value && document.activeElement !== titleBox()) {
    if (triesLeft) return setTimeout(handlePending, 50, triesLeft - 1);
    write(titleBox(), form.title);
    const unchosen = fields[2]?.querySelectorAll('[aria-checked="false"]') ?? [];
    [...unchosen].find((pill) => pill.innerText === form.condition)?.click();
  }
  for (const onDrawn of [onFormDrawn, onAnswerDrawn]) {
    if (pending.has(onDrawn)) onDrawn(pending.get(onDrawn));
  }
  pending.clear();
}

export default function (component) {
  const { data, parentElement } = component;
  const host = parentElement.host ?? parentElement;
  for (const unseen of [host.closest(FIELD), one(".st-key-address_price")?.parentElement]) {
    unseen?.style.setProperty("display", "none");
  }
  if (data.answered) {
    page = component;
    unsaved = unsaved.filter((find) => !data.handled.includes(find.id));
    store(FINDS, unsaved);
    if (unsaved.length) page.setTriggerValue("bought", unsaved);
  }
  pending.set(data.answered ? onAnswerDrawn : onFormDrawn, data);
  // By then the fields show whatever this run has put in them.
  requestAnimationFrame(() => setTimeout(handlePending));
}
