"""What "How our prices did" says of real shops, and what it takes to say it."""

import time
import tracemalloc

from benchmarks.inputs import Inputs
from benchmarks.measure import report
from mercari_core.pricer.cache import cached_model
from mercari_core.selling.today.backtest import backtest, score
from mercari_core.shop.visitor import VisitorStore

SHOPS = {
    "Vendoo": ["vendoo"],
    "Poshmark": ["poshmark_sales"],
    "five files": [
        *("vendoo", "poshmark_sales", "etsy_sold_items"),
        *("ebay_transactions", "ebay_transactions_2026"),
    ],
}


def on_real_shops(inputs: Inputs) -> None:
    """The score, the processor time and the most memory allocated."""
    if inputs.data is None:
        report("How our prices did", "left out: name the real files' folder with --data")
        return
    market = cached_model()
    for name, files in SHOPS.items():
        store = VisitorStore()
        store.add_files(inputs.data / "sellers" / f"{file}.csv" for file in files)
        started = time.process_time()
        result = score(backtest(store.shop, market))
        seconds = time.process_time() - started
        assert result is not None
        report(
            f"{name}, {result.sales:,} sales priced",
            f"off by ${result.miss:.2f} (own average ${result.average_miss:.2f}), "
            f"lean {result.lean:+.0%}, {result.held:.0%} in range, {seconds:.1f} s of processor",
        )
    tracemalloc.start()
    backtest(store.shop, market)
    report("Most memory allocated for the last", f"{tracemalloc.get_traced_memory()[1] >> 20} MB")
    tracemalloc.stop()
