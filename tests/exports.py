"""Small invented exports, in the layouts that sites write."""

import io

POSHMARK = (
    "Listing Date,Order Date,SKU,Order Id,Listing Title,Department,Category,Brand,Bundle Order?,"
    "Offer Order,Cost Price,Order Price,Seller Shipping Discount,Net Earnings,Buyer Username"
)
EBAY = (
    "Transaction creation date,Type,Order number,Buyer name,Net amount,Payout currency,Item ID,"
    "Item title,Quantity,Item subtotal,Shipping and handling,Final Value Fee - fixed,"
    "Final Value Fee - variable,Gross transaction amount,Transaction currency,Description"
)
VENDOO = (
    "Title,Brand,Sku,Category,Price,Status,Listed Date,Sold Date,Listing Platforms,Sold Platform,"
    "Price Sold,Cost of Goods,Marketplace Fees,Shipping Expenses,Quantity Left,Quantity Sold"
)
EBAY_ACTIVE = (
    "Item number,Title,Variation details,Custom label (SKU),Available quantity,Currency,"
    "Start price,Current price,Watchers,Start date"
)


def export(header, *rows, name="export.csv"):
    file = io.BytesIO("\n".join([header, *rows, ""]).encode())
    file.name = name
    return file


def poshmark_row(order, title, price=20, day="03/15/2026", cost=""):
    net = price - (2.95 if price < 15 else price * 0.2)
    return (
        f"01/20/2026,{day},,o{order},{title},Women,Tops,Aurelia,N,Y,{cost},${price:.2f},$0.00,"
        f"${net:.2f},private_buyer"
    )


def ebay_order(order, title, price, postage=0, rate=0.1, day="2026-03-15", item="", count=1):
    total, fee = price + postage, round((price + postage) * rate, 2)
    return (
        f"{day},Order,{order},Private Buyer,{total - fee - 0.4:.2f},USD,{item},{title},{count},"
        f"{price},{postage},-0.4,-{fee},{total},USD,--"
    )


def ebay_other(kind, order, net, gross=None, title="--", about="--", day="2026-03-20"):
    return (
        f"{day},{kind},{order},Private Buyer,{net},USD,--,{title},--,--,--,--,--,"
        f"{gross or net},USD,{about}"
    )
