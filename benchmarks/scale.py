"""Time and memory at Kaggle's full size, on the enlarged sample. Never use it for accuracy."""

from benchmarks.inputs import KAGGLE_TEST_ROWS, SIZES, Inputs
from benchmarks.measure import mercari, report, run_module, seconds
from mercari_core.data.reader import read_inventory, read_sales


def training(inputs: Inputs) -> None:
    """Our training at a tenth of full size and at full size, then the peer's at full size."""
    inputs.model("small")
    for size in ("tenth", "full"):
        ours = mercari("train", inputs.sales(size), "--out", inputs.work / f"{size}.mercari")
        report(f"Training on {SIZES[size]:,} rows, ours", str(ours))
    peer = run_module("benchmarks.peer", inputs.sales("full"))
    report(f"Training on {SIZES['full']:,} rows, peer", str(peer))
    report("Speed against the peer", f"{peer.seconds / ours.seconds:.2f}×")


def pricing_against_peer(inputs: Inputs) -> None:
    """The whole command, against just the peer's two vectorisers on rows that are already read."""
    from benchmarks.peer import Peer

    rows, peer = KAGGLE_TEST_ROWS // 10, Peer()
    file, model, out = inputs.inventory(rows), inputs.model("sample"), inputs.work / "priced.csv"
    peer.features(read_sales(inputs.sales("sample")).listings, fit=True)
    theirs = sum(seconds(peer.features, chunk.listings) for chunk in read_inventory(file))
    report(f"The peer's vectorisers on {rows:,} rows", f"{theirs:.1f} s")
    for flags in ([], ["--kaggle"]):
        ours = mercari("predict", file, "--model", model, "--out", out, *flags)
        report(" ".join(["mercari predict", *flags]), f"{ours}, {theirs / ours.seconds:.2f}×")


def pricing(inputs: Inputs) -> None:
    """`mercari predict` on a tenth of Kaggle's test file and on all of it."""
    out = inputs.work / "priced.csv"
    for size, rows in [
        ("sample", KAGGLE_TEST_ROWS // 10),
        ("sample", KAGGLE_TEST_ROWS),
        ("full", KAGGLE_TEST_ROWS // 10),
    ]:
        run = mercari(
            "predict", inputs.inventory(rows), "--model", inputs.model(size), "--out", out
        )
        report(f"Pricing {rows:,} rows, {size} model", f"{run}, {rows / run.seconds:,.0f} rows/s")
