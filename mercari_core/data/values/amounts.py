"""Parse numbers and money, inferring each column's decimal mark once."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

import polars as pl
from babel.numbers import NumberFormatError, get_currency_symbol, is_currency, parse_decimal

from mercari_core.data.options import AmbiguityError, Question
from mercari_core.data.values.cells import as_label, blank_matching, map_distinct

# A sign that several currencies share stands for the first, unless the file or the person says.
SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "ARS", "CLP", "COP", "TWD", "BRL"),
    "¥": ("JPY", "CNY"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "rs": ("INR", "PKR", "LKR", "NPR"),
}
_SPELLINGS = {
    **{"us$": "USD", "c$": "CAD", "au$": "AUD", "s$": "SGD", "dollar": "$", "dollars": "$"},
    **{"₽": "RUB", "руб": "RUB", "р": "RUB", "рублей": "RUB", "円": "JPY", "yen": "JPY"},
    **{"euro": "EUR", "euros": "EUR", "pound": "GBP", "pounds": "GBP", "zł": "PLN", "kč": "CZK"},
    **{"₺": "TRY", "tl": "TRY", "₴": "UAH", "грн": "UAH", "元": "CNY", "원": "KRW", "rp": "IDR"},
    **{"rm": "MYR", "฿": "THB", "ft": "HUF", "lei": "RON", "fr": "CHF", "₦": "NGN", "r": "ZAR"},
}
_MULTIPLES = {"k": 1e3, "lakh": 1e5, "lakhs": 1e5, "lac": 1e5, "crore": 1e7, "cr": 1e7, "万": 1e4}
_AMOUNT = re.compile(
    r"(?P<before>\D*?)(?P<digits>(?:\d[\d.,' ]*\d|\d|(?<![^\W\d])[.,]\d+))(?P<power>e[+-]?\d\d?)?"
    rf" ?(?:(?P<multiple>{'|'.join(_MULTIPLES)})(?![a-zč]))?(?P<after>\D*)"
)
_CHATTER = r"\b(each|ea|ono|obo|ovno|vb|firm)\b|[.,/]-+"
_SMALL_CHANGE = re.compile(r"(\d{1,3}) ?(p|pence|c|ct|cts|cents?|¢)\.?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# The same in any convention, and so read without a look at each value.
_PLAIN = r"^-?[0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?$"
_LOCALES = {"point": ("en_US", "en_IN"), "comma": ("de_DE",)}


@dataclass(frozen=True)
class _Written:
    digits: str
    factor: float
    unit: str


@cache
def _signs() -> dict[str, str]:
    codes = "GBP EUR INR KRW ILS VND PHP BRL CAD AUD NZD HKD MXN TWD CNY"
    known = {get_currency_symbol(code, "en_US").lower(): code for code in codes.split()}
    return known | _SPELLINGS | {sign: sign for sign in SHARED_SIGNS}


def currency_sign(text: str) -> str | None:
    """The currency code that this text spells, or the key of SHARED_SIGNS, if either."""
    sign = unicodedata.normalize("NFKC", text).lower().replace(" ", "").strip(".")
    for spelling in (sign, sign.strip("$£€¥")):
        if spelling in _signs():
            return _signs()[spelling]
        if len(spelling) == 3 and is_currency(spelling.upper()):
            return spelling.upper()
    return None


def currency_code(sign: str, usual: str | None) -> str:
    """The currency of a `currency_sign`. A shared sign means the `usual` one, if that has it."""
    sharing = SHARED_SIGNS.get(sign, (sign,))
    return usual if usual and usual in sharing else sharing[0]


def _split(text: str) -> _Written | None:
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("’", "'")
    if text in ("free", "gratis", "gratuit", "бесплатно"):
        return _Written("0", 1, "")
    if small := _SMALL_CHANGE.fullmatch(re.sub(_CHATTER, "", text).strip()):
        return _Written(f"{int(small[1]) / 100:.2f}", 1, "£" if small[2][0] == "p" else "")
    text = re.sub(r"^(£[\d.,]+)p\b", r"\1", text)
    found = _AMOUNT.fullmatch(re.sub(_CHATTER, "", text).strip()) if len(text) < 60 else None
    if not found:
        return None
    before, after = found["before"], found["after"]
    negative = "-" in before or after.startswith("-") or ("(" in before and ")" in after)
    factor = float("1" + (found["power"] or "")) * _MULTIPLES.get(found["multiple"], 1)
    digits = re.sub(r"[' ](?=\d{3}(\D|$))", "", found["digits"])
    if (found["power"] or found["multiple"]) and _EITHER_WAY.fullmatch(digits):
        digits += "0"
    unit = re.sub(r"[-+()~'\s]", "", before + after).strip(".")
    return _Written(digits, -factor if negative else factor, unit)


def _parse(digits: str, decimal: str) -> float | None:
    whole, mark, fraction = digits.partition("." if decimal == "point" else ",")
    if mark and not fraction.isdecimal():
        return None
    if whole.isdecimal() or not whole:
        return float(f"0{whole}.{fraction}")
    for locale in _LOCALES[decimal]:
        try:
            return float(f"{parse_decimal(whole, locale, strict=True)}.{fraction}")
        except (NumberFormatError, ValueError):
            continue
    return None


def _readings(digits: str) -> dict[str, float]:
    readings = {decimal: _parse(digits, decimal) for decimal in _LOCALES}
    return {decimal: number for decimal, number in readings.items() if number is not None}


def share_of_numbers(cells: pl.Series, *, money: bool) -> float:
    """The share of a column's filled cells that hold an amount."""
    parts = [_split(text) for text in as_label(cells).drop_nulls().head(200)]
    read = [part for part in parts if part and _readings(part.digits)]
    return sum(not money or _is_money(part) for part in read) / max(len(parts), 1)


def _is_money(written: _Written) -> bool:
    return not written.unit or currency_sign(written.unit) is not None


def currency_signs(cells: pl.Series) -> pl.Series:
    """The currency written in each cell, as `currency_sign` gives it."""

    def sign(text: str) -> str | None:
        written = _split(text)
        return currency_sign(written.unit) if written else None

    texts = as_label(cells)
    return map_distinct(blank_matching(texts, _PLAIN), sign, pl.String)


@dataclass
class AmountColumn:
    """Reads one column, block after block. Only values like 1.234 need its convention."""

    name: str
    decimal: str | None = None
    money: bool = True  # Otherwise any unit may stand beside the number.
    semicolons: bool = False  # Spreadsheets separate with these where the comma is decimal.

    def read(self, cells: pl.Series) -> pl.Series:
        """Finite numbers, missing where a cell is empty or unreadable."""
        if not cells.dtype.is_numeric():
            texts = as_label(cells)
            plain = texts.str.contains(_PLAIN).fill_null(False)
            rest = texts.set(plain, None)
            written = {text: _split(text) for text in rest.drop_nulls().unique().sort()}
            usable = {
                text: part
                for text, part in written.items()
                if part and (not self.money or _is_money(part))
            }
            self.decimal = self.decimal or self._settle(usable, texts.filter(plain))
            read = map_distinct(rest, lambda text: self._number(usable.get(text)), pl.Float64)
            cells = texts.cast(pl.Float64, strict=False).zip_with(plain, read)
        numbers = cells.cast(pl.Float64)
        return numbers.set(~numbers.is_finite().fill_null(False), None)

    def _number(self, written: _Written | None) -> float | None:
        if written is None or not (readings := _readings(written.digits)):
            return None
        return readings.get(self.decimal or "", next(iter(readings.values()))) * written.factor

    def _settle(self, written: dict[str, _Written], plain: pl.Series) -> str | None:
        shown = {"point"} if plain.str.contains(".", literal=True).any() else set()
        doubtful = {}
        for text, part in written.items():
            readings = _readings(part.digits)
            if len(readings) == 1:
                shown |= set(readings)
            elif len(set(readings.values())) == 2:
                doubtful[text] = part
        if len(shown) == 1:
            return shown.pop()
        if not doubtful:
            return None
        example, part = next(iter(doubtful.items()))
        grouping = {"comma" if "." in each.digits else "point" for each in doubtful.values()}
        # Nobody writes a price or a mileage to three decimals beside its unit, or with a comma
        # in a file from a country of decimal points.
        evident = part.unit or (grouping == {"point"} and (len(plain) or not self.semicolons))
        if (not shown and len(grouping) == 1 and evident) or not self.money:
            return min(grouping)
        readings = _readings(part.digits)
        raise AmbiguityError(
            Question(
                "decimal",
                f"In '{self.name}', {example} is ambiguous: with a decimal point it is "
                f"{readings['point']:g}, with a decimal comma {readings['comma']:g}.",
                {
                    "point": "Decimal point, as in 1,234.50",
                    "comma": "Decimal comma, as in 1.234,50",
                },
            )
        )
