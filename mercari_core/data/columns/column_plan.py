"""Decide, once for a file, which column plays which role."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.guessing import (
    category_levels,
    guess_extra,
    guess_role,
    likely_extras,
)
from mercari_core.data.columns.privacy import (
    holds_contacts,
    holds_people,
    holds_usernames,
    is_personal,
)
from mercari_core.data.columns.unheaded import guess_unheaded, lacks_header
from mercari_core.data.headers import names, squash, words
from mercari_core.data.layouts import OTHER, WITHOUT_ITEMS, Extra, Layout, recognise
from mercari_core.data.options import MAPPABLE, ReadOptions
from mercari_core.data.values.cells import as_label
from mercari_core.errors import InputError
from mercari_core.listings import Target

# The price goes first and the status before the category, as "Sold" and "Type" can be either.
_GUESSED = tuple(dict.fromkeys(("price", "status", *known_names.ROLE_HEADERS)))
# Marketplaces add these columns over time, so they are looked for in known layouts too.
_ALWAYS_GUESSED = (
    *("status", "title", "brand", "category", "condition", "date"),
    *("cost", "quantity", "currency", "refund"),
)


@dataclass(frozen=True)
class ColumnPlan:
    """How a file's columns are used. Columns that it doesn't name are never read."""

    layout: Layout
    headers: list[str]
    personal: list[str]
    columns: dict[str, str]  # Role or helper to header.
    extras: dict[str, Extra]
    target: Target

    @property
    def choices(self) -> list[str]:
        """The headers that are offered for a role. Withheld ones have to be asked for."""
        return [header for header in self.headers if header not in self.personal]

    @property
    def used(self) -> list[str]:
        """The headers that are read, in the file's order."""
        used = {*self.columns.values(), *(extra.column for extra in self.extras.values())}
        return [header for header in self.headers if header in used]

    def require_title(self) -> None:
        """Refuse a file in which no title was found."""
        # The seller may have added a column of titles.
        if self.layout in WITHOUT_ITEMS and squash(self.columns.get("title", "")) in ("", "title"):
            raise InputError(
                f"This is {self.layout.label}, which holds no item titles. "
                f"Use the export in {self.layout.source}."
            )
        if "title" not in self.columns:
            withheld = (
                f" Taken for personal details: {_listed(self.personal)}." if self.personal else ""
            )
            raise InputError(
                "No filled column looks like the items' titles; name it with --map title=COLUMN. "
                f"The columns are {_listed(self.headers)}.{withheld}"
            )


def make_plan(head: pl.DataFrame, options: ReadOptions, *, inventory: bool) -> ColumnPlan:
    """The person's mapping first, then the layout's columns, then guesses from the headers."""
    layout = recognise(head.columns)
    mapped = {
        role: header_named(name, head.columns) for role, name in options.mapping.items() if name
    }
    asked = [header_named(name, head.columns) for name in options.extras or ()]
    found = _layout_columns(layout, head, stock=inventory or options.prices == "asking")
    columns = {role: header for role, header in found.items() if role not in options.mapping}
    if layout is OTHER:
        columns = {role: name for role, name in columns.items() if name not in mapped.values()}
    columns |= mapped
    extras = {
        name: Extra(header, extra.kind, extra.pattern)
        for name, extra in layout.extras.items()
        if (header := _find(extra.column, head.columns))
    }
    named = {*columns.values(), *(extra.column for extra in extras.values())}
    about_people = _about_people(head)
    if not inventory:
        _refuse_people(head, about_people, mapped.values(), asked)
    personal = [header for header in about_people if header not in {*named, *asked}]
    taken = {*named, *about_people}
    free = {header: head[header] for header in head.columns if header not in taken}

    for role in _GUESSED if layout is OTHER else _ALWAYS_GUESSED:
        # A listing's other dates, such as its end, are no stand-in for its start.
        absent = role in layout.columns and not layout.sold
        settled = role in columns or role in options.mapping or absent
        if settled or (role == "discount" and not _is_before_discount(columns, inventory)):
            continue
        if header := guess_role(role, free, inventory=inventory, loose=layout is OTHER):
            columns[role] = header
            del free[header]
    untitled = "title" not in columns and "title" not in options.mapping
    models = (header for header in free if squash(header) in known_names.MODEL)
    if untitled and (header := columns.get("description") or next(models, None)):
        columns["title"] = header
        free.pop(header, None)

    is_asked = options.extras is not None
    if is_asked:
        extras = {name: extra for name, extra in extras.items() if extra.column in asked}
        kept = {extra.column for extra in extras.values()}
        free = {header: head[header] for header in asked if header not in kept}
    else:
        likely = likely_extras(free, inventory=inventory) if layout is OTHER else []
        free = {header: free[header] for header in likely}
    for header, cells in free.items():
        if kind := guess_extra(header, cells, asked=is_asked, inventory=inventory):
            extras[_extra_name(header, extras)] = Extra(header, kind)

    has_deals = "deal_probability" in columns
    target = options.target or (Target.DEAL if has_deals else layout.target)
    if target is Target.PRICE:
        columns.pop("deal_probability", None)
    ordered = {role: columns[role] for role in MAPPABLE if role in columns}
    return ColumnPlan(layout, head.columns, personal, ordered, extras, target)


def _layout_columns(layout: Layout, head: pl.DataFrame, *, stock: bool) -> dict[str, str]:
    """The roles that the shape of a file gives away."""
    if layout is OTHER:
        return guess_unheaded(head) if lacks_header(head.columns) else category_levels(head.columns)
    listed = dict(layout.columns)
    if layout.stock:
        paid = _find(listed["price"], head.columns)
        if stock or not (paid and as_label(head[paid]).count()):
            listed |= layout.stock
    return {role: header for role in listed if (header := _find(listed[role], head.columns))}


def _is_before_discount(columns: dict[str, str], inventory: bool) -> bool:
    """Only a plain price is: "Sold for" is what was paid, and so is "Amount"."""
    return not inventory and squash(columns.get("price", "")) in known_names.PLAIN_PRICE


def _refuse_people(
    head: pl.DataFrame, suspects: list[str], roles: Iterable[str], extras: list[str]
) -> None:
    """A person may choose a withheld column, unless its cells show that it was rightly withheld."""
    for header in (*roles, *extras):
        if header not in suspects:
            continue
        cells = as_label(head[header])
        if is_personal(header):
            refused = holds_people(cells) or holds_usernames(cells)
        else:  # A bare "Name" may well be the title, but beside one it is somebody's.
            refused = holds_contacts(cells) or header in extras
        if refused:
            raise InputError(f"'{header}' holds personal details, which are never read.")


def _about_people(head: pl.DataFrame) -> list[str]:
    """Columns that say they are personal, and a bare "Name" whose cells or neighbours do."""
    personal = [header for header in head.columns if is_personal(header)]
    titles = set(known_names.ROLE_HEADERS["title"]) - set(known_names.BARE_NAME)
    # An address with no "buyer" or "customer" before it belongs to whoever "Name" is.
    unowned = any(len(words(header).split()) == 1 for header in personal) and not any(
        re.search("buyer|customer|client|name", words(header)) for header in personal
    )
    described = any(
        squash(header) in known_names.ROLE_HEADERS["description"] for header in head.columns
    )
    for header in head.columns:
        if squash(header) in known_names.BARE_NAME:
            titled = any(
                guess_role("title", {other: head[other]}, inventory=False, loose=False)
                for other in head.columns
                if squash(other) in titles
            )
            cells = as_label(head[header])
            if titled or (unowned and described) or holds_people(cells) or holds_usernames(cells):
                personal.append(header)
    return personal


def _find(listed: str, headers: list[str]) -> str | None:
    by_name = {squash(header): header for header in reversed(headers)}
    return next((by_name[name] for name in names(listed) if name in by_name), None)


def header_named(name: str, headers: list[str]) -> str:
    """The header that a person means, even if typed in another case."""
    for form in (str, words, squash):
        for header in headers:
            if form(header) == form(name):
                return header
    raise InputError(f"There is no column '{name}'; the columns are {_listed(headers)}.")


def _extra_name(header: str, taken: Iterable[str]) -> str:
    kept = [word for word in words(header).split() if word not in ("value", "item")]
    name = "_".join(kept or words(header).split()).replace("color", "colour") or "extra"
    while name in (*MAPPABLE, *taken):
        name += "_2"
    return name


def _listed(headers: list[str]) -> str:
    return ", ".join(header[:40] for header in headers[:30]) + ("…" if len(headers) > 30 else "")
