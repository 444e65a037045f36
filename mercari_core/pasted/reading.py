"""Pasted or typed text to listings."""

from mercari_core.errors import InputError
from mercari_core.pasted import phrases, prices
from mercari_core.pasted.listing import Pasted, refuse_too_many
from mercari_core.pasted.pieces import LONGEST_LINE, clean_lines, cut_into_pieces
from mercari_core.pasted.results import Page, read_pages
from mercari_core.pasted.typed import read_typed

# A page of 240 results has about 100,000 characters, in 4,000 lines.
MOST_CHARACTERS, MOST_LINES = 500_000, 30_000
MOST_NOTES = 10


def read_pasted(text: str, currency: str | None) -> Pasted:
    """Read pages of results, or typed prices. A price with no sign of its own is in `currency`."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The text is over {MOST_CHARACTERS:,} characters; paste fewer pages.")
    if not (lines := clean_lines(text)):
        return Pasted([], None, None, [])
    if len(lines) + text.count("\t") > MOST_LINES:
        raise InputError(f"The text is over {MOST_LINES:,} lines; paste fewer pages.")
    pages = [] if _has_a_sale_a_line(lines) else read_pages(cut_into_pieces(lines), currency)
    listings = [listing for page in pages for listing in page.listings]
    skipped: list[str] = []
    if not pages:
        listings, skipped = read_typed(lines, currency)
    if not listings:
        raise InputError(_why_nothing(pages, skipped))
    refuse_too_many(len(listings))
    return Pasted(listings, _results(pages, True), _results(pages, False), skipped[:MOST_NOTES])


def _has_a_sale_a_line(lines: list[str]) -> bool:
    """Whether these are typed lines or a sheet's rows, such as "Coat $45, sold Dec 3, 2026"."""
    return all(
        len(line) <= LONGEST_LINE
        and prices.AMOUNT.search(line)
        and not phrases.BUYING_FORMAT.search(line)
        and not phrases.OUTCOME.match(line)
        for line in lines
    )


def _results(pages: list[Page], of_sales: bool) -> int | None:
    telling = (page for page in pages if page.listings or page.is_of_sales)
    counts = (page.results for page in telling if page.is_of_sales == of_sales)
    return next((count for count in counts if count is not None), None)


def _why_nothing(pages: list[Page], skipped: list[str]) -> str:
    if any(page.results == 0 for page in pages):
        return (
            "That search found no sold listings; search with fewer words, and copy the page again."
        )
    if pages:
        return (
            "No listing was found on that page; once its results show, select all and copy again."
        )
    if skipped:
        return f"No sold price of more than 0 was found: {skipped[0]}."
    return "No sold price was found; paste a page of sold listings, or write 45, 50, 48."
