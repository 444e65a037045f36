"""`mercari inspect`."""

from pathlib import Path

import click

from mercari_core.cli.options import FILE, read_options
from mercari_core.cli.terminal import print_json, show_progress
from mercari_core.data.options import ReadOptions
from mercari_core.money import money
from mercari_core.runtime.atomic import check_output


@click.command("inspect")
@click.argument("file", type=FILE, required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--skipped", type=click.Path(path_type=Path), help="Write the skipped rows to a .csv or .xlsx."
)
@read_options
def command(file: Path | None, as_json: bool, skipped: Path | None, options: ReadOptions) -> None:
    """Show how FILE is read: its layout, its columns' roles and the rows that are skipped."""
    from mercari_core.data.files.export import table_writer
    from mercari_core.data.reader import by_reason
    from mercari_core.sources import read_source

    if skipped:
        check_output(skipped, [file])
    reading = read_source(file, options, show_progress)
    listings, plan = reading.listings, reading.plan
    if skipped:
        with table_writer(skipped, [file]) as write:
            write(reading.skipped)
    median = round(float(listings.frame["price"].median()), 4) if listings.has("price") else None
    notes = [*reading.notes, *map(str, reading.questions)]
    if as_json:
        print_json(
            {
                "rows": len(listings),
                "rows_read": reading.rows_read,
                "kinds": reading.kinds,
                "layout": listings.layout,
                "columns": reading.columns,
                "extras": dict(listings.extras),
                "currency": listings.currency,
                "median_price": median,
                "target": listings.target.value,
                "prices": "sold" if listings.sold else "asking",
                "period": listings.period,
                "skipped": dict(listings.skipped),
                "notes": notes,
            }
        )
        return
    facts = {
        "Layout": plan.layout.label,
        "Rows": reading.summary,
        "They are": by_reason(reading.kinds),
        "Currency": listings.currency or "not named (give it with --currency)",
        "Median price": "none" if median is None else money(median, listings.currency, cents=True),
        "Prices": "sold" if listings.sold else "asking",
        "Period": listings.period,
        "Extras": ", ".join(f"{name} ({kind})" for name, kind in listings.extras.items()),
        "Dropped": plan.personal and f"{len(plan.personal)} of the columns, as personal details",
    }
    lines = [f"{name:<14}{fact}" for name, fact in facts.items() if fact]
    lines += ["Columns", *(f"  {role:<18}{header}" for role, header in reading.columns.items())]
    click.echo("\n".join(lines + notes))
