"""True sales as each site's report writes them, and as a spreadsheet then saves them."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from tests.seller.truth import EARNINGS, LISTINGS, Record


class Report(NamedTuple):
    sites: tuple[str, ...]
    row: Callable
    states: tuple[str, ...] = ()  # Which of fee, cost, refund and cancelled.


def _poshmark(sale):
    return {
        "Order Date": sale.day,
        "Order Id": f"65f{sale.order}ab",
        "Listing Title": sale.title,
        "Cost Price": f"${sale.cost:.2f}",
        "Order Price": f"${sale.price:.2f}",
        "Net Earnings": f"${sale.price - sale.fee:.2f}",
    }


def _mercari(sale):
    return {
        "Item Id": f"m{sale.id + 10**10}",
        "Sold Date": sale.day,
        "Item Title": sale.title,
        "Order Status": "Canceled" if sale.cancelled else "Completed",
        "Item Price": sale.price,
        "Mercari Selling Fee": sale.fee,
        "Net Seller Proceeds": sale.price - sale.fee,
    }


def _mercari_items(sale):
    cents = round(sale.price * 100)
    return {
        "id": f"m{sale.id}",
        "name": sale.title,
        "price": cents,
        "shippingPayerName": "Buyer",
    }


def _ebay(sale):
    return {
        "Transaction creation date": sale.day,
        "Type": "Order",
        "Order number": f"07-{sale.order}-11",
        "Net amount": sale.price - sale.fee,
        "Transaction ID": 10**13 + sale.id,
        "Item title": sale.title,
        "Item subtotal": sale.price,
        "Final Value Fee - variable": -sale.fee,
        "Gross transaction amount": sale.price,
        "Transaction currency": "USD",
    }


def _ebay_charge(charge):
    return {
        "Transaction creation date": charge.day,
        "Type": charge.kind,
        "Order number": f"07-{charge.order}-11",
        "Net amount": -charge.amount,
        "Transaction ID": "--",
        "Item title": "--",
        "Item subtotal": "--",
        "Final Value Fee - variable": "--",
        "Gross transaction amount": -charge.amount,
        "Transaction currency": "USD",
    }


def _ebay_orders(sale):
    return {
        "Order Number": f"07-{sale.order}-11",
        "Item Number": 4 * 10**11 + sale.id,
        "Item Title": sale.title,
        "Sold For": f"${sale.price:.2f}",
        "Sale Date": f"{sale.day:%b-%d-%y}",
    }


def _ebay_earnings(sale, charges=()):
    label, refund = (
        sum(
            charge.amount for charge in charges if (charge.order, charge.kind) == (sale.order, kind)
        )
        for kind in ("Shipping label", "Refund")
    )
    return {
        "Order creation date": sale.day,
        "Order number": f"07-{sale.order}-11",
        "Item title": sale.title,
        "Transaction currency": "USD",
        "Item subtotal": sale.price,
        "Final Value Fee - variable": -sale.fee,
        "Shipping labels": -label or "--",
        "Refunds": -refund or "--",
        "Order earnings": sale.price - sale.fee - label - refund,
    }


def _ebay_listing(sales):
    return {
        "Listing title": sales[0].title,
        "eBay item ID": 3 * 10**11 + len(sales[0].title),
        "Quantity sold": len(sales),
        "Item sales": f"${sum(sale.price for sale in sales):.2f}",
        "Net sales (Net of taxes and selling costs)": sum(sale.price - sale.fee for sale in sales),
    }


def _facebook(sale):
    return {
        "Order ID": sale.order,
        "Date": f"{sale.day:%b %d, %Y}",
        "Price": f"${sale.price:.2f}",
        "Shipping Type": "Standard",
        "Products": sale.title,
        "Order Status": "Cancelled" if sale.cancelled else "Shipped",
    }


def _etsy(sale):
    return {
        "Sale Date": sale.day,
        "Item Name": sale.title,
        "Price": sale.price,
        "Currency": "USD",
        "Transaction ID": 3 * 10**9 + sale.id,
        "Listing ID": 9 * 10**8 + sale.id,
        "Order ID": sale.order,
    }


def _depop(sale):
    return {
        "Date of sale": sale.day,
        "Time of sale": f"{sale.order % 12 + 1}:{sale.order % 60:02} PM",
        "Description": f"{sale.title}\nFrom a home with no pets",
        "Item price": f"${sale.price:.2f}",
        "Depop fee": f"${sale.fee:.2f}",
        "Refunded to buyer amount": f"${sale.refund:.2f}" if sale.refund else "N/A",
    }


def _shopify(sale):
    return {
        "Name": f"#{sale.order}",
        "Financial Status": "paid",
        "Currency": "USD",
        "Created at": f"{sale.day} 14:05:00 -0500",
        "Lineitem name": sale.title,
        "Lineitem price": sale.price,
    }


def _amazon(sale):
    return {
        "amazon-order-id": f"112-{sale.order}-55",
        "purchase-date": f"{sale.day}T18:00:00+00:00",
        "order-status": "Cancelled" if sale.cancelled else "Shipped",
        "product-name": sale.title,
        "currency": "USD",
        "item-price": sale.price,
    }


def _whatnot(sale):
    return {
        "ORDER_PLACED_AT_UTC": f"{sale.day} 18:00:00",
        "TRANSACTION_TYPE": "ORDER_EARNINGS",
        "ORDER_ID": f"00{sale.order}",
        "LISTING_TITLE": sale.title,
        "POST_COUPON_PRICE": sale.price,
        "COMMISSION_FEE": sale.fee,
        "TRANSACTION_AMOUNT": sale.price - sale.fee,
    }


def _vendoo(sale):
    return {
        "Title": sale.title,
        "Price": 99,
        "Status": "Sold",
        "Sold Date": sale.day,
        "Sold Platform": sale.site.lower(),
        "Price Sold": sale.price,
        "Cost of Goods": sale.cost,
        "Marketplace Fees": sale.fee,
    }


def _sheet(sale):
    return {
        "Item": sale.title,
        "Date sold": sale.day,
        "Sold for": f"${sale.price:.2f}",
        "Cost": sale.cost,
        "Fees": sale.fee,
        "Refund": sale.refund or "",
        "Status": "Cancelled" if sale.cancelled else "Sold",
        "Site": sale.site,
    }


REPORTS = {
    "poshmark": Report(("Poshmark",), _poshmark, ("fee", "cost")),
    "mercari": Report(("Mercari",), _mercari, ("fee", "cancelled")),
    "mercari-items": Report(("Other",), _mercari_items),
    "ebay": Report(("eBay",), _ebay, ("fee",)),
    "ebay-orders": Report(("eBay",), _ebay_orders),
    EARNINGS: Report(("eBay",), _ebay_earnings, ("fee",)),
    LISTINGS: Report(("eBay",), _ebay_listing, ("fee",)),
    "facebook": Report(("Facebook",), _facebook, ("cancelled",)),
    "etsy": Report(("Etsy",), _etsy),
    "depop": Report(("Depop",), _depop, ("fee", "refund")),
    "shopify": Report(("Shopify",), _shopify),
    "amazon": Report(("Amazon",), _amazon, ("cancelled",)),
    "whatnot": Report(("Whatnot",), _whatnot, ("fee",)),
    "vendoo": Report(("Poshmark", "eBay", "Depop", "Etsy"), _vendoo, ("fee", "cost")),
    "sheet": Report(("Craigslist",), _sheet, ("fee", "cost", "refund", "cancelled")),
}
_UNSTATED = {"fee": None, "cost": None, "refund": 0, "cancelled": False}


class Export(NamedTuple):
    record: Record
    rows: list[dict]
    above: str = ""  # What stands above the header.


def export(source, sales, charges=(), without=(), period=None):
    report, above = REPORTS[source], ""
    if source == EARNINGS:
        rows = [report.row(sale, charges) for sale in sales]
    elif source == LISTINGS:
        rows = [report.row(sales)] if sales else []
        above = '"Report for {:%b %d, %Y} to {:%b %d, %Y}"\n'.format(*period)
    else:
        rows = [*map(report.row, sales), *map(_ebay_charge, charges)]
    rows = [{name: row[name] for name in row if name not in without} for row in rows]
    unstated = {name: value for name, value in _UNSTATED.items() if name not in report.states}
    told = tuple(replace(sale, **unstated) for sale in sales)
    return Export(Record(source, told, tuple(charges)), rows, above)


def saved(export, *, by_spreadsheet):
    text = io.StringIO()
    text.write(export.above)
    writer = csv.writer(text, quoting=csv.QUOTE_MINIMAL if by_spreadsheet else csv.QUOTE_ALL)
    writer.writerow(export.rows[0])
    for row in export.rows:
        cells = [f"{cell:%m/%d/%Y}" if isinstance(cell, date) else cell for cell in row.values()]
        cells = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells]
        writer.writerow(map(_as_a_spreadsheet_saves, cells) if by_spreadsheet else cells)
    file = io.BytesIO(text.getvalue().encode("utf-8-sig" if by_spreadsheet else "utf-8"))
    file.name = f"{export.record.source}.csv"
    return file


def _as_a_spreadsheet_saves(cell):
    if re.fullmatch(r"\d{12,}", cell):
        return f"{int(cell):.5E}"
    if re.fullmatch(r"-?[\d.]+", cell):
        return f"{float(cell):.11g}"
    cell = re.sub(r"^0?(\d+)/0?(\d+)/20(\d\d)$", r"\1/\2/\3", cell)
    cell = re.sub(r"^(\d{4})-0?(\d+)-0?(\d+) (\d+:\d+):00$", r"\2/\3/\1 \4", cell)
    return re.sub(r"^(\d+:\d+) PM$", r"\1:00 PM", cell)
