"""`mercari suggest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mercari_core.cli.options import FILE, postage_option
from mercari_core.cli.selling_options import open_model, selling_options
from mercari_core.cli.terminal import print_json
from mercari_core.money import money

if TYPE_CHECKING:
    from mercari_core.pricer.model import PriceModel
    from mercari_core.selling.pricing import Terms
    from mercari_core.selling.suggestion import Suggestion


@click.command("suggest")
@click.option("--title", required=True)
@click.option("--description")
@click.option("--brand")
@click.option("--category", help="A path such as Women/Shoes/Boots, or part of one.")
@click.option(
    "--field",
    "extras",
    multiple=True,
    metavar="NAME=VALUE",
    help="Another field that the model has, such as author or year.",
)
@click.option("--photo", type=FILE, help="A photo of the item.")
@selling_options
@postage_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole answer as JSON.")
def command(
    model_file: Path | None,
    terms: "Terms",
    extras: tuple[str, ...],
    photo: Path | None,
    postage: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Price one listing, with a range, comparables and reasons."""
    from mercari_core.selling.photo import look_at
    from mercari_core.selling.suggestion import suggest

    for extra in extras:
        name, equals, value = extra.partition("=")
        if not equals:
            raise click.UsageError(f"--field takes NAME=VALUE, not '{extra}'.")
        fields[name.strip()] = value
    model = open_model(model_file, postage)
    remarks: list[str] = []
    if photo:
        measures, remarks = look_at(model, photo.read_bytes())
        fields |= measures
    answer = suggest(model, fields, terms)
    if as_json:
        print_json(answer.to_dict() | ({"photo": remarks} if photo else {}))
    else:
        click.echo("\n".join([*_in_words(model, answer), *remarks]))


def _in_words(model: "PriceModel", answer: "Suggestion") -> list[str]:
    from mercari_core.selling import sentences

    lines = [f"Evidence: {answer.evidence}. {sentences.evidence_note(answer)}"]
    if answer.evidence == "none":
        return lines
    target = model.sales.target
    lines[:0] = [sentences.headline(model, answer), *filter(None, [sentences.buyer_pays(answer)])]
    lines += [f"Assumed: {note}" for note in answer.assumed]
    sections = {
        "It could also be": [
            f"{money(row['list_at'], answer.currency):>9}  {row['category']}"
            for row in answer.categories.iloc[1:].to_dict("records")
        ],
        "Why": [
            f"{sentences.effect(effect, answer):>9}  {sentences.reason(kind, label)}"
            for kind, label, effect in answer.reasons.itertuples(index=False)
        ],
        "Similar listings": [
            f"{sentences.amount(row[target], answer):>9}  {row['title']}"
            for row in answer.comparables.head(sentences.FIRST_COMPARABLES).to_dict("records")
        ],
    }
    for title, rows in sections.items():
        lines += ["", f"{title}:", *rows] if rows else []
    return [
        *lines,
        "",
        sentences.learnt_from(model),
        *filter(None, [sentences.range_caveat(model)]),
    ]
