"""Time and memory at Kaggle's full size, on the enlarged sample. Never use it for accuracy."""

from benchmarks.inputs import KAGGLE_TEST_ROWS, SIZES, Inputs
from benchmarks.measure import mercari, report, run_module


def training(inputs: Inputs) -> None:
    """Our training at a tenth of full size and at full size, then the peer's at full size."""
    inputs.model("small")
    for size in ("tenth", "full"):
        ours = mercari("train", inputs.sales(size), "--out", inputs.work / f"{size}.mercari")
        report(f"Training on {SIZES[size]:,} rows, ours", str(ours))
    peer = run_module("benchmarks.peer", inputs.sales("full"))
    report(f"Training on {SIZES['full']:,} rows, peer", str(peer))
    report("Speed against the peer", f"{peer.seconds / ours.seconds:.2f}×")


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
