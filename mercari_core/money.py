"""Format amounts of money, and counts."""

import math

from babel.numbers import format_currency, format_decimal, get_currency_precision

CENTS_BELOW = 100


def is_dollars(currency: str | None) -> bool:
    """Whether amounts are in US dollars, as the fees and postage are."""
    return currency == "USD"


def money(amount: float, currency: str | None, *, cents: bool = False) -> str:
    """Format an amount: `$1,235`, `£4.60`, `₹3,75,000`, or a bare number with no currency.

    Estimates are in whole units. For an amount that was recorded or measured, pass `cents`: they
    are shown where they matter, which is below `CENTS_BELOW` and when there are any.
    """
    return _written(amount, currency, CENTS_BELOW if cents else 0)


def price_tag(amount: float, currency: str | None) -> str:
    """An amount that is to be asked or accepted, with any cents that it has."""
    return _written(amount, currency, math.inf)


def _written(amount: float, currency: str | None, cents_below: float) -> str:
    locale = "en_IN" if currency == "INR" else "en_US"
    pattern = "#,##,##0" if currency == "INR" else "#,##0"
    if abs(amount) < cents_below and _has_cents(amount, currency):
        pattern += ".00"
    elif abs(amount) <= 0.5:
        amount = 0  # Never "-$0".
    if currency is None:
        return format_decimal(amount, pattern, locale)
    # English spells most currencies out; the rouble's own sign is shorter and as clear.
    sign = "₽" if currency == "RUB" else "¤"
    return format_currency(amount, currency, sign + pattern, locale, currency_digits=False)


def _has_cents(amount: float, currency: str | None) -> bool:
    has_cents = currency is None or get_currency_precision(currency) > 0
    return has_cents and round(amount, 2) % 1 != 0


def currency_sign(currency: str | None) -> str:
    """What `money` writes before the digits."""
    return money(0, currency).removesuffix("0")


def exact_money(amount: float, currency: str | None) -> str:
    """An amount to the cent however large, for totals that must match a statement."""
    return format_currency(
        amount, currency or "USD", locale="en_IN" if currency == "INR" else "en_US"
    )


def counted(count: int, noun: str = "listing") -> str:
    """`1 listing` or `1,200 listings`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def and_more(count: int, named: int) -> str:
    """` and 3 more`, to end a list that names only the first few of `count` things."""
    return f" and {count - named:,} more" if count > named else ""
