"""Every option of every command is used, successfully, on tiny files.

A new option needs a place in `USES`: add it to one of its command's lines, or add a line.
"""

import inspect
import json
import os
import shlex
import zipfile
from importlib import import_module

import click
import kagglehub
import pytest

from mercari_core.cli import main, mercari
from mercari_core.markets import in_use
from mercari_core.photos import photo_columns
from mercari_core.pricer.storage import save_model
from mercari_core.runtime.optional import has_extra
from mercari_core.ui import launch
from tests.shop import shop_frame
from tests.stored.invented import PHOTOS, write_photos

# An awkward file, and all the options for reading one.
FILE = (
    "two.zip --part sales.csv --encoding cp1250 --map title=Ding --extra Glaze --currency USD "
    "--postage excluded --prices sold --target price --unit cents --decimal comma "
    "--dates day-first --photos photos"
)
TERMS = "--condition good --shipping buyer --postage-cost 5 --offer-room 0.1 --marketplace eBay"
# Each entry runs in an empty shop. Its lines run in order, and all must succeed.
USES = [
    "--version",
    f"app --server.address 127.0.0.1 --data {FILE}",
    "app --phone --tunnel shop.example.com --data plain.csv",
    "key --replace",
    f"inspect {FILE} --json --skipped skipped.csv",
    f"""suggest --title boots --description worn --brand Cobalt --category Shoes --model model \
        {TERMS} --postage included --sold-for 30 --cost 4 --profit 5 --json""",
    f"""train {FILE} --out own
        suggest --title boots --model own --field glaze=raku --photo photos/1.png""",
    "suggest --title boots --model model --sold-page page.txt --shop --keep",
    "train plain.csv --with-market --out adapted",
    "train plain.csv --method mean --out constant",
    "train plain.csv --thorough --encoder ENCODER --out tuned\ntrain --thorough --undo",
    f"predict {FILE} --model model --out priced.csv {TERMS}",
    """predict plain.csv --model model --for checklist --out steps.csv --patience 30 \
        --markdown 15 --interest 2 --least-profit 3""",
    "predict plain.csv --model model --kaggle --out submission.csv",
    "predict plain.csv --method gru --train plain.csv --vectors vectors.txt --out net.csv",
    """shop add stock.csv --prices asking
        offer boots 20 --marketplace eBay --postage-cost 5 --model model --json""",
    f"""shop add {FILE} --json
        shop summary --from 2024-01-01 --to 2024-12-31 --by month
        shop summary --currency USD --output books.csv --json
        suggest --title boots --shop
        predict plain.csv --shop --out shop.csv
        shop delete --yes""",
    "download --file test",
    f"""index {FILE} --period month --compare 2024-01 2024-02 --json
        index {FILE} --period month --by-category""",
    f"drivers {FILE} --json",
    f"brands {FILE} --json",
    f"anova {FILE} --by brand --json",
    f"""compare {FILE} --models mean --rows 70 --split holdout --seed 1 --learning-curve \
            --photo-gain --record board.json --predictions rows.csv --json
        report {FILE} --out r.html --sections models --comparison board.json --list-prices \
            --original-labels --question Why --conclusion Because""",
    """compare --list
        compare plain.csv --models mean --folds 2 --grid
        compare plain.csv --models ridge --tune 1""",
    "compare plain.csv --models gru --vectors vectors.txt",
    f"""evaluate {FILE} --model model --column guess --against guess --by brand \
            --predictions scored.csv --json""",
]
_MERREC = "test_merrec_download.test_going_back_and_forth_needs_no_network_and_no_training"
# These need a server of their own, which a test elsewhere starts.
ELSEWHERE = {
    "predict --scheduler": "test_commands.test_a_cluster_gives_the_same_prices",
    "compare --scheduler": "test_comparison.test_a_dask_cluster_gives_the_same_results",
    "download --shards": _MERREC,
    "download --undo": _MERREC,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shop_model):
    folder = tmp_path_factory.mktemp("options")
    plain = shop_frame(80)
    plain.rename_axis("id").to_csv(folder / "plain.csv")
    (folder / "page.txt").write_text("Sold Dec 3, 2026\nRed boots\n$30.00\n")
    numbers = range(len(plain))
    awkward = plain.rename(columns={"title": "Ding"}).assign(
        price=[f"{price * 100:,.0f}".replace(",", ".") for price in plain["price"]],
        category=["Goods" if n < 70 else "Oddments" for n in numbers],
        guess=(plain["price"] + 1).round().astype(int),
        date=[f"0{1 + n % 9}/0{1 + n % 2}/2024" for n in numbers],
        Glaze=[["raku", "żółty"][n % 2] for n in numbers],
        photo=[f"{n % PHOTOS}.png" for n in numbers],
    )
    with zipfile.ZipFile(folder / "two.zip", "w") as archive:
        archive.writestr("sales.csv", awkward.to_csv(sep=";", index=False).encode("cp1250"))
        archive.writestr("other.csv", "Title\nHat\n")
    (folder / "photos").mkdir()
    write_photos(folder / "photos")
    (folder / "stock.csv").write_text("Title,Price\nCobalt leather boots,30\n")
    (folder / "vectors.txt").write_text("boots 1 0 0\nshirt 0 1 0\n")
    save_model(shop_model, folder / "model")
    return folder


@pytest.fixture(autouse=True)
def alone(folder, store, shop_model, monkeypatch):
    """Commands run beside the files, and neither serve nor fetch anything."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    # The sample's model and the photo network take longer than all the rest together.
    monkeypatch.setattr(in_use, "cached_model", lambda *_, **__: shop_model)
    monkeypatch.setattr(photo_columns, "can_embed", lambda: False)
    monkeypatch.setattr(launch, "_streamlit", lambda *_: None)
    monkeypatch.setattr(kagglehub, "competition_download", lambda handle, path: path)


@pytest.mark.parametrize("use", USES, ids=lambda use: "-".join(use.split()[:3]))
def test_these_options_work(use, request, capsys):
    if ("ENCODER" in use or "gru" in use) and not has_extra("deep"):
        pytest.skip("needs the extra deep")
    for line in use.splitlines():
        words = [
            str(request.getfixturevalue("tiny_encoder")) if word == "ENCODER" else word
            for word in shlex.split(line)
        ]
        assert main(words) == 0, capsys.readouterr().err


def test_the_reading_options_take_effect(capsys):
    assert main(["inspect", *FILE.split(), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["rows"], found["currency"], found["period"]) == (80, "USD", "2024")
    assert found["median_price"] == pytest.approx(shop_frame(80)["price"].median())
    assert (found["columns"]["title"], found["extras"]["glaze"]) == ("Ding", "category")


def options_of(command, path=()):
    for option in command.params:
        if isinstance(option, click.Option):
            yield path, option.opts
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from options_of(command.get_command(None, name), (*path, name))


def test_no_option_is_left_out():
    lines = [line.split() for use in USES for line in use.splitlines()]
    for use, place in ELSEWHERE.items():
        module, test = place.split(".")
        source = inspect.getsource(getattr(import_module(f"tests.{module}"), test))
        assert f'"{use.split()[-1]}"' in source
        lines.append(use.split())
    unused = [
        " ".join([*path, flags[0]])
        for path, flags in options_of(mercari)
        if not any(tuple(line[: len(path)]) == path and set(flags) & set(line) for line in lines)
    ]
    assert not unused, "Add these to USES."
