"""What was earned, how fast things sell, and the seller's own fees."""

import json
from datetime import date

import pandas as pd
import pytest

from mercari_core.cli import main
from mercari_core.shop.days_to_sell import days_to_sell
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.fees import fee_groups, schedule
from tests.exports import EBAY, POSHMARK, ebay_order, ebay_other, export, poshmark_row


def test_every_breakdown_adds_up_and_dates_include_both_ends(store, shop_model):
    rows = [poshmark_row(1, "Tee", 20, "01/31/2026", 5), poshmark_row(2, "Top", 30, "02/01/2026")]
    ebay = [ebay_order("1", "Cobalt red phone case", 10), ebay_other("Other fee", "--", -2)]
    store.add_files([export(POSHMARK, *rows), export(EBAY, *ebay)])
    earnings = Earnings.of(store.shop).labelled(shop_model)
    for group in ("month", "site", "brand", "kind"):
        assert earnings.by(group)["net"].sum() == pytest.approx(46.6)
    inferred = earnings.rows[earnings.rows["inferred"].eq(True)]
    assert list(inferred["brand"]) == ["Cobalt"] and "Not known" not in set(inferred["kind"])
    days = earnings.between(date(2026, 1, 31), date(2026, 2, 1))
    assert (days.totals["net"], days.totals["profit"]) == (40, 35)
    assert days.caveats == ["Costs are missing for 1 sale, so the real profit is lower."]


def test_every_table_has_the_headlines_profit_to_the_cent(store):
    order = [ebay_order("1", title, 10, day="2026-04-30") for title in ("Cap", "Pin", "Tie")]
    charges = [
        ebay_other("Shipping label", "1", -1),
        ebay_other("Other fee", "--", -2, about="Store"),
    ]
    store.add_files([export(EBAY, *order, *charges)])
    whole = Earnings.of(store.shop)
    assert whole.for_accountant()["profit"].isna().all() and whole.by("site")["profit"].isna().all()
    assert whole.for_accountant()["title"][0] == "Store"
    assert whole.period == "2026-03-20_to_2026-04-30"
    store.add_files([export(POSHMARK, poshmark_row(1, "Tee", 20, "01/31/2026", 5))])
    whole = Earnings.of(store.shop)
    for table in (whole.by("month"), whole.by("site"), whole.for_accountant()):
        assert table["profit"].round(2).sum() == pytest.approx(33.8)
    assert whole.totals["profit"] == 33.8


def test_days_to_sell_counts_what_has_not_sold():
    def median(sold, unsold):
        waits = {"days": sold + unsold, "sold": [True] * len(sold) + [False] * len(unsold)}
        return str(days_to_sell(pd.DataFrame(waits)))

    assert median([5, 10, 40], []) == "10"
    assert median([5, 10, 40], [60, 60]) == "40"
    assert median([5, 10, 40], [1, 1]) == "10"
    assert median([5], [90, 90]) == "over 90"


def test_the_sellers_own_rate_holds_promotion_and_spares_flat_fees(store):
    orders = [ebay_order(n, "Speaker", 90, postage=10, rate=0.09) for n in range(5)]
    promoted = [ebay_other("Other fee", n, -5, about="Promoted Listings") for n in range(5)]
    cheap = [poshmark_row(n, "Tee", price) for n, price in enumerate([6] * 9 + [20] * 5)]
    store.add_files([export(EBAY, *orders[:4], *promoted[:4]), export(POSHMARK, *cheap)])
    assert store.shop.marketplaces["eBay"] == schedule().marketplaces["eBay"]
    store.add_files([export(EBAY, *orders, *promoted, ebay_other("Other fee", "--", -21.95))])
    sites = store.shop.marketplaces
    assert sites["eBay"].fee(190, 10, False, "media") == pytest.approx(28.4)
    assert sites["eBay"].fee(10_000, 0, False, "media") == pytest.approx(1050.4 + 58.75)
    assert list(sites["Poshmark"].fee([8, 100], 0, False, "ordinary")) == [2.95, 20]
    assert store.shop.usual_site == "Poshmark"


def test_the_usual_site_is_the_one_sold_on_lately(store):
    earlier = [poshmark_row(n, "Tee", day="03/15/2020") for n in range(300)]
    lately = [ebay_order(n, "Speaker", 90) for n in range(120)]
    store.add_files([export(EBAY, *lately), export(POSHMARK, *earlier)])
    assert store.shop.usual_site == "eBay"


@pytest.mark.parametrize(
    ("category", "price", "fee"),
    [
        ("Women/Women's Handbags/Satchel", 100, 15.4),
        ("Men/Men's Accessories/Watches", 100, 15.4),
        ("Vintage & Collectibles/Trading Cards/Sports", 100, 13.65),
        ("Men/Shoes/Athletic", 149, 20.66),
        ("Men/Shoes/Athletic", 150, 12),
        ("Other/Musical instruments/Guitars", 100, 7.1),
        ("Electronics/Media/DVD", 100, 15.7),
        ("Music/Vinyl Records", 100, 14),
        ("Electronics/Media/DVD Players", 100, 14),
        (None, 100, 14),
        (None, 7500, 1020.4),
        (None, 10_000, 1079.15),
        ("Electronics/Media/DVD", 10_000, 1206.65),
        ("Vintage & Collectibles/Trading Cards/Sports", 10_000, 1052.9),
        ("Other/Musical instruments/Guitars", 10_000, 561.65),
        ("Women/Jewelry/Rings", 5000, 750.4),
        ("Women/Jewelry/Rings", 6000, 540.4),
        ("Women/Women's Handbags/Satchel", 2000, 300.4),
        ("Women/Women's Handbags/Satchel", 3000, 270.4),
        ("Men/Men's Accessories/Watches", 2000, 215.4),
        ("Men/Men's Accessories/Watches", 10_000, 647.9),
    ],
)
def test_ebay_charges_by_category(category, price, fee):
    groups = fee_groups(pd.Series([category], dtype="str"))
    assert schedule().marketplaces["eBay"].fee(price, 0, False, groups) == pytest.approx([fee])


def test_the_commands_add_sum_up_and_undo(store, tmp_path, capsys):
    def run(*arguments):
        assert main(["shop", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    file, backup = tmp_path / "sales.csv", tmp_path / "shop.json.gz"
    file.write_bytes(export(POSHMARK, poshmark_row(1, "Coat", 1234.56)).read())
    assert json.loads(run("summary", "--json"))["sales"] == 0 and not store.path.exists()
    result = json.loads(run("add", file, file, "--json"))
    assert (result["added"], result["known"]) == (1, 1)
    run("backup", backup)
    run("undo")
    assert "no sales" in run("summary")
    assert main(["shop", "backup", str(backup)]) == 2  # An empty shop must not replace it.
    run("restore", backup)
    result = json.loads(run("summary", "--json", "--by", "month"))
    assert [result[key] for key in ("sales", "gross", "fees", "net")] == [
        1,
        1234.56,
        246.91,
        987.65,
    ]
    assert result["by_month"][0]["month"] == "2026-03" and "$987.65" in run("summary")
    assert "0.00" in run("summary", "--to", "2025-01-01", "--by", "site", "-o", tmp_path / "a.xlsx")
    run("delete", "--yes")
    assert b"Coat" not in store.path.read_bytes() and run("history") == ""


def test_listed_dates_that_repeat_the_sale_date_are_doubted(store):
    store.add_files([export(POSHMARK, poshmark_row(1, "Tee", day="01/20/2026", cost=2))])
    [caveat] = Earnings.of(store.shop).caveats
    assert "days to sell leaves it out" in caveat
