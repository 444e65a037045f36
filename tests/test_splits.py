import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.stats import metrics
from mercari_core.stats.splits import by_date, duplicate_groups, holdout, k_fold


def titled(titles, **columns):
    return Listings(pd.DataFrame({"title": [str(title) for title in titles], **columns}))


def test_copies_share_a_group_whatever_their_case_id_or_price():
    listings = titled(
        ["Red hat", " red HAT", "Red hat", "Red", "Red hat"],
        description=["wool", "wool", "silk", "hat wool", None],
        price=[5, 9, 5, 5, 5],
        id=list("abcde"),
    )
    assert duplicate_groups(listings).tolist() == [0, 0, 1, 2, 3]


@given(
    st.lists(st.integers(0, 12), max_size=80).filter(lambda t: len(set(t)) > 3), st.integers(0, 9)
)
def test_random_splits_use_every_row_and_keep_copies_together(titles, seed):
    listings, titles = titled(titles), np.array(titles)
    folds = k_fold(listings, 4, seed)
    for train, test in [holdout(listings, seed=seed), *folds]:
        assert len(train) and len(test)
        assert sorted([*train, *test]) == list(range(len(titles)))
        assert not set(titles[train]) & set(titles[test])
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(titles)))


def test_splits_have_the_size_asked_for_and_follow_the_seed():
    listings = titled(range(100))
    assert [len(fold.test) for fold in k_fold(listings)] == [20] * 5
    assert len(holdout(listings, 0.25).test) == 25
    assert set(holdout(listings).test) == set(holdout(listings).test)
    assert set(holdout(listings).test) != set(holdout(listings, seed=1).test)


def test_by_date_tests_the_latest_new_listings():
    dates = pd.to_datetime([f"2024-01-{day:02}" for day in (9, 8, 7, 6, 5, 4, 3, 2)] + [None])
    listings = titled("abcdefgah", date=dates)
    assert by_date(listings, 0.3).test.tolist() == [1, 2]
    assert by_date(listings, 0.3, keep_repeats=True).test.tolist() == [0, 1, 2]
    assert by_date(listings, 0.3).train.tolist() == [3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("split", [holdout, k_fold, by_date])
def test_a_split_that_cannot_be_made_says_so(split):
    with pytest.raises(InputError):
        split(titled("aaaaaa"))


def test_scores_match_a_worked_example():
    found = metrics.scores([9, 99], [9, 9])
    assert found["rmsle"] == pytest.approx(np.log(10) / np.sqrt(2))
    assert (found["mae"], found["within_25"]) == (45, 0.5)
    assert found["r2"] == pytest.approx(-1)
    assert metrics.contest_score(found["rmsle"]) == pytest.approx(1 - np.sqrt(0.5))
    assert metrics.scores([0, 1], [0.5, 0.5], Target.DEAL)["rmse"] == 0.5


def test_ranges_pay_for_width_and_for_misses():
    actual, low, high = [0.3, 0.6], [0.2, 0.2], [0.5, 0.5]
    assert metrics.coverage(actual, low, high) == 0.5
    assert metrics.interval_score(actual, low, high, Target.DEAL) == pytest.approx(0.3 + 0.5)


def test_the_bootstrap_is_paired_and_gains_nothing_from_copies():
    misses = pd.DataFrame({"a": np.random.default_rng(0).normal(size=400)})
    misses["b"] = misses["a"] * 1.01
    once = metrics.bootstrap_errors(misses, range(400))
    assert once["a"].std() == pytest.approx(1 / np.sqrt(2 * 400), rel=0.2)
    assert (once["b"] > once["a"]).all()
    copied = metrics.bootstrap_errors(pd.concat([misses] * 4), np.tile(range(400), 4))
    assert copied.to_numpy() == pytest.approx(once.to_numpy())
