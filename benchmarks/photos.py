"""What photos add to text on the Gumtree ads, and how fast they are read.

`python -m benchmarks.photos FOLDER` takes the folder of real files, and reads `photos/listings.csv`
and `photos/photos.zip` in it. The reader masks prices stated in the text.
"""

import time
from pathlib import Path

import click
import numpy as np
import pandas as pd

from mercari_core.data.reader import read_sales
from mercari_core.listings import Listings
from mercari_core.models.catalog import build
from mercari_core.photos.photo_columns import MISSING, can_embed, with_photo_features
from mercari_core.stats import metrics
from mercari_core.stats.splits import Split, duplicate_groups, k_fold

MODELS = ("default", "lightgbm")
TEXT_ONLY = "text only"


def _misses(model: str, ads: Listings, splits: list[Split]) -> np.ndarray:
    """Each ad's residual from the fold in which it was held out."""
    misses = np.full(len(ads), np.nan)
    for train, test in splits:
        estimates = build(model).fit(ads.take(train)).predict(ads.take(test).without("price"))
        misses[test] = metrics.residuals(ads.frame["price"].iloc[test], estimates)
    return misses


def photo_gains(model: str, inputs: dict[str, Listings], folds: int) -> pd.DataFrame:
    """RMSLE for each input on the same folds, and its paired 95% interval against text only."""
    ads = inputs[TEXT_ONLY]
    splits = k_fold(ads, folds)
    misses = pd.DataFrame({name: _misses(model, each, splits) for name, each in inputs.items()})
    errors = np.sqrt((misses**2).mean())
    resampled = metrics.bootstrap_errors(misses, duplicate_groups(ads))
    low, high = resampled.sub(resampled[TEXT_ONLY], axis=0).quantile([0.025, 0.975]).to_numpy()
    change = errors - errors[TEXT_ONLY]
    return pd.DataFrame({"rmsle": errors, "change": change, "low": low, "high": high})


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rows", type=click.IntRange(50), help="Use only the first ads.")
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True)
def main(folder: Path, rows: int | None, folds: int) -> None:
    """Print photos a second, then each model's cross-validated error with and without photos."""
    folder /= "photos"
    ads = read_sales(folder / "listings.csv").listings
    ads = ads.take(np.arange(len(ads))[:rows])
    inputs = {TEXT_ONLY: ads}
    for name, embed in {"with measures": False, "with measures and embedding": True}.items():
        if embed and not can_embed():
            click.echo("The embedding is left out: it needs the extra deep.")
            continue
        with_photo_features(ads.take([0]), folder / "photos.zip", embed=embed)  # Loads libraries.
        started = time.perf_counter()
        inputs[name] = with_photo_features(ads, folder / "photos.zip", embed=embed)
        seconds, found = time.perf_counter() - started, (inputs[name].frame[MISSING] == 0).sum()
        click.echo(f"{found:,} photos of {len(ads):,} ads {name}: {found / seconds:,.0f} a second")
    gains = pd.concat({model: photo_gains(model, inputs, folds) for model in MODELS})
    click.echo(gains.round(4).to_string())


if __name__ == "__main__":
    main()
