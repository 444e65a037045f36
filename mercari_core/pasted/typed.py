"""Prices as people type them: bare, beside a title, or on the line below or above one."""

import re
from dataclasses import dataclass, field
from itertools import islice, pairwise

from mercari_core.money import is_dollars
from mercari_core.pasted import phrases, prices
from mercari_core.pasted.listing import (
    BEST_OFFER,
    MOST_LISTINGS,
    SOLD,
    PastedListing,
    refuse_too_many,
)
from mercari_core.pasted.pieces import CARD_PIECES, LONGEST_LINE
from mercari_core.pasted.titles import choose_titles, is_user_name

LONGEST_NOTE = 40
_NUMBER = r"\d++(?:[.,]\d++)*+"
_UNSIGNED = r"\d{1,9}(?:[.,]\d{1,3}){0,4}"
_PERCENTAGE = re.compile(r"\b\d{1,3}(?:[.,]\d\d?)?%")
_FILLERS = (
    r"and|or|to|bis|sold|for|about|around|each|obo|shipped|dollars|bucks|us|au|nz|ca?(?= ?\$)"
    r"|usd|eur|gbp|cad|aud"
)
# One of a list of prices, perhaps with a typo or a one-word remark: "5o" or "50 (new)".
_ENTRY = re.compile(r"(?P<amount>[$£€]?\d[\d.]{0,9})(?P<typo>[^\W\d]\d?)?(?: \(?[^\W\d]{1,12}\)?)?")
_ONLY_A_SIZE = re.compile(r"(?i)(?:size|sz) \S+")
_ONLY_PRICES = re.compile(rf"(?i)(?:[\W\d]|(?<=\d)k\b|(?<![a-z])(?:{_FILLERS})(?![a-z]))*+")
_LISTED = re.compile(rf"(?:(?<!\S)-)?(?:{prices.MONEY}(?![.,]?\d)|[$£€]?{_NUMBER}(?:[kK]\b)?)")
_AMOUNT = re.compile(f"{prices.MONEY}|{prices.NUMBER}")
# The prices that end a title's line: "Coat $45, $50", "Coat: 45, 50" or "Air Max 90 45".
_LAST_SIGNED = re.compile(rf"{prices.MONEY}(?:(?:,| and|;) {prices.MONEY}){{1,20}}$")
_LAST_UNSIGNED = re.compile(rf"(?:(?<=: )(?:{_UNSIGNED}, ){{1,20}}|(?<![^\s,;:=])){_UNSIGNED}$")
_ENDS_IN_PRICE = re.compile(r"(?<!EUR)[ \t$£€]\d[\d.,]{0,14} ?[$£€]?$")
_UNUSABLE = "has no usable price"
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
    cleaned = [_plain_list(text) for text in texts]
    texts = [text for text, _ in cleaned]
    # Once any amount has its sign, a number without one belongs to its title.
    is_signed = any(
        prices.HAS_SIGN.search(text) and prices.AMOUNT.search(_bare(text)) for text in texts
    )
    lines = [_read_line(text, is_signed, currency) for text in texts]
    _fix_pairs(lines)
    refuse_too_many(sum(len(line.written) for line in lines))
    groups = _grouped(lines)
    # Among lines copied from a page, one without a price may be a seller's name.
    is_copied = any(line.is_bare and title for title, line, _ in groups)
    listings, skipped = [], [_note(typo, _UNUSABLE) for _, typos in cleaned for typo in typos]
    for title, line, said in groups:
        if not line.written and not is_copied and re.search(r" .*\d|\d.* ", line.words):
            skipped.append(_note(line.text, _UNUSABLE))
        for written in line.written:
            if fault := _fault(written, currency):
                skipped.append(_note(line.text if line.words else written, fault))
            else:
                listings.append(
                    _listing(prices.read_money(written, currency), title, said, currency)
                )
    return listings, skipped


def _plain_list(text: str) -> tuple[str, list[str]]:
    """A list of prices without its remarks, and its mistyped entries. Other lines stay."""
    entries = [_ENTRY.fullmatch(part) for part in text[:LONGEST_LINE].split(", ")]
    found = [entry for entry in entries if entry]
    if (
        len(found) < max(len(entries), 2)
        or len(text) > LONGEST_LINE
        or _ONLY_PRICES.fullmatch(text)
    ):
        return text, []
    amounts = ", ".join(entry["amount"] for entry in found if not entry["typo"])
    return amounts, [entry[0] for entry in found if entry["typo"]]


def _note(text: str, fault: str) -> str:
    return f"“{text if len(text) <= LONGEST_NOTE else text[:LONGEST_NOTE] + '…'}” {fault}"


def _bare(text: str) -> str:
    """The line without the numbers that are not prices."""
    if len(text) > LONGEST_LINE:
        return text
    if prices.HAS_SIGN.search(text):
        text = prices.ASIDE.sub("", text)
    for pattern in (phrases.DATED_OUTCOME, phrases.DATE, phrases.RATING, _PERCENTAGE):
        text = pattern.sub("", text)
    return text.strip().removesuffix(".")


def _read_line(text: str, is_signed: bool, currency: str | None) -> _Line:
    if phrases.SELLER.search(text[:LONGEST_LINE]) or is_user_name(text):
        return _Line("", "")
    rest = _bare(text)
    if _ONLY_PRICES.fullmatch(rest):
        written = _listed(rest, currency)
        run = prices.RUN.fullmatch(rest)
        is_struck_out = run and len(written) == 2 and "".join(written) == rest
        return _Line(text, "", written[:1] if is_struck_out else written, run is not None)
    if len(text) > LONGEST_LINE:
        return _Line(text[:LONGEST_LINE], "")
    if phrases.CONDITION.fullmatch(rest) or phrases.OUTCOME.fullmatch(rest):
        return _Line(text, "")
    if found := (_LAST_SIGNED if is_signed else _LAST_UNSIGNED).search(rest):
        written = _listed(found[0], currency)
    elif runs := list(prices.RUN.finditer(rest)):
        found = runs[-1]
        each = prices.AMOUNT.findall(found[0])
        written = [min(each, key=lambda amount: prices.read_money(amount, currency).value)]
    else:
        return _Line(text, "" if prices.POSTAGE.fullmatch(rest) else rest.strip(_EDGES))
    before = re.sub(r"(?i)\bsold (?:for |at )?$", "", rest[: found.start()])
    words = prices.POSTAGE.sub("", f"{before} {rest[found.end() :]}").replace("()", "")
    return _Line(text, " ".join(words.split()).strip(_EDGES), written)


def _listed(text: str, currency: str | None) -> list[str]:
    found = islice(_LISTED.finditer(text), MOST_LISTINGS + 1)
    return [part for each in found for part in _split_commas(each[0], currency)]


def _split_commas(written: str, currency: str | None) -> list[str]:
    """Split digits with commas, which may separate prices, group thousands or mark cents."""
    parts = written.split(",")
    is_thousands = all(re.match(r"\d{3}(?!\d)", part) for part in parts[1:]) and (
        (len(re.sub(r"\D", "", parts[0])) < 3 and len(parts) == 2) or parts[-1].startswith("0")
    )
    is_one = is_thousands or (len(parts) == 2 and "." not in written)
    is_foreign = _is_foreign(written, currency) and _AMOUNT.fullmatch(written)
    return [written] if is_one or is_foreign else parts


def _is_foreign(written: str, currency: str | None) -> bool:
    return not (currency is None or is_dollars(currency)) or bool(re.search("€|EUR|₹", written))


def _fault(written: str, currency: str | None) -> str | None:
    """Why this is not one clear price of more than 0."""
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", written):
        return "is ambiguous; write it as 1500 or 1.50"
    if re.fullmatch(r"\D*(?:\d+,\d\d?|\d{3},[1-9]\d\d)", written) and not _is_foreign(
        written, currency
    ):
        return "could be one price or two; put a space after the comma"
    if not _AMOUNT.fullmatch(written) or prices.read_money(written, currency).value <= 0:
        return _UNUSABLE
    return None


def _fix_pairs(lines: list[_Line]) -> None:
    """Where titles and prices alternate, ignore numbers in titles and second prices."""
    shown = [line for line in lines if line.words or line.written]
    pairs = [(above, line) for above, line in pairwise(shown) if above.words and line.is_bare]
    is_usual = len(pairs) > 1 and 2 * len(pairs) >= sum(bool(line.words) for line in shown)
    for above, _ in pairs:
        if above.written and (is_usual or not _ENDS_IN_PRICE.search(above.text)):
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
    # A letter a line: a bare price, a title, a title with its price, or anything else.
    shape = "".join(
        "P" if x.is_bare else "T" if x.is_title else "W" if x.written else "x" for x in lines
    )
    is_price_first = re.fullmatch("(?:x*+Px*+T[Tx]*+)++", shape)
    # Dates and conditions on lines of their own stand all above their prices, or all below.
    above_or_below = (
        "x*+W|[Tx]*+P" if shape.startswith("x") and shape[-1] != "x" else "Wx*+|[Tx]*+Px*+"
    )
    pattern = "P[Tx]*+" if is_price_first else f"{above_or_below}|[Tx]++"
    groups: list[tuple[list[str], _Line, str]] = []
    for found in re.finditer(pattern, shape):
        group = lines[slice(*found.span())]
        titles = [line.words for line in group if line.words]
        if priced := next((line for line in group if line.written), None):
            said = [line.text for line in group[-CARD_PIECES:] if len(line.text) <= LONGEST_LINE]
            nearest = titles[:3] if is_price_first else titles[:-4:-1]
            groups.append((nearest, priced, "\n".join(said)))
        else:
            groups += [([], line, "") for line in group]
    chosen = choose_titles([nearest for nearest, _, _ in groups])
    return [
        (title or next(iter(nearest), None), line, said)
        for title, (nearest, line, said) in zip(chosen, groups, strict=True)
    ]


def _listing(
    price: prices.Amount, title: str | None, said: str, currency: str | None
) -> PastedListing:
    price = prices.converted(price, said, currency)
    outcome, day = phrases.DATED_OUTCOME.search(said), phrases.DATE.search(said)
    state = phrases.state_of(outcome) if outcome else SOLD
    conditions = filter(None, map(phrases.CONDITION.fullmatch, said.splitlines()))
    return PastedListing(
        price.value,
        None if _ONLY_A_SIZE.fullmatch(title or "") else title,
        price.currency,
        prices.postage_in(said, price),
        phrases.day_of(day[0], price.currency) if day and day[0] not in (title or "") else None,
        next((condition[1] for condition in conditions), None),
        BEST_OFFER if phrases.OFFER_ACCEPTED.search(said) else state,
    )
