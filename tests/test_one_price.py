"""The form, a file, the command and Python give one listing one price, on every kind of model."""

import tempfile
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mercari_core
from mercari_core.cli import main, predict
from tests.stored import invented

STORED = Path(__file__).parent / "stored"
MODELS = [STORED / "format-1" / "market-and-own.zip", *sorted(STORED.glob("format-2/*.zip"))]
ANSWERS = ["estimate", "low", "high", "list_at", "list_low", "list_high", "evidence"]
WORDS = [*invented.THINGS, *invented.SUBJECTS, *invented.RUSSIAN_THINGS, "Aurleia", "$20", "red"]
NOTHING = [None, "", " ", "--", "-1"]
LISTINGS = st.fixed_dictionaries(
    {
        "title": st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map("\xa0".join),
        "description": st.sampled_from([*NOTHING, "No description yet", *invented.REMARKS]),
        "brand": st.sampled_from([*NOTHING, "N/A", "cobalt", "O’Bright & Co", "Aurleia"]),
        "category": st.sampled_from([*NOTHING, "Women > Shoes > Boots", "Phones", "Sports"]),
        "condition": st.sampled_from([None, "n/a", "new", "4"]),
        "shipping": st.sampled_from([None, "buyer", "seller"]),
    }
)
load = cache(mercari_core.load_model)


@pytest.fixture(scope="module", autouse=True)
def each_model_is_opened_once():
    """Opening takes longer than pricing, so the command does it for the first example only."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(predict, "open_model", cache(predict.open_model))
        yield


@pytest.mark.parametrize("saved", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
@settings(max_examples=3)
@given(fields=LISTINGS)
@example(fields={"title": "red women’s boots", "description": "No description yet"})
def test_every_way_of_asking_gives_the_same_answer(saved, fields):
    if saved.stem == "thorough":
        pytest.importorskip("transformers")
    answer = mercari_core.suggest(model=load(saved), **fields).to_dict()
    frame = pd.DataFrame([fields])
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "stock.csv"), Path(folder, "priced.csv")
        frame.to_csv(file, index=False)
        assert main(["predict", str(file), "--model", str(saved), "--out", str(out)]) == 0
        tables = [pd.read_csv(out), mercari_core.predict(frame, load(saved))]
    for table in tables:
        row = table.iloc[0].dropna().filter(ANSWERS).to_dict()
        said = {name: answer[name] for name in ANSWERS if answer[name] is not None}
        assert row == pytest.approx(said, abs=0.011 if answer["currency"] != "RUB" else 0.00011)
