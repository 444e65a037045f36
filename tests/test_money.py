import pytest

from mercari_core.money import money, price_tag


@pytest.mark.parametrize(
    ("amount", "currency", "measured", "estimated"),
    [
        (4.6, "GBP", "£4.60", "£5"),
        (4.0, "USD", "$4", "$4"),
        (99.999, "USD", "$100", "$100"),
        (1234.56, "USD", "$1,235", "$1,235"),
        (-0.3, "USD", "-$0.30", "$0"),
        (-0.001, "USD", "$0", "$0"),
        (12.4, "JPY", "¥12", "¥12"),
        (12.4, None, "12.40", "12"),
    ],
)
def test_cents_are_shown_only_where_they_matter(amount, currency, measured, estimated):
    assert (money(amount, currency, cents=True), money(amount, currency)) == (measured, estimated)


def test_a_price_to_ask_keeps_its_cents_however_large():
    assert [price_tag(amount, "USD") for amount in (134.99, 135.0)] == ["$134.99", "$135"]
