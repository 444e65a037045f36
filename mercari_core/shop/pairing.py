"""One-to-one matching of a file's rows with earlier entries, so that two equal sales stay two."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import NamedTuple, TypeVar

from mercari_core.shop.records import Record

Candidate = TypeVar("Candidate", bound=tuple)

MOST_CANDIDATES = 20  # The most candidates to compare with one row.
_values = attrgetter(*Record._fields[2:])


class Match(NamedTuple):
    """An earlier entry that a row is, or may be."""

    key: str
    same: bool = True  # If `in_doubt`, this is only assumed.
    in_doubt: bool = False


class Pairing:
    """The matches so far. `known` has every version of every entry, the latest import first."""

    def __init__(
        self, rows: Sequence[Record], known: Sequence[Record], same_as: Mapping[str, str]
    ) -> None:
        self.rows, self.known, self.same_as = rows, known, same_as
        self.found: dict[int, Match] = {}  # By place in `rows`.
        self.taken: set[str] = set()
        self.latest = {self.sale(old.key): old for old in reversed(known)}
        days = [row.day for row in rows if row.day is not None]
        self.days = range(min(days, default=0), max(days, default=-1) + 1)

    def sale(self, key: str) -> str:
        """The key shared by all versions of an entry."""
        return self.same_as.get(key, key)

    def take(self, place: int, match: Match) -> None:
        """Pair one row."""
        self.found[place] = match
        self.taken.add(match.key)

    def pair_unchanged(self) -> None:
        """Match the rows that are identical to a version in an earlier import."""
        # Among identical entries use edited ones last, as another row may match their other
        # version.
        sale, latest = self.sale, self.latest
        edited = {sale(old.key) for old in self.known if old[2:] != latest[sale(old.key)][2:]}
        known = sorted(self.known, key=lambda old: sale(old.key) in edited)
        for rows, versions in self._blocks(_values, known):
            keys = (old.key for old in versions if old.key not in self.taken)
            for (place, _), key in zip(rows, keys, strict=False):
                self.take(place, Match(key))

    def pair(
        self,
        names: Iterable[str],
        fits: Callable[[Record, Record], bool],
        *,
        within: Iterable[str] = ("entry", "currency"),
        in_doubt: bool = False,
    ) -> None:
        """Match the rows that are equal in these fields and pass `fits`."""
        sales = set(map(self.sale, self.taken))
        for rows, versions in self._blocks(attrgetter(*within, *names), self.known):
            for place, row in rows:
                while versions and self.sale(versions[0].key) in sales:
                    versions.popleft()
                for old in islice(versions, MOST_CANDIDATES):
                    if self.sale(old.key) not in sales and fits(row, old):
                        self.take(place, Match(old.key, in_doubt=in_doubt))
                        sales.add(self.sale(old.key))
                        versions.remove(old)
                        break

    def candidates(self, *blocks: tuple[str, ...]) -> list[tuple[int, Record, Record]]:
        """Blocking: the unmatched rows and entries that are equal in one of these field sets."""
        sales, pairs = set(map(self.sale, self.taken)), {}
        for names in blocks:
            for rows, versions in self._blocks(attrgetter("entry", "currency", *names), self.known):
                if getattr(rows[0][1], names[0]) is None:
                    continue
                olds = dict.fromkeys(self.sale(old.key) for old in versions)
                open_sales = [sale for sale in olds if sale not in sales]
                for nth, (place, row) in enumerate(rows):
                    start = max(min(nth, len(open_sales)) - MOST_CANDIDATES // 2, 0)
                    for sale in open_sales[start : start + MOST_CANDIDATES]:
                        pairs[place, sale] = place, row, self.latest[sale]
        return list(pairs.values())

    def is_in_place(self, place: int, old: Record) -> bool:
        """Whether a row has the neighbour, above or below, that an entry had in its own file."""
        there = self._places[old.key, old.import_no]
        neighbours = ((self.found.get(place + step), there + step) for step in (-1, 1))
        return any(
            match and 0 <= at < len(self.known) and self.known[at].key == match.key
            for match, at in neighbours
        )

    @cached_property
    def _places(self) -> dict[tuple[str, int], int]:
        return {(old.key, old.import_no): place for place, old in enumerate(self.known)}

    def _blocks(
        self, block: Callable[[Record], Hashable], known: Sequence[Record]
    ) -> Iterator[tuple[list[tuple[int, Record]], deque[Record]]]:
        new, old = defaultdict(list), defaultdict[Hashable, deque[Record]](deque)
        for place, row in enumerate(self.rows):
            if place not in self.found:
                new[block(row)].append((place, row))
        for version in known if new else ():
            if (value := block(version)) in new and version.key not in self.taken:
                old[value].append(version)
        return ((new[value], versions) for value, versions in old.items())


def one_to_one(ranked: Iterable[Candidate]) -> list[Candidate]:
    """Greedy matching of tuples that start with their two sides, and come best first."""
    chosen, taken = [], set[Hashable]()
    for pair in ranked:
        if taken.isdisjoint(pair[:2]):
            chosen.append(pair)
            taken.update(pair[:2])
    return chosen
