"""The parts of `mercari train --thorough` that change the market."""

from pathlib import Path

from mercari_core.cli.options import load_listings
from mercari_core.cli.terminal import note, show_progress
from mercari_core.data.options import ReadOptions


def make_thorough_market(file: Path | None, encoder: str | None, options: ReadOptions) -> None:
    """Learn the market in use, or FILE in the sample's place, and price with it from now on."""
    from mercari_core.markets.in_use import market_model
    from mercari_core.markets.thorough_market import adopt_thorough
    from mercari_core.selling.today.provenance import describe_training

    is_market = file is None and options == ReadOptions()
    adopt_thorough(encoder, None if is_market else load_listings(file, options), show_progress)
    note(describe_training(market_model()))
    note(
        "Market prices now come from the thorough model, in the app too. To go back, run "
        "`mercari train --thorough --undo`."
    )


def go_back_to_quick() -> None:
    """Stop pricing with the thorough model."""
    from mercari_core.markets.thorough_market import use_thorough

    use_thorough(False)
    note("Market prices come from the quick model. The Data page can switch back without training.")
