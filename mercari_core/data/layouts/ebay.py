"""eBay's reports."""

from mercari_core.data.layouts.layout import BY_LISTING, BY_ORDER, WITHOUT_FEES, Layout

_POSTAGE = (
    "Shipping and handling, Postage and packaging, Postage and handling, Verpackung und Versand, "
    "Livraison et expédition"
)
# The two reports under Payments share these columns.
_PAYMENTS = {
    "id": "Item ID, Artikelnr., Artikelnummer, Numéro de l'objet",
    "title": "Item title, Angebotstitel, Artikelbezeichnung, Titre de l'objet, Titolo oggetto, "
    "Titolo dell'oggetto, Título del artículo",
    "order": "Order number, Bestellnummer, Numéro de commande, Numero ordine, Número de pedido",
    "postage": _POSTAGE,
    "currency": "Transaction currency, Transaktionswährung, Devise de la transaction",
    "fees": "Final Value Fee - fixed, Fixer Anteil der Verkaufsprovision"
    " + Final Value Fee - variable, Variabler Anteil der Verkaufsprovision"
    " + Regulatory operating fee + Very high item not as described fee"
    " + Below standard performance fee + International fee, Internationale Gebühr"
    " + Charity donation + Deposit processing fee"
    " + Promoted Listing Standard fee + Payment Dispute Fee",
    "tax_received": "Seller collected tax",
    "payout_currency": "Payout currency, Auszahlungswährung",
}
_SUBTOTAL = (
    "Item subtotal, Zwischensumme Artikel, Sous-total de l'objet, Subtotale oggetto, "
    "Subtotal del artículo"
)

EBAY = (
    Layout(
        name="ebay",
        label="eBay transaction report",
        source="eBay's Seller Hub, under Payments: Reports",
        signature=(
            "Type, Typ, Tipo, Gross transaction amount, Transaktionsbetrag (inkl. Kosten)",
            _PAYMENTS["order"],
            _SUBTOTAL,
        ),
        columns={
            **_PAYMENTS,
            "price": _SUBTOTAL,
            "date": "Transaction creation date, Transaction date, Transaktionsdatum, "
            "Datum der Transaktionserstellung, Date de création de la transaction",
            "status": "Type, Typ, Tipo",
            "amount": "Gross transaction amount, Transaktionsbetrag (inkl. Kosten), "
            "Montant brut de la transaction",
            "payout": "Net amount, Betrag abzügl. Kosten, Montant net",
            "fee_note": "Description, Beschreibung",
        },
        site="eBay",
        sale_types="Order, Bestellung, Commande, Ordine, Pedido",
        labels_apart=True,
    ),
    Layout(
        name="ebay-order-earnings",
        label="eBay order earnings report",
        source="eBay's Seller Hub, under Payments: Reports, Order earnings",
        # Sellers delete the columns that they have no use for.
        signature=(
            "Order earnings, Order creation date",
            "Item title",
            "Item subtotal, Item price, Gross amount",
            "Order earnings, Expenses, Gross amount, Final Value Fee - variable",
        ),
        columns={
            **_PAYMENTS,
            "price": "Item subtotal, Item price, Gross amount",
            "date": "Order creation date",
            "discount": "Discount",
            "refund": "Refunds",
            "cost": "Your cost",
            "shipping_cost": "Shipping labels, Postage labels",
            "payout": "Order earnings",
        },
        site="eBay",
        rank=BY_ORDER,
        line_price="Item subtotal, Gross amount",
        zero_is_unknown=("cost",),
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
            "postage": _POSTAGE,
        },
        site="eBay",
        rank=WITHOUT_FEES,
    ),
    Layout(
        name="ebay-listings-sales",
        label="eBay listings sales report",
        source="eBay's Seller Hub, under Performance: Sales, Download listings sales report",
        signature=("Listing title", "Item sales", "Quantity sold"),
        columns={
            "id": "eBay item ID",
            "title": "Listing title",
            "price": "Item sales",
            "quantity": "Quantity sold",
            "postage": "Shipping and handling paid by buyer to you, "
            "Postage and packaging paid by buyer to you",
            "shipping_cost": "Shipping labels cost "
            "(Amount you paid to buy shipping labels on eBay)",
            "payout": "Net sales (Net of taxes and selling costs)",
        },
        site="eBay",
        rank=BY_LISTING,
        line_price="Item sales",
    ),
    Layout(
        name="ebay-active",
        label="eBay active listings",
        source="eBay's Seller Hub, under Reports: Download, All active listings",
        signature=(
            "Item number, Artikelnummer",
            "Title, Titel",
            "Start price, Startpreis",
            "Available quantity, Verfügbare Menge",
        ),
        columns={
            "id": "Item number, Artikelnummer",
            "listing": "Item number, Artikelnummer",
            "variation": "Variation details, Relationship details, Variantendetails",
            "title": "Title, Titel",
            "category": "eBay category 1 name, Category name",
            "price": "Current price, Aktueller Preis, Start price, Startpreis",
            "start_price": "Start price, Startpreis",
            "date": "Start date, Startdatum",
            "quantity": "Available quantity, Verfügbare Menge",
        },
        site="eBay",
        sold=False,
        sums_variations=True,
    ),
)
