"""`mercari suggest`."""

from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from mercari_core.cli.options import FILE, postage_option
from mercari_core.cli.selling_options import open_model, selling_options, terms_given
from mercari_core.cli.terminal import print_json
from mercari_core.money import money

if TYPE_CHECKING:
    from mercari_core.pricer.model import PriceModel
    from mercari_core.selling.listing.suggestion import Suggestion
    from mercari_core.shop.history import Shop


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
@click.option(
    "--sold-for",
    multiple=True,
    metavar="PRICE",
    help="What one like it sold for lately, with or without its title. Repeat it for each.",
)
@click.option(
    "--sold-page",
    "sold_pages",
    multiple=True,
    type=click.File("rb"),
    metavar="FILE",
    help="The copied text of a page of sold or active listings; - is standard input.",
)
@click.option("--keep", is_flag=True, help="With --shop, keep what was looked up for later prices.")
@click.option("--cost", type=float, help="The tag price, to be told whether to buy.")
@click.option(
    "--profit", type=float, help="The least profit that you want. Default: 10, or your shop's."
)
@selling_options
@postage_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole answer as JSON.")
def command(
    model_file: Path | None,
    shop: "Shop | None",
    extras: tuple[str, ...],
    photo: Path | None,
    sold_for: tuple[str, ...],
    sold_pages: tuple[IO[bytes], ...],
    keep: bool,
    cost: float | None,
    profit: float | None,
    postage: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Price one listing, with a range, comparables and reasons."""
    from mercari_core.selling.listing.suggestion import suggest
    from mercari_core.selling.today.photo import look_at

    terms = terms_given(shop)
    for extra in extras:
        name, equals, value = extra.partition("=")
        if not equals:
            raise click.UsageError(f"--field takes NAME=VALUE, not '{extra}'.")
        fields[name.strip()] = value
    given = [*sold_for, *map(_text_of, sold_pages)]
    if keep and (shop is None or not given):
        raise click.UsageError("--keep needs --shop, and --sold-page or --sold-for.")
    model = open_model(
        model_file, postage, shop if shop and (shop.currencies or not keep) else None
    )
    remarks: list[str] = []
    if photo:
        measures, remarks = look_at(model, photo.read_bytes())
        fields |= measures
    if profit is not None:
        terms = replace(terms, wanted_profit=profit)
    answer = suggest(model, fields, terms, given, cost)
    if keep:
        click.echo(_keep(fields["title"], given, model.sales.currency), err=True)
    if as_json:
        print_json(answer.to_dict() | ({"photo": remarks} if photo else {}))
    else:
        click.echo("\n".join([*_in_words(model, answer), *remarks]))


def _text_of(page: IO[bytes]) -> str:
    from mercari_core.data.files.encodings import detect_encoding
    from mercari_core.errors import InputError
    from mercari_core.pasted.reading import MOST_CHARACTERS

    # At four bytes a character, a longer file is still over the limit.
    content = page.read(4 * MOST_CHARACTERS + 8)
    try:
        return content.decode(detect_encoding(content).name, "replace")
    except InputError:
        raise InputError("The page is not text; copy it, and save that as a text file.") from None


def _keep(title: str, given: list[str], currency: str | None) -> str:
    from mercari_core.selling.listing.look_up_sentences import kept
    from mercari_core.selling.today.looked_up import read_look_up
    from mercari_core.shop.local import open_shop

    rows = read_look_up(title, given, currency).rows
    return kept(open_shop().keep_looked_up(rows), len(rows))


def _in_words(model: "PriceModel", answer: "Suggestion") -> list[str]:
    from mercari_core.selling.listing import look_up_sentences, sentences

    links = [f"{site:>9}  {url}" for site, url in answer.sold_links.items()]
    look_up = ["", "Sold listings, whose page goes in --sold-page:", *links] if links else []
    if said := [*look_up_sentences.findings(answer), *look_up_sentences.closest(answer)]:
        look_up = ["", *said, *look_up]
    verdict = [*filter(None, [sentences.buying_advice(answer)])]
    if answer.evidence == "none":
        return [f"Evidence: none. {sentences.no_price(model, answer)}", *verdict, *look_up]
    target = model.sales.target
    lines = [sentences.headline(model, answer), *sentences.price_makeup(answer)]
    if answer.net is not None and answer.pay_up_to is not None:
        kept, most = (money(x, answer.currency, cents=True) for x in (answer.net, answer.pay_up_to))
        lead = (
            "Pay"
            if sentences.is_guess(answer)
            else f"You keep {kept} on {answer.marketplace}, so pay"
        )
        lines += [f"{lead} up to {most}.", *verdict]
    basis = f"{sentences.rests_on(model, answer)} {sentences.evidence_note(answer)}"
    lines += [f"Evidence: {answer.evidence}. {basis}"]
    lines += [f"Assumed: {note}" for note in answer.assumed]
    sections = {
        "It could also be": [
            f"{money(row['list_at'], answer.currency) if row['list_at'] else 'no price':>9}  "
            f"{row['category']}"
            for row in answer.to_dict()["categories"][1:]
        ],
        "Why": [
            f"{sentences.effect(effect, answer):>9}  {sentences.reason(kind, label)}, "
            f"compared with {baseline}"
            for kind, label, effect, baseline in answer.reasons.itertuples(index=False)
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
        *look_up,
        "",
        sentences.learnt_from(model),
        *filter(None, [sentences.range_caveat(model)]),
    ]
