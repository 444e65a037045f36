"""Prices as people type them: bare, beside a title, or on the line below or above one."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from mercari_core.errors import InputError
from mercari_core.money import is_dollars
from mercari_core.pasted import phrases, prices
from mercari_core.pasted.listing import BEST_OFFER, SOLD, PastedListing
from mercari_core.pasted.pieces import LONGEST_LINE
from mercari_core.pasted.titles import is_user_name

LONGEST_NOTE = 40
_NUMBER = r"\d++(?:[.,]\d++)*+"
_UNSIGNED = r"\d{1,9}(?:[.,]\d{1,3}){0,4}"
_PERCENTAGE = re.compile(r"\b\d{1,3}(?:[.,]\d\d?)?%")
_ONLY_PRICES = re.compile(r"(?i)(?:[\W\d]|(?<=\d)k\b|\b(?:and|or|to|bis|sold|for)\b)*+")
_LISTED = re.compile(rf"(?:(?<!\S)-)?(?:{prices.MONEY}(?![.,]?\d)|[$£€]?{_NUMBER}(?:[kK]\b)?)")
_PLAIN_AMOUNT = re.compile(rf"{prices.MONEY}|\d{{1,9}}(?:[.,]\d\d?)?[kK]?")
# The prices that end a title's line: "Coat $45, $50", "Coat: 45, 50" or "Air Max 90 45".
_LAST_SIGNED = re.compile(rf"{prices.MONEY}(?:(?:,| and|;) {prices.MONEY}){{1,20}}$")
_LAST_UNSIGNED = re.compile(rf"(?:(?<=: )(?:{_UNSIGNED}, ){{1,20}}|(?<![^\s,;:=])){_UNSIGNED}$")
_EDGES = " \t,;:=-–|@"


@dataclass
class _Line:
    text: str
    words: str  # What is left without its prices, date and postage.
    written: list[str] = field(default_factory=list)  # Its prices.
    is_run: bool = False  # Nothing but spaces stands between them.

    @property
    def is_bare(self) -> bool:
        return bool(self.written) and not self.words

    @property
    def is_title(self) -> bool:
        return bool(self.words) and not self.written


def read_typed(texts: list[str], currency: str | None) -> tuple[list[PastedListing], list[str]]:
    """The listings, and a note on each line that was left out."""
    # Once any amount has its sign, a number without one belongs to its title.
    is_signed = any(
        prices.HAS_SIGN.search(text) and prices.AMOUNT.search(_bare(text)) for text in texts
    )
    lines = [_read_line(text, is_signed, currency) for text in texts]
    _mend_pairs(lines)
    listings: list[PastedListing] = []
    skipped = []
    for title, line, said in _grouped(lines):
        if not line.written:
            # A lone word may be a seller's name.
            if re.search(r" .*\d|\d.* ", line.words):
                skipped.append(_note(line.text, "has no usable price"))
            continue
        read = [_listing(written, title, said, currency) for written in line.written]
        listings += filter(None, read)
        if not all(read):
            shown = line.text if line.words else line.written[read.index(None)]
            skipped.append(_note(shown, "has no usable price"))
    return listings, skipped


def _note(text: str, fault: str) -> str:
    return f"“{text if len(text) <= LONGEST_NOTE else text[:LONGEST_NOTE] + '…'}” {fault}"


def _bare(text: str) -> str:
    """The line without the numbers that are no prices."""
    if len(text) > LONGEST_LINE:
        return text
    if prices.HAS_SIGN.search(text):
        text = prices.ASIDE.sub("", text)
    for pattern in (phrases.DATED_OUTCOME, phrases.DATE, phrases.RATING, _PERCENTAGE):
        text = pattern.sub("", text)
    return text.strip()


def _read_line(text: str, is_signed: bool, currency: str | None) -> _Line:
    if phrases.FEEDBACK.search(text[:LONGEST_LINE]) or is_user_name(text):
        return _Line("", "")
    rest = _bare(text)
    if _ONLY_PRICES.fullmatch(prices.AMOUNT.sub("", rest) if is_signed else rest):
        written = [part for found in _LISTED.findall(rest) for part in _apart(found, currency)]
        run = prices.RUN.fullmatch(rest)
        is_struck_out = run and len(written) == 2 and "".join(written) == rest
        return _Line(text, "", written[:1] if is_struck_out else written, run is not None)
    if len(text) > LONGEST_LINE:
        return _Line(text[:LONGEST_LINE], "")
    if phrases.CONDITION.fullmatch(rest) or phrases.OUTCOME.fullmatch(rest):
        return _Line(text, "")
    if found := (_LAST_SIGNED if is_signed else _LAST_UNSIGNED).search(rest):
        written = [part for each in _LISTED.findall(found[0]) for part in _apart(each, currency)]
    elif runs := list(prices.RUN.finditer(rest)):
        found = runs[-1]
        each = prices.AMOUNT.findall(found[0])
        written = [min(each, key=lambda amount: prices.read_money(amount, currency).value)]
    else:
        return _Line(text, "" if prices.POSTAGE.fullmatch(rest) else rest.strip(_EDGES))
    before = re.sub(r"(?i)\bsold (?:for|at) $", "", rest[: found.start()])
    words = " ".join(prices.POSTAGE.sub("", f"{before} {rest[found.end() :]}").split())
    return _Line(text, words.strip(_EDGES), written)


def _apart(written: str, currency: str | None) -> list[str]:
    """The prices in digits with commas, which may part them, group thousands or mark cents."""
    parts = written.split(",")
    is_thousands = all(re.match(r"\d{3}(?!\d)", part) for part in parts[1:]) and (
        (len(re.sub(r"\D", "", parts[0])) < 3 and len(parts) == 2) or parts[-1].startswith("0")
    )
    is_foreign = not (currency is None or is_dollars(currency)) or re.search("€|EUR|₹", written)
    if (
        len(parts) == 1
        or is_thousands
        or (is_foreign and prices.AMOUNT.fullmatch(_signed(written)))
    ):
        return [written]
    if len(parts) == 2 and "." not in written:
        raise InputError(_note(written, "could be one price or two; put a space after the comma."))
    return parts


def _signed(written: str) -> str:
    return written if prices.HAS_SIGN.search(written) else f"${written}"


def _mend_pairs(lines: list[_Line]) -> None:
    """Where titles and prices take turns, a number in a title and a second price are no sales."""
    shown = [line for line in lines if line.words or line.written]
    pairs = [(above, line) for above, line in pairwise(shown) if above.words and line.is_bare]
    is_usual = len(pairs) > 1 and 2 * len(pairs) >= sum(bool(line.words) for line in shown)
    for above, _ in pairs:
        if above.written and (is_usual or not above.text.endswith(above.written[-1])):
            above.words, above.written = above.text, []
    shape = "".join("T" if line.words else "P" if line.is_run else "L" for line in shown)
    if is_usual and "PPP" not in shape and all(len(line.written) < 3 for line in shown):
        for above, line in pairwise(shown):
            if line.is_run:
                line.written = line.written[:1] if above.words else []
    if any(line.words for line in shown):
        for line in shown:
            if line.is_run and re.search("to|bis|[-–]", line.text):
                line.written = []  # A filter, such as "$25 - $50".


def _grouped(lines: list[_Line]) -> list[tuple[str | None, _Line, str]]:
    """Each priced line with its title and all that is said of it. Unused titles come alone."""
    shape = "".join(
        "P" if x.is_bare else "T" if x.is_title else "W" if x.written else "x" for x in lines
    )
    is_price_first = re.fullmatch("(?:x*+Px*+T[Tx]*+)++", shape)
    pattern = "P[Tx]*+" if is_price_first else "Wx*+|[Tx]*+Px*+|[Tx]++"
    groups: list[tuple[str | None, _Line, str]] = []
    for found in re.finditer(pattern, shape):
        group = lines[slice(*found.span())]
        titles = [line.words for line in group if line.words]
        if priced := next((line for line in group if line.written), None):
            said = "\n".join(line.text[:LONGEST_LINE] for line in group[-20:])
            groups.append((max(titles[-3:], key=len, default=None), priced, said))
        else:
            groups += [(None, line, "") for line in group]
    return groups


def _listing(
    written: str, title: str | None, said: str, currency: str | None
) -> PastedListing | None:
    # "1.500" could be either 1500 or 1.50.
    if not (
        _PLAIN_AMOUNT.fullmatch(written)
        or ("," in written and prices.AMOUNT.fullmatch(_signed(written)))
    ):
        return None
    price = prices.read_money(written, currency)
    if price.value <= 0:
        return None
    if (
        title is None
        and "\n" not in said
        and not phrases.DATE.search(said[:80])
        and "+" not in said
    ):
        return PastedListing(price.value, currency=price.currency)
    price = prices.converted(price, said, currency)
    outcome, day = phrases.DATED_OUTCOME.search(said), phrases.DATE.search(said)
    state = phrases.state_of(outcome) if outcome else SOLD
    conditions = filter(None, map(phrases.CONDITION.fullmatch, said.splitlines()))
    return PastedListing(
        price.value,
        title,
        price.currency,
        prices.postage_in(said, price),
        phrases.day_of(day[0], price.currency) if day and day[0] not in (title or "") else None,
        next((condition[1] for condition in conditions), None),
        BEST_OFFER if phrases.OFFER_ACCEPTED.search(said) else state,
    )
