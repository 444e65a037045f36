"""Draw a suggestion: the answer first, and its detail folded below."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.charts.suggestion import asking_price_figure, comparables_figure, reasons_figure
from mercari_core.money import is_dollars
from mercari_core.pricer.model import PriceModel
from mercari_core.selling import sentences
from mercari_core.selling.pricing import Terms
from mercari_core.selling.suggestion import Suggestion
from mercari_core.shop.fees import fee_groups, schedule, take_home, usual_marketplace
from mercari_core.ui.sell.listing_form import field_key
from mercari_core.ui.state import active_listings
from mercari_core.ui.widgets import plain, show_chart, show_table

_FOLDED = ("Brand", "Category", "Shipping", "Buyer paid")
# By whether a sale is the seller's own (None without a market to tell it from) and was bundled.
_SALES = {
    (True, False): "Yours",
    (True, True): "Yours, in a bundle",
    (False, False): "Market",
    (None, True): "Part of a bundle",
}
_BADGES = {"strong": "green", "some": "blue", "weak": "orange"}


def show_suggestion(model: PriceModel, answer: Suggestion, terms: Terms) -> None:
    """Everything known about the listing; with no evidence, only why there is no price."""
    if answer.evidence == "none":
        st.warning(
            plain(f"Evidence: none. {sentences.evidence_note(answer)}"), icon=":material/help:"
        )
        return
    _show_headline(model, answer, terms)
    _show_categories(answer)
    if len(answer.asking_prices) > 1:
        show_chart(*asking_price_figure(answer), key="asking_prices")
    if len(answer.comparables):
        st.subheader("Similar sold listings" if model.sales.sold else "Similar ads", anchor=False)
        if "buyer_paid" in answer.comparables:
            footing = "include" if answer.seller_pays else "leave out"
            st.caption(f"Like the suggestion, these prices {footing} postage.")
        columns = _comparables_columns(answer, answer.comparables.head(sentences.FIRST_COMPARABLES))
        first = {h: list(map(plain, cells)) for h, cells in columns.items() if h not in _FOLDED}
        st.table(
            pd.DataFrame(first),
            border="horizontal",
            hide_index=True,
            alt="The most similar listings",
        )
        if (more := _fold("All similar listings", "scatter_plot")).open:
            with more:
                if answer.list_at is not None:
                    show_chart(*comparables_figure(answer), key="comparables_chart")
                table = pd.DataFrame(_comparables_columns(answer, answer.comparables))
                show_table(table, "Similar listings", key="comparables")
    if len(answer.reasons) and (why := _fold("Why", "lightbulb")).open:
        with why:
            show_chart(*reasons_figure(answer), key="reasons")
            st.caption(
                "Each bar leaves out one thing and asks the model again, so they don't add up."
            )
    has_what_ifs = len(answer.conditions) or answer.other_shipping_list_at
    if has_what_ifs and (what_if := _fold("What if", "swap_horiz")).open:
        with what_if:
            _show_what_if(answer, terms)
    if _has_fees(answer) and (fees := _fold("What you keep on each marketplace", "payments")).open:
        with fees:
            _show_take_home(answer, terms)


def _fold(title: str, icon: str) -> Any:
    """A fold that costs nothing until it is opened."""
    return st.expander(title, icon=f":material/{icon}:", key=f"fold_{icon}", on_change="rerun")


def _has_fees(answer: Suggestion) -> bool:
    return answer.list_at is not None and is_dollars(answer.currency)


def _sale(answer: Suggestion, terms: Terms) -> tuple[float, float, bool, str]:
    """What the fees depend on."""
    group = fee_groups(pd.Series([answer.category], dtype="str"))[0]
    return answer.list_at or 0, terms.postage, answer.seller_pays, group


def _show_headline(model: PriceModel, answer: Suggestion, terms: Terms) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, gap="medium"):
            title = "Chance of a deal" if answer.list_at is None else "List at"
            shown = sentences.amount(answer.list_at or answer.estimate, answer)
            st.metric(title, f":blue[**{plain(shown)}**]", width="content")
            st.metric(
                "Likely range",
                plain(sentences.likely_range(answer)),
                help=sentences.range_caveat(model)
                or "8 in 10 listings like this one end up in this range.",
                width="content",
            )
            if _has_fees(answer):
                site = usual_marketplace(active_listings())
                kept = float(schedule().marketplaces[site].net(*_sale(answer, terms)))
                st.metric(
                    f"You keep on {site}",
                    plain(sentences.amount(kept, answer, cents=True)),
                    width="content",
                )
        assumed = f"Assumed: {' '.join(answer.assumed)}" if answer.assumed else None
        remarks = filter(
            None, [sentences.buyer_pays(answer), sentences.range_caveat(model), assumed]
        )
        badge = f":{_BADGES[answer.evidence]}-badge[Evidence: {answer.evidence}]"
        paragraphs = [f"{badge} {plain(sentences.evidence_note(answer))}"]
        st.markdown("\n\n".join(paragraphs + [f":small[{plain(text)}]" for text in remarks]))
        if _has_fees(answer) and kept < 0:
            st.warning("Fees and postage come to more than this price: you would make a loss.")


def _show_categories(answer: Suggestion) -> None:
    if answer.categories.empty:
        return
    st.markdown("**This title fits differently priced categories. Which is yours?**")
    with st.container(horizontal=True):
        for row in answer.categories.to_dict("records"):
            levels = row["category"].split("/")
            name = f"{levels[0]} › {levels[-1]}" if len(levels) > 1 else levels[0]
            st.button(
                f"{plain(name)}: **{plain(sentences.amount(row['list_at'], answer))}**",
                key=f"pick_{row['category']}",
                on_click=_pick_category,
                args=(row["category"],),
            )


def _pick_category(path: str) -> None:
    st.session_state[field_key("category")] = path
    st.rerun()  # The form lies outside the answer's fragment.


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
        **{name.capitalize(): texts(name) for name in ("brand", "category", "shipping")},
        "Buyer paid": texts("buyer_paid", amount),
    }
    return {header: cells for header, cells in columns.items() if any(cells)}


def _show_what_if(answer: Suggestion, terms: Terms) -> None:
    values = answer.conditions.get("list_at", answer.conditions["estimate"])
    with st.container(horizontal=True):
        for condition, value in zip(answer.conditions["condition"], values, strict=True):
            st.metric(condition, plain(sentences.amount(value, answer)))
    if answer.other_shipping_list_at:
        case = "If the buyer paid for shipping" if answer.seller_pays else "With free shipping"
        price = sentences.amount(answer.other_shipping_list_at, answer)
        postage = sentences.amount(terms.postage, answer, cents=True)
        st.markdown(
            plain(
                f"{case}, list at {price}. With {postage} of postage, that keeps the buyer's "
                "total the same."
            )
        )
        st.caption(
            "Listings that ship free sell for less because they tend to be small, cheap items. "
            "That is no reason to charge less for yours."
        )


def _show_take_home(answer: Suggestion, terms: Terms) -> None:
    cost = st.number_input(
        "What it cost you (optional)",
        0.0,
        1e7,
        None,
        1.0,
        key="item_cost",
        persist_state="page",
        width=240,
    )
    kept = take_home(*_sale(answer, terms), cost)
    if len(losing := kept["marketplace"][kept.get("profit", kept["keep"]) < 0]):
        st.warning(f"At this price you would make a loss on {', '.join(losing)}.")
    if not answer.seller_pays:
        kept = kept.drop(columns="postage")
    headers = {"keep": "You keep", "break_even": "Break-even price"}
    kept = kept.rename(columns=lambda name: headers.get(name, name.capitalize()))
    dollars = dict.fromkeys(kept.columns[1:], st.column_config.NumberColumn(format="dollar"))
    show_table(kept, "What you keep on each marketplace", key="take_home", column_config=dollars)
    st.caption(
        plain(
            f"At a price of {sentences.amount(answer.list_at or 0, answer)}, with US fees as of "
            f"{schedule().as_of} and before sales tax."
        )
    )
