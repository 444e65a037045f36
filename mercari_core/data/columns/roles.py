"""Assign a column to each role, the same way whether the file is for training or pricing."""

from itertools import chain

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.guessing import (
    category_levels,
    guess_fees,
    guess_role,
    is_sold_price,
)
from mercari_core.data.columns.unheaded import guess_unheaded, lacks_header
from mercari_core.data.headers import header_among, header_named, squash
from mercari_core.data.layouts import OTHER, Layout
from mercari_core.data.options import SUMMED, ReadOptions
from mercari_core.listings import SITE

# After the price comes the status, as "Sold" can be either and "Type" a category too.
_GUESSED = tuple(dict.fromkeys(("price", "status", *known_names.ROLE_HEADERS)))[1:]
# Marketplaces add these columns over time, so they are looked for in known layouts too.
_ALWAYS_GUESSED = (
    *("status", "title", "brand", "category", "condition", "date"),
    *("cost", "quantity", "currency", "refund"),
)
_BOOKKEEPING = (
    *(SITE, "listed", "days_listed", "watchers", "in_stock", "sold_so_far"),
    *("sku", "listing_id", "variation", "transaction", "sale_format"),
)
# A column may play both of these roles.
_SHARES = {"listed": "date", "sku": "id", "listing_id": "id", "sold_so_far": "quantity"}


class Roles:
    """The headers that each role has so far, and the columns that are still free."""

    def __init__(
        self,
        head: pl.DataFrame,
        layout: Layout,
        options: ReadOptions,
        inventory: bool,
        withheld: list[str],
    ) -> None:
        self.head, self.layout, self.inventory = head, layout, inventory
        self.mapping = mapping = dict(options.mapping)
        if "price" in mapping and (inventory or options.prices == "asking"):
            # In an inventory, "price" means the asking price.
            mapping.setdefault("list_price", mapping.pop("price"))
        if paid := mapping.pop("sold_price", ""):
            mapping["price"] = paid
        chosen = {role: self._named(role, name) for role, name in mapping.items() if name}
        self.mapped = list(chain(*chosen.values()))
        self.found = {
            role: headers
            for role, headers in self._of_layout().items()
            if headers
            and role not in mapping
            and not (layout is OTHER and headers[0] in self.mapped)
        } | chosen
        taken = {*chain(*self.found.values()), *withheld}
        self.free = {header: head[header] for header in head.columns if header not in taken}

    def __getitem__(self, role: str) -> str:
        return next(iter(self.found.get(role, [])), "")

    def guess_listing(self) -> None:
        """Find the prices, and what describes the item and its sale."""
        self._guess_prices()
        # Only a plain price comes before its discount: "Sold for" is what was paid.
        is_plain = not self.inventory and squash(self["price"]) in known_names.PLAIN_PRICE
        for role in _GUESSED if self.layout is OTHER else _ALWAYS_GUESSED:
            if role != "discount" or is_plain:
                self._guess(role)
        if self._is_open("title"):
            models = (header for header in self.free if squash(header) in known_names.MODEL)
            self._take("title", self["description"] or next(models, None))

    def guess_bookkeeping(self) -> None:
        """Find where and since when an item is listed, and what its sale cost."""
        for role in () if self.layout.published else _BOOKKEEPING:
            self._guess(role)
        if self.layout is OTHER:
            # Beside a cost, a bare "Net" or "Earnings" is as likely the profit.
            bare = None if self["cost"] else header_among("net, earnings", list(self.free))
            for role in ("sold", "shipping_cost", "payout"):
                self._guess(role)
            if self._is_open("payout"):
                self._take("payout", bare)
            if self._is_open("fees"):
                self.found["fees"] = guess_fees(self.free)

    def _guess_prices(self) -> None:
        """`price` is what was paid, if the file says. `list_price` is set only if there are two."""
        if self.layout is OTHER:
            self._guess("price")
        price = self["price"]
        if self.layout is not OTHER:
            if self.layout.sold:
                self._guess("list_price")
        elif price and self._is_open("list_price") and not lacks_header(self.head.columns):
            among = {price: self.head[price]} | self.free
            asking = guess_role("price", among, inventory=True, loose=True)
            if asking and not is_sold_price(asking):
                self._take("list_price", asking)
            if self.inventory and not asking and "price" not in self.mapping:
                self._release("price")  # In an inventory, "Price paid" is the cost.
        if (
            "list_price" in self.mapping
            and "price" not in self.mapping
            and not is_sold_price(price)
        ):
            self._release("price")
        if self["price"] in ("", self["list_price"]):
            self.found["price"] = self.found.pop("list_price", [])

    def _guess(self, role: str) -> None:
        # A listing's other dates, such as its end, are no stand-in for its start.
        if self._is_open(role) and not (role in self.layout.columns and self.layout.sold is False):
            shared = self[_SHARES.get(role, "")]
            among = self.free | ({shared: self.head[shared]} if shared else {})
            self._take(role, guess_role(role, among, loose=self.layout is OTHER))

    def _is_open(self, role: str) -> bool:
        return not self[role] and role not in self.mapping

    def _take(self, role: str, header: str | None) -> None:
        if header:
            self.found[role] = [header]
            self.free.pop(header, None)

    def _release(self, role: str) -> None:
        self.free |= {header: self.head[header] for header in self.found.pop(role, [])}

    def _named(self, role: str, name: str) -> list[str]:
        parts = name.split("+") if role in SUMMED and name not in self.head.columns else [name]
        return [header_named(part, self.head.columns) for part in parts]

    def _of_layout(self) -> dict[str, list[str]]:
        """The roles that follow from the layout, numbered category columns or no header."""
        headers = self.head.columns
        if self.layout is OTHER:
            found = guess_unheaded(self.head) if lacks_header(headers) else category_levels(headers)
            return {role: [header] for role, header in found.items()}
        return {
            role: [header for part in listed.split("+") if (header := header_among(part, headers))]
            for role, listed in self.layout.columns.items()
        }
