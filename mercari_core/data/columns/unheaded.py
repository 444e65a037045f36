"""Guess the roles in a file that has no header, from its cells alone."""

import re
from collections.abc import Callable

import polars as pl

from mercari_core.data.columns.privacy import holds_people, holds_usernames
from mercari_core.data.rows.statuses import is_status
from mercari_core.data.values.amounts import currency_signs, share_of_numbers
from mercari_core.data.values.cells import as_label
from mercari_core.data.values.conditions import read_condition
from mercari_core.data.values.dates import share_of_dates

LONGEST_TITLE = 100


def lacks_header(headers: list[str]) -> bool:
    """Whether these are the default names that columns get in a file with no header."""
    return all(re.fullmatch(r"Column \d+|Sheet", header) for header in headers)


def guess_unheaded(head: pl.DataFrame) -> dict[str, str]:
    """The column for each role that exactly one column fits. The user maps the rest."""
    if head.width == 1:
        return {"title": head.columns[0]}
    kinds: dict[str, list[str]] = {}
    for name in head.columns:
        if name != "Sheet" and (role := _role(as_label(head[name]).drop_nulls().head(200))):
            kinds.setdefault(role, []).append(name)
    for weaker, role in (("word", "title"), ("number", "price"), ("tally", "price")):
        found = kinds.pop(weaker, [])
        # Single words may be names, if the file has a column of people.
        if role not in kinds and not (role == "title" and "people" in kinds):
            kinds[role] = found
    kinds.pop("people", None)
    return {role: found[0] for role, found in kinds.items() if len(found) == 1}


def _role(texts: pl.Series) -> str | None:
    def mostly(holds: Callable[[str], object]) -> bool:
        return sum(bool(holds(text)) for text in texts) > len(texts) / 2

    if texts.is_empty() or mostly(re.compile("^https?:").match):
        return None
    if share_of_numbers(texts, money=True) > 0.5:
        return "price" if currency_signs(texts).count() else _role_of_numbers(texts)
    if mostly(lambda text: len(text) < 40) and share_of_dates(texts) > 0.5:
        return "date"
    if mostly(lambda text: len(text.split()) < 4 and is_status(text)):
        return "status"
    if mostly(lambda text: len(text.split()) < 4 and read_condition(text)):
        return "condition"
    if holds_people(texts) or holds_usernames(texts):
        return "people"
    if mostly(lambda text: len(text) > LONGEST_TITLE):
        return "description"
    if texts.n_unique() <= len(texts) / 2 or mostly(re.compile(r"\S*\d\S*$").match):
        return None
    return "title" if mostly(lambda text: " " in text) else "word"


def _role_of_numbers(texts: pl.Series) -> str | None:
    """Counters, long ids, years and counts of one or two are no prices."""
    whole = texts.cast(pl.Int64, strict=False)
    if whole.has_nulls():
        return "number"
    counts_rows = len(whole) > 2 and (whole.sort().diff().drop_nulls() == 1).all()
    is_other = (whole >= 10**8).all() or whole.is_between(1950, 2040).all() or (whole < 3).all()
    if counts_rows or is_other:
        return None
    # Likely ids and quantities ("tally") are taken as prices only if there are no other numbers.
    span = len(whole) if len(whole) >= 30 else whole.sort().diff().sum()
    is_id = len(whole) >= 5 and whole.is_unique().all() and span < 2 * len(whole)
    return "tally" if is_id or (whole < 3).sum() > len(whole) / 2 else "number"
