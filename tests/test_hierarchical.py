import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats

from mercari_core.analysis.pooling import MATCHED, RAW, Pooling
from mercari_core.analysis.view import View
from mercari_core.charts.posteriors import describe_bayes
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.runtime.optional import EXTRA_MODULES, has_extra
from mercari_core.stats.hierarchical import OVERALL_SD, HierarchicalModel, PooledFit, Scale
from mercari_core.stats.hierarchical_bayes import fit_bayes

PLANTED = pd.DataFrame(
    {
        "base": [4.0, 4.6, 3.7, 5.0, 4.2, 4.4, 3.9, 4.8],
        "condition": [-0.2, -0.05, -0.1, -0.3, 0.0, -0.15, -0.1, -0.25],
        "shipping": [-0.3, -0.1, -0.5, 0.1, -0.2, -0.4, 0.0, -0.3],
    },
    index=list("ABCDEFGH"),
)


def planted(sizes, noise=0.4):
    random = np.random.default_rng(0)
    category = np.repeat(PLANTED.index, sizes)
    truth = PLANTED.loc[category].reset_index(drop=True)
    condition, shipping = random.integers(1, 6, len(truth)), random.integers(2, size=len(truth))
    line = (
        truth["base"] + truth["condition"] * (condition - 3) + truth["shipping"] * (shipping - 0.5)
    )
    price = np.exp(line + random.normal(0, noise, len(truth)))
    columns = {"category": category, "condition": condition, "shipping": shipping, "price": price}
    return Listings(pd.DataFrame({"title": "item", **columns}))


@pytest.mark.parametrize("comparison", [RAW, MATCHED])
def test_planted_effects_are_recovered(comparison):
    estimates = Pooling.of(View.of(planted(5000))).estimates(comparison)
    for term, truth in PLANTED.items():
        np.testing.assert_allclose(estimates[term]["slope"][truth.index], truth, atol=0.03)


@pytest.mark.filterwarnings("ignore:The MLE may be on the boundary")
def test_the_fit_from_cells_agrees_with_mixedlm_on_rows():
    listings = planted([200] * 6 + [30, 30])
    rows = listings.frame.assign(y=listings.learning_target())
    terms = ["condition", "shipping"]
    rows[terms] -= rows.groupby("category")[terms].transform("mean")
    slopes = {term: f"0 + {term}" for term in terms}
    mixed = smf.mixedlm(
        "y ~ condition + shipping", rows, groups="category", re_formula="1", vc_formula=slopes
    ).fit(method="powell")
    model = HierarchicalModel().fit(listings)
    np.testing.assert_allclose(model.fit_.overall, mixed.fe_params, atol=0.01)
    np.testing.assert_allclose(np.log1p(model.predict(listings)), mixed.fittedvalues, atol=0.03)


def test_the_likelihood_and_its_gradients_are_those_of_the_rows():
    listings = planted(5)
    rows, evidence = listings.frame, Pooling.of(View.of(listings)).sums[RAW]
    scale, group = Scale.of(evidence), np.repeat(range(8), 5)
    slopes = rows[["condition", "shipping"]].astype(float)
    x = np.c_[np.ones(40), slopes - slopes.groupby(group).transform("mean")]

    def on_rows(values):
        covariance = (OVERALL_SD * scale.sd) ** 2 * x @ x.T + np.diag(values[3:][group] ** 2)
        covariance += (group[:, None] == group) * (x * values[:3] ** 2 @ x.T)
        normal = stats.multivariate_normal(np.full(40, scale.mean), covariance)
        return normal.logpdf(np.log(rows["price"]))

    first, second = np.random.default_rng(0).uniform(0.1, 0.6, (2, 11))
    fit, other = (PooledFit.given(evidence, scale, at[:3], at[3:]) for at in (first, second))
    gain = on_rows(first) - on_rows(second)
    assert fit.log_likelihood - other.log_likelihood == pytest.approx(gain)
    gradient = np.concatenate(fit.gradients(evidence, first[:3], first[3:]))
    np.testing.assert_allclose(gradient, optimize.approx_fprime(first, on_rows, 1e-6), atol=0.01)


def test_a_tiny_category_leans_on_the_others():
    odd = pd.DataFrame({"title": "item", "category": "Z", "condition": [2, 3], "price": [40, 110]})
    listings = Listings(pd.concat([planted(300).frame, odd]))
    slopes = Pooling.of(View.of(listings)).estimates(RAW)["condition"]
    widths = slopes["high"] - slopes["low"]
    assert -0.2 < slopes["slope"]["Z"] < 0
    assert widths["Z"] > 3 * widths["A"]


@pytest.mark.parametrize(
    "missing", [["condition"], ["shipping"], ["category"], ["condition", "shipping", "category"]]
)
def test_a_missing_column_counts_as_average(missing):
    listings = planted(300)
    lacking, truth = listings.without(*missing), listings.learning_target()
    for model in (HierarchicalModel().fit(listings), HierarchicalModel().fit(lacking)):
        errors = np.log1p(model.predict(lacking.without("price"))) - truth
        assert abs(errors.mean()) < 0.02
        assert errors.std() < truth.std() * (1.001 if len(missing) == 3 else 0.98)


def test_it_learns_deal_probability():
    frame = planted(300).frame
    ads = Listings(frame.assign(deal_probability=frame["condition"] < 3), target=Target.DEAL)
    chances = HierarchicalModel().fit(ads).predict(ads)
    assert 0 <= chances.min() < chances.max() <= 1
    assert np.corrcoef(chances, ads.learning_target())[0, 1] > 0.8


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(EXTRA_MODULES, "bayes", ("no_such_module",))
    with pytest.raises(InputError, match=r"pip install .*\[bayes\]"):
        fit_bayes([])


@pytest.mark.skipif(not has_extra("bayes"), reason="Needs the extra bayes.")
def test_advi_and_nuts_recover_planted_effects_and_cover_single_prices():
    listings = planted([200_000, 20_000] + [3000] * 6, noise=0.3)
    view = View.of(listings)
    model = Pooling.of(view)
    fit = fit_bayes(model.sums)
    assert "pymc" not in sys.modules
    assert fit.r_hat < 1.02
    assert fit.divergences < 10
    assert fit.elbo[-100:].mean() > fit.elbo[:100].mean()
    closed_form = model.estimates(RAW)["condition"]
    for draws in fit.draws.values():
        terms = draws.terms[:, RAW]
        np.testing.assert_allclose(terms.mean(axis=0), PLANTED, atol=0.04)
        widths = np.ptp(np.quantile(terms[..., 1], [0.025, 0.975], axis=0), axis=0)
        np.testing.assert_allclose(widths, closed_form["high"] - closed_form["low"], rtol=0.25)
        ranges = model.predictive_ranges(draws, 8).rename_axis("category").reset_index()
        rows = listings.frame.merge(ranges)
        assert rows["price"].between(rows["low"], rows["high"]).mean() == pytest.approx(
            0.8, abs=0.01
        )
    sections = describe_bayes(view, model, fit)
    assert [len(section.figure.data) for section in sections] == [1, 2, 2, 2]
