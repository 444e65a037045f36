import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mercari_core.analysis import distributions, length_and_tone, quality, summaries, tiers, trends
from mercari_core.analysis.view import Filters, View
from mercari_core.charts import categories, drivers, factors, market_map, prices
from mercari_core.charts.length_and_tone import correlation_matrix
from mercari_core.charts.overview import at_a_glance
from mercari_core.charts.trends import date_axis, listings_by
from mercari_core.features.sentiment import sentiment
from mercari_core.features.tiers import NO_TIER, BrandTiers, price_tiers
from tests.findings import view_of
from tests.planted import planted_listings


def test_group_quantiles_equal_pandas(small_sample):
    summary = summaries.price_summary(View.of(small_sample), "brand")
    expected = small_sample.frame.groupby("brand")["price"].describe().loc[summary.index]
    assert len(summary) == small_sample.frame["brand"].nunique()
    np.testing.assert_allclose(
        summary[["count", "q1", "median", "q3"]], expected[["count", "25%", "50%", "75%"]]
    )


def test_one_sale_cannot_top_the_price_ranking():
    view = view_of(brand=["Rare", *["Dear", "Cheap"] * 5], price=[900, *[50, 5] * 5])
    minimum = summaries.usual_minimum_count(view, "brand")
    ranked = summaries.by_median(summaries.price_summary(view, "brand"), minimum)
    assert ranked.index.tolist() == ["Dear", "Cheap"]


def test_the_maps_tiles_are_named_add_up_and_say_what_they_filter_by():
    paths = ["A"] * 10 + ["A/Other"] * 90 + ["B/Other/x"] * 96 + ["B/Rare", "B/Odd", "C", "D"]
    tiles = market_map.map_tiles(view_of(category=paths, price=5), ["category_1", "category_2"])
    assert tiles[["name", "count", "parent"]].to_numpy().tolist() == [
        ["All", 200, -1], ["A", 100, 0], ["B", 98, 0], ["2 more", 2, 0],
        ["Other", 90, 1], ["Not stated", 10, 1], ["Other", 96, 2], ["2 more", 2, 2],
    ]  # fmt: skip
    assert tiles["pick"][6] == {"category_1": "B", "category_2": "B/Other"}
    assert tiles["pick"][7] == {"category_1": "B"}


def test_shares_of_ads_and_of_distinct_users_differ():
    view = view_of(
        {"region": "category"},
        region=["North", "North", "North", "South"],
        user=["a", "a", None, "b"],
        deal_probability=[0, 0.3, 0.6, 1],
    )
    north = summaries.demand_summary(view, "region").loc["North"]
    assert north[["share", "user_share", "deal"]].tolist() == pytest.approx([0.75, 0.5, 0.3])


def test_alerts_count_zeros_duplicates_outliers_and_gaps():
    prices = [0, 10, 10, 11, 12, 13, 14, 15, 9000]
    view = view_of(price=prices, id=list("abcdefghi"), brand=["x"] * 4 + [None] * 5)
    counts = quality.alerts(view).groupby("alert")["rows"].sum().to_dict()
    assert counts == {"Zero prices": 1, "Duplicates": 1, "Price outliers": 2, "Often missing": 5}
    nearly_all = quality.alerts(view_of(brand=["x"] + [None] * 999))
    assert nearly_all["detail"].iloc[-1] == "Brand, in 99.9% of listings"


def test_the_profile_follows_the_filters(small_sample):
    view = View.of(small_sample, Filters(labels=(("category", ("Beauty",)),)))
    rows = small_sample.frame.iloc[view.rows]
    profile = quality.column_profile(view)
    assert profile["missing"].tolist() == rows.isna().sum().tolist()
    assert profile["distinct"].tolist() == rows.nunique().tolist()


def test_overlap_counts_values_and_test_rows():
    train, test = view_of(user=["a", "b", "c"]), view_of(user=["a", "a", "a", "z", None])
    assert quality.value_overlap(train, test).loc["User"].tolist() == [3, 2, 1, 0.75]


def test_periods_include_the_quiet_ones_and_weeks_start_on_monday():
    dates = pd.to_datetime(["2024-01-07", "2024-01-08", "2024-03-31", None])
    view = view_of(date=dates, price=[10, 20, 40, 5])
    months = trends.by_period(view, "month")
    assert months["count"].tolist() == [2, 0, 1]
    assert months["median"].dropna().tolist() == [15, 40]
    assert trends.by_period(view, "week").index[:2].day.tolist() == [1, 8]
    assert trends.by_weekday(view)[["Monday", "Sunday"]].tolist() == [1, 2]


def test_a_mistyped_year_adds_one_day():
    dates = pd.to_datetime(["1924-01-07", "2024-01-08", "2024-01-09"])
    assert len(trends.by_period(view_of(date=dates), "day")) == 3


def test_shape_statistics_agree_with_scipy():
    values = np.random.default_rng(0).lognormal(size=20_000)
    assert distributions.skewness(values) == pytest.approx(stats.skew(values))
    points = distributions.probability_points(np.log(values))
    np.testing.assert_allclose(points["observed"], points["normal"], atol=0.1)


def test_prices_that_gather_on_round_amounts_draw_no_comb():
    prices = np.random.default_rng(0).lognormal(2.8, 0.4, 2000)
    for unit in (1, 100):
        rounded = unit * np.where(np.arange(2000) % 4, 5 * np.round(prices / 5), prices.round())
        counts = distributions.histogram(rounded, distributions.round_edges(rounded))["count"]
        assert counts[counts.idxmax() :].is_monotonic_decreasing and len(counts) > 6


def test_tiers_are_quartiles_and_ties_stay_together():
    assert price_tiers(range(1, 9)).tolist() == [0, 0, 1, 1, 1, 1, 2, 2]
    assert price_tiers([5, 5, 5, 5]).tolist() == [1, 1, 1, 1]


def test_brand_tiers_come_from_training_rows_only():
    train = view_of(
        brand=[*np.repeat(list("abcd"), 5), "once"], price=[*np.repeat([1, 5, 6, 50], 5), 999]
    )
    test = view_of(brand=["a", "b", "d", "once", "unseen", None], price=1000)
    assert BrandTiers().fit(train.listings).transform(test.listings).tolist() == [
        "Cheap", "Affordable", "Expensive", NO_TIER, NO_TIER, NO_TIER,
    ]  # fmt: skip
    assert tiers.brand_tier_table(train)["tier"]["d"] == "Expensive"


def test_tier_prices_split_a_brand_by_its_own_quartiles():
    view = view_of(
        brand=["a"] * 4 + ["b"] * 4, price=[1, 2, 3, 4, 50, 60, 70, 80], shipping=[0, 0, 1, 1] * 2
    )
    assert tiers.tier_prices(view, ("b",), "shipping")[
        ["tier", "level", "median"]
    ].to_numpy().tolist() == [
        ["Cheap", "Buyer pays", 50],
        ["Affordable", "Buyer pays", 60],
        ["Affordable", "Seller pays", 70],
        ["Expensive", "Seller pays", 80],
    ]


def test_brands_are_recovered_for_filtered_rows_from_the_whole_table():
    view = view_of(
        title=[f"Patagonia fleece {size}" for size in range(30)] + ["patagonia vest", "vest"],
        brand=["Patagonia"] * 30 + [None, None],
    )
    assert tiers.recovered_brands(view.matching("vest")).to_dict() == {"Patagonia": 1}


def test_sentiment_keeps_the_index_and_scores_missing_text_as_zero():
    scores = sentiment(pd.Series(["Lovely!", "Not good", None, "Lovely!"], index=[5, 6, 7, 8]))
    assert np.sign(scores["compound"]).to_dict() == {5: 1, 6: -1, 7: 0, 8: 1}
    assert scores.loc[6, ["pos", "neg", "neu"]].sum() == pytest.approx(1, abs=0.01)


def test_sentiment_is_not_offered_for_other_scripts():
    assert length_and_tone.sentiment_sample(view_of(title=["Отличный iPhone, торг :)"] * 3)) is None


def test_correlations_equal_pandas(small_sample):
    listings = small_sample.take(range(300))
    frame, matrix = listings.frame, length_and_tone.measures(View.of(listings)).corr()
    logs, described = np.log1p(frame["price"]), frame["description"].dropna()
    assert matrix["Log price"]["Seller pays shipping"] == pytest.approx(
        logs.corr(frame["shipping"])
    )
    warmth = sentiment(described)["compound"]
    assert matrix["Log price"]["Sentiment"] == pytest.approx(logs.corr(warmth))


def test_a_common_value_gets_a_band_of_its_own():
    values = np.array([-0.5] * 5 + [0] * 80 + [0.5] * 15, dtype=float)
    bands = length_and_tone.price_by_band(values, values + 10)
    assert bands["count"].to_dict() == {-0.5: 5, 0: 80, 0.5: 15}


def test_the_map_opens_on_tiles_that_differ_however_deep_the_filter():
    view = view_of(
        category=["Women/Shoes/Boots"] * 12 + ["Women/Shoes/Flats"] * 6,
        brand=["Hunter"] * 7 + ["Frye"] * 11,
        price=[80] * 12 + [20] * 6,
    )
    shoes = market_map.treemap(view)
    assert [list(pick.values())[-1] for pick in shoes.picks[1:]] == [
        "Women/Shoes/Boots", "Women/Shoes/Flats", "Hunter", "Frye", "Frye",
    ]  # fmt: skip
    marker = shoes.figure.data[0].marker
    assert marker.showscale and marker.colors[1] > marker.colors[2]
    boots = market_map.treemap(view.in_categories(["Women/Shoes/Boots"]))
    assert boots.picks[1:] == [{"brand": "Hunter"}, {"brand": "Frye"}]


def test_without_categories_the_map_uses_another_label_or_else_guesses():
    cars = view_of({"make": "category"}, make=["Ford"] * 7 + ["Kia"] * 5, price=range(1, 13))
    assert market_map.treemap(cars).picks[1:] == [{"make": "Ford"}, {"make": "Kia"}]
    titles = ["Matte lipstick"] * 7 + ["Xbox 360 game"] * 5
    guessed = market_map.treemap(view_of(title=titles, price=range(1, 13)))
    assert "guessed from titles. Beauty is the largest category, with 58%" in guessed.finding
    assert not guessed.picks


def test_unbranded_is_not_a_leading_brand():
    view = view_of(brand=["Unbranded"] * 5 + ["Acme"] * 3 + ["Luxe"], price=5)
    assert categories.most_listed(view, "brand").picks == [{"brand": "Acme"}, {"brand": "Luxe"}]
    assert market_map.treemap(view).finding.startswith("Acme is the largest brand, with 33%")


def test_no_headline_rests_on_two_rows():
    view = view_of(brand=["Rare"] * 2 + ["Acme", "Luxe"] * 6, price=[900] * 2 + [10, 30] * 6)
    for build in (categories.highest_priced, categories.price_boxes):
        finding = build(view, "brand").finding
        assert "Luxe" in finding and "Rare" not in finding
    assert factors.first_groups(view, "brand") == ["Acme", "Luxe"]
    assert market_map.treemap(view).finding.endswith("30, of those with 5 or more priced listings.")


def test_a_second_hill_of_prices_is_not_left_off_the_chart():
    cheap = list(range(10, 50)) * 2
    for dear, drawn in [(3, 80), (15, 95)]:
        section = prices.price_distribution(view_of(price=cheap + [800] * dear))
        assert section.table["Listings"].sum() == drawn


def test_ticks_are_spaced_by_time_across_a_gap_in_the_dates():
    months = pd.date_range("2019-01-01", periods=84, freq="MS")
    ticks = date_axis(months.delete(range(26, 78)), "month")["tickvals"]
    assert ticks == ["2019-01-01", "2020-01-01", "2021-01-01", "2025-07-01"]
    assert len(date_axis(months[:6], "month")["tickvals"]) == 6
    ticks = date_axis(months[8:16], "month")["tickvals"]  # February is short.
    assert ticks == ["2019-09-01", "2019-11-01", "2020-01-01", "2020-03-01"]


def test_a_stray_date_is_left_off_the_chart_and_a_quiet_last_month_is_not():
    months = pd.date_range("2025-01-01", periods=7, freq="MS").repeat([50] * 6 + [3])
    section = listings_by(view_of(date=[pd.Timestamp("2015-01-01"), *months]), "month")
    assert list(section.figure.data[0].y) == [50] * 6 + [3]
    assert "the 1 listing dated outside the chart" in section.note


def test_anova_opens_on_boxes_and_its_test_and_names_no_pair_of_goods():
    view = View.of(planted_listings())
    section = factors.groups_section(view, "category")
    frame = view.listings.frame
    groups = [np.log1p(prices) for _, prices in frame.groupby("category")["price"]]
    assert section.numbers["F"] == f"{stats.f_oneway(*groups).statistic:,.1f}"
    assert section.figure.data[1].median == pytest.approx(
        sorted(map(np.median, groups), reverse=True), abs=1e-3
    )
    assert "phone" not in section.finding + drivers.terms_section(view).finding


@pytest.mark.parametrize(
    ("lacking", "second", "rest"),
    [
        ([], "Price trend", ["Price by category", "Price by condition", "Leading brands"]),
        (["date", "category", "brand", "condition", "shipping"], "Price by title word", []),
    ],
)
def test_the_overview_shows_what_the_data_allows(lacking, second, rest):
    cards = at_a_glance(View.of(planted_listings().without(*lacking)))
    assert [card.title for card in cards] == ["Spread of prices", second, *rest]


def test_a_correlation_is_judged_on_the_rows_that_have_both_numbers():
    weights = [1, 3, 2, 4, *[np.nan] * 996]
    view = view_of({"weight": "number"}, price=np.arange(1.0, 1001), weight=weights)
    assert "no clear link" in correlation_matrix(view).finding
