"""Draw what lies behind a suggestion: similar sales, and folds of reasons, what-ifs and fees."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.charts.suggestion import asking_price_figure, comparables_figure, reasons_figure
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing import sentences
from mercari_core.selling.listing.category_names import short_paths
from mercari_core.selling.listing.suggestion import Suggestion
from mercari_core.selling.today.no_price import OUTDATED_DEVICE
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.fees import schedule, take_home
from mercari_core.ui.sell.form_state import fill_in
from mercari_core.ui.widgets import plain, show_chart, show_table

_FOLDED = ("Brand", "Category", "Shipping", "Buyer paid")
# By whether a sale is the seller's own (None without a market to tell it from) and was bundled.
_SALES = {
    (True, False): "Yours",
    (True, True): "Yours, in a bundle",
    (False, False): "Market",
    (None, True): "Part of a bundle",
}


def show_detail(model: PriceModel, answer: Suggestion, terms: Terms, cost: float | None) -> None:
    """What lies behind the answer. Where nothing is like the listing, there is nothing to show."""
    has_answer = answer.evidence != "none"
    if not (has_answer or answer.no_price == OUTDATED_DEVICE):
        return
    if len(answer.asking_prices) > 1:
        show_chart(*asking_price_figure(answer), key="asking_prices")
    if len(answer.comparables):
        st.subheader("Similar sold listings" if model.sales.sold else "Similar ads", anchor=False)
        market = (model.market or model).sales
        if market.period and not answer.comparables["date"].notna().all():
            whose = "The market's are" if model.market else "These are"
            paid = ", as buyers paid them with shipping" if market.includes_postage else ""
            st.caption(plain(f"{whose} prices of {market.period}{paid}."))
        columns = _comparables_columns(answer, answer.comparables.head(sentences.FIRST_COMPARABLES))
        first = {h: list(map(plain, cells)) for h, cells in columns.items() if h not in _FOLDED}
        st.table(
            pd.DataFrame(first),
            border="horizontal",
            hide_index=True,
            alt="The most similar listings",
        )
        _fold("All similar listings", "scatter_plot", _show_comparables, answer)
    if not has_answer:
        return
    if len(answer.reasons):
        _fold("Why", "lightbulb", _show_reasons, answer)
    if len(answer.conditions) or answer.other_shipping_list_at:
        _fold("What if", "swap_horiz", _show_what_if, answer, terms)
    if answer.net is not None:
        _fold("What you keep on each marketplace", "payments", _show_take_home, answer, terms, cost)


def _fold(title: str, icon: str, show: Callable[..., None], *arguments: object) -> None:
    """A fold that costs nothing until it is opened."""
    fold = st.expander(title, icon=f":material/{icon}:", key=f"fold_{icon}", on_change="rerun")
    if fold.open:
        with fold:
            show(*arguments)


def _show_comparables(answer: Suggestion) -> None:
    if answer.list_at is not None:
        show_chart(*comparables_figure(answer), key="comparables_chart")
    table = pd.DataFrame(_comparables_columns(answer, answer.comparables))
    show_table(table, "Similar listings", key="comparables")


def _show_reasons(answer: Suggestion) -> None:
    show_chart(*reasons_figure(answer), key="reasons")
    st.caption(
        "Each bar leaves out one thing and asks the model again, so they don't add up. "
        "They are in the prices of the sales that it learnt from."
    )


def show_categories(title: str, answer: Suggestion) -> None:
    """Offer the differently priced categories that the title fits."""
    if answer.categories.empty:
        return
    st.markdown("**This title fits differently priced categories. Which is yours?**")
    names = short_paths(answer.categories["category"].tolist())
    with st.container(horizontal=True, gap="xsmall"):
        for path, price in answer.categories[["category", "list_at"]].itertuples(index=False):
            shown = "no price" if pd.isna(price) else sentences.amount(price, answer)
            st.button(
                f"{plain(names[path])}: **{plain(shown)}**",
                key=f"pick_{path}",
                on_click=fill_in,
                args=(title, {"category": path}),
            )


def _comparables_columns(answer: Suggestion, found: pd.DataFrame) -> dict[str, list[str]]:
    """Each column that has anything in it, as text."""
    given = {name: values.tolist() for name, values in found.items()}

    def texts(name: str, write: Callable[[Any], str] = str) -> list[str]:
        return ["" if pd.isna(value) else write(value) for value in given.get(name, [])]

    amount = partial(sentences.amount, answer=answer)
    owners = given.get("own", [None] * len(found))
    columns = {
        "Price": texts("price", amount),
        "Deal": texts("deal_probability", amount),
        "Title": texts("title"),
        "Condition": texts("condition"),
        "Sale": [_SALES.get(sale, "") for sale in zip(owners, given["bundle"], strict=True)],
        "Date": texts("date", "{:%d %b %Y}".format),
        "Site": texts("site"),
        **{name.capitalize(): texts(name) for name in ("brand", "category", "shipping")},
        "Buyer paid": texts("buyer_paid", amount),
    }
    return {header: cells for header, cells in columns.items() if any(cells)}


def _show_what_if(answer: Suggestion, terms: Terms) -> None:
    values = answer.conditions.get("list_at", answer.conditions["estimate"])
    with st.container(horizontal=True):
        for condition, value in zip(answer.conditions["condition"], values, strict=True):
            st.metric(
                condition, "None" if pd.isna(value) else plain(sentences.amount(value, answer))
            )
    if answer.other_shipping_list_at:
        case = "If the buyer paid for shipping" if answer.seller_pays else "With free shipping"
        price = sentences.amount(answer.other_shipping_list_at, answer)
        postage = sentences.amount(terms.postage, answer, cents=True)
        st.markdown(plain(f"{case}, list at {price}: the label costs {postage}."))


def _show_take_home(answer: Suggestion, terms: Terms, cost: float | None) -> None:
    price = answer.sells_for or 0
    kept = take_home(
        price, terms.postage, answer.seller_pays, str(answer.fee_group), cost, terms.fees
    )
    losing = kept["marketplace"][kept.get("profit", kept["keep"]) < 0]
    if len(losing) and answer.evidence != "weak":
        st.warning(f"At this price you would make a loss on {', '.join(losing)}.")
    if not answer.seller_pays:
        kept = kept.drop(columns="postage")
    headers = {"postage": "Shipping", "keep": "You keep", "break_even": "Break-even price"}
    kept = kept.rename(columns=lambda name: headers.get(name, name.capitalize()))
    dollars = dict.fromkeys(kept.columns[1:], st.column_config.NumberColumn(format="dollar"))
    show_table(kept, "What you keep on each marketplace", key="take_home", column_config=dollars)
    st.caption(
        plain(
            f"On a sale at {sentences.amount(price, answer)}, with US fees as of "
            f"{schedule().as_of} and before sales tax."
        )
    )
