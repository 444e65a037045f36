"""The files that change a live shop hold accepted prices, and touch nothing else."""

import pytest

from mercari_core import ReadOptions, suggest
from mercari_core.cli import main
from mercari_core.errors import InputError
from mercari_core.pricer.storage import save_model
from mercari_core.selling.stock.actions import Rules
from mercari_core.selling.stock.from_shop import rows_to_price
from mercari_core.selling.stock.inventory import Batch, price_file
from mercari_core.selling.stock.revise import EBAY, SHOPIFY, revision
from mercari_core.selling.stock.sheet import joined, stock_sheet
from mercari_core.selling.today.terms import Terms
from tests.exports import export
from tests.stock_files import BOOTS, EBAY_REPORT, SHOPIFY_PRODUCTS, UNKNOWN, ebay_row, lines

EBAY_HEAD = lines(
    b"#INFO,Version=1.0.0,Template= eBay-active-revise-price-quantity-download_US\n"
    b"Action,Category name,Item number,Title,Listing site,Currency,Start price,"
    b"Buy It Now price,Available quantity,Relationship,Relationship details,Custom label (SKU)"
)
VARIATIONS = [
    ebay_row(406000000002, 500, variation="Size=S;M|Fit=Slim", left=3),
    ebay_row(406000000002, 500, variation="Size=S|Fit=Slim", sku="007", left=3, current=""),
    ebay_row(406000000002, 500, variation="Size=M|Fit=Slim", sku="1E5", left=0, current=""),
]
PRODUCTS = [
    f"boots,{BOOTS} $20 off,<p>Hi</p>,,Size,07,Fit,Slim,'001,3,500.00,a.jpg,active",
    "boots,,,,,8.50,,Slim,002,0,500.00,,",
    "boots,,,,,,,,,,,b.jpg,",
]


@pytest.fixture
def files_for(shop_model):
    def make(site, file, accepted=None, shop=None, **options):
        rows, _ = rows_to_price(file, ReadOptions(**options), shop)
        priced = joined(list(price_file(shop_model, rows, Batch(Terms(), rules=Rules()))))
        sheet = stock_sheet(priced)
        ticks = sheet["is_change"] if accepted is None else sheet.index.to_series().isin(accepted)
        return revision(site, priced.inventory, sheet, ticks)

    return make


@pytest.fixture(scope="module")
def fair(shop_model):
    return f"{suggest(BOOTS, shop_model).list_at:.2f}"


def ebay_lines(price, site="US"):
    return [*EBAY_HEAD, ["Revise", "", "0406000000001", "", site, "USD", price, *[""] * 5]]


def test_ebays_file_has_exact_ids_and_no_variation_or_quantity(files_for, fair):
    single = ebay_row("0406000000001", 499.99, sku="=1+1", left=4, site="eBayMotors")
    file = export(EBAY_REPORT, single, *VARIATIONS, ebay_row(3, 500))
    files = files_for(EBAY, file, accepted=[0, 1, 2, 3])
    assert lines(files.upload) == ebay_lines(fair, "eBayMotors")
    assert lines(files.undo) == ebay_lines("499.99", "eBayMotors")
    assert files.changes.index.tolist() == [0]
    assert files.left_out["why"].to_dict() == {2: "its listing has variations"}


def test_the_shops_stock_gives_the_same_file_for_ebay(files_for, fair, store):
    rows = [ebay_row("0406000000001", 499.99), *VARIATIONS, ebay_row(3, 500, format="AUCTION")]
    store.add_files([export(EBAY_REPORT, *rows)])
    store.add_stock([{"title": f"{BOOTS} new", "price": 500, "site": "eBay", "listing_id": "17"}])
    files = files_for(EBAY, None, shop=store.shop)
    assert lines(files.upload) == ebay_lines(fair)
    assert files.left_out["listing_id"].tolist() == ["406000000002", "17"]


def test_ebays_own_revise_file_is_read_and_written_again(files_for, fair):
    head = [",".join(line) for line in EBAY_HEAD]
    rows = [
        f"Revise,,0406000000001,{BOOTS},US,USD,500,,1,,,",
        f"Revise,,406000000002,{BOOTS},US,USD,,,,,Size=S;M|Fit=Slim,",
        ",,,,,,500,,3,Variation,Size=S|Fit=Slim,007",
        ",,,,,,500,,0,Variation,Size=M|Fit=Slim,1E5",
    ]
    assert lines(files_for(EBAY, export(*head, *rows)).upload) == ebay_lines(fair)


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        ([ebay_row("4.06E+11", 500)], "no exact id"),
        ([ebay_row("", 500)], "no exact id"),
        ([ebay_row(1, 500), ebay_row(1, 500)], "twice"),
        ([ebay_row(1, 600, current=500)], "not its listed one"),
        ([*VARIATIONS[:2], VARIATIONS[2].replace("1E5", "1.23457E+11")], "has variations"),
        ([VARIATIONS[1]], "has variations"),
    ],
)
def test_a_listing_in_doubt_stays_out_of_ebays_file(files_for, rows, why):
    files = files_for(EBAY, export(EBAY_REPORT, *rows))
    assert lines(files.upload) == lines(files.undo) == EBAY_HEAD and files.changes.empty
    assert len(files.left_out) and files.left_out["why"].str.contains(why).all()


def test_shopifys_file_has_every_variant_as_typed_and_no_other_column(files_for, shop_model):
    fair = suggest(f"{BOOTS} $20 off", shop_model, description="Hi").list_at
    others = [f"hat,{BOOTS},,,Title,Default Title,,,,1,500,,draft", "hat,,,,,,,,,,,c.jpg,"]
    files = files_for(SHOPIFY, export(SHOPIFY_PRODUCTS, *PRODUCTS, *others))
    header = "Handle,Title,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant Price"
    for content, price in [(files.upload, f"{fair:.2f}"), (files.undo, "500.00")]:
        assert lines(content) == [
            header.split(","),
            ["boots", f"{BOOTS} $20 off", "Size", "07", "Fit", "Slim", price],
            ["boots", "", "", "8.50", "", "Slim", "500.00"],
        ]


def test_shopifys_newer_template_keeps_its_own_headers(files_for, fair):
    header = "Title,URL handle,Vendor,SKU,Option1 name,Option1 value,Price,Inventory quantity"
    files = files_for(SHOPIFY, export(header, f"{BOOTS},boots,,1,Title,Default Title,500,2"))
    assert lines(files.upload) == [
        ["URL handle", "Title", "Option1 name", "Option1 value", "Price"],
        ["boots", BOOTS, "Title", "Default Title", fair],
    ]


@pytest.mark.parametrize(
    "change", [("0,500.00", "0,"), ("0,500.00", "0,tbc"), ("8.50", ""), (BOOTS, f"+{BOOTS}")]
)
def test_a_product_in_doubt_stays_out_of_shopifys_file(files_for, change):
    files = files_for(SHOPIFY, export(SHOPIFY_PRODUCTS, *(r.replace(*change) for r in PRODUCTS)))
    assert len(lines(files.upload)) == 1 and len(files.left_out) == 1


@pytest.mark.parametrize(
    "option", ["10-Aug", "Aug-10", "10. Aug", "1/2/2026", "2026-08-10 00:00:00", "1.23457E+11"]
)
def test_options_that_a_spreadsheet_changed_never_go_back(files_for, option):
    options = {"mangled": option, "bare": "8.5", "range": "8-10", "month": "May"}
    rows = [f"{handle},{BOOTS},,,Size,{size},,,,1,500,,active" for handle, size in options.items()]
    files = files_for(SHOPIFY, export(SHOPIFY_PRODUCTS, *rows))
    assert [line[0] for line in lines(files.upload)[1:]] == ["range", "month"]
    assert files.left_out["why"].str.contains("spreadsheet").tolist() == [True, True]


def test_shopifys_options_stay_linked(files_for, fair):
    header = "Handle,Title,Option1 Name,Option1 Value,Option1 Linked To,Variant Price"
    row = f"boots,{BOOTS},Color,red,product.metafields.shopify.color-pattern"
    files = files_for(SHOPIFY, export(header, f"{row},500"))
    assert lines(files.upload) == [header.split(","), [*row.split(","), fair]]


def test_only_the_sites_own_export_will_do(files_for, store):
    products = (SHOPIFY_PRODUCTS, *PRODUCTS)
    store.add_files([export(*products)])
    for site, file, options, why in [
        (EBAY, export(*products), {}, "active listings report"),
        (SHOPIFY, None, {"shop": store.shop}, "export of products"),
        (SHOPIFY, export("Handle,Title,Variant Price", f"a,{BOOTS},500"), {}, "deletes variants"),
        (SHOPIFY, export(*products), {"mapping": {"price": "Variant Inventory Qty"}}, "own column"),
        (EBAY, export(EBAY_REPORT, ebay_row(1, 500, currency="GBP")), {}, "US site"),
    ]:
        with pytest.raises(InputError, match=why):
            files_for(site, file, **options)


def test_the_command_changes_only_what_has_evidence_and_keeps_each_way_back(
    shop_model, fair, tmp_path, capsys
):
    model, file, out = (tmp_path / name for name in ("m.mercari", "active.csv", "new.csv"))
    save_model(shop_model, model)

    def run(price, destination="ebay"):
        rows = [ebay_row(1, price, left=2), ebay_row(2, 40, UNKNOWN, days=90)]
        rows += [ebay_row(3, 900, sku="1.23457E+11"), ebay_row(4, 3)]
        file.write_bytes(export(EBAY_REPORT, *rows).read())
        options = [f"--model={model}", f"--out={out}", f"--for={destination}"]
        return main(["predict", str(file), *options])

    def prices(name):
        return [(line[2], line[6]) for line in lines((tmp_path / name).read_bytes())[2:]]

    first, second = int(float(fair) / 0.7) - 1, int(float(fair) / 0.7)
    assert run(first) == 0
    said = capsys.readouterr()
    assert f"Total change: -${2 * (first - float(fair)):,.2f}" in said.out
    assert "No real upload" in said.err and "want of recent sales: 1" in said.err
    assert "the change is over 30%: 2" in said.err
    assert run(second) == 0 and run(second, "shopify") != 0
    assert prices("new.csv") == [("1", fair)] and prices("new-undo.csv") == [("1", f"{first}.00")]
    assert prices("new-undo-2.csv") == [("1", f"{second}.00")]
    assert run(second + 1) == 0 and prices("new.csv") == []
    assert run(second, "checklist") == 0
    steps = lines(out.read_bytes())[1:]
    assert [line[7] for line in steps if line[5] == "drop to"] == [fair[:-1], "36.0"]
    assert sorted(line[5] for line in steps) == ["check"] * 2 + ["drop to"] * 2
    assert b"E+11" not in out.read_bytes()
