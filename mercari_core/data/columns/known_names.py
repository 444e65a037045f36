"""What people call their columns, in the languages met most often. Earlier names win."""

import re

from mercari_core.data.headers import any_of, names
from mercari_core.listings import BUNDLE, OFFER, SITE

SOLD_PRICE = names(
    """sold price, price sold, sold for, sale price, sales price, final price, final sale price,
    order price, sold amount, sale amount, amount sold, actual price, hammer price, winning bid,
    sold amt, sale amt, sold for amount, sold value, sale value, actual sale, final sale,
    selling price, sell price, sold at, verkaufspreis, verkauft für, prix de vente, vendu pour,
    prix vendu, precio de venta, precio venta, vendido por, prezzo di vendita, prezzo vendita,
    verkoopprijs, preço de venda, cena sprzedaży, цена продажи, 売却価格, 売値, 落札価格, 成交价"""
)
# The subset that sellers also use for asking prices.
SELLING_PRICE = names(
    "selling price, sell price, verkaufspreis, prix de vente, precio de venta, prezzo di vendita"
)
PLAIN_PRICE = names(
    """price, item price, unit price, price each, price per item, lineitem price, preis,
    artikelpreis, einzelpreis, prix, precio, prezzo, prijs, preço, pris, cena, hinta, fiyat, harga,
    цена, ціна, 価格, 販売価格, 商品代金, 値段, 价格, 售价, 가격, 판매가"""
)
ASKING_PRICE = names(
    """current price, current listing price, asking price, asking, ask, list price, listing price,
    listed price, listed for, listed at, my price, buy it now price, start price, tag price,
    angebotspreis, prix demandé, precio de lista, vraagprijs, 出品価格"""
)
# Taken for the price only when nothing better is there.
VAGUE_PRICE = names(
    """item subtotal, subtotal, item sales, average selling price, sold, sale, amount, gross sales,
    value, betrag, montant, importe, importo, bedrag, valor, стоимость, 金額"""
)
# The title, where there is no other.
MODEL = names("model, modell, modèle, modelo, modello, модель, モデル, 型号")
# Prices that cover a row's whole quantity, beside those with one of LINE_TOTAL_WORDS.
LINE_PRICE = names(
    """amount, sold amount, sale amount, amount sold, sold amt, sale amt, item sales, betrag,
    montant, importe, importo, bedrag, 金額"""
)
# May be the item's name or the customer's.
BARE_NAME = names("name, nom, nombre, nome, naam, namn, navn, имя, 名前")

ROLE_HEADERS = {
    "title": names(
        """title, item title, listing title, product title, ad title, item name, product name,
        listing name, lineitem name, name of item, book title, item, product, listing, article,
        item sold, sold item, items, products, what, thing, headline, titel, angebotstitel,
        artikelname, artikelbezeichnung, bezeichnung, produktname, artikel, produkt, titre,
        désignation, libellé, nom de l'article, nom du produit, produit, objet, título, artículo,
        producto, titolo, articolo, prodotto, oggetto, produto, artigo, tytuł, nazwa, przedmiot,
        vara, başlık, ürün, judul, название, наименование, заголовок, товар, назва, 商品名,
        タイトル, 品名, 商品名称, 标题, 상품명, 제목"""
    )
    + BARE_NAME,
    "description": names(
        """description, item description, product description, listing description, desc, details,
        item details, synopsis, body, beschreibung, artikelbeschreibung, descripción, descrizione,
        beschrijving, omschrijving, descrição, opis, beskrivning, açıklama, описание, 商品説明,
        説明, 描述, 설명"""
    ),
    "brand": names(
        """brand, brand name, item brand, designer, manufacturer, maker, marke, hersteller, marque,
        marca, merk, marka, märke, бренд, марка, производитель, ブランド, ブランド名,
        品牌, 브랜드"""
    ),
    "category": names(
        """category, category name, category path, item category, product category, categories,
        ebay category 1 name, category 1, product type, item type, kategorie, catégorie, categoría,
        categorie, kategoria, kategori, категория, カテゴリ, カテゴリー, 分类, 카테고리, type"""
    ),
    "department": names("department, parent category, parent category name, main category"),
    "subcategory": names(
        "subcategory, category 2, unterkategorie, sous-catégorie, subcategoría, подкатегория"
    ),
    "condition": names(
        """condition, item condition, item condition id, condition id, cond, zustand,
        artikelzustand, état, condición, condizione, condizioni, conditie, staat, condição, stan,
        skick, состояние, 商品の状態, 状態, 成色, nwt, new with tags, estado, state,
        grade, status"""
    ),
    "shipping": names(
        """who pays shipping, shipping paid by, shipping payer, who pays postage, postage paid by,
        free shipping, free postage, free delivery, seller pays shipping, buyer pays shipping,
        shipping, postage, delivery, versand, livraison, envío, spedizione, доставка,
        shipping payer name, shipper name, 配送料の負担"""
    ),
    "price": SOLD_PRICE + PLAIN_PRICE + ASKING_PRICE + VAGUE_PRICE,
    "deal_probability": names("deal probability"),
    "date": names(
        """sold date, date sold, sale date, date of sale, sold on, sold at, order date, sold,
        when sold, month sold, transaction date, date, paid date, date paid, end date,
        verkaufsdatum, verkauft am, datum, date de vente, fecha de venta, fecha, data di vendita,
        data da venda, data, verkoopdatum, tarih, дата продажи, дата, 売却日, 販売日, 購入日時,
        日付, 日期, 날짜, listing date, date listed, listed date, listed on, posted, date posted,
        created at, created, timestamp"""
    ),
    "photo": names(
        """photo, image, picture, photo file, image file, image name, image id, image path,
        photos, images, pictures, fotos, bilder, filename, img, foto, bild, imagen, фото, 画像"""
    ),
    "id": names(
        """id, test id, train id, item id, listing id, ad id, product id, item number, item no,
        sku, artikelnummer"""
    ),
    "cost": names(
        """cost, item cost, cost price, unit cost, my cost, cost of goods, cogs, purchase price,
        purchase cost, buy price, buy cost, bought for, price paid, paid, einkaufspreis, ek,
        prix d'achat, coût, costo, coste, precio de compra, inkoopprijs, custo, себестоимость,
        цена закупки, 仕入れ値, 仕入価格, 原価"""
    ),
    "quantity": names(
        """quantity, qty, quantity sold, qty sold, lineitem quantity, units, available quantity,
        quantity available, stock, in stock, menge, anzahl, stückzahl, quantité, cantidad,
        quantità, aantal, quantidade, ilość, количество, 数量, 個数"""
    ),
    "currency": names(
        """currency, currency code, price currency, price currency code, transaction currency,
        währung, devise, moneda, valuta, moeda, waluta, валюта, 通貨"""
    ),
    "status": names(
        """status, order status, sale status, item status, listing status, financial status,
        transaction type, payment status, sold, is sold, sold out, verkauft, vendu, vendido,
        venduto, verkocht, availability, outcome, result, type, typ, state, statut, estado, stato,
        статус, ステータス, 状态, 상태"""
    ),
    "cancelled": names(
        """canceled date, cancelled date, cancelled at, canceled at, cancelled, canceled, returned,
        return, cancelled or failed, storniert, retoure"""
    ),
    "order": names(
        """order id, order number, order no, order, order ref, bestellnummer, numéro de commande,
        número de pedido, номер заказа, 注文番号"""
    ),
    "refund": names(
        """refund, refunds, refunded, refund amount, refunded amount, amount refunded,
        refunded to buyer amount, erstattung, rückerstattung, remboursement, reembolso"""
    ),
    "postage": names(
        """buyer shipping fee, buyer shipping cost, buyer shipping, shipping charged,
        shipping paid by buyer, buyer paid shipping"""
    ),
    "discount": names(
        """discount, discounts, discount amount, item discount, line discount, discount percent,
        discount pct, discount rate, rabatt, remise, réduction, descuento, sconto, korting,
        desconto, rabat, скидка, 値引き, 割引"""
    ),
    BUNDLE: names("bundle, bundle order, bundled"),
    OFFER: names("offer, offer order, accepted offer, offer accepted, best offer accepted"),
}
# Not used to find the header row, since words such as "Listed" may be cells too.
MORE_HEADERS = {
    "sold": names("sold, is sold, sold out, verkauft, vendu, vendido, venduto, verkocht"),
    SITE: names(
        """sold platform, marketplace, site, sold via, sold where, where sold, selling site,
        sales channel, channel, venue, platform, plattform, sold on, sold at, listed on, where"""
    ),
    "list_price": ASKING_PRICE,
    "listed": names(
        """listed date, listing date, date of listing, date listed, listed on, list date,
        start date, listed, date added, added, added on, date posted, posted on, date created,
        eingestellt am"""
    ),
    "in_stock": names(
        """quantity left, qty left, available quantity, quantity available, qty available,
        in stock, stock, remaining, on hand"""
    ),
    "days_listed": names(
        "number of days listed, days listed, days active, days on market, age in days"
    ),
    "watchers": names(
        """watchers, watching, watch count, likes, like count, hearts, favorites, favourites, favs,
        faves, saves"""
    ),
    "sold_so_far": names("sold quantity, quantity sold"),
    "sku": names(
        """sku, custom label, custom label (sku), listing sku, item sku, lineitem sku, variant sku,
        seller sku"""
    ),
    "listing_id": names(
        "item id, item number, ebay item id, listing id, 商品ID, artikelnr, artikelnummer"
    ),
    "variation": names(
        "variation details, relationship details, variantendetails, variations, variation"
    ),
    "transaction": names("transaction id"),
    "sale_format": names("format, listing format, listing type, angebotsformat"),
    "payout": names(
        """payout, net payout, net earnings, net proceeds, order earnings, your earnings,
        proceeds, net amount, amount received, paid out, take home, auszahlung"""
    ),
    "fees": names("total fees, fees total, all fees, fees, fee, gebühren, frais, comisión"),
    "shipping_cost": names(
        """shipping expenses, shipping cost, shipping costs, postage cost, label cost,
        shipping label, shipping paid, postage paid, seller shipping, shipping, postage, label,
        versandkosten, porto"""
    ),
}

# Words that identify a role in a header that is on no list.
ROLE_WORDS = {
    "title": any_of(
        """*title, item name, product name, listing name, article name, car name, book name,
        game name, card name, model name, titel, titre, título, titolo"""
    ),
    "description": any_of("*description*, *beschreibung, descripción, descrizione, описание"),
    "brand": any_of("brand"),
    "category": any_of("*category"),
    "condition": any_of("*condition"),
    "price": any_of("*price, price*, *preis, prix, precio, prezzo, *prijs, preço, цена, 価格"),
    "date": any_of("date, *datum, fecha, дата"),
    "quantity": any_of("qty, quantity"),
    "status": any_of("*status, statut"),
    "listed": re.compile(r"^(?=.*\b(date|day|on|when)\b).*\b(list(ed|ing)|posted|added)\b"),
    SITE: any_of("marketplace, platform, site, channel"),
}
_SHIPPING = r"(?=.*\b(ship(ping)?|postage|delivery|labels?)\b)"
_FROM_BUYER = r".*\b(buyers?|customers?|charged|collected|received|income|revenue)\b"
# The same for the roles that are charges themselves.
CHARGE_ROLE_WORDS = {
    "postage": re.compile(f"^{_SHIPPING}{_FROM_BUYER}"),
    "shipping_cost": re.compile(
        rf"^{_SHIPPING}(?!{_FROM_BUYER}).*\b(costs?|fees?|expenses?|paid|labels?)\b"
    ),
    "fees": re.compile(rf"^(?!{_SHIPPING}|.*\bbuyer).*\b(fees?|commission|fvf)\b"),
    "payout": any_of("payout, proceeds, net earnings, order earnings"),
}
NOT_AN_AMOUNT = any_of(
    """date, id, no, status, type, method, rate, percent*, pct, est, estimate*, expected, potential,
    after, before, less, minus, incl*, with, plus, and, profit, gross, refund*, credit, weight"""
)
# Fees charged on top of the site's own, which a plain "Fees" column holds.
SIDE_FEE_WORDS = any_of("payment, processing, pay*, promot*, ad, boost*, listing, insertion")
# A price under one of these shows that its row sold, where a "Sale price" may be a markdown.
SOLD_FOR_WORDS = any_of("sold, order, hammer, winning, verkauft, vendu, vendido, 売却, 落札, 成交")
SOLD_WORDS = any_of(
    """sold, sale, final, order, verkauf*, vente, vendu, venta, vendita, venda, verkoop*, продаж*,
    売却, 落札"""
)
ASKING_WORDS = any_of("ask*, list*, current, start*, angebot*, demandé, vraag*, 出品")
OTHER_PRICE_WORDS = any_of(
    """retail, original, rrp, msrp, mrp, new, old, was, compare, purchase*, buy, bought, lowest,
    min*, max*, average, avg, estimate*, suggest*, target, drop, range, type, einkauf*, neupreis,
    achat, compra, acquisto, inkoop*, закуп*, 仕入"""
)
CENTS_WORDS = any_of("cent, pence, pennies, centime, céntimo, centesimi, centavo, minor unit")
# How something was sold, which a column called "Type" holds as often as what it is.
SALE_FORMAT_WORDS = any_of(
    """auction*, buy it now, buyitnow, bin, best offer, offer, fixed price, fixedprice, classified,
    store inventory, private, business, dealer, online, in person, cash, auktion, sofort*,
    festpreis, privat, gewerblich, enchère, achat immédiat, particulier, subasta, cómpralo ya, asta,
    compralo subito, veiling, аукцион, オークション, 即決"""
)
LINE_TOTAL_WORDS = any_of("*total, zwischensumme, *totale, subtotaal, gesamt*, gross sales")
CHARGE_WORDS = any_of(
    """fee, *gebühr*, provision, commission, comisión, frais, *tax, tax*, vat, gst, *steuer, mwst,
    tva, iva, total*, subtotal, *summe, gesamt*, net, netto, gross, brutto, earning*, earned,
    profit*, margin*, marge, roi, gewinn, erlös, ganancia, beneficio, bénéfice, payout, proceeds,
    revenue, income, discount*, rabatt, coupon, promo*, refund*, shipping, postage, *versand*,
    porto, delivery, envío, cost, *kosten, balance, комиссия, налог, итого, прибыль, доставка,
    手数料, 利益, 送料, 合計, 税"""
)
# Columns about the sale or the bookkeeping, which are unknown when an item is listed.
AFTERWARDS_WORDS = any_of(
    """id, *uuid, sku, no, number, *nummer, nr, code, ref*, hash, index, unnamed, column, url, link,
    href, upc, ean, isbn, asin, vin, order*, transaction*, invoice, payment, paid, pay, sold, sale,
    sell*, status, ship*, carrier, tracking, date, time, day, month, week, quarter, view, like,
    watcher, bid, offer, feedback, return*, cancel*, note, comment, remark, memo, message, info,
    bin, shelf, amount, value of, worth, currency, band, tier, bucket, who, whom, from, to, by,
    notiz*, bemerkung*, zahlung*, примечани*, комментари*, 備考, メモ"""
)

NUMBER_WORDS = any_of(
    """year, age, mileage, miles, km, kms, kilomet*, odometer, weight, length, width, height, depth,
    diameter, capacity, engine, power, hp, bhp, cc, door, seat, owners, pages, page count, piece,
    carat, ram, storage, memory, battery, screen, inch*, bedroom, room, area, *jahr, gewicht, année,
    poids, año, anno, peso, bouwjaar, год, пробег, вес, 年式, 走行距離"""
)
LABEL_WORDS = any_of(
    """size, colour, color, make, model, variant, trim, material, fabric, style, pattern, gender,
    fuel, petrol, transmission, gearbox, platform, marketplace, format, edition, binding, author,
    artist, publisher, genre, language, series, set, rarity, era, decade, fit, season, grade,
    condition, shape, finish, metal, stone, gemstone, team, sport, league, character, franchise,
    theme, console, system, network, occasion, sleeve, neckline, closure, scale, body, drive, größe,
    groesse, farbe, modell, taille, couleur, matière, modèle, talla, modelo, taglia, colore, maat,
    kleur, tamanho, cor, rozmiar, kolor, размер, цвет, модель, материал, サイズ, カラー"""
)
