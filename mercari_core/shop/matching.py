"""Which entries of a file are ones that the shop has had before, from the same kind of export."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from mercari_core.data.ledger.tables import SALE
from mercari_core.shop.facts import Facts, agree, are_alike, conflict, days_apart
from mercari_core.shop.sources import SITE_REPORTS, has_totals

RIVALS = 20  # Of many equally likely entries, only so many are looked at.
NEAR_DAYS = 7  # A date that moves no further is likelier corrected than a second sale.
_MARKS = ("number", "order", "line", "site", "time")


class Match(NamedTuple):
    """An earlier entry that a row is, or may be."""

    key: str
    same: bool = True  # In doubt, what is assumed.
    in_doubt: bool = False


def matches(
    rows: Sequence[Facts], known: Sequence[Facts], source: str, same_as: Mapping[str, str]
) -> dict[int, Match]:
    """By place in `rows`. `known` has every version of every entry, the latest import first."""
    matching = _Matching(rows, known, same_as, is_edited=source not in SITE_REPORTS)
    matching.pair(lambda row: row[2:])
    if has_totals(source):
        matching.pair_totals()
    else:
        matching.pair_by_number()
        matching.pair_by_values()
        matching.pair_the_likely()
    return matching.found


def _by(*names: str) -> Callable[[Facts], Hashable]:
    return attrgetter("entry", "currency", *names)


class _Matching:
    """Pairs rows off one to one, surest first, so that two equal sales stay two."""

    def __init__(
        self,
        rows: Sequence[Facts],
        known: Sequence[Facts],
        same_as: Mapping[str, str],
        *,
        is_edited: bool,
    ) -> None:
        self.rows, self.known, self.same_as, self.is_edited = rows, known, same_as, is_edited
        self.found: dict[int, Match] = {}
        self.taken: set[str] = set()
        self.holder = {self.sale(old): old.holder for old in reversed(known)}
        days = [row.day for row in rows if row.day is not None]
        self.days = range(min(days, default=0), max(days, default=-1) + 1)

    def sale(self, old: Facts) -> str:
        return self.same_as.get(old.key, old.key)

    def take(self, place: int, match: Match) -> None:
        self.found[place] = match
        self.taken.add(match.key)

    def open_rows(self) -> list[tuple[int, Facts]]:
        return [(place, row) for place, row in enumerate(self.rows) if place not in self.found]

    def taken_sales(self) -> set[str]:
        return {self.same_as.get(key, key) for key in self.taken}

    def blocks(
        self, block: Callable[[Facts], Hashable]
    ) -> Iterator[tuple[list[tuple[int, Facts]], deque[Facts]]]:
        """Open rows beside the open earlier entries that have the same value of `block`."""
        new, old = defaultdict(list), defaultdict[Hashable, deque[Facts]](deque)
        for place, row in self.open_rows():
            new[block(row)].append((place, row))
        for version in self.known if new else ():
            if version.key not in self.taken and (value := block(version)) in new:
                old[value].append(version)
        return ((new[value], versions) for value, versions in old.items())

    def pair(
        self,
        block: Callable[[Facts], Hashable],
        fits: Callable[[Facts, Facts], bool] | None = None,
    ) -> None:
        """Pair for certain those of one block that fit."""
        # Only a row that has not changed at all shows two entries thought one to be two.
        sales = self.taken_sales() if fits else set()
        for rows, versions in self.blocks(block):
            for place, row in rows:
                while versions and versions[0].key in self.taken:
                    versions.popleft()
                for old in islice(versions, RIVALS):
                    is_open = old.key not in self.taken and self.sale(old) not in sales
                    if is_open and (not fits or fits(row, old)):
                        self.take(place, Match(old.key))
                        sales.update([self.sale(old)] if fits else [])
                        versions.remove(old)
                        break

    def pair_by_number(self) -> None:
        """A numbered sale is itself whatever else changes. Other facts sort an order's items."""

        def fits(row: Facts, old: Facts) -> bool:
            is_resold = old.order is None and old.cancelled != row.cancelled and row.day != old.day
            is_numbered = row.entry == SALE and row.number is not None
            return is_numbered and not is_resold and not conflict(row, old, "line")

        def by(name: str) -> None:
            def is_that_item(row: Facts, old: Facts) -> bool:
                is_other = name == "cents" and conflict(row, old, "item")
                return fits(row, old) and agree(row, old, name) and not is_other

            self.pair(_by("number", name), is_that_item)

        if any(row.number for row in self.rows):
            self.pair(_by("number", "title", "cents"), fits)
            for name in ("line", "title", "item", "cents"):
                by(name)

    def pair_by_values(self) -> None:
        """Those that differ only in what one of them leaves unsaid, or a site has reworded."""

        def fits(row: Facts, old: Facts) -> bool:
            return not conflict(row, old, *_MARKS[1:])

        def is_charge(row: Facts, old: Facts) -> bool:
            return row.entry != SALE and fits(row, old)

        def is_charge_of_order(row: Facts, old: Facts) -> bool:
            # An order may have two labels at one price, so the first must be missing from its day.
            return is_charge(row, old) and agree(row, old, "order") and old.day in self.days

        def is_same_item(row: Facts, old: Facts) -> bool:
            is_numbered_alike = (row.order is None) == (old.order is None)
            return fits(row, old) and not (is_numbered_alike and conflict(row, old, "number"))

        self.pair(_by("title", "day", "cents"), is_same_item)
        self.pair(_by("day", "time", "cents"), lambda r, o: r.time is not None and fits(r, o))
        if any(row.entry != SALE for _, row in self.open_rows()):
            self.pair(_by("day", "cents"), lambda r, o: not self.is_edited and is_charge(r, o))
            self.pair(_by("order", "day"), is_charge_of_order)
            self.pair(_by("order", "cents"), is_charge_of_order)

    def pair_totals(self) -> None:
        """A listing's row replaces that of the same period, and adds to those of other periods."""

        def is_listing(row: Facts, old: Facts) -> bool:
            return agree(row, old, "item") or not conflict(row, old, "item", "title")

        def is_its_period(row: Facts, old: Facts) -> bool:
            if row.start is None or old.start is None:
                return is_listing(row, old) and (row.quantity, row.cents) == (
                    old.quantity,
                    old.cents,
                )
            return is_listing(row, old) and (row.start, row.end) == (old.start, old.end)

        for name in ("item", "title"):
            self.pair(_by(name), is_its_period)
        for place, row, old in self.likeliest(("item",), ("title",)):
            if self.is_open(place, old) and is_listing(row, old) and _may_overlap(row, old):
                # Totals that have grown are likelier to count the earlier ones again.
                grown = row.quantity > old.quantity
                self.take(place, Match(old.key, grown, in_doubt=True))

    def is_open(self, place: int, old: Facts) -> bool:
        return place not in self.found and old.key not in self.taken

    def likeliest(self, *blocks: tuple[str, ...]) -> list[tuple[int, Facts, Facts]]:
        """Open rows with the latest version of each open entry that agrees on one of these."""
        sales, latest = self.taken_sales(), {self.sale(old): old for old in reversed(self.known)}
        pairs = {}
        for names in blocks:
            for rows, versions in self.blocks(_by(*names)):
                if getattr(rows[0][1], names[0]) is None:
                    continue
                olds = list(dict.fromkeys(self.sale(old) for old in versions))
                olds = [sale for sale in olds if sale not in sales]
                for nth, (place, row) in enumerate(rows):
                    start = max(min(nth, len(olds)) - RIVALS // 2, 0)
                    for sale in olds[start : start + RIVALS]:
                        pairs[place, sale] = place, row, latest[sale]
        return list(pairs.values())

    def pair_the_likely(self) -> None:
        """Rows that may be edited ones, judged by what else their two files have in common."""
        sure = self.taken_sales()
        # A file that shares entries with an import is a newer version of it.
        earlier = {self.holder[sale] for sale in sure}
        related = {old.holder for old in self.known if old.key in self.taken}
        blocks = [("number",), ("title", "day"), ("day", "cents"), ("title", "cents")]
        blocks += (
            [("title",), ("day",), ("cents",), ("item",)] if self.is_edited and related else []
        )
        likely = [
            (-_agreement(row, old), old.holder not in earlier, days_apart(row, old), place, old)
            for place, row, old in self.likeliest(*blocks)
            if self.could_be(row, old, has_vanished=old.holder in earlier)
        ]
        chosen: dict[int, Facts] = {}
        paired = set(sure)
        for *_, place, old in sorted(likely, key=lambda pair: pair[:-1]):
            if place not in chosen and self.sale(old) not in paired:
                chosen[place] = old
                paired.add(self.sale(old))
        held, kept = Counter(self.holder.values()), Counter(map(self.holder.get, paired))
        whole = {
            holder
            for holder, count in held.items()
            if kept[holder] > min(count, len(self.rows)) / 2
        }
        for place, match in list(self.found.items()):
            row, holder = self.rows[place], self.holder[self.same_as.get(match.key, match.key)]
            if row.day is None and row.number is None and holder not in whole:
                self.found[place] = match._replace(in_doubt=True)  # It may have sold again.
        for place, old in chosen.items():
            ties = (old.holder in among for among in (earlier, related, whole))
            if verdict := self.judged(self.rows[place], old, *ties):
                self.take(place, verdict)

    def could_be(self, row: Facts, old: Facts, *, has_vanished: bool) -> bool:
        if row.entry == SALE and agree(row, old, "number"):
            return not conflict(row, old, "line", "item")
        if not self.is_edited:
            is_missing = old.day in self.days and days_apart(row, old) <= 1
            is_sale = row.entry == SALE and not conflict(row, old, "number", "line")
            return is_sale and is_missing and _agreement(row, old) >= 2
        return _agreement(row, old) >= 2 or (has_vanished and not self.has_rolled_off(row, old))

    def has_rolled_off(self, row: Facts, old: Facts) -> bool:
        """Whether the file dropped the one at its old end, and has the other at its new end."""
        if old.day is None or row.day is None:
            return False
        return old.day < self.days[0] and row.day > self.days[0]

    def judged(
        self, row: Facts, old: Facts, has_vanished: bool, is_related: bool, is_whole: bool
    ) -> Match | None:
        """`has_vanished` from the file's last version; `is_whole` if most of that one is paired."""
        is_alike = are_alike(row.title, old.title) or agree(row, old, "item")
        is_marked, gap = conflict(row, old, *_MARKS), days_apart(row, old)
        if agree(row, old, "number"):
            same = (has_vanished or not gap) and old.cancelled == row.cancelled
        elif gap and not (is_related or is_whole):
            return None  # Next month's file, in which the same thing has sold again.
        elif has_vanished and self.is_edited:
            is_one_edit = is_alike and (row.title == old.title or row.cents == old.cents)
            if is_one_edit and not gap and not is_marked:
                return Match(old.key)
            is_moved = gap > NEAR_DAYS and self.has_rolled_off(row, old)
            same = (is_alike or _agreement(row, old) >= 2) and not is_moved
        else:
            is_near = gap <= NEAR_DAYS or agree(row, old, "listed")
            is_missing = is_whole or (has_vanished and not gap)
            same = is_missing and is_alike and is_near and not conflict(row, old, "number")
        return Match(old.key, same, in_doubt=True)


def _agreement(row: Facts, old: Facts) -> float:
    """How many of title, day and price agree. Lesser facts tip the balance."""
    is_alike = are_alike(row.title, old.title) or agree(row, old, "item")
    title = 1.1 if row.title == old.title else float(is_alike)
    day = 1.1 if agree(row, old, "day") else float(not conflict(row, old, "day"))
    lesser = sum(agree(row, old, name) for name in ("order", "listed", "site", "time"))
    lesser += row.others[1:] == old.others[1:]
    return title + day + (row.cents == old.cents) + lesser / 10 + 2 * agree(row, old, "number")


def _may_overlap(row: Facts, old: Facts) -> bool:
    """Whether two totals may share some sales, other than by one period holding the other."""
    if row.start is None or row.end is None or old.start is None or old.end is None:
        return True
    first, second = sorted([(row.start, row.end), (old.start, old.end)])
    return first[0] < second[0] <= first[1] < second[1]
