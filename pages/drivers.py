"""Price drivers: which columns matter, and what shipping and condition do like for like."""

import streamlit as st

from mercari_core.analysis.anova import factor_title, rank_factors
from mercari_core.analysis.covariates import varying_labels
from mercari_core.analysis.periods import default_spans, splits
from mercari_core.analysis.view import column_title
from mercari_core.charts import brands
from mercari_core.charts.drivers import key_drivers, measured_factors, terms_section
from mercari_core.charts.effects import condition_section, shipping_section
from mercari_core.charts.factors import (
    commonest_groups,
    first_factor,
    first_groups,
    groups_section,
    ranking_section,
)
from mercari_core.charts.intervals import CHARTED_GROUPS
from mercari_core.charts.overview import driver_cards
from mercari_core.charts.periods import change_section, where_section
from mercari_core.charts.pooling import pooled_section
from mercari_core.charts.posteriors import bayes_sections
from mercari_core.errors import InputError
from mercari_core.runtime.optional import has_extra, needs_extra
from mercari_core.ui.analyse.choices import (
    choose_dates,
    choose_many,
    choose_one,
    choose_text,
    remembered,
)
from mercari_core.ui.analyse.filters import filtered_view
from mercari_core.ui.analyse.sections import (
    header_with_room,
    result_of,
    show_cards,
    show_finding,
    show_in_pairs,
    show_numbers,
    show_section,
    show_tabs,
)
from mercari_core.ui.widgets import plain

figures_place = header_with_room("Price drivers", "What moves prices, and what only seems to.")
view = filtered_view()
if not view.has("price"):
    st.info("These listings have no prices. Loosen a filter, or name the column on the Data page.")
    st.stop()


def show_joint_model() -> None:
    cards = result_of(driver_cards, view)
    with figures_place:
        show_numbers(result_of(key_drivers, view))
    show_cards(cards)
    if names := measured_factors(view):
        title, nothing = "Every value of one column", "Choose a column"
        if factor := choose_one(
            title, ["", *names], "driver", "", lambda n: column_title(n) or nothing
        ):
            show_finding(terms_section, view, factor)


def show_brands() -> None:
    search = choose_text("Find a brand", "brand_search", "Any part of its name")
    chart, table = st.columns([2, 3], gap="medium")
    with chart:
        show_finding(brands.one_brand, view, search)
    with table:
        show_finding(brands.brand_table, view, search)


def show_periods() -> None:
    try:
        usual = result_of(default_spans, view)
    except InputError as error:
        st.markdown(plain(error))
        return
    with st.container(horizontal=True):
        before, after = (
            choose_dates(title, name, (span.first, span.last))
            for title, name, span in zip(("Then", "Now"), ("before", "after"), usual, strict=True)
        )
        names = splits(view)
        by = choose_one("Split by", names, "split_by", names[0], column_title)
    show_in_pairs(
        result_of(change_section, view, before, after),
        result_of(where_section, view, before, after, by),
    )


def show_factors() -> None:
    if (first := first_factor(view)) is not None:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            factor = choose_one("Group by", list(rank_factors(view)), "factor", first, factor_title)
            labels = result_of(commonest_groups, view, factor)
            usual = result_of(first_groups, view, factor)
            with st.popover("Choose groups", icon=":material/tune:"):
                key = f"anova_groups_{factor}"
                compared = choose_many("Groups to compare", labels, key, usual, CHARTED_GROUPS)
        show_section(result_of(groups_section, view, factor, compared), heading=False)
    show_finding(ranking_section, view)


def show_hierarchical() -> None:
    pooled = result_of(pooled_section, view)
    show_section(pooled)
    if pooled is None or pooled.figure is None:
        return
    if not has_extra("bayes"):
        st.caption(plain(f"Fitting this model by ADVI and NUTS too {needs_extra('bayes')}"))
        return
    # A fit takes a while, so it is asked for once for each set of filters and not on every change.
    asked = st.session_state.setdefault(remembered("bayes_asked")["key"], set())
    if view.key not in asked:
        st.button(
            "Fit by ADVI and NUTS",
            icon=":material/play_arrow:",
            help="Adds posterior densities and ranges for single prices, from PyMC.",
            on_click=asked.add,
            args=(view.key,),
        )
        return
    with st.spinner("Fitting in PyMC…", show_time=True):
        try:
            sections = result_of(bayes_sections, view)
        except InputError:
            asked.remove(view.key)
            raise
    for section in sections:
        show_section(section)


varying = [name for name in varying_labels(view) if name == "brand" or view.varies(name)]
has_shipping, has_condition = "shipping" in varying, "condition" in varying
can_pool = view.has("category") and (has_shipping or has_condition)
show_tabs(
    "drivers",
    {
        "Other things equal": show_joint_model,
        "Brands": show_brands if view.priced().has("brand") else None,
        "Then and now": show_periods if view.priced().has("date") else None,
        "Groups (ANOVA)": show_factors if varying else None,
        "Free shipping": (lambda: show_finding(shipping_section, view)) if has_shipping else None,
        "Condition": (lambda: show_finding(condition_section, view)) if has_condition else None,
        "Advanced": show_hierarchical if can_pool else None,
    },
)
