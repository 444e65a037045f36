"""Read sales from a file that also holds someone's predictions of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import polars as pl

from mercari_core.data.columns.column_plan import make_plan
from mercari_core.data.files.grid import ROW
from mercari_core.data.files.tables import Source, open_table
from mercari_core.data.headers import header_named
from mercari_core.data.options import ReadOptions
from mercari_core.data.reader import Reading, read_sales
from mercari_core.data.rows.convert import Converter
from mercari_core.data.values.amounts import AmountColumn, currency_signs, share_of_numbers
from mercari_core.data.values.currencies import Currency
from mercari_core.errors import InputError
from mercari_core.listings import Target
from mercari_core.pricer.model import PriceModel


def number_columns(source: Source, options: ReadOptions) -> tuple[list[str], Target, str | None]:
    """The headers that may hold predictions, the target, and the header that it seems to have."""
    with open_table(source, options) as table:
        head, plan = table.head, make_plan(table.head, options, inventory=False)
    numbers = [name for name in plan.choices if share_of_numbers(head[name], money=True) >= 0.5]
    return numbers, plan.target, plan.columns.get(plan.target)


def read_with_columns(
    source: Source, names: Sequence[str], options: ReadOptions, models: Mapping[str, PriceModel]
) -> tuple[Reading, pd.DataFrame]:
    """The sales as these models need them, and these columns' numbers for the same rows."""
    with open_table(source, options) as table:
        headers = list(dict.fromkeys(header_named(name, table.names) for name in names))
        cells = pl.concat((b[[ROW, *headers]] for b in table.blocks), how="vertical_relaxed")
    learnt = {name for model in models.values() for name in model.extras}
    options = _without_columns(table.head, headers, options, learnt)
    plan = make_plan(table.head, options, inventory=False)
    is_untitled = not models and not options.mapping["title"]
    if is_untitled:  # Scoring columns takes no title, but the reader wants one.
        options = replace(options, mapping={**options.mapping, "title": plan.columns[plan.target]})
    reading = read_sales(source, options)
    if is_untitled:
        titles = [f"Row {number + 1}" for number in reading.is_kept.arg_true()]
        reading = replace(reading, listings=reading.listings.assign(title=titles))
    if headers and len(cells) != reading.rows_read:
        raise InputError("This file has several rows for an item; give predictions one row each.")
    columns, in_cents = {}, Converter(table, plan, options).in_cents
    for header in headers:
        typed = cells[header].filter(reading.is_kept)
        numbers = AmountColumn(header, options.decimal, True, table.separator == ";").read(typed)
        is_foreign = Currency(reading.listings.currency, None).foreign(currency_signs(typed))
        scale = 100 if plan.target is Target.PRICE and in_cents(header) else 1
        columns[header] = numbers.set(is_foreign, None).to_numpy() / scale
    return reading, pd.DataFrame(columns)


def _without_columns(
    head: pl.DataFrame, headers: list[str], options: ReadOptions, learnt: set[str]
) -> ReadOptions:
    """Options under which no prediction is taken for the price or shown to a model."""
    for role, name in options.mapping.items():
        if name and header_named(name, head.columns) in headers:
            raise InputError(f"'{name}' cannot be both the {role} and a prediction.")
    others = head.drop(headers)
    plan = make_plan(others, options, inventory=False)
    if plan.target not in plan.columns:
        besides = f"Besides {', '.join(headers)}, no" if headers else "No"
        raise InputError(
            f"{besides} column looks like the actual {plan.target.replace('_', ' ')}; "
            "choose its column.",
            f"--map {plan.target}=COLUMN",
        )
    guessed = make_plan(head, options, inventory=False).columns
    pinned = ["title", plan.target.value, *(role for role in guessed if guessed[role] in headers)]
    mapping = {**options.mapping, **{role: plan.columns.get(role, "") for role in pinned}}
    # A model gets the extras that it would in a file to price.
    extras = make_plan(others, replace(options, mapping=mapping), inventory=True).extras
    group_by = {name for name, extra in plan.extras.items() if extra.kind == "category"}
    kept = dict.fromkeys(e.column for name, e in extras.items() if name in learnt | group_by)
    return replace(options, mapping=mapping, extras=tuple(kept))
