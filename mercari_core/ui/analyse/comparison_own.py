"""Scoring a visitor's saved models and predictions on the Models page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from mercari_core.comparison.evaluation import evaluate
from mercari_core.comparison.given_columns import number_columns, read_with_columns
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.data.files.archives import SUFFIXES
from mercari_core.data.options import CHOICES, MB, AmbiguityError, ReadOptions
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.markets.in_use import market_model
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.storage import load_model
from mercari_core.ui.analyse.comparison_results import (
    show_diagnostics,
    show_leaderboard,
    show_scores,
)
from mercari_core.ui.analyse.comparison_state import OWN_SCORES, Choice, visitor_runs
from mercari_core.ui.memory import admitted, room_to_price, room_to_read
from mercari_core.ui.state import is_hosted, kept, latest
from mercari_core.ui.uploads import upload_limits
from mercari_core.ui.widgets import plain

MARKET_MODEL = "The market’s model"


def show_own_scores(listings: Listings) -> None:
    """Ask for models and predictions, and show how they scored."""
    # The uploaders empty when their tab closes, so it is the scores that are kept.
    with st.container(border=True):
        _ask_and_score(listings)
    if (board := kept().get(OWN_SCORES)) is not None:
        st.subheader(plain(f"Scores on {board.data}"), anchor=False)
        show_scores(board)
        show_leaderboard(board, key="own")
        show_diagnostics(board, board.estimated.test)


def _ask_and_score(listings: Listings) -> None:
    limits, (left, right) = upload_limits(), st.columns(2)
    file = left.file_uploader(
        "Sales to score on, with any columns of predictions",
        list(SUFFIXES),
        key=f"scored_file_{listings.key}",
        max_upload_size=limits.file_bytes // MB,
    )
    saved: Sequence[UploadedFile] = []
    if is_hosted():  # A model unpacks into memory that all visitors share.
        right.caption("To score saved models too, run `mercari app` on your own computer.")
    else:
        saved = right.file_uploader(
            "Saved models",
            accept_multiple_files=True,
            key=f"scored_models_{listings.key}",
        )
    try:
        if file is None:
            left.caption(plain(f"Without a file, models are scored on {listings.name}."))
        columns, options = _ask_columns(file) if file else ([], ReadOptions())
        choice = visitor_runs(listings).choice
        if choice and not st.checkbox(plain(f"Score the model in use: {choice.title}"), True):
            choice = None
        with_market = st.checkbox("Score the market’s model too", not (file or choice))
        buttons = st.container(horizontal=True)
        is_scoring = buttons.button("Score", type="primary")
        if len(saved) == 1 and buttons.button("Use this model", icon=":material/check:"):
            visitor_runs(listings).choose(Choice(saved[0].name, load_model(saved[0]), {}))
            st.rerun()
        if is_scoring:
            kept().pop(OWN_SCORES, None)
            with st.spinner("Opening the models…"):
                models = _opened(saved) | ({MARKET_MODEL: market_model()} if with_market else {})
            models |= {choice.title: choice.model} if choice else {}
            kept()[OWN_SCORES] = admitted(_scored(listings, file, columns, options, models))
            st.rerun()  # So that the browser learns that there is something to keep.
    except AmbiguityError as error:
        advice = "Settle it under “How to read the file”."
        st.error(plain(f"{error.question.text} {advice}"), icon=":material/error:")
    except InputError as error:
        st.error(plain(error), icon=":material/error:")


def _ask_columns(file: UploadedFile) -> tuple[list[str], ReadOptions]:
    limits, key = upload_limits(), file.file_id

    def read() -> tuple[list[str], Target, str | None]:
        with room_to_read(file):
            return number_columns(file, ReadOptions(limits=limits))

    numbers, target, guess = latest("scored columns", key, read)
    left, right = st.columns(2)
    actual = left.selectbox(
        f"Actual {target.replace('_', ' ')}",
        numbers,
        numbers.index(guess) if guess in numbers else None,
        key=f"actual_{key}",
    )
    others = [header for header in numbers if header != actual]
    columns = right.multiselect("Columns of predictions", others, key=f"predicted_{key}")
    with st.expander("How to read the file", type="compact"):
        settled: dict[str, Any] = {
            option: st.selectbox(label, CHOICES[option], None, key=f"{option}_{key}")
            for option, label in {"decimal": "Decimal mark", "dates": "Order of dates"}.items()
        }
        settled["currency"] = st.text_input("Currency code", key=f"currency_{key}") or None
    mapping = {target.value: actual} if actual else {}
    return columns, ReadOptions(mapping, limits=limits, **settled)


def _opened(files: Sequence[UploadedFile]) -> dict[str, PriceModel]:
    names = [file.name for file in files]
    return {
        f"{file.name} ({number})" if names.count(file.name) > 1 else file.name: load_model(file)
        for number, file in enumerate(files, start=1)
    }


def _scored(
    listings: Listings,
    file: UploadedFile | None,
    columns: list[str],
    options: ReadOptions,
    models: dict[str, PriceModel],
) -> Leaderboard:
    given, notes = pd.DataFrame(), []
    if file is not None:
        with room_to_read(file):
            reading, given = read_with_columns(file, columns, options, models)
        listings, notes = reading.listings, [f"{reading.summary}.", *reading.notes]
    with room_to_price([listings]):
        board = evaluate(listings, models, given)
    return replace(board, notes=notes + board.notes)
