"""`mercari shop`."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import click

from mercari_core.cli.options import FILE, read_options
from mercari_core.cli.terminal import as_records, note, print_json, show_progress
from mercari_core.data.files.export import table_writer
from mercari_core.data.ledger.tables import short_key
from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError
from mercari_core.money import counted, exact_money
from mercari_core.runtime.atomic import atomic_output
from mercari_core.shop.changes import Change, Pair, is_backup, pack, unpack
from mercari_core.shop.descriptions import assumptions, change_names
from mercari_core.shop.earnings import GROUPS, MONEY, Earnings, currencies_of
from mercari_core.shop.history import Shop
from mercari_core.shop.local import open_shop, shop_path
from mercari_core.shop.outcome import MOST_NAMED
from mercari_core.shop.store import ShopStore

_DAY = click.DateTime(["%Y-%m-%d"])
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("shop")
def command() -> None:
    """Keep every sale from every site, and see what you earned."""


@command.command()
@click.argument("files", type=FILE, nargs=-1, required=True)
@_json_option
@read_options
def add(files: tuple[Path, ...], as_json: bool, options: ReadOptions) -> None:
    """Add reports of sales or inventory. What is already there is not added again."""
    outcomes = open_shop().add_files(files, options)
    if as_json:
        counts = ("added", "known", "repeats", "corrected", "stock_added")
        totals = {name: sum(getattr(outcome, name) for outcome in outcomes) for name in counts}
        print_json(totals | {"files": list(map(asdict, outcomes))})
        return
    for outcome in outcomes:
        told = [*outcome.remarks, *outcome.assumed[:MOST_NAMED]]
        if outcome.assumed:
            told.append(_in_doubt(len(outcome.assumed)))
        click.echo("\n  ".join([f"{outcome.file}: {outcome.headline}", *told]))


def _in_doubt(pairs: int) -> str:
    return f"In doubt: {counted(pairs, 'pair')}. See `mercari shop questions`."


@command.command()
def questions() -> None:
    """List the pairs of rows that may be one sale, each with the id that `answer` takes."""
    shop = open_shop().shop
    for doubt, assumed in zip(shop.doubts, assumptions(shop, shop.doubts), strict=True):
        click.echo(f"{_id(doubt)}  {assumed}")
    if not shop.doubts:
        note("Nothing is in doubt.")


@command.command()
@click.argument("sales", type=click.Choice(["one", "two"]))
@click.argument("ids", nargs=-1, required=True)
def answer(sales: str, ids: tuple[str, ...]) -> None:
    """Say that each of these pairs, or of `all`, is one sale or two."""
    store = open_shop()
    doubts = {_id(doubt): doubt for doubt in store.shop.doubts}
    if unknown := set(ids) - {*doubts, "all"}:
        raise InputError(f"No question has the id '{min(unknown)}'; see `mercari shop questions`.")
    chosen = [doubt for id, doubt in doubts.items() if id in ids or "all" in ids]
    store.answer(chosen, same=sales == "one")
    note(f"Answered {counted(len(chosen), 'question')}; the shop has {_sales(store)}.")


def _id(doubt: Pair) -> str:
    return short_key(doubt.key + doubt.other)[:8]


def _sales(store: ShopStore) -> str:
    return counted(len(store.shop.sales), "sale")


@command.command()
@click.option("--from", "start", type=_DAY, help="The first day to count.")
@click.option("--to", "end", type=_DAY, help="The last day to count.")
@click.option("--by", type=click.Choice(GROUPS), help="Add a table of the totals by this.")
@click.option("--currency", metavar="CODE", help="Only this currency. Default: each in turn.")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help="Write every sale and charge to a .csv or .xlsx, for an accountant.",
)
@_json_option
def summary(
    start: datetime | None,
    end: datetime | None,
    by: str | None,
    currency: str | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Show gross, fees, shipping, cost, net and profit. Currencies are never added together."""
    shop, days = open_shop().shop, [day.date() if day else None for day in (start, end)]
    others = [] if currency else currencies_of(shop)[1:]
    parts = [Earnings.of(shop, code).between(*days) for code in [currency, *others]]
    if output:
        with table_writer(output, [shop_path()]) as write:
            for earnings in parts:
                write(earnings.for_accountant())
    if by in ("brand", "kind") and shop.currencies:
        from mercari_core.markets.in_use import market_model

        parts = [earnings.labelled(market_model(show_progress)) for earnings in parts]
    if as_json:
        results = [_as_json(earnings, by) for earnings in parts]
        print_json(results[0] | {"other_currencies": results[1:], "in_doubt": len(shop.doubts)})
    elif not currencies_of(shop):
        click.echo("The shop has no sales yet; add an export with `mercari shop add FILE`.")
    else:
        click.echo("\n\n".join(_as_text(earnings, by) for earnings in parts))
        if shop.doubts:
            click.echo(_in_doubt(len(shop.doubts)))


def _as_json(earnings: Earnings, by: str | None) -> dict[str, object]:
    speed = earnings.days_to_sell
    result = earnings.totals | {"stock": len(earnings.stock)}
    result["days_to_sell"] = speed.days if speed and not speed.is_over else None
    if by:
        result[f"by_{by}"] = as_records(earnings.by(by))
    return result


def _as_text(earnings: Earnings, by: str | None) -> str:
    totals = earnings.totals
    facts = {"Sales": f"{totals['sales']:,}"}
    for name in MONEY:
        if totals[name] or name in ("gross", "fees", "net"):
            amount = exact_money(totals[name], earnings.currency)
            facts[name.replace("postage", "shipping").replace("_", " ").capitalize()] = amount
    if len(earnings.stock):
        facts["In inventory"] = f"{len(earnings.stock):,}"
    if speed := earnings.days_to_sell:
        facts["Days to sell"] = str(speed)
    lines = [f"{name:<18}{fact:>14}" for name, fact in facts.items()] + earnings.caveats
    if by and len(earnings.rows):
        table = earnings.by(by)[[by, "sales", *MONEY]]
        lines += ["", table.to_string(index=False, na_rep="", float_format="{:,.2f}".format)]
    return "\n".join(lines)


@command.command()
def history() -> None:
    """List the imports and corrections, oldest first, each with the id that `undo` takes."""
    shop = open_shop().shop
    names, undone = change_names(shop), {change.id for change in shop.undone}
    for change in (change for change in shop.log if change.id in names):
        name = names[change.id] + " (undone)" * (change.id in undone)
        click.echo(f"{change.id}  {change.at.astimezone():%Y-%m-%d %H:%M}  {name}")


@command.command()
@click.argument("change", required=False)
def undo(change: str | None) -> None:
    """Undo an import or a correction, by default the last."""
    store = open_shop()
    store.undo(change := change or _last(store.shop.changes, "undo"))
    note(f"Undone: {change_names(store.shop)[change]}. `mercari shop redo` brings it back.")


@command.command()
@click.argument("change", required=False)
def redo(change: str | None) -> None:
    """Bring back what was undone, by default what was undone last."""
    store = open_shop()
    store.redo(change := change or _last(store.shop.undone, "redo"))
    note(f"Brought back: {change_names(store.shop)[change]}.")


def _last(changes: list[Change], verb: str) -> str:
    if not changes:
        raise InputError(f"There is nothing to {verb}.")
    return changes[-1].id


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
def backup(file: Path) -> None:
    """Write the whole shop to FILE, such as shop.json.gz. It replaces only its own older backup."""
    if not (shop := open_shop().shop).changes:
        raise InputError("The shop is empty, so there is nothing to back up; did you mean restore?")
    with atomic_output(file, [shop_path()]) as scratch:
        if file.exists() and file.stat().st_size:
            _check_holds_all(shop, file)
        scratch.write_bytes(pack(shop.log))
    note(f"Saved {counted(len(shop.sales), 'sale')} and all else in the shop to {file}.")


def _check_holds_all(shop: Shop, file: Path) -> None:
    with file.open("rb") as old:
        if not is_backup(old):
            raise InputError(f"{file} exists and is not a shop's backup; choose another name.")
        try:
            lacking = {change.id for change in unpack(old)} - {change.id for change in shop.log}
        except InputError as error:
            raise InputError(f"{file} was not replaced; choose another name. {error}") from error
    if lacking:
        raise InputError(
            f"{file} is a backup with {counted(len(lacking), 'change')} that this shop lacks; "
            "choose another name, or restore it first."
        )


@command.command()
@click.argument("file", type=FILE)
def restore(file: Path) -> None:
    """Add whatever a backup has that the shop lacks."""
    store = open_shop()
    with file.open("rb") as packed:
        restored = store.restore(packed)
    note(f"Restored {counted(restored, 'change')}; the shop has {_sales(store)}.")


@command.command()
@click.confirmation_option(prompt="Delete all sales, inventory and settings for good?")
def delete() -> None:
    """Delete everything in the shop."""
    open_shop().delete_everything()
