"""Read the columns of an export that only the shop needs."""

from collections import Counter

import polars as pl

from mercari_core.data.columns.privacy import without_contacts
from mercari_core.data.headers import names, squash
from mercari_core.data.ledger.columns import COMMON, SITES, Books
from mercari_core.data.ledger.tables import IN_PERSON, OTHER_SITE
from mercari_core.data.options import AmbiguityError
from mercari_core.data.rows.convert import Converter
from mercari_core.data.rows.statuses import ROUNDED_ID
from mercari_core.data.values.amounts import AmountColumn
from mercari_core.data.values.cells import as_label, blank_matching, map_distinct
from mercari_core.data.values.dates import DateColumn

_SITES = {squash(site): site for site in (*SITES, IN_PERSON)}
_COUNTS = ("watchers", "in_stock", "days_listed", "sold_so_far")


def site_name(text: str | None) -> str:
    """A site as it spells itself, however it was typed."""
    typed = " ".join((text or "").split())[:40]
    return _SITES.get(squash(typed).removesuffix("com"), typed.title() or OTHER_SITE)


class LedgerCells:
    """One file's columns under the names in `Books`. Those that it lacks come back empty."""

    def __init__(self, block: pl.DataFrame, converter: Converter, books: Books) -> None:
        self.block, self.converter, self.books = block, converter, books
        self.unreadable: Counter[str] = Counter()
        plan = converter.plan
        roles = "title", "price", "date", "cost", "postage", "shipping"
        taken = {plan.columns.get(role) for role in roles}
        free = {
            squash(header): header
            for header in reversed(plan.headers)
            if header not in taken and header not in plan.personal
        }
        self.headers = {
            name: [
                header
                for part in listed.split("+")
                if (header := next(filter(None, map(free.get, names(part))), None))
            ]
            for name, listed in {**COMMON, **books.columns}.items()
        }
        self._by_name = free

    def text(self, name: str) -> pl.Series:
        """A column exactly as typed."""
        if not self.headers.get(name):
            return self._empty(pl.String)
        return as_label(self.block[self.headers[name][0]])

    def identifier(self, name: str) -> pl.Series:
        """Like `text`, less the numbers that a spreadsheet has rounded."""
        return blank_matching(self.text(name), ROUNDED_ID)

    def amount(self, name: str) -> pl.Series:
        """The sum of the columns under this name, missing where all of them are."""
        parts = []
        for header in self.headers.get(name, []):
            converter, cells = self.converter, self.block[header]
            semicolons = converter.table.separator == ";"
            part = AmountColumn(header, converter.options.decimal, True, semicolons).read(cells)
            if name not in _COUNTS and converter.in_cents(header):
                part = part / 100
            has_digits = as_label(cells).str.contains(r"\d")
            self.unreadable[header] = int((part.is_null() & has_digits).sum())
            if part.count() or not as_label(cells).count():  # Not "Shipping: buyer".
                parts.append(part)
        if not parts:
            self.headers[name] = []
            return self._empty(pl.Float64)
        table = pl.DataFrame(parts)
        stated = pl.any_horizontal(pl.all().is_not_null())
        return table.select(pl.when(stated).then(pl.sum_horizontal(pl.all()))).to_series()

    def listed(self) -> pl.Series:
        """The day that each item was listed."""
        header, dates = "".join(self.headers["listed"]), self.converter.dates
        column = DateColumn(header, dates.order, dates.usual)
        days = column.read(self.text("listed")).cast(pl.Date)
        if column.question:
            raise AmbiguityError(column.question)
        return days

    def is_auction(self) -> pl.Series:
        """Whether bids set each item's price, where the file says."""
        return self.text("format").str.contains("(?i)au[ck]tion|chinese")

    def site(self) -> pl.Series:
        """Where each item sold, or else the first site that it is listed on."""
        if self.books.site:
            return self._empty(pl.String).fill_null(self.books.site)
        typed = self.text("site").fill_null(self.text("listed_on").str.extract("^([^,]+)"))
        sites = map_distinct(without_contacts(typed), site_name, pl.String)
        # A game's "Platform" is its console.
        is_platform = squash("".join(self.headers["site"])) in ("platform", "plattform")
        if is_platform and not sites.is_in(SITES).any():
            sites = self._empty(pl.String)
        return sites.fill_null(OTHER_SITE)

    def variation(self, listing: pl.Series) -> pl.Series:
        """Each row's variation. Shopify's options are written as eBay's are: `Size=M|Fit=Slim`."""
        options = []
        for number in (1, 2, 3):
            name, value = (self._by_name.get(f"option{number}{part}") for part in ("name", "value"))
            if name and value:
                named = pl.DataFrame({"name": as_label(self.block[name]), "listing": listing})
                first = named.select(pl.col("name").max().over("listing")).to_series()
                options.append((first + "=" + as_label(self.block[value])).alias(name))
        if not options:
            # Etsy adds what the buyer asked to have engraved.
            return self.text("variation").str.replace(r"(?is),? ?personali[sz]ation.*", "")
        joined = pl.concat_str(pl.all(), separator="|", ignore_nulls=True).replace("", None)
        return pl.DataFrame(options).select(joined).to_series()

    def _empty(self, dtype: type[pl.DataType]) -> pl.Series:
        return pl.repeat(None, len(self.block), dtype=dtype, eager=True)
