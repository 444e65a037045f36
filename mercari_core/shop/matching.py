"""Record linkage of a file's entries with earlier imports of the same kind of export.

Rules run from most to least certain: unchanged rows, ids, equal values, then probable edits.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from mercari_core.data.ledger.tables import SALE
from mercari_core.shop.pairing import Match, Pairing, one_to_one
from mercari_core.shop.records import (
    Record,
    agree,
    are_alike,
    conflict,
    days_apart,
    is_day_for_month,
)
from mercari_core.shop.sources import SITE_REPORTS, has_totals

NEAR_DAYS = 7  # A date that moves by no more is probably a correction, not a second sale.
FEW = 5  # Too few rows to show that two files cover different periods.
_IDENTIFIERS = ("order", "line", "site", "time")


class _Overlap(NamedTuple):
    """How a file relates to the import that last held an entry."""

    replaces: bool  # That import is an earlier version of this file.
    shares_rows: bool
    mostly_matches: bool  # Most rows of the smaller one match, exactly or nearly.
    recurs: bool  # The same title has sold at this price on other days.
    lost_others: bool  # Other rows of that import are missing from the file too.


def matches(
    rows: Sequence[Record], known: Sequence[Record], source: str, same_as: Mapping[str, str]
) -> dict[int, Match]:
    """Matches by row position. `known` has every version of every entry, latest import first."""
    # Once a total's period is known, ignore its versions that had none.
    dated = {old.key for old in known if old.start is not None}
    known = [old for old in known if old.start is not None or old.key not in dated]
    pairing, by_hand = Pairing(rows, known, same_as), source not in SITE_REPORTS
    pairing.pair_unchanged()
    if has_totals(source):
        _pair_totals(pairing)
    else:
        _pair_by_number(pairing)
        _pair_by_values(pairing, by_hand=by_hand)
        _pair_probable_edits(pairing, by_hand=by_hand)
    _pair_across_currencies(pairing)
    return pairing.found


def _pair_by_number(pairing: Pairing) -> None:
    """Match sales by id, whatever else changed. Other fields tell an order's items apart."""

    def fits(name: str, row: Record, old: Record) -> bool:
        is_resold = old.order is None and old.cancelled != row.cancelled and row.day != old.day
        is_other = conflict(row, old, "line") or (name == "cents" and conflict(row, old, "item"))
        is_numbered = row.entry == SALE and row.number is not None
        return is_numbered and agree(row, old, name) and not is_resold and not is_other

    if any(row.number for row in pairing.rows):
        for names in (["title", "cents"], ["line"], ["title"], ["item"], ["cents"]):
            pairing.pair(["number", *names], partial(fits, names[0]))


def _pair_by_values(pairing: Pairing, *, by_hand: bool) -> None:
    """Match rows that differ only in missing fields, or in a title that the site reworded."""

    def fits(row: Record, old: Record) -> bool:
        is_numbered_alike = (row.order is None) == (old.order is None)
        return not conflict(row, old, *_IDENTIFIERS, *["number"] * is_numbered_alike)

    def is_charge(row: Record, old: Record) -> bool:
        return row.entry != SALE and fits(row, old)

    def is_charge_of_order(row: Record, old: Record) -> bool:
        # An order may have two labels at one price, so the old one must be gone from its day.
        return is_charge(row, old) and agree(row, old, "order") and old.day in pairing.days

    pairing.pair(["title", "day", "cents"], fits)
    if any(row.time for row in pairing.rows):
        pairing.pair(["day", "time", "cents"], lambda row, old: bool(row.time) and fits(row, old))
    if any(row.entry != SALE for row in pairing.rows):
        if not by_hand:
            pairing.pair(["day", "cents"], is_charge)
        pairing.pair(["order", "day"], is_charge_of_order)
        pairing.pair(["order", "cents"], is_charge_of_order)


def _pair_across_currencies(pairing: Pairing) -> None:
    """A file imported in the wrong currency may be imported again in the right one."""
    if len({each.currency for each in (*pairing.rows, *pairing.known)}) > 1:
        pairing.pair(
            ["title", "day", "cents"],
            lambda row, old: row.currency != old.currency and not conflict(row, old, *_IDENTIFIERS),
            within=["entry"],
            in_doubt=True,
        )


def _pair_totals(pairing: Pairing) -> None:
    """A listing's total replaces that of the same period, and adds to those of other periods."""

    def is_listing(row: Record, old: Record) -> bool:
        return agree(row, old, "item") or not conflict(row, old, "item", "title")

    def is_its_period(row: Record, old: Record) -> bool:
        if row.start is None or old.start is None:
            return is_listing(row, old) and (row.quantity, row.cents) == (old.quantity, old.cents)
        return is_listing(row, old) and (row.start, row.end) == (old.start, old.end)

    for name in ("item", "title"):
        pairing.pair([name], is_its_period)
    for place, row, old in pairing.candidates(("item",), ("title",)):
        is_open = place not in pairing.found and old.key not in pairing.taken
        if is_open and is_listing(row, old) and _may_overlap(row, old):
            # A total that has grown probably includes the earlier one.
            pairing.take(place, Match(old.key, row.quantity > old.quantity, in_doubt=True))


def _may_overlap(row: Record, old: Record) -> bool:
    """Whether two totals' periods are unknown or overlap partly."""
    if row.start is None or row.end is None or old.start is None or old.end is None:
        return True
    first, second = sorted([(row.start, row.end), (old.start, old.end)])
    return first[0] < second[0] <= first[1] < second[1]


def _pair_probable_edits(pairing: Pairing, *, by_hand: bool) -> None:
    """Match rows that may have been edited, using how much their two files overlap."""
    sure = [pairing.latest[pairing.sale(key)] for key in pairing.taken]
    replaced = {old.import_no for old in sure}
    related = {old.import_no for old in pairing.known if old.key in pairing.taken}
    chosen = _likeliest(pairing, replaced, by_hand=by_hand)
    recurring = _recurring(pairing.rows) | _recurring(pairing.latest.values()) if chosen else set()

    def recurs(old: Record) -> bool:
        return (old.title, old.cents) in recurring

    held = Counter(old.import_no for old in pairing.latest.values())
    size = {import_no: min(count, len(pairing.rows)) for import_no, count in held.items()}

    def shows_overlap(place: int, old: Record) -> bool:
        # An item that sells repeatedly matches any month's file, so it is no sign of overlap.
        is_near = days_apart(pairing.rows[place], old) <= NEAR_DAYS
        return (
            not recurs(old) or old.day in pairing.days or (is_near and size[old.import_no] <= FEW)
        )

    overlapping = [old for place, old in chosen.items() if shows_overlap(place, old)]
    kept = Counter(old.import_no for old in sure + overlapping)
    found = Counter(old.import_no for old in [*sure, *chosen.values()])
    whole = {import_no for import_no in kept if kept[import_no] > size[import_no] / 2}
    for place, match in list(pairing.found.items()):
        row, import_no = pairing.rows[place], pairing.latest[pairing.sale(match.key)].import_no
        if row.day is None and row.number is None and import_no not in whole:
            pairing.found[place] = match._replace(in_doubt=True)  # It may have sold again.
    for place, old in chosen.items():
        is_in = (old.import_no in import_nos for import_nos in (replaced, related, whole))
        overlap = _Overlap._make((*is_in, recurs(old), held[old.import_no] > found[old.import_no]))
        if verdict := _decide(pairing.rows[place], old, overlap, pairing.days, by_hand=by_hand):
            pairing.take(place, verdict)


def _likeliest(pairing: Pairing, replaced: set[int], *, by_hand: bool) -> dict[int, Record]:
    """The most similar unmatched entry for each unmatched row."""

    def could_be(row: Record, old: Record) -> bool:
        if row.entry == SALE and agree(row, old, "number"):
            return not conflict(row, old, "line", "item")
        if by_hand:
            has_vanished = old.import_no in replaced and not _has_rolled_off(row, old, pairing.days)
            return has_vanished or _agreement(row, old) >= 2
        is_missing = old.day in pairing.days and days_apart(row, old) <= 1
        is_sale = row.entry == SALE and not conflict(row, old, "number", "line")
        return is_sale and (is_missing or _is_misdated(row, old)) and _agreement(row, old) >= 2

    blocks: list[tuple[str, ...]] = [("title", "day"), ("day", "cents"), ("title", "cents")]
    blocks += [("title",), ("day",), ("cents",), ("item",)] if by_hand and replaced else []
    likely = [
        (_agreement(row, old), place, row, old)
        for place, row, old in pairing.candidates(("number",), *blocks)
        if could_be(row, old)
    ]
    rivals = Counter(
        (int(score), side) for score, place, _, old in likely for side in (place, old.key)
    )

    def priority(pair: tuple[float, int, Record, Record]) -> tuple:
        score, place, row, old = pair
        fewest = min(rivals[int(score), side] for side in (place, old.key))
        gap, is_in_place = days_apart(row, old), pairing.is_in_place(place, old)
        # Break ties for a pair that kept its position in the file, or has no rival.
        overlap = gap > NEAR_DAYS, old.import_no not in replaced, not is_in_place, fewest > 1
        return -int(score), *overlap, -score, gap

    ranked = ((place, old.key, old) for _, place, _, old in sorted(likely, key=priority))
    return {place: old for place, _, old in one_to_one(ranked)}


def _decide(
    row: Record, old: Record, overlap: _Overlap, days: range, *, by_hand: bool
) -> Match | None:
    """Whether a row is probably this entry. None if they are clearly different sales."""
    if _is_misdated(row, old):
        same = agree(row, old, "time") or (overlap.mostly_matches and not overlap.recurs)
        return Match(old.key, same, in_doubt=True)
    is_alike, gap = _are_one_item(row, old), days_apart(row, old)
    has_rolled_off = gap > NEAR_DAYS and _has_rolled_off(row, old, days)
    if agree(row, old, "number"):
        same = (overlap.replaces or not gap) and old.cancelled == row.cancelled
    elif (gap and not (overlap.shares_rows or overlap.mostly_matches)) or (
        has_rolled_off and overlap.recurs
    ):
        return None  # A later month's file, in which the same thing has sold again.
    elif overlap.replaces and by_hand:
        is_one_edit = is_alike and (row.title == old.title or row.cents == old.cents)
        if is_one_edit and not gap and not conflict(row, old, "number", "item", *_IDENTIFIERS):
            return Match(old.key)
        # A rolling sheet drops several old rows at once, so a single one was probably redated.
        is_moved = not overlap.lost_others and (row.title, row.others) == (old.title, old.others)
        has_left = (has_rolled_off and not is_moved) or (
            overlap.recurs and _has_rolled_off(row, old, days)
        )
        is_close = row.title == old.title or (is_alike and gap <= NEAR_DAYS)
        same = (is_close or (not gap and row.cents == old.cents)) and not has_left
    else:
        is_near = gap <= NEAR_DAYS or agree(row, old, "listed")
        is_missing = overlap.mostly_matches or (overlap.replaces and not gap)
        is_near &= not (gap and overlap.recurs and old.day not in days)
        same = is_missing and is_alike and is_near and not conflict(row, old, "number")
    return Match(old.key, same, in_doubt=True)


def _is_misdated(row: Record, old: Record) -> bool:
    is_twin = (row.title, row.cents) == (old.title, old.cents) and not conflict(
        row, old, *_IDENTIFIERS
    )
    return is_twin and is_day_for_month(row, old)


def _has_rolled_off(row: Record, old: Record, days: range) -> bool:
    """Whether `old` is from before the file's first day, and `row` from after it."""
    return old.day is not None and row.day is not None and old.day < days[0] < row.day


def _recurring(entries: Iterable[Record]) -> set[tuple]:
    days = Counter(sale[:2] for sale in {(each.title, each.cents, each.day) for each in entries})
    return {sale for sale, count in days.items() if count > 1}


def _are_one_item(row: Record, old: Record) -> bool:
    return are_alike(row.title, old.title) or agree(row, old, "item")


def _agreement(row: Record, old: Record) -> float:
    """A score: 1 each for title, day and price, 2 for the id, and 0.1 for each minor field."""
    main = _are_one_item(row, old) + (not conflict(row, old, "day")) + (row.cents == old.cents)
    lesser = sum(agree(row, old, name) for name in ("title", "day", "order", "listed", "time"))
    lesser += agree(row, old, "site") + (row.others[1:] == old.others[1:])
    return main + 2 * agree(row, old, "number") + lesser / 10
