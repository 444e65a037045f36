"""Setting up a comparison on the Models page, and watching it run."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.charts.model_errors import loss_curves
from mercari_core.comparison.comparison_plan import FEWEST_ROWS, ComparisonPlan, usual_models
from mercari_core.comparison.job import HOSTED_LIMITS, Job
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.models.catalog import ENTRIES, title_of
from mercari_core.money import counted
from mercari_core.ui.analyse.choices import remembered
from mercari_core.ui.analyse.comparison_state import Runs
from mercari_core.ui.state import is_hosted
from mercari_core.ui.widgets import plain, show_chart

FIRST_ROWS = 5000
MOST_FOLDS, MOST_TRIALS = 20, 100
_SPLITS = {"auto": "Automatic", "by-date": "By date", "holdout": "Holdout", "k-fold": "K-fold"}


def show_plan_form(listings: Listings, runs: Runs) -> None:
    """Ask what to compare, and start it."""
    with st.form("comparison", border=False):
        models = st.pills(
            "Models",
            [entry.name for entry in ENTRIES if not entry.obstacle(listings)],
            selection_mode="multi",
            default=usual_models(listings),
            format_func=title_of,
            **remembered("models"),
        )
        with st.expander("Rows, split and other settings"):
            choices = _ask_rows(listings) | _ask_search() | _ask_additions(listings)
        submitted = st.form_submit_button(
            "Run comparison", type="primary", disabled=runs.is_running
        )
    if is_hosted():
        st.caption(
            f"This shared server compares up to {HOSTED_LIMITS.rows:,} rows, for one visitor at "
            "a time. A run stops soon after you close the app."
        )
    if submitted:
        try:
            limits = HOSTED_LIMITS if is_hosted() else None
            runs.start(partial(Job, listings, ComparisonPlan(tuple(models), **choices), limits))
        except InputError as error:
            st.error(plain(error), icon=":material/error:")
        else:
            st.rerun()


def _ask_rows(listings: Listings) -> dict[str, Any]:
    most = min(len(listings), HOSTED_LIMITS.rows) if is_hosted() else len(listings)
    splits = [name for name in _SPLITS if name != "by-date" or listings.has("date")]
    across = st.columns(3)
    rows = across[0].number_input(
        f"Rows, up to {most:,}",
        FEWEST_ROWS,
        most,
        min(most, FIRST_ROWS),
        1000,
        **remembered("rows"),
    )
    split = across[1].selectbox(
        "Split",
        splits,
        format_func=_SPLITS.__getitem__,
        help="Automatic tests on the latest sales where they are dated, "
        "and otherwise on a random fifth, or on every row in turn if that is too few.",
        **remembered("split"),
    )
    most_folds = HOSTED_LIMITS.folds if is_hosted() else MOST_FOLDS
    folds = across[2].number_input("Folds, for k-fold", 2, most_folds, 5, **remembered("folds"))
    return {"rows": rows, "split": None if split == "auto" else split, "folds": folds}


def _ask_search() -> dict[str, Any]:
    across = st.columns(3)
    kind = across[0].selectbox(
        "Search for settings",
        ["None", "Randomised", "Grid"],
        help="Each setting is cross-validated within the training rows, so a run takes far longer.",
        **remembered("search_kind"),
    )
    most = HOSTED_LIMITS.trials if is_hosted() else MOST_TRIALS
    trials = across[1].number_input("Trials, if randomised", 1, most, 5, **remembered("trials"))
    return {"tune": trials if kind == "Randomised" else 0, "grid": kind == "Grid"}


def _ask_additions(listings: Listings) -> dict[str, Any]:
    choices: dict[str, Any] = {
        "learning_curve": st.checkbox("Draw the learning curve", True, **remembered("curve"))
    }
    if listings.extras_of("photo"):
        choices["photo_gain"] = st.checkbox(
            "Compare text only against text plus photos", True, **remembered("photo_gain")
        )
    if not is_hosted() and any(e.takes_vectors and not e.obstacle() for e in ENTRIES):
        vectors = st.file_uploader(
            "GloVe or fastText vectors for the nets (optional)", ["txt", "vec"]
        )
        choices["vectors"] = vectors.getvalue() if vectors else None
    return choices


@st.fragment(run_every=1)
def show_running(job: Job, metric: str) -> None:
    """Progress, the latest loss curve and the scores so far, until the job ends."""
    if job.finished.is_set():
        st.rerun()
    with st.container(border=True):
        waiting = f"Waiting for {counted(job.ahead, 'other comparison')} to finish"
        st.progress(job.share, plain(waiting if job.ahead else job.step))
        st.button("Cancel", icon=":material/stop_circle:", on_click=job.cancel)
        curve, scores = st.columns([2, 1])
        for model, points in list(job.losses.items())[-1:]:
            section = loss_curves(title_of(model), metric, points)
            with curve:
                show_chart(section.figure, section.finding, key="live_loss")
        with scores:
            _show_scores_so_far(job, metric)


def show_stopped(job: Job, metric: str) -> None:
    """Why a job has no result, and the models that it had scored by then."""
    st.warning(plain(f"{job.problem} This run has no leaderboard."), icon=":material/stop_circle:")
    _show_scores_so_far(job, metric)


def _show_scores_so_far(job: Job, metric: str) -> None:
    rows = [
        (title_of(model), round(sum(errors) / len(errors), 4), len(errors))
        for model, errors in list(job.fold_errors.items())
        if errors
    ]
    if rows:
        table = pd.DataFrame(rows, columns=["Model", metric, "Folds done"]).sort_values(metric)
        st.dataframe(table, hide_index=True, alt="Scores so far")
