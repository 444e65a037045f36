"""This week's to-do list, and the edits that record "Done" and "Not now" in the shop."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from mercari_core.data.ledger.tables import ACTION_DATES, OTHER_SITE, TYPED
from mercari_core.money import counted
from mercari_core.selling.stock.actions import (
    CHECK,
    DROP,
    LET_GO,
    RAISE,
    RELIST,
    REST_DAYS,
    SEND_OFFER,
)
from mercari_core.selling.stock.sheet import by_listing
from mercari_core.shop.changes import Change
from mercari_core.shop.history import Shop
from mercari_core.shop.sources import is_sheet

WEEKLY_ACTIONS = 20
# An undated report gets longer, since its seller may just have listed nothing new.
QUIET_DAYS = 30
_DATE_OF_ACTION = {
    **{DROP: "repriced", RAISE: "repriced", SEND_OFFER: "offered"},
    **{RELIST: "relisted", LET_GO: "set_aside", CHECK: "checked"},
}


def to_do(sheet: pd.DataFrame) -> pd.DataFrame:
    """The actions of a `stock_sheet`, as `by_listing` gives them."""
    return by_listing(sheet[sheet["action"].isin(list(_DATE_OF_ACTION)) & ~sheet["is_unread"]])


def when_done(row: Any, today: date) -> dict[str, Any]:
    """The edit that records that a row's action was taken."""
    if row["action"] in (DROP, RAISE, CHECK) and not np.isnan(row["new_price"]):
        is_first_listing = row["action"] == CHECK and np.isnan(row["days_listed"])
        listed = {"listed": today} if is_first_listing else {}
        return {"price": row["new_price"], "repriced": today, **listed}
    return {_DATE_OF_ACTION[row["action"]]: today}


def when_put_off(today: date) -> dict[str, Any]:
    """The edit for "Not now"."""
    return {"put_off": today}


def dealt_with(shop: Shop, today: date) -> list[Change]:
    """Each Done and Not now of the last seven days, oldest first."""
    return [
        change
        for change in shop.changes
        if change.stock_edits
        and (today - change.at.astimezone().date()).days < 7
        and next(iter(change.stock_edits.values())).keys() & set(ACTION_DATES)
    ]


def actions_in(change: Change) -> int:
    """Each price in a change is an action. Any other covers one listing, with its variations."""
    return max(sum("price" in edit for edit in change.stock_edits.values()), 1)


def old_reports(sheet: pd.DataFrame, today: date) -> list[str]:
    """A sentence for each report behind these rows that is too old to act on."""
    stock = sheet[sheet["not_stock"].isna() & sheet["source"].ne(TYPED)]
    notes = []
    for source, rows in stock.groupby("source"):
        is_dated = rows["seen"].notna().any() and rows["counts_days"].any()
        day, sites = rows["seen"].max(), rows["site"].unique()
        allowed = REST_DAYS if is_dated else QUIET_DAYS
        if pd.isna(day) or (days := (today - day.date()).days) <= allowed:
            continue
        report = f"{sites[0]} report" if len(sites) == 1 and sites[0] != OTHER_SITE else "report"
        report = "spreadsheet" if is_sheet(str(source)) else report
        when = f"{day:%b} {day.day}, {day.year}, {counted(days, 'day')} ago"
        notes.append(
            f"Your {report} is old: it is from {when}, and ages are as of that day. Export a "
            "fresh one before you act on it."
            if is_dated
            else f"Your {report} looks old: its newest listing is from {when}. If so, export a "
            "fresh one before you act on it."
        )
    return notes
