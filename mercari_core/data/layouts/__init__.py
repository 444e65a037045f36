"""The files that are recognised by their columns. A new marketplace is one more entry."""

from collections.abc import Iterable

from mercari_core.data.headers import names, squash
from mercari_core.data.layouts.ebay import EBAY
from mercari_core.data.layouts.layout import SPREADSHEET, Extra, Layout
from mercari_core.data.layouts.public import CONTESTS, KAGGLE_MERCARI, MERREC
from mercari_core.data.layouts.sales import SALES, WITHOUT_ITEMS
from mercari_core.data.layouts.stock import STOCK

__all__ = ["KAGGLE_MERCARI", "LAYOUTS", "OTHER", "WITHOUT_ITEMS", "Extra", "Layout", "recognise"]

LAYOUTS = (*SALES, *EBAY, *STOCK, *CONTESTS, MERREC)
# What a seller may bring to the shop.
LAYOUT_NAMED = {layout.name: layout for layout in (*SALES, *EBAY, *STOCK)}
OTHER = Layout("other", "Guessed from the headers", "", (), {}, sold=None, rank=SPREADSHEET)
SITES = (*dict.fromkeys(layout.site for layout in LAYOUTS if layout.site), "Vinted")

LAYOUT_HEADERS = frozenset(
    name
    for layout in LAYOUTS
    for listed in (*layout.signature, *layout.columns.values())
    for name in names(listed.replace("+", ","))
)


def recognise(headers: Iterable[str]) -> Layout:
    """The first layout whose signature is among these headers."""
    present = set(map(squash, headers))
    for layout in (*LAYOUTS, *WITHOUT_ITEMS):
        if all(present.intersection(names(listed)) for listed in layout.signature):
            return layout
    return OTHER
