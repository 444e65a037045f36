"""`mercari shop`."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import click

from mercari_core.cli.options import FILE, read_options
from mercari_core.cli.terminal import note, print_json, show_progress
from mercari_core.data.files.export import table_writer
from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError
from mercari_core.money import counted, exact_money
from mercari_core.runtime.atomic import atomic_output
from mercari_core.shop.earnings import GROUPS, MONEY, Earnings, currencies_of
from mercari_core.shop.local import open_shop, shop_path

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
    """Add exports of sales or stock. What is already there is not added again."""
    outcomes = open_shop().add_files(files, options)
    if as_json:
        counts = ("added", "known", "repeats", "corrected", "stock_added")
        totals = {name: sum(getattr(outcome, name) for outcome in outcomes) for name in counts}
        print_json(totals | {"files": list(map(asdict, outcomes))})
        return
    for outcome in outcomes:
        click.echo("\n  ".join([f"{outcome.file}: {outcome.headline}", *outcome.remarks]))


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
    """Show gross, fees, postage, cost, net and profit. Currencies are never added together."""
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
        print_json(results[0] | {"other_currencies": results[1:]})
    elif not currencies_of(shop):
        click.echo("The shop has no sales yet; add an export with `mercari shop add FILE`.")
    else:
        click.echo("\n\n".join(_as_text(earnings, by) for earnings in parts))


def _as_json(earnings: Earnings, by: str | None) -> dict[str, object]:
    speed = earnings.days_to_sell
    result = earnings.totals | {"stock": len(earnings.stock)}
    result["days_to_sell"] = speed.days if speed and not speed.is_over else None
    if by:
        table = earnings.by(by)
        result[f"by_{by}"] = table.astype(object).where(table.notna(), None).to_dict("records")
    return result


def _as_text(earnings: Earnings, by: str | None) -> str:
    totals = earnings.totals
    facts = {"Sales": f"{totals['sales']:,}"}
    for name in MONEY:
        if totals[name] or name in ("gross", "fees", "net"):
            amount = exact_money(totals[name], earnings.currency)
            facts[name.replace("_", " ").capitalize()] = amount
    if len(earnings.stock):
        facts["In stock"] = f"{len(earnings.stock):,}"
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
    for change in open_shop().shop.changes:
        click.echo(f"{change.id}  {change.at.astimezone():%Y-%m-%d %H:%M}  {change.name}")


@command.command()
@click.argument("change", required=False)
def undo(change: str | None) -> None:
    """Undo an import or a correction, by default the last."""
    store = open_shop()
    names = {made.id: made.name for made in store.shop.changes}
    if not names:
        raise InputError("There is nothing to undo.")
    change = change or list(names)[-1]
    store.undo(change)
    note(f"Undone: {names[change]}.")


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
def backup(file: Path) -> None:
    """Write the whole shop to FILE, such as shop.json.gz."""
    if not (store := open_shop()).shop.changes:  # It could replace the backup that was meant.
        raise InputError("The shop is empty, so there is nothing to back up; did you mean restore?")
    with atomic_output(file, [shop_path()]) as scratch:
        scratch.write_bytes(store.backup())


@command.command()
@click.argument("file", type=FILE)
def restore(file: Path) -> None:
    """Add whatever a backup has that the shop lacks."""
    store = open_shop()
    with file.open("rb") as packed:
        restored = store.restore(packed)
    sales = counted(len(store.shop.sales), "sale")
    note(f"Restored {counted(restored, 'change')}; the shop has {sales}.")


@command.command()
@click.confirmation_option(prompt="Delete all sales, stock and settings for good?")
def delete() -> None:
    """Delete everything in the shop."""
    open_shop().delete_everything()
