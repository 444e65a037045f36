from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import mercari_core as mc
from mercari_core.selling.today.provenance import describe_training, training_facts
from mercari_core.stats.metrics import error
from tests.shop import shop


def test_a_saved_model_says_when_and_on_what_it_learnt_and_how_well(shop_model, tmp_path):
    mc.save_model(shop_model, tmp_path / "shop.mercari")
    facts = training_facts(mc.load_model(tmp_path / "shop.mercari"))
    assert datetime.now(UTC) - datetime.fromisoformat(facts["trained_at"]) < timedelta(hours=2)
    assert (facts["trained_on"], facts["training_rows"]) == ("Shop", 1500)
    fresh = shop(1500, seed=9)
    on_fresh_rows = error(fresh.frame["price"], shop_model.predict(fresh))
    assert facts["held_out_error"] == pytest.approx(on_fresh_rows, rel=0.12)
    assert f"(RMSLE) was {facts['held_out_error']:.3f}" in describe_training(shop_model)


def test_no_error_is_claimed_from_a_few_rows_or_for_an_old_file():
    old = mc.load_model(min((Path(__file__).parent / "stored" / "format-1").glob("*.zip")))
    for model, said in [(mc.train(shop(8)), "too few"), (old, "kept no date")]:
        assert training_facts(model)["held_out_error"] is None
        assert said in describe_training(model)
