import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import mercari_core as mc
from tests.shop import shop_frame

SALES, FRESH = shop_frame(300), shop_frame(200, seed=1)
X, Y = SALES.drop(columns="price"), SALES["price"]


@pytest.fixture(scope="module")
def fitted():
    return mc.PriceRegressor().fit(X, Y)


def test_it_answers_as_the_product_does_and_survives_pickling(fitted):
    priced = mc.predict(FRESH, mc.train(SALES))
    copy = pickle.loads(pickle.dumps(fitted))
    assert copy.predict(FRESH).tolist() == priced["estimate"].tolist()
    low, high = copy.predict_interval(FRESH.to_dict("records")).T
    assert (low.tolist(), high.tolist()) == (priced["low"].tolist(), priced["high"].tolist())
    assert 0.7 < FRESH["price"].between(low, high).mean() < 0.92


def test_every_row_gets_its_own_estimate_whatever_the_others_hold(fitted):
    rows = FRESH.head(4).astype({"condition": object}).set_axis([7, 7, 3, 1])
    clean = fitted.predict(rows)
    rows.iloc[1, rows.columns.get_loc("title")] = None
    rows.iloc[2, rows.columns.get_loc("condition")] = "see photos"
    messy = fitted.predict(rows.assign(status="cancelled"))
    assert messy[[0, 3]].tolist() == clean[[0, 3]].tolist() and np.isfinite(messy).all()
    assert messy[2] == fitted.predict(rows.iloc[[2]].drop(columns="condition"))[0]
    boots, case = fitted.predict(["Aurelia leather boots", "Cobalt phone case"])
    assert boots > 3 * case


def test_it_works_in_scikit_learns_tools():
    rename = FunctionTransformer(lambda frame: frame.rename(columns={"title": "what"}))
    pipeline = make_pipeline(rename, mc.PriceRegressor(columns={"title": "what"}))
    assert cross_val_score(pipeline, X, Y, cv=2).min() > 0.6
    heavy = np.random.default_rng(0).integers(0, 5, len(X))
    search = GridSearchCV(
        mc.PriceRegressor(),
        {"extras": [(), ("zeta",)]},
        scoring="neg_root_mean_squared_log_error",
        cv=2,
    ).fit(X.assign(zeta=heavy), Y * 1.5**heavy)
    assert search.best_params_ == {"extras": ("zeta",)}


def test_mistakes_raise_what_scikit_learn_expects(fitted):
    for ask in (clone(fitted).predict, clone(fitted).predict_interval):
        with pytest.raises(NotFittedError):
            ask(X)
    for rows, prices in [(X, Y[:9]), (X, Y.mask(Y > 50)), (X, -Y), (X.to_numpy(), Y)]:
        with pytest.raises(ValueError, match=r"inconsistent|0 or more|NaN|must be a frame"):
            clone(fitted).fit(rows, prices)


def test_no_column_changes_y_and_bare_titles_reach_a_title_of_another_name():
    named = X.rename(columns={"title": "name"})
    plain, discounted = (mc.PriceRegressor().fit(x, Y) for x in (named, named.assign(discount=2)))
    assert discounted.model_.sales.frame["price"].sum() == pytest.approx(Y.sum())
    boots, case = plain.predict(["Aurelia leather boots", "Cobalt phone case"])
    assert boots > 2 * case
    with pytest.raises(mc.InputError, match="lacks the column of titles"):
        plain.predict(named.drop(columns="name"))
