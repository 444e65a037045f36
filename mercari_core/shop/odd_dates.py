"""Impossible sale dates, which are typing mistakes."""

from datetime import date, timedelta

import polars as pl

from mercari_core.errors import InputError
from mercari_core.money import and_more

FIRST_DAY = date(1995, 1, 1)  # The year in which eBay opened.


def last_day() -> date:
    """Tomorrow, which is today somewhere."""
    return date.today() + timedelta(1)


def check_date(day: date | None) -> None:
    """Reject a typed date that is impossible."""
    if day and not FIRST_DAY <= day <= last_day():
        when = "in the future" if day > FIRST_DAY else f"before {FIRST_DAY.year}"
        raise InputError(f"The date {day} is {when}; check its year.")


def odd_date_notes(rows: pl.DataFrame) -> list[str]:
    """A warning about rows with impossible dates. The rows are kept, as their amounts count."""
    day = pl.col("date").cast(pl.Date)
    odd = rows.select("title", day).filter(~day.is_between(FIRST_DAY, last_day()))
    if odd.is_empty():
        return []
    named = ", ".join(f"“{(title or 'a charge')[:40]}” on {on}" for title, on in odd[:3].rows())
    more = and_more(len(odd), 3)
    return [f"Check the dates that are in the future or before {FIRST_DAY.year}: {named}{more}."]
