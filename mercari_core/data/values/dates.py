"""Parse dates to the day, inferring each column's day and month order once."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache

import polars as pl
from babel.dates import get_month_names
from dateutil import parser

from mercari_core.data.headers import fold
from mercari_core.data.options import Question
from mercari_core.data.values.cells import as_label, map_distinct

LANGUAGES = ("pl", "sv", "ru", "pt", "nl", "it", "es", "fr", "de", "en")
YEARS = range(1970, 2100)

_TIME = r"(?:[T\s,]|\sat\s|\sum\s)+\d{1,2}:\d\d.*$"
# As in "Wed 03/04/2024" or "Sold on 03/04/2024".
_WORDS_BEFORE_NUMBERS = r"^[\pL.,: ]+(\d\d?[/.-]\d\d?[/.-]\d+)$"
_NUMERIC = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)\.?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_CLOCK = r"(?i)(?:^|[T\s,])(\d\d?):(\d\d)(?::[\d.]+)?\s*([ap])?"
# Where sellers in each currency live. US sites keep Pacific time in their own reports.
_ZONES = {
    **dict.fromkeys(("$", "USD"), "America/Los_Angeles"),
    **{"CAD": "America/Toronto", "GBP": "Europe/London", "EUR": "Europe/Berlin"},
    **{"AUD": "Australia/Sydney", "JPY": "Asia/Tokyo", "INR": "Asia/Kolkata"},
}


@cache
def month_numbers() -> dict[str, int]:
    """Months by name, whole or cut short, in lower case and without accents."""
    months = {"sept": 9, "mrz": 3}
    for language in LANGUAGES:
        for width in ("wide", "abbreviated"):
            named = get_month_names(width, locale=language)
            months |= {fold(name).rstrip("."): number for number, name in named.items()}
    return months


@lru_cache(maxsize=8192)  # Columns of one file share most of their days.
def read_date(text: str, order: str | None = None) -> date | None:
    """One date, or None if it is unreadable."""
    text = fold(text)[:60]
    try:
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            day = _SPREADSHEET_EPOCH + timedelta(days=int(float(text)))
        elif re.fullmatch(r"\d{10}(\d{3})?", text):
            day = date(1970, 1, 1) + timedelta(seconds=int(text[:10]))
        else:
            english = re.sub(r"[^\W\d_]+\.?", _english_month, text)
            day_first = order == "day-first" and bool(_NUMERIC.fullmatch(text))
            if len(re.findall(r"\d", text)) < 3:
                return None
            # A date with no year keeps the default's, and is turned down below.
            day = parser.parse(english, default=datetime(1, 1, 1), dayfirst=day_first).date()
    except (ValueError, OverflowError):
        return None
    return day if day.year in YEARS else None


def _english_month(word: re.Match[str]) -> str:
    number = month_numbers().get(word[0].rstrip("."))
    return f" {get_month_names(locale='en')[number]} " if number else " "


def _days(cells: pl.Series) -> pl.Series:
    return as_label(cells).str.replace(_TIME, "").str.replace(_WORDS_BEFORE_NUMBERS, "$1")


def share_of_dates(cells: pl.Series) -> float:
    """The share of a column's filled cells that hold a date."""
    texts = _days(cells.drop_nulls().head(2000)).drop_nulls().head(50)
    return sum(read_date(text) is not None for text in texts) / max(len(texts), 1)


def read_times(cells: pl.Series) -> pl.Series:
    """The time of day in each cell, to the minute."""
    found = as_label(cells).str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, half = (pl.col(name) for name in found.columns)
    hour, is_late = hour.cast(pl.Int32), half.str.to_lowercase() == "p"
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * is_late)
    typed = pl.format("{}:{}", hour, minute).str.to_time("%H:%M", strict=False)
    share = as_label(cells).str.extract(r"^\d{5}(\.\d+)$").cast(pl.Float64)  # A spreadsheet's.
    return found.select(typed.fill_null((share * 86_400e9).cast(pl.Int64).cast(pl.Time)))[:, 0]


def local_days(days: pl.Series, cells: pl.Series, currency: str) -> pl.Series:
    """The seller's own day, where a cell or its header says that the time is UTC."""
    in_utc = as_label(cells).str.contains(r"\d ?(Z|UTC|GMT|\+00:?00)$") | (
        "utc" in fold(cells.name)
    )
    if currency not in _ZONES or not in_utc.any():
        return days
    times = read_times(cells)
    moments = pl.select(pl.lit(days).dt.combine(pl.lit(times)))[:, 0].dt.replace_time_zone("UTC")
    local = moments.dt.convert_time_zone(_ZONES[currency]).dt.date().cast(days.dtype)
    # Programs write a bare day as its midnight.
    return local.zip_with((in_utc & (times != time())).fill_null(False), days)


def stated_period(notes: str, order: str | None) -> tuple[date | None, date | None]:
    """The first and last day in a line such as "Report for Jan 1, 2022 to Dec 31, 2022"."""
    found = re.search(r"(?im)^\W*report for (.{6,30}?) (?:to|-|–) (.{6,30}?)\W*$", notes)
    return (read_date(found[1], order), read_date(found[2], order)) if found else (None, None)


@dataclass
class DateColumn:
    """Reads one column, block after block. Dates like 01/02/2024 need its order."""

    name: str
    order: str | None = None
    usual: str | None = None  # For the layout, when the column itself doesn't show.
    question: Question | None = None

    def read(self, cells: pl.Series) -> pl.Series:
        """Dates, missing where a cell is empty, unreadable or in doubt."""
        texts = _days(cells)
        self.order = self.order or self._settle(texts.drop_nulls().unique().sort())

        def read(text: str) -> date | None:
            in_doubt = self.order is None and _NUMERIC.fullmatch(text)
            return None if in_doubt and self.question else read_date(text, self.order)

        return map_distinct(texts, read, pl.Date).cast(pl.Datetime("us"))

    def _settle(self, texts: pl.Series) -> str | None:
        found = [match for text in texts if (match := _NUMERIC.fullmatch(text))]
        day_first = any(int(match[3]) <= 12 < int(match[1]) <= 31 for match in found)
        month_first = any(int(match[1]) <= 12 < int(match[3]) <= 31 for match in found)
        if day_first != month_first:
            return "day-first" if day_first else "month-first"
        doubtful = [match for match in found if int(match[1]) != int(match[3])]
        if not doubtful:
            return None
        if not day_first and (self.usual or doubtful[0][2] == "."):
            return "day-first" if doubtful[0][2] == "." else self.usual
        self.question = Question(
            "dates",
            f"In '{self.name}', dates like {doubtful[0][0]} are ambiguous (day or month first?).",
            {"day-first": "Day first, as in 31/01", "month-first": "Month first, as in 01/31"},
            "They were left out.",
        )
        return None
