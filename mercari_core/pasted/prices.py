"""Amounts of money in running text, and which of them are no listing's price.

Every repeat in a pattern is bounded, so that a search takes linear time.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from mercari_core.data.values.amounts import currency_code, currency_sign

_CODES = "USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|INR|PLN"
# Rarer codes could be a title's words, and count only before an amount with cents.
_RARE_CODES = "ILS|PHP|MXN|BRL|SEK|NOK|DKK|CZK|HUF|SGD|HKD|ZAR|CNY|RUB|TWD|MYR|THB|AED"
# Other letters before a sign are a size or a word of the title: "XL $45", "Vitamin C $45".
_COUNTRY = r"(?:US|AU|NZ|HK) ?|CA?(?: (?=\$[\d,]{1,9}\.\d\d))?|(?<![^\n+])CA? |A|R|MX"
_SIGN = (
    rf"(?-i:[$£€₹¥₽]|(?<![A-Z])(?:(?:{_COUNTRY})\$|{_CODES}"
    rf"|(?:{_RARE_CODES})(?= ?[\d,]{{1,9}}\.\d\d)))"
)
NUMBER = (
    r"(?:\d{1,3}(?:,\d{3}){1,3}\.\d\d|\d{1,3}(?:[. ]\d{3}){1,3},\d\d"
    # The next line's number may be joined to the cents: "$15.001 bid".
    r"|\d{1,9}[.,]\d\d(?=\d{1,3}(?:%| (?:bid|Gebot|watch|sold)))"
    r"|\d{1,3}(?:(?:,\d\d){0,2}(?:,\d{3}){1,3}|(?:\.\d{3}){1,3})(?!\d)"
    r"|\d{1,9}(?:[.,]\d\d?|(?!\d))(?:[kK]\b)?|\.\d\d)"
)
# The look ahead lets a search pass quickly over what starts no amount.
MONEY = (
    rf"(?=(?-i:[$£€₹¥₽\d.A-Z]))(?>{_SIGN} ?{NUMBER}"
    rf"|(?<![\d.,]){NUMBER} ?(?:[$£€₹¥₽]|(?:{_CODES})\b)(?! ?\.?\d))"
)
AMOUNT = re.compile(MONEY)
HAS_SIGN = re.compile(rf"[$£€₹¥₽]|{_CODES}|{_RARE_CODES}")
# A price with what may follow it: the top of its range, and the price that was struck out.
RUN = re.compile(rf"{MONEY}(?P<range> ?(?:to|bis|à|[-–]) ?{MONEY})?(?: ?{MONEY}){{0,2}}")

_POSTAGE = r"(?:shipping|postage|delivery|p&p|lieferung|versand|livraison|spedizione)"
_PAID_POSTAGE = (
    rf"\+ ?{MONEY}(?! (?:import|tax|buyer|vat|off))(?: ?{_POSTAGE})?"
    rf"|{MONEY} {_POSTAGE}|(?<!free )\b{_POSTAGE}: ?{MONEY}"
)
_FREE_POSTAGE = (
    r"(?:free|gratis|kostenloser?) "
    r"(?:(?:international\w{0,2}|standard|economy|\d[\d-]{0,4} ?(?:days?|tage)) ){0,2}" + _POSTAGE
)
POSTAGE = re.compile(rf"(?i){_PAID_POSTAGE}|{_FREE_POSTAGE}")
_CONVERSION = re.compile(rf"(?i:approx(?:imately|\.)?|\bca\.|etwa|≈)\s?(?P<amount>{MONEY})")
ASIDE = re.compile(
    rf"(?i){_PAID_POSTAGE}|\+ ?{MONEY}|{_CONVERSION.pattern}"
    rf"|{MONEY}(?:\+(?! ?(?:{_SIGN}|\d|{_POSTAGE}))| (?:off(?![- ]white)|rabatt|msrp|rrp"
    r"|(?:with|mit) (?:coupon|code|gutschein)|(?:and|&) (?:up|over|under))\b"
    r"| ?/ ?(?:mo|oz|unit|kg)\b)"
    r"|(?:(?<![a-z])(?:was|msrp|retails?|rrp|uvp|list price|orig(?:inally|\.)?|save|trending at)"
    rf"|^(?:under|over|up to|unter|über)|% off)\b:? ?(?:for |up to )?{MONEY}"
)
_DECIMALS, _GROUPING = re.compile(r"^(.*?)(?:[.,](\d\d?))?$"), re.compile(r"\D")
_PARTS = re.compile(r"(\D*?) ?(\.?\d(?:[\d., ]*\d)?)([kK]?) ?(\D*)")


class Amount(NamedTuple):
    value: float
    currency: str | None


@lru_cache(maxsize=4096)
def read_money(written: str, currency: str | None) -> Amount:
    """One amount, with or without a sign. A sign that `currency` shares stands for it."""
    before, digits, thousands, after = _PARTS.findall(written)[0]
    # No price has three decimals, so the last mark is a decimal one only before fewer digits.
    whole, cents = _DECIMALS.findall(digits)[0]
    number = float(f"{_GROUPING.sub('', whole)}.{cents}0")
    sign = currency_sign(before or after)
    code = currency_code(sign, currency) if sign else currency
    return Amount(number * (1000 if thousands else 1), code)


def amounts_in(text: str, currency: str | None) -> list[Amount]:
    return [read_money(found[0], currency) for found in AMOUNT.finditer(text)]


def without_asides(text: str) -> str:
    """The text with shipping, coupons, filters and former prices replaced by spaces."""
    return ASIDE.sub(lambda aside: " " * len(aside[0]), text)


def postage_in(text: str, price: Amount) -> float | None:
    """The first postage that the text states, unless it is in another currency than the price."""
    if not (stated := POSTAGE.search(text)):
        return None
    postage = next(iter(amounts_in(stated[0], price.currency)), Amount(0.0, price.currency))
    return postage.value if postage.currency == price.currency else None


def converted(price: Amount, text: str, currency: str | None) -> Amount:
    """A foreign price as the page itself converts it to `currency`, if the text does."""
    if price.currency != currency and (conversion := _CONVERSION.search(text)):
        amount = read_money(conversion["amount"], currency)
        if amount.currency == currency and amount.value > 0:
            return amount
    return price
