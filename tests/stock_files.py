"""Invented stock for the `shop_model`, which prices `BOOTS` on evidence about today."""

import csv
import io
from datetime import date, timedelta

BOOTS, UNKNOWN = "Aurelia red leather boots size 8", "qwrtzp zzxv"
EBAY_REPORT = (
    "Item number,Title,Variation details,Custom label (SKU),Available quantity,Format,Currency,"
    "Start price,Current price,Sold quantity,Watchers,Start date,Listing site"
)
SHOPIFY_PRODUCTS = (
    "Handle,Title,Body (HTML),Vendor,Option1 Name,Option1 Value,Option2 Name,Option2 Value,"
    "Variant SKU,Variant Inventory Qty,Variant Price,Image Src,Status"
)


def ago(days):
    return (date.today() - timedelta(days)).isoformat()


def ebay_row(number, price, title=BOOTS, variation="", sku="", left=1, days=5, **others):
    cells = {"format": "FIXED_PRICE", "currency": "USD", "start": price, "current": price}
    cells |= {"sold": 0, "watchers": 0, "date": ago(days), "site": "US"} | others
    return ",".join(map(str, [number, title, variation, sku, left, *cells.values()]))


def lines(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))
