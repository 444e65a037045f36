"""The joint model's speed, and whether the price index finds a fall planted in real titles."""

import time

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from benchmarks.inputs import Inputs
from benchmarks.measure import mercari, report
from mercari_core.analysis.joint_model import fit_joint_model
from mercari_core.analysis.price_index import fit_index
from mercari_core.analysis.view import View
from mercari_core.data.sample import load_sample
from mercari_core.listings import Listings

MONTHS, FALL, DRAWS = 6, 0.8, 30


def drivers_and_index(inputs: Inputs) -> None:
    """Both on the sample, and the index on recent sales, which the market has not seen."""
    sample = load_sample()
    report("mercari drivers, sample", str(mercari("drivers", "--json")))
    started = time.process_time()
    fit_joint_model(View.of(sample))
    report("The joint model alone, with its imports", f"{time.process_time() - started:.1f} CPU s")

    frame = _with_dearness(sample.frame)
    games = frame[frame["category"].str.startswith("Electronics/Video Games", na=False)]
    pools = [("Video games", games, 1000), ("All goods", frame, 3000)]
    if inputs.data:
        recent = pd.read_csv(inputs.data / "recent" / "sales.csv")
        menswear = recent.loc[recent["source"] == "ebay_menswear_2021", ["title", "price"]]
        pools.append(
            ("eBay menswear", _with_dearness(menswear.sample(frac=1, random_state=0)), 3000)
        )
    for name, pool, rows in pools:
        _planted_fall(f"{name}, {rows:,} rows", pool, rows)


def _with_dearness(frame: pd.DataFrame) -> pd.DataFrame:
    """Half the rows, each with how dear the other half says that it is.

    So no row's own noise sets its date.
    """
    others, frame = frame[: len(frame) // 2], frame[len(frame) // 2 :]
    words = TfidfVectorizer()
    guide = Ridge().fit(words.fit_transform(others["title"]), np.log(others["price"]))
    return frame.assign(dearness=guide.predict(words.transform(frame["title"])))


def _planted_fall(name: str, pool: pd.DataFrame, rows: int) -> None:
    changes = []
    for seed in range(DRAWS):
        drawn = pool.sample(rows, random_state=seed)
        order = drawn["dearness"] + np.random.default_rng(seed).normal(0, 1.5, rows)
        month = pd.qcut(order, MONTHS, labels=False)
        dated = drawn.assign(
            date=pd.to_datetime({"year": 2024, "month": month + 1, "day": 15}),
            price=drawn["price"] * FALL ** (month / (MONTHS - 1)),
        )
        changes.append(fit_index(View.of(Listings(dated))).change(0, MONTHS - 1))
    raw, found = np.expm1(np.mean([(each.total, each.slope) for each in changes], axis=0))
    low, high = np.expm1(np.mean([(each.low, each.high) for each in changes], axis=0))
    held = sum(each.low < np.log(FALL) < each.high for each in changes)
    report(
        f"A planted {FALL - 1:+.0%} as the mix drifts: {name}",
        f"raw {raw:+.0%}, index {found:+.0%} ({low:+.0%} to {high:+.0%}), "
        f"inside {held} of {DRAWS} intervals",
    )
