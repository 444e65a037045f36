"""What the shop's tests do again and again."""

from mercari_core.data.options import ReadOptions
from mercari_core.shop.earnings import Earnings
from tests.exports import export


def add(store, header, *rows, **options):
    return store.add_files([export(header, *rows)], ReadOptions(**options))[0]


def totals(store, *names, currency=None):
    return tuple(Earnings.of(store.shop, currency).totals[name] for name in names)
