"""Decide, once for a file, which column plays which role."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.guessing import guess_extra, guess_role, likely_extras
from mercari_core.data.columns.privacy import (
    holds_contacts,
    holds_people,
    holds_usernames,
    is_personal,
)
from mercari_core.data.columns.roles import Roles
from mercari_core.data.headers import header_among, header_named, some_of, squash, words
from mercari_core.data.layouts import OTHER, WITHOUT_ITEMS, Extra, Layout, recognise
from mercari_core.data.options import CHARGES, DETAILS, HELPERS, MAPPABLE, SUMMED, ReadOptions
from mercari_core.data.values.cells import as_label
from mercari_core.errors import InputError
from mercari_core.listings import ROLES, SITE, Target


@dataclass(frozen=True)
class ColumnPlan:
    """How a file's columns are used. Columns that it doesn't name are never read."""

    layout: Layout
    headers: list[str]
    personal: list[str]
    columns: dict[str, str]  # Role or helper to header.
    sums: dict[str, list[str]]  # The same for the roles whose columns are added up.
    extras: dict[str, Extra]
    target: Target
    inventory: bool  # The file is to be priced, so its rows are unsold unless they say otherwise.

    @property
    def asking(self) -> str | None:
        """The header of the price that is asked."""
        return self.columns.get("list_price") or self.columns.get("price")

    @property
    def roles(self) -> dict[str, str]:
        """Each role's header or headers, as a mapping would name them."""
        return self.columns | {role: " + ".join(headers) for role, headers in self.sums.items()}

    @property
    def choices(self) -> list[str]:
        """The headers offered for a role, which exclude personal ones."""
        return [header for header in self.headers if header not in self.personal]

    @property
    def used(self) -> list[str]:
        """The headers that say what a row is and what it lists, in the file's order."""
        used = {name for role, name in self.columns.items() if role not in (*DETAILS, *CHARGES)}
        used |= {extra.column for extra in self.extras.values()}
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
                f" Taken for personal details: {some_of(self.personal)}." if self.personal else ""
            )
            raise InputError(
                "No filled column looks like the items' titles; choose one. "
                f"The columns are {some_of(self.headers)}.{withheld}",
                "--map title=COLUMN",
            )


def make_plan(head: pl.DataFrame, options: ReadOptions, *, inventory: bool) -> ColumnPlan:
    """Assign roles from the user's mapping, then the layout, then guesses from the headers."""
    layout, about_people = recognise(head.columns), _about_people(head)
    asked = [header_named(name, head.columns) for name in options.extras or ()]
    extras = {
        name: Extra(header, extra.kind, extra.pattern)
        for name, extra in layout.extras.items()
        if (header := header_among(extra.column, head.columns))
    }
    described = [extra.column for extra in extras.values()]
    roles = Roles(head, layout, options, inventory, withheld=[*about_people, *described])
    if not inventory:
        _refuse_people(head, about_people, roles.mapped, asked)
    named = {*chain(*roles.found.values()), *described, *asked}
    personal = [header for header in about_people if header not in named]
    roles.guess_listing()
    spare = dict(roles.free)  # A "Format" may describe the item too.
    roles.guess_bookkeeping()
    columns = {role: roles[role] for role in MAPPABLE if roles[role] and role not in SUMMED}
    sums = {role: roles.found[role] for role in SUMMED if roles[role]}
    # An inventory keeps this column, since a model may have learnt from it as an extra.
    if not inventory:
        spare.pop(roles[SITE], None)

    is_asked = options.extras is not None
    if is_asked:
        extras = {name: extra for name, extra in extras.items() if extra.column in asked}
        spare = {header: head[header] for header in asked if header not in described}
    else:
        likely = likely_extras(spare, inventory=inventory) if layout is OTHER else []
        spare = {header: spare[header] for header in likely}
    for header, cells in spare.items():
        if kind := guess_extra(header, cells, asked=is_asked, inventory=inventory):
            extras[_extra_name(header, extras)] = Extra(header, kind)

    target = options.target or (Target.DEAL if "deal_probability" in columns else layout.target)
    if target is Target.PRICE:
        columns.pop("deal_probability", None)
    return ColumnPlan(layout, head.columns, personal, columns, sums, extras, target, inventory)


def _refuse_people(
    head: pl.DataFrame, suspects: list[str], roles: Iterable[str], extras: list[str]
) -> None:
    """Reject a column with a personal-looking header only if its cells are personal too."""
    for header in (*roles, *extras):
        if header not in suspects:
            continue
        cells = as_label(head[header])
        if is_personal(header):
            refused = holds_people(cells) or holds_usernames(cells)
        else:  # A plain "Name" may be the title, unless it is an extra beside one.
            refused = holds_contacts(cells) or header in extras
        if refused:
            raise InputError(f"'{header}' holds personal details, which are never read.")


def _about_people(head: pl.DataFrame) -> list[str]:
    """The personal columns, by header; and a plain "Name", by its cells or the other columns."""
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
                guess_role("title", {other: head[other]})
                for other in head.columns
                if squash(other) in titles
            )
            cells = as_label(head[header])
            if titled or (unowned and described) or holds_people(cells) or holds_usernames(cells):
                personal.append(header)
    return personal


def _extra_name(header: str, taken: Iterable[str]) -> str:
    kept = [word for word in words(header).split() if word not in ("value", "item")]
    name = "_".join(kept or words(header).split()).replace("color", "colour") or "extra"
    while name in (*ROLES, *HELPERS, *taken):
        name += "_2"
    return name
