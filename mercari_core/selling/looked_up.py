"""Sold prices that a seller looks up: where to find them, how they are read, and what they do."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias
from urllib.parse import quote_plus

import numpy as np
from rapidfuzz import fuzz, utils

from mercari_core.errors import InputError
from mercari_core.money import is_dollars
from mercari_core.pricer.following import REACH, Followed, follow
from mercari_core.selling.drift import LogRange
from mercari_core.selling.listing_fields import read_amount

MOST_PRICES, MOST_CHARACTERS = 100, 50_000
LINKED_CHARACTERS = 100
# The person opens these. The product itself calls no marketplace.
SOLD_SEARCHES = {
    "eBay": "https://www.ebay.com/sch/i.html?_nkw={}&LH_Sold=1&LH_Complete=1",
    "Poshmark": "https://poshmark.com/search?query={}&availability=sold_out",
    "Mercari": "https://www.mercari.com/search/?keyword={}&itemStatuses=2-3",
}
# Where the model has no price, this is how far off one sale of a like thing is, in log price.
DEVIATION_WITHOUT_PRICE = 0.8
# A pasted title counts in full if it is at least this share as alike as the most alike one.
ALIKE_ENOUGH = 0.7
KEPT_RELEVANCE = 0.5

_NUMBER = r"\d+(?:[.,]\d+)*"
# Only these stand apart from their sign. Other letters there are a size or a brand: "XL $45".
_COUNTRY = r"\b(?:(?:US|AU|CA|NZ|HK|C) |[A-Z]{1,2})(?=\$)"
_DAY_AND_MONTH = r"(?:(?:0?\d|1[0-2])[/.-][0-3]?\d|[0-3]?\d[/.-](?:0?\d|1[0-2]))"
_DATE = rf"\b(?:\d{{4}}-\d\d-\d\d|{_DAY_AND_MONTH}(?:(?<!\.\d\d)/\d\d|[/.-]20\d\d))\b"
_SIGNED = re.compile(rf"(?:{_COUNTRY})?[$£€₹¥₽] ?{_NUMBER}|{_NUMBER} ?[$£€₹¥₽](?! ?\d)")
_LAST_NUMBER = re.compile(rf"(?<![^\s,;:=]){_NUMBER}(?=\s*$)")
_ONLY_PRICES = re.compile(r"(?i)(?:[\W\d]|\b(?:and|us|usd)\b)*")
# Result pages print these numbers beside the price.
_NOT_THE_PRICE = re.compile(
    rf"(?i)\+ ?(?:{_SIGNED.pattern})(?: ?(?:shipping|postage|delivery))?"
    rf"|(?:{_SIGNED.pattern}) (?:shipping|postage|delivery|off(?![- ]white))\b"
    rf"|\b(?:was|msrp|retails?|rrp|save)\b:? ?(?:for )?(?:{_SIGNED.pattern})"
    rf"|{_DATE}|\b{_NUMBER}%"
)


class SoldPrice(NamedTuple):
    """One looked-up sale. Without a title, it is of the very item being priced."""

    price: float
    title: str | None = None


SoldFor: TypeAlias = float | str | Iterable[float | str | tuple[str, float] | SoldPrice] | None


def sold_links(title: str) -> dict[str, str]:
    """Each marketplace's sold listings for this title."""
    words = " ".join(_SIGNED.sub(" ", title).replace("[rm]", " ").split())[:LINKED_CHARACTERS]
    return {site: url.format(quote_plus(words)) for site, url in SOLD_SEARCHES.items()}


def read_sold_prices(given: SoldFor, currency: str | None) -> tuple[SoldPrice, ...]:
    """Read amounts, pairs of title and amount, or text with prices or lines of title and price."""
    found: list[SoldPrice] = []
    entries = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for entry in entries:
        if isinstance(entry, str):
            found += _read_text(entry, currency)
        elif isinstance(entry, SoldPrice):
            found.append(entry)
        elif isinstance(entry, tuple | list):
            found.append(SoldPrice(read_amount("price", entry[-1], currency), str(entry[0])))
        elif entry is not None:
            found.append(SoldPrice(float(entry)))
    if len(found) > MOST_PRICES:
        raise InputError(f"Give at most {MOST_PRICES} sold prices; a handful is enough.")
    if not all(0 < sold.price < math.inf for sold in found):
        raise InputError("A sold price must be more than 0.")
    return tuple(found)


def _read_text(text: str, currency: str | None) -> list[SoldPrice]:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The sold prices are over {MOST_CHARACTERS:,} characters; paste fewer.")
    lines = [line.strip() for line in _NOT_THE_PRICE.sub("", text).splitlines() if line.strip()]
    # Once any amount has its sign, a number without one belongs to its title.
    amount = _SIGNED if _SIGNED.search(text) else _LAST_NUMBER
    found: list[SoldPrice] = []
    waiting: list[str] = []  # Lines without a price. Result pages put the title above it.
    for line in lines:
        if _ONLY_PRICES.fullmatch(line):
            prices, title = _split(line, currency), max(waiting, key=len, default=None)
        elif matches := list(amount.finditer(line)):
            last = matches[-1]
            prices, title = [last[0]], line[: last.start()] + line[last.end() :]
        else:
            waiting.append(line)
            continue
        title = title and title.strip(" \t,;:=-–")
        found += [SoldPrice(read_amount("price", price, currency), title) for price in prices]
        waiting = []
    if lines and not found:
        raise InputError("No sold price was found; write 45, 50, 48 or lines like “Red coat $45”.")
    return found


def _split(line: str, currency: str | None) -> list[str]:
    """The amounts of a line that holds nothing else."""
    amounts = []
    for written in re.findall(rf"(?:(?<!\S)-)?(?:{_SIGNED.pattern}|{_NUMBER})", line):
        parts = written.split(",")
        is_thousands = all(re.match(r"\d{3}(?!\d)", part) for part in parts[1:]) and (
            (len(re.sub(r"\D", "", parts[0])) < 3 and len(parts) == 2)
            or parts[-1].startswith("0")
            or len(parts) == 1
        )
        if is_thousands or not (currency is None or is_dollars(currency)):
            amounts.append(written)
        elif len(parts) == 2 and "." not in written:
            raise InputError(f"“{written}” could be one price or two; put a space after the comma.")
        else:
            amounts += parts
    return amounts


def follow_looked_up(
    prices: LogRange,
    has_price: np.ndarray,
    titles: Sequence[str],
    looked_up: Mapping[int, Sequence[SoldPrice]],
    reach: float,
) -> tuple[LogRange, Followed]:
    """Prices and ranges after each row's looked-up sales. Other rows stay as they are."""
    shape = len(has_price), max(map(len, looked_up.values()), default=0) or 1
    levels, weights = np.zeros(shape), np.zeros(shape)
    centre, below, above = (part.copy() for part in prices)
    for row, sales in looked_up.items():
        levels[row, : len(sales)] = np.log1p([sold.price for sold in sales])
        weights[row, : len(sales)] = _relevance(titles[row], sales)
        if sales and not has_price[row]:
            centre[row] = np.median(levels[row, : len(sales)])
            below[row] = above[row] = REACH * DEVIATION_WITHOUT_PRICE
    deviation = np.maximum((below + above) / (2 * REACH), 1e-3)
    followed = follow(levels - centre[:, None], weights, deviation)
    ends = (np.where(followed.sales > 0, reach * followed.deviation, end) for end in (below, above))
    return LogRange(centre + followed.shift, *ends), followed


def prices_of_the_item(title: str, sales: Sequence[SoldPrice]) -> list[float]:
    """The prices to keep without their titles, which leaves out those of other things."""
    return [sold.price for sold in compress(sales, _relevance(title, sales) >= KEPT_RELEVANCE)]


def _relevance(title: str, sales: Sequence[SoldPrice]) -> np.ndarray:
    likeness = np.array(
        [
            fuzz.token_set_ratio(title, sold.title or title, processor=utils.default_process) + 1
            for sold in sales
        ]
    )
    return np.minimum(likeness / (ALIKE_ENOUGH * likeness.max(initial=1)), 1) ** 2
