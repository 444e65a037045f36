"""Check the reader against real files: `python -m benchmarks.readings FOLDER`.

FOLDER holds other people's exports, which are not part of this repository. The expected figures
are those of its README.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from mercari_core.data.reader import Reading, read_inventory, read_sales

MEASURES: dict[str, Callable[[Reading], object]] = {
    "layout": lambda reading: reading.listings.layout,
    "rows read": lambda reading: reading.rows_read,
    "kept": lambda reading: len(reading.listings),
    "currency": lambda reading: reading.listings.currency,
    "sold": lambda reading: reading.listings.sold,
    "median": lambda reading: reading.listings.frame["price"].median(),
    "sum": lambda reading: round(reading.listings.frame["price"].sum(), 2),
    "priced": lambda reading: reading.listings.column("price").count(),
    "dated": lambda reading: reading.listings.column("date").count(),
    "first date": lambda reading: str(reading.listings.frame["date"].min().date()),
    "refunded": lambda reading: reading.listings.skipped.get("refunded in full"),
    "title": lambda reading: reading.columns["title"],
    "best stars": lambda reading: reading.listings.frame["stars"].max(),
    "no deal": lambda reading: round((reading.listings.frame["deal_probability"] == 0).mean(), 2),
    "stated prices": lambda reading: _count(r"£ ?\d", reading.listings.frame),
    "buyers": lambda reading: _count("private.buyer", reading.listings.frame, reading.skipped),
}

EXPECTED: dict[str, dict[str, object]] = {
    "kaggle/test.tsv": {"layout": "kaggle-mercari", "kept": 500, "priced": 0},
    "books/Data_Train.xlsx": {"kept": 4989, "median": 373, "currency": "INR", "best stars": 5},
    "books/Data_Test.xlsx": {"layout": "books", "kept": 300, "priced": 0},
    "avito/train.csv": {"kept": 2000, "priced": 1875, "no deal": 0.64, "currency": "RUB"},
    "avito/test.csv": {"layout": "avito", "kept": 32},
    "photos/listings.csv": {
        "rows read": 3500,
        "currency": "GBP",
        "sold": False,
        "stated prices": 0,
    },
    "sellers/poshmark_sales.csv": {"kept": 807, "sum": 16717, "median": 12, "dated": 807},
    "sellers/ebay_transactions.csv": {"rows read": 374, "kept": 100, "refunded": 3, "median": 20},
    "sellers/etsy_sold_items.csv": {"layout": "etsy", "kept": 1073, "median": 15, "dated": 1073},
    "sellers/depop_sales.csv": {
        "kept": 106,
        "refunded": 1,
        "median": 35,
        "first date": "2023-02-21",
    },
    "sellers/vendoo.csv": {"layout": "vendoo", "kept": 551, "sum": 6486.91, "dated": 551},
    "sellers/ebay_transactions_2026.csv": {"layout": "ebay", "currency": "USD"},
    "sellers/ebay_listings_sales.csv": {"layout": "ebay-listings-sales", "kept": 99, "median": 20},
    "sellers/ebay_active_listings.csv": {"rows read": 40, "kept": 17, "sold": False},
    "sellers/poshmark_inventory.csv": {"layout": "poshmark-inventory", "kept": 740, "sold": False},
    "sellers/mercari_shops_japan.csv": {"kept": 300, "median": 3500, "title": "商品名"},
    # Seven rows hold only -1, which is empty. The README's median, 375,000, counts them as prices.
    "sellers/olx_cars_india.csv": {
        "rows read": 1000,
        "kept": 993,
        "median": 380000,
        "currency": "INR",
    },
}


def _count(pattern: str, *tables: pd.DataFrame) -> int:
    return sum(len(re.findall(pattern, table.to_csv(), re.IGNORECASE)) for table in tables)


def faults(path: Path, expected: dict[str, object]) -> list[str]:
    """How a file's reading differs from the right one."""
    reading = read_sales(path)
    wanted = expected | {"buyers": 0, "inventory rows": reading.rows_read}
    got = {name: MEASURES[name](reading) for name in wanted if name in MEASURES}
    got["inventory rows"] = sum(len(chunk.original) for chunk in read_inventory(path))
    return [
        f"{name} is {got[name]}, not {right}"
        for name, right in wanted.items()
        if got[name] != right
    ]


def main(folder: Path) -> int:
    """Print a line for each file, and fail if any is misread."""
    found = {name: faults(folder / name, expected) for name, expected in EXPECTED.items()}
    for name, wrong in found.items():
        print(f"{name:<36}{'; '.join(wrong) or 'right'}")
    return int(any(found.values()))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
