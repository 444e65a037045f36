"""Guess a column's use from its header, and check the guess against its cells."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.privacy import holds_people, is_place
from mercari_core.data.headers import any_of, names, squash, words
from mercari_core.data.rows.statuses import is_status
from mercari_core.data.values.amounts import currency_sign, currency_signs, share_of_numbers
from mercari_core.data.values.cells import as_label, blank_out
from mercari_core.data.values.conditions import read_condition
from mercari_core.data.values.dates import share_of_dates
from mercari_core.data.values.labels import read_flag, read_shipping
from mercari_core.data.values.sites import is_site
from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE, OFFER, SITE, Kind

MOST_EXTRAS = 40
MOST_CANDIDATES = 20

# Headers with several meanings, so the cells must confirm the guess.
_VAGUE = names(
    """type, typ, state, estado, grade, sold, sale, sold at, data, order, value, amount, return,
    availability, outcome, result, verkauft, vendu, vendido, venduto, verkocht, 状态, 상태"""
)
# These may also hold a game's console or a date.
_MAYBE_SITE = names("platform, plattform, sold on, sold at, listed on, where")
_HEADERS = known_names.ROLE_HEADERS | known_names.MORE_HEADERS
_SOLD = (
    "sold",
    "sold out",
    "sold_out",
    "verkauft",
    "vendu",
    "vendido",
    "venduto",
    "verkocht",
    "продано",
)
_NOT_THE_ROLE = any_of("id, code, no, url, link, length, count, note, type, currency, seo, meta")
_NOT_THE_SALE = any_of("purchase*, bought, buy, acquired, birth, ship*, deliver*, updated, kauf*")
_WHERE_BOUGHT = any_of("purchase*, bought, buy, acquired, source*, from, supplier, vendor, brand")


def guess_role(
    role: str, columns: Mapping[str, pl.Series], *, inventory: bool = False, loose: bool = False
) -> str | None:
    """The header that best fits a role. `loose` also accepts ones that only mention it."""
    candidates = islice(
        dict.fromkeys(_candidates(role, columns, inventory, loose)), MOST_CANDIDATES
    )
    fitting = (header for header in candidates if _fits(role, header, columns[header]))
    best = next(fitting, None)
    if role == "price" and best and squash(best) == "sold" and (other := next(fitting, None)):
        return other if _counts_units(columns[best], columns[other]) else best
    return best


def _counts_units(sold: pl.Series, prices: pl.Series) -> bool:
    """Whether "Sold" holds unit counts: whole numbers mostly far from the prices beside them."""
    units = as_label(sold).str.replace(r"\.0+$", "").cast(pl.Int64, strict=False)
    whole = as_label(prices).str.replace_all(r"[.,]\d\d?\b|\D", "").cast(pl.Int64, strict=False)
    near = (units / whole).is_between(1 / 3, 3).drop_nulls()
    return units.count() == as_label(sold).count() and near.sum() < len(near) / 2


def _candidates(
    role: str, columns: Mapping[str, pl.Series], inventory: bool, loose: bool
) -> Iterator[str]:
    headers = list(columns)
    squashed = {header: squash(header) for header in headers}

    def named(listed: tuple[str, ...]) -> list[str]:
        found = [header for header in headers if squashed[header] in listed]
        return sorted(found, key=lambda header: listed.index(squashed[header]))

    mentions = [header for header in headers if loose and _mentions(role, words(header))]
    sold = [header for header in mentions if known_names.SOLD_WORDS.search(words(header))]
    if role != "price":
        exact = named(_HEADERS[role])
        yield from (header for header in exact if loose or squashed[header] not in _VAGUE)
        yield from sold + mentions
        if role == "status" and loose:  # Under any header, if the cells say "Sold".
            yield from (header for header in headers if _says_sold(columns[header]))
        if role == SITE:  # Likewise.
            placed = (header for header in headers if not _WHERE_BOUGHT.search(words(header)))
            yield from (header for header in placed if _share_of_sites(columns[header]) > 0.5)
        return
    sold = named(known_names.SOLD_PRICE) + sold
    plain, asking = named(known_names.PLAIN_PRICE), named(known_names.ASKING_PRICE)
    # An inventory's price is what is asked now; a history's is what was paid.
    yield from asking + plain + sold if inventory else sold + named(names("sold")) + plain + asking
    costs = named(known_names.ROLE_HEADERS["cost"]) if inventory else []  # Such as "Price paid".
    yield from (header for header in mentions if header not in costs)
    yield from named(known_names.VAGUE_PRICE)


def is_sold_price(header: str) -> bool:
    """Whether a price's header says that it was paid."""
    named = squash(header) in known_names.SOLD_PRICE
    return named or bool(known_names.SOLD_WORDS.search(words(header)))


def is_asking_price(header: str) -> bool:
    """Whether a price's header says that it was only asked."""
    named = squash(header) in known_names.ASKING_PRICE
    return named or bool(known_names.ASKING_WORDS.search(words(header)))


def guess_fees(columns: Mapping[str, pl.Series]) -> list[str]:
    """The columns that add up to a sheet's fees, each fee once."""
    whole = guess_role("fees", columns)
    parts = [
        header
        for header in columns
        if header != whole and _mentions("fees", words(header))
        if _fits("fees", header, columns[header])
    ]
    if total := next((name for name in (whole, *parts) if "total" in words(name or "")), None):
        return [total]
    beside = [header for header in parts if known_names.SIDE_FEE_WORDS.search(words(header))]
    return [whole, *beside] if whole else parts


def _share_of_sites(cells: pl.Series) -> float:
    texts = cells.head(200).to_list() if cells.dtype == pl.String else []
    named = [is_site(text) for text in texts if text and text.strip()]
    return sum(named) / max(len(named), 1)


def _mentions(role: str, header: str) -> bool:
    if pattern := known_names.CHARGE_ROLE_WORDS.get(role):
        return bool(pattern.search(header)) and not known_names.NOT_AN_AMOUNT.search(header)
    if role not in known_names.ROLE_WORDS or not known_names.ROLE_WORDS[role].search(header):
        return False
    against = [_NOT_THE_ROLE, known_names.CHARGE_WORDS]
    own = {"price": known_names.OTHER_PRICE_WORDS, "date": _NOT_THE_SALE, SITE: _WHERE_BOUGHT}
    against += [own[role]] if role in own else []
    return not any(pattern.search(header) for pattern in against)


def _fits(role: str, header: str, cells: pl.Series) -> bool:
    if role == "status" and squash(header) not in known_names.ROLE_HEADERS[role]:
        return _marks_sales(header, cells)
    texts = as_label(cells).drop_nulls().head(200)
    vague = squash(header) in _VAGUE

    def mostly(read: Callable[[str], object]) -> bool:
        return sum(read(text) is not None for text in texts) > len(texts) / 2

    if texts.is_empty():
        return False
    match role:
        case "title" if not known_names.ROLE_WORDS["title"].search(words(header)):
            # "Item" may as well hold a stock number or a link.
            return texts.str.contains(r"^[^\s_]*\d[^\s_]*$|^https?:|^\PL*$").sum() <= len(texts) / 2
        case "category" if mostly(lambda text: _is_sale_format(text) or None):
            return False
        case "description" | "category":
            return texts.str.contains(r"\pL").sum() >= len(texts) / 2
        case "discount":
            return not mostly(read_flag) or share_of_numbers(texts, money=False) >= 0.5
        case "fees" | "shipping_cost" | "payout" if "%" in header:
            return False
        case "fees" | "shipping_cost" | "payout" | "postage" | "list_price":
            return share_of_numbers(texts, money=True) >= 0.3
        case "price" | "cost":
            flags = vague and mostly(read_flag)
            return not flags and share_of_numbers(texts, money=True) >= (0.5 if vague else 0.01)
        case "quantity" | "in_stock" | "watchers" | "days_listed" | "sold_so_far":
            return share_of_numbers(texts, money=False) >= 0.5
        case "listed":
            return share_of_dates(texts) >= 0.5
        case "site" if squash(header) in _MAYBE_SITE or squash(header) not in _HEADERS[role]:
            return _share_of_sites(texts) > 0
        case "site":
            return texts.str.contains(r"\pL").sum() > len(texts) / 2
        case "sold":
            return mostly(read_flag) or _says_sold(cells)
        case "date":
            # Days with no year can't be read, but under "Sold" they still mark the sales.
            days = texts.str.contains(r"^(\d\d?[/ -](\d\d?|\pL{3,})|\pL{3,} \d\d?)$").sum()
            yearless = squash(header) == "sold" and days > len(texts) / 2
            # "Sold on" as often names a marketplace.
            is_place_sold = squash(header) in _MAYBE_SITE and not texts.str.contains(r"\d").any()
            return not (vague or is_place_sold) or yearless or share_of_dates(texts) >= 0.5
        case "condition":
            # Scores out of ten run the opposite way to conditions.
            marks = texts.str.contains(r"^([6-9]|10)\b|/ ?10$").sum() > len(texts) / 2
            read = sum(read_condition(text, header) is not None for text in texts)
            # A seller's own grades, such as A to C, would make every row unreadable.
            return not marks and read > (
                len(texts) / 2 if vague or squash(header) == "status" else 0
            )
        case "shipping":
            return mostly(read_shipping) and not texts.str.contains(r"[2-9]|1\d").any()
        case "currency":
            return mostly(currency_sign)
        case "status":
            flags = is_status(header) and mostly(read_flag)
            if vague:
                return flags or sum(map(is_status, texts)) > len(texts) / 2 or _says_sold(cells)
            # Vinted's "status" is the item's condition.
            worded = texts.str.contains(r"\pL").any()
            return not (worded and mostly(read_condition)) or any(map(is_status, texts))
        case _ if role in (BUNDLE, OFFER) or (role == "cancelled" and vague):
            return mostly(read_flag)
    return True


def _says_sold(cells: pl.Series) -> bool:
    return any(str(cell).strip().lower() in _SOLD for cell in set(cells.to_list()))


def _marks_sales(header: str, cells: pl.Series) -> bool:
    """Whether a column with an unknown header says which rows sold."""
    texts = as_label(cells).drop_nulls()
    if _mentions("status", words(header)):
        return any(map(is_status, texts.unique(maintain_order=True).head(200)))
    # In a column of prices or notes, "Sold" is the exception.
    return sum(map(is_status, texts.head(200))) > len(texts.head(200)) / 2


def _is_sale_format(text: str) -> bool:
    """Whether nothing is left once the words for ways of selling are taken out."""
    rest = known_names.SALE_FORMAT_WORDS.sub("", words(text)).split()
    return set(rest) <= {"or", "with", "accepted", "seller", "sale", "ad", "listing"}


def category_levels(headers: list[str]) -> dict[str, str]:
    """The roles of columns such as "Category 1" to "Category 3", where there are several."""
    levels: dict[str, dict[int, str]] = {}
    for header in headers:
        found = re.fullmatch(r"(\D*(?:categor|kategor)\D*)(\d)(\D*)", words(header))
        # eBay's second category is another place for the listing, not a level.
        if found and not re.search(r"\b(id|number|code|ebay|store)\b", words(header)):
            levels.setdefault(found[1] + found[3], {})[int(found[2])] = header
    deepest = max(levels.values(), key=len, default={})
    ordered = [deepest[level] for level in sorted(deepest)]
    roles = ("department", "category", "subcategory")
    return dict(zip(roles, ordered, strict=False)) if len(ordered) > 1 else {}


def likely_extras(columns: Mapping[str, pl.Series], *, inventory: bool) -> list[str]:
    """The columns worth testing as extras. Testing all of a very wide file is too slow."""
    known = [
        header
        for header in columns
        if known_names.NUMBER_WORDS.search(words(header))
        or known_names.LABEL_WORDS.search(words(header))
    ]

    def may_fit(header: str) -> bool:
        cells = columns[header].head(50).to_list()
        texts = {text for cell in cells if cell is not None and (text := str(cell).strip())}
        # An inventory's labels are kept for a model that was told to learn from them.
        worded = inventory and any(text[0].isalpha() for text in texts)
        return worded or len(texts) <= 4

    others = filter(may_fit, (header for header in columns if header not in known))
    likely = set(islice(chain(known, others), MOST_EXTRAS))
    return [header for header in columns if header in likely]


def guess_extra(header: str, cells: pl.Series, *, asked: bool, inventory: bool) -> Kind | None:
    """The kind of extra that a column makes, if it describes the item as it was listed.

    In a file of sales, an unknown header is accepted only for yes or no: a number could be a fee,
    and a word a buyer.
    """
    spelt = words(header)
    measure, label = known_names.NUMBER_WORDS.search(spelt), known_names.LABEL_WORDS.search(spelt)
    known = measure or label or asked
    texts = blank_out(as_label(cells), ["-1"]).drop_nulls()
    is_flag = all(read_flag(text) is not None for text in texts.unique())
    if not (known or inventory or (is_flag and texts.n_unique() > 1)):
        return None
    leaks_price = (
        known_names.CHARGE_WORDS.search(spelt)
        or known_names.ROLE_WORDS["price"].search(spelt)
        or squash(header) in known_names.ROLE_HEADERS["price"] + known_names.ROLE_HEADERS["cost"]
        or (not measure and currency_signs(texts.head(200)).count() > len(texts.head(200)) / 2)
    )
    if leaks_price and asked:
        raise InputError(f"'{header}' is money, which would give the price away; leave it out.")
    unfit = known_names.AFTERWARDS_WORDS.search(spelt.replace("no of", "")) or is_place(header)
    if texts.is_empty() or leaks_price or (unfit and not asked):
        return None
    numeric = share_of_numbers(texts, money=not measure) >= 0.8
    if numeric and (measure or asked) and not (label and not measure):
        return "number"
    if not known and (numeric or share_of_dates(texts) >= 0.5 or holds_people(texts)):
        return None
    if is_flag:
        return "flag"
    return "text" if texts.str.len_chars().median() > 60 else "category"  # type: ignore[operator]
