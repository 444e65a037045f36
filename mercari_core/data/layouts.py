"""The files that are recognised by their columns. A new marketplace is one more entry."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from mercari_core.data.headers import names, squash
from mercari_core.listings import BUNDLE, OFFER, Kind, Target


@dataclass(frozen=True)
class Extra:
    """An extra column. With a pattern it is the first group, or for a flag whether it matches."""

    column: str
    kind: Kind = "category"
    pattern: str | None = None


@dataclass(frozen=True)
class Layout:
    """One kind of file. Wherever a header is named, commas separate its other spellings."""

    name: str
    label: str
    source: str  # Where people get such a file.
    signature: tuple[str, ...]  # The headers that it is recognised by.
    columns: Mapping[str, str]  # Role or helper to header; absent ones are left out.
    extras: Mapping[str, Extra] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # A role's own codes.
    order_wide: tuple[str, ...] = ()  # Helpers that only an order's first row fills.
    sale_types: str | None = None  # The only values of `status` that are sales.
    currency: str | None = None  # Unless the file says otherwise.
    dates: Literal["day-first", "month-first"] | None = None  # Likewise.
    period: str | None = None
    price_note: str | None = None  # What people should know about its prices.
    target: Target = Target.PRICE
    sold: bool = True
    includes_postage: bool = False
    lemma_language: str | None = None
    published: bool = False  # A public data set rather than somebody's own records.
    submission: tuple[str, ...] = ("test_id", "price")  # A contest's headers: any id, the target.


_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_ETSY_ITEMS = "Etsy's Shop Manager, under Settings, Options, Download Data: Order Items"
_SIZE_AND_COLOUR = {"size": Extra("Size"), "colour": Extra("Color, Colour")}

KAGGLE_MERCARI = Layout(
    name="kaggle-mercari",
    label="Kaggle Mercari",
    source="kaggle.com/c/mercari-price-suggestion-challenge, or `mercari download`",
    signature=("name", "item_condition_id", "category_name", "train_id, test_id, item_description"),
    columns={
        "id": "train_id, test_id, id",
        "title": "name",
        "description": "item_description",
        "brand": "brand_name",
        "category": "category_name",
        "condition": "item_condition_id",
        "shipping": "shipping",
        "price": "price",
    },
    currency="USD",
    period="2017",
    includes_postage=True,
    published=True,
)

LAYOUTS = (
    KAGGLE_MERCARI,
    Layout(
        name="mercari",
        label="Mercari sales report",
        source="Mercari's website, under your profile: the sales report",
        signature=("Item Title", "Item Price", "Mercari Selling Fee, Net Seller Proceeds"),
        columns={
            "id": "Item Id",
            "title": "Item Title",
            "price": "Item Price",
            "date": "Sold Date",
            "status": "Order Status",
            "cancelled": "Canceled Date, Cancelled Date",
            "postage": "Buyer Shipping Fee",
        },
        currency="USD",
        dates="month-first",
    ),
    Layout(
        name="mercari-shops",
        label="Mercari Shops products",
        source="The Mercari Shops dashboard in Japan: the product list's CSV download",
        signature=("商品名", "販売価格", "商品ID, SKU1_種類"),
        columns={
            "id": "商品ID",
            "title": "商品名",
            "description": "商品説明",
            "price": "販売価格",
            "condition": "商品の状態",
            "shipping": "配送料の負担",
            "date": "商品登録日時",
            "quantity": "SKU1_現在の在庫数, SKU1_在庫数",
        },
        codes={"condition": {"6": 5}, "shipping": {"1": 1, "2": 0}},
        currency="JPY",
        sold=False,
    ),
    Layout(
        name="poshmark",
        label="Poshmark sales report",
        source="Poshmark, under My Seller Tools: My Sales Report",
        signature=("Listing Title", "Order Price", "Order Id, Order Date, Net Earnings"),
        columns={
            "id": "SKU",
            "title": "Listing Title",
            "department": "Department",
            "category": "Category",
            "subcategory": "Subcategory",
            "condition": "Condition, NWT",
            "price": "Order Price",
            "date": "Order Date",
            "order": "Order Id",
            BUNDLE: "Bundle Order?, Bundle",
            OFFER: "Offer Order, Offer",
        },
        extras=_SIZE_AND_COLOUR,
        currency="USD",
        dates="month-first",
    ),
    Layout(
        name="ebay",
        label="eBay transaction report",
        source="eBay's Seller Hub, under Payments: Reports",
        signature=(
            "Type, Typ, Tipo",
            "Order number, Bestellnummer, Numéro de commande, Numero ordine, Número de pedido",
            "Item subtotal, Zwischensumme Artikel, Sous-total de l'objet, Subtotale oggetto, "
            "Subtotal del artículo",
        ),
        columns={
            "id": "Item ID, Artikelnr., Artikelnummer, Numéro de l'objet",
            "title": "Item title, Angebotstitel, Artikelbezeichnung, Titre de l'objet, "
            "Titolo oggetto, Titolo dell'oggetto, Título del artículo",
            "price": "Item subtotal, Zwischensumme Artikel, Sous-total de l'objet, "
            "Subtotale oggetto, Subtotal del artículo",
            "date": "Transaction creation date, Transaction date, Transaktionsdatum, "
            "Datum der Transaktionserstellung, Date de création de la transaction",
            "status": "Type, Typ, Tipo",
            "order": "Order number, Bestellnummer, Numéro de commande, Numero ordine, "
            "Número de pedido",
            "amount": "Gross transaction amount, Transaktionsbetrag (inkl. Kosten), "
            "Montant brut de la transaction",
            "postage": "Shipping and handling, Postage and packaging, Postage and handling, "
            "Verpackung und Versand, Livraison et expédition",
            "currency": "Transaction currency, Transaktionswährung, Devise de la transaction",
        },
        sale_types="Order, Bestellung, Commande, Ordine, Pedido",
    ),
    Layout(
        name="ebay-orders",
        label="eBay orders report",
        source="eBay's Seller Hub, under Orders: Download report",
        signature=(
            "Sales Record Number, Order Number, Verkaufsprotokollnummer",
            "Item Number, Artikelnummer",
            "Item Title, Angebotstitel, Artikelbezeichnung",
            "Sold For, Sale Price, Verkauft für",
        ),
        columns={
            "id": "Item Number, Artikelnummer",
            "title": "Item Title, Angebotstitel, Artikelbezeichnung",
            "price": "Sold For, Sale Price, Verkauft für",
            "date": "Sale Date, Verkauft am, Verkaufsdatum",
            "order": "Order Number, Bestellnummer, Sales Record Number",
            "postage": "Shipping And Handling, Postage And Packaging, Postage And Handling, "
            "Verpackung und Versand",
        },
    ),
    Layout(
        name="etsy",
        label="Etsy sold order items",
        source=_ETSY_ITEMS,
        signature=("Item Name", "Price", "Listing ID", "Item Total, Transaction ID"),
        columns={
            "id": "Listing ID",
            "title": "Item Name",
            "price": "Price",
            "date": "Sale Date",
            "order": "Order ID",
            "postage": "Order Shipping, Order Delivery, Order Postage",
        },
        dates="month-first",
        price_note="Prices are as listed, before any sale or coupon on the whole order.",
    ),
    Layout(
        name="depop",
        label="Depop sales",
        source="Depop's website, in the Selling Hub: Download sales",
        signature=("Description", "Item price", "Depop fee, Depop Payments fee, Time of sale"),
        columns={
            "title": "Title, Description",
            "description": "Description",
            "price": "Item price",
            "date": "Date of sale",
            "time": "Time of sale",
            "refund": "Refunded to buyer amount",
            "postage": "Buyer shipping cost",
            BUNDLE: "Bundle",
        },
        extras=_SIZE_AND_COLOUR,
    ),
    Layout(
        name="shopify",
        label="Shopify orders",
        source="Shopify's admin, under Orders: Export",
        signature=("Name", "Lineitem name", "Lineitem price"),
        columns={
            "id": "Lineitem sku",
            "title": "Lineitem name",
            "brand": "Vendor",
            "price": "Lineitem price",
            "date": "Created at",
            "status": "Financial Status",
            "cancelled": "Cancelled at",
            "order": "Name",
            "postage": "Shipping",
        },
        order_wide=("status", "cancelled"),
    ),
    Layout(
        name="shopify-products",
        label="Shopify products",
        source="Shopify's admin, under Products: Export",
        signature=("Handle", "Title", "Variant Price"),
        columns={
            "id": "Variant SKU",
            "title": "Title",
            "brand": "Vendor",
            "price": "Variant Price",
            "cost": "Cost per item",
            "quantity": "Variant Inventory Qty",
        },
        sold=False,
    ),
    Layout(
        name="books",
        label="MachineHack books",
        source='machinehack.com, the hackathon "Predict The Price Of Books"',
        signature=("Title", "Author", "Edition", "Synopsis, BookCategory"),
        columns={
            "title": "Title",
            "description": "Synopsis",
            "category": "BookCategory",
            "price": "Price",
        },
        extras={
            "author": Extra("Author"),
            "genre": Extra("Genre"),
            "binding": Extra(
                "Edition", "category", r"^(?:\(.*?\),? ?)?(\pL.*?) ?(?:,| -|- |[‒–—―−]|$)"
            ),
            "imported": Extra("Edition", "flag", r"\bimport"),
            "year": Extra("Edition", "number", r"\b((?:1[5-9]|20)\d\d)\b"),
            "month": Extra("Edition", "number", rf"\b({_MONTH})[a-z]*\.?,? \d{{4}}"),
            "day": Extra("Edition", "number", rf"\b(\d\d?) {_MONTH}"),
            # The contest's two headers are the wrong way round.
            "stars": Extra("Reviews", "number", r"^(\d(?:[.,]\d)?)"),
            "reviews": Extra("Ratings", "number", r"^([\d,]+)"),
        },
        currency="INR",
        sold=False,
        lemma_language="en",
        submission=("Price",),
        published=True,
    ),
    Layout(
        name="avito",
        label="Kaggle Avito",
        source="kaggle.com/c/avito-demand-prediction, or `mercari download avito`",
        signature=("title", "parent_category_name", "category_name", "item_seq_number, param_1"),
        columns={
            "id": "item_id",
            "title": "title",
            "description": "description",
            "department": "parent_category_name",
            "category": "category_name",
            "price": "price",
            "deal_probability": "deal_probability",
            "date": "activation_date",
            "photo": "image",
            "user": "user_id",
        },
        extras={
            "region": Extra("region"),
            "city": Extra("city"),
            "user_type": Extra("user_type"),
            "param_1": Extra("param_1"),
            "param_2": Extra("param_2"),
            "param_3": Extra("param_3"),
            "item_seq_number": Extra("item_seq_number", "number"),
            "image_class": Extra("image_top_1"),
        },
        currency="RUB",
        target=Target.DEAL,
        sold=False,
        lemma_language="ru",
        submission=("item_id", "deal_probability"),
        published=True,
    ),
)

# Exports that are easily taken for the right one, but name no items.
WITHOUT_ITEMS = (
    Layout(
        name="etsy-statement",
        label="Etsy's monthly statement",
        source=_ETSY_ITEMS,
        signature=("Type", "Title", "Info", "Amount", "Fees & Taxes, Fees and Taxes"),
        columns={},
    ),
    Layout(
        name="etsy-orders",
        label="Etsy's list of orders",
        source=_ETSY_ITEMS,
        signature=("Order ID", "Number of Items", "Order Value", "Card Processing Fees"),
        columns={},
    ),
)

OTHER = Layout(name="other", label="Guessed from the headers", source="", signature=(), columns={})

LAYOUT_HEADERS = frozenset(
    name
    for layout in LAYOUTS
    for listed in (*layout.signature, *layout.columns.values())
    for name in names(listed)
)


def recognise(headers: Iterable[str]) -> Layout:
    """The first layout whose signature is among these headers."""
    present = set(map(squash, headers))
    for layout in (*LAYOUTS, *WITHOUT_ITEMS):
        if all(present.intersection(names(listed)) for listed in layout.signature):
            return layout
    return OTHER
