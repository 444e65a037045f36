"""A frame, a list of dicts and what `read` returns are all the same listings."""

import pandas as pd
import pytest

import mercari_core as mc
from tests.shop import shop_frame

FRAME = shop_frame(12, seed=3)
FORMS = {"frame": FRAME, "dicts": FRAME.to_dict("records"), "listings": mc.read(FRAME)}
ANSWERS = ["title", "estimate", "low", "high", "list_at", "evidence", "problem"]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gets_the_same_prices(shop_model, form):
    priced = mc.predict(FORMS[form], shop_model)
    pd.testing.assert_frame_equal(priced[ANSWERS], mc.predict(FRAME, shop_model)[ANSWERS])
    assert shop_model.predict(FORMS[form]) == pytest.approx(priced["estimate"], abs=0.01)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (["red boots"], "list of dicts"),
        ({"title": "red boots"}, "not as dict"),
        ([{"title": "red boots"}, {"brand": "Cobalt"}], "Row 2 cannot be priced: no title"),
    ],
)
def test_anything_else_is_refused_in_words(shop_model, data, said):
    with pytest.raises(mc.InputError, match=said):
        shop_model.predict(data)
