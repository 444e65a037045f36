import io
import re
import threading
from datetime import date

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from mercari_core import suggest
from mercari_core.memory import budget as budgets
from mercari_core.memory.budget import MB, SERVER, WAITING, Budget, ServerFullError
from mercari_core.memory.weight import shared, weigh
from mercari_core.runtime import worker
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui import memory
from mercari_core.ui.sell import answer_card
from tests.shop import shop, shop_frame
from tests.workers import wait_for


def visitor(budget, data=0, result=0, idle_minutes=0):
    own = budget.new_holdings()
    own.data["file"] = np.empty(data * MB, np.uint8)
    own.result("model", None, lambda: np.empty(result * MB, np.uint8))
    own.reweigh()
    own.seen -= 60 * idle_minutes
    return own


def test_weight_counts_shared_bytes_once_and_the_servers_own_not_at_all():
    content, array, sales = bytes(MB), np.zeros(MB, np.uint8), shop(20_000)
    copies = [io.BytesIO(content), io.BytesIO(content), array, array[5:]]
    assert weigh(copies) == pytest.approx(2 * MB, rel=0.01)
    assert weigh({"sales": sales}) >= sales.frame.memory_usage(deep=True).sum()
    assert weigh({"sales": shared(sales)}) < 1000


def test_room_is_taken_from_results_then_from_those_longest_away_and_never_from_the_present():
    budget = Budget(kept=200 * MB)
    present, resting = visitor(budget, 40, 10), visitor(budget, 30, 20, idle_minutes=2)
    away, longer = (visitor(budget, 30, idle_minutes=minutes) for minutes in (6, 9))
    newcomer = visitor(budget)
    budget.make_room(newcomer, 25 * MB)
    assert not resting.results and resting.data and away.data and longer.data
    budget.make_room(newcomer, 55 * MB)
    assert longer.was_released and not longer.data and away.data and not away.was_released
    with pytest.raises(ServerFullError):
        budget.make_room(newcomer, 120 * MB)
    assert present.data and present.results and resting.data and away.data


def test_large_uploads_leave_room_for_small_ones_and_a_closed_tab_frees_its_own():
    budget = Budget(kept=200 * MB)
    large, second, small = visitor(budget), visitor(budget), visitor(budget)
    budget.make_room(large, 50 * MB, later=150 * MB)
    with pytest.raises(ServerFullError):
        budget.make_room(second, 55 * MB)
    budget.make_room(second, 49 * MB)
    budget.make_room(small, 10 * MB)
    del large
    budget.make_room(second, 100 * MB)
    assert (second.weight // MB, small.weight // MB) == (100, 10)


def test_a_reload_moves_the_shop_and_its_model_and_leaves_a_comparison_to_be_claimed():
    budget = Budget()
    earlier, reloaded = visitor(budget, 30, 10), budget.new_holdings()
    earlier.data["comparison"] = "scores"
    reloaded.take_over(earlier, "file")
    reloaded.reweigh()
    assert (earlier.weight // MB, reloaded.weight // MB) == (0, 40)
    assert earlier.data == {"comparison": "scores"}


def test_work_waits_for_room_and_an_inner_claim_never_waits_for_its_outer():
    budget, order, is_waiting = Budget(total=100 * MB), [], threading.Event()

    def second():
        with budget.claim(60 * MB, is_waiting.set):
            order.append("second")

    thread = threading.Thread(target=second)
    with budget.claim(60 * MB), budget.claim(500 * MB):
        thread.start()
        assert is_waiting.wait(20)
        order.append("first")
    thread.join(20)
    assert order == ["first", "second"]


def test_a_worker_waits_for_room_and_can_be_cancelled_meanwhile(monkeypatch):
    monkeypatch.setattr(worker, "SERVER", budget := Budget(total=100 * MB))
    with budget.claim(90 * MB):
        kept, dropped = (worker.Worker("tests.worker_tasks:count", [1], name="") for _ in range(2))
        wait_for(lambda: kept.step == dropped.step == WAITING)
        dropped.cancel()
        assert dropped.finished.wait(20) and not kept.finished.is_set()
        assert kept.wait() == [0]


def upload_page():
    from mercari_core.ui.memory import within_budget
    from mercari_core.ui.uploads import sales_upload

    within_budget(lambda: sales_upload("sales", lambda listings: None))


def test_a_visitor_is_refused_or_told_of_a_release_and_can_go_on(monkeypatch):
    for name in ("total", "kept"):
        monkeypatch.setattr(SERVER, name, getattr(SERVER, name))
    monkeypatch.setattr(memory, "HOSTED_KEPT", 100 * MB)
    monkeypatch.setattr(budgets, "SMALL", 0)
    file = "sales.csv", shop_frame(30).to_csv().encode(), "text/csv"
    app = AppTest.from_function(upload_page, default_timeout=120).run()
    other = visitor(SERVER, 100)
    app.file_uploader[0].set_value(file).run()
    assert "no room" in app.warning[0].value and not app.file_uploader
    other.seen -= 600
    app.button[0].click().run().file_uploader[0].set_value(file).run()
    assert other.was_released and "Found 30 listings" in "".join(m.value for m in app.markdown)

    own = app.session_state["_holdings"]
    [held] = own.files.values()
    own.release()
    assert held.content.getvalue() == b""
    assert "were removed" in app.run().warning[0].value
    assert app.button[0].click().run().file_uploader and not app.exception


def page_that_takes_its_file():
    import streamlit as st

    from mercari_core.ui.memory import within_budget

    key = "second" if "taken" in st.session_state else "first"
    within_budget(lambda: st.file_uploader("File", key=key))
    if st.session_state[key]:
        st.session_state["taken"] = {"file": st.session_state[key]}


def test_a_file_outlives_its_uploader_only_where_a_page_has_kept_it(monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    app = AppTest.from_function(page_that_takes_its_file, default_timeout=120).run()
    app.file_uploader[0].set_value(("a.csv", b"title", "text/csv")).run()
    assert len(app.session_state["_holdings"].files) == 1
    assert not app.run().run().session_state["_holdings"].files
    assert app.session_state["taken"]["file"].getvalue() == b"title"


def test_a_hosted_app_learns_from_only_as_much_text_as_it_can_afford(monkeypatch):
    monkeypatch.setattr(memory, "_MOST_TEXT", 500)
    assert memory.description_limit(shop(100)) == 5
    assert memory.description_limit(shop(10)) is None
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    assert memory.description_limit(shop(100)) is None


@pytest.fixture
def hosted_form(market, monkeypatch):
    """The hosted price page of a seller whose boots fetch thirty times the usual."""
    for name in ("total", "kept"):
        monkeypatch.setattr(SERVER, name, getattr(SERVER, name))
    monkeypatch.setattr(memory, "HOSTED_KEPT", 100 * MB)
    monkeypatch.setattr(budgets, "SMALL", 0)
    app = AppTest.from_file(str(APP_DIR / "streamlit_app.py"), default_timeout=120).run()
    store = app.session_state["_holdings"].data["_shop_store"]
    store.add_files([shop_frame(60, scale=30).assign(date=date.today())])
    app.text_input(key="title").set_value("Aurelia red leather boots")
    return app


def list_price(app):
    [shown] = (metric.value for metric in app.metric if metric.label == "List at")
    return int(re.sub(r"\D", "", shown))


@pytest.mark.parametrize("is_open", [True, False])
def test_with_no_room_the_form_answers_from_the_market_until_there_is(hosted_form, market, is_open):
    other, usual = visitor(SERVER, 100), suggest("Aurelia red leather boots", market).list_at
    hosted_form.session_state["_holdings"].data["_shop_store"].is_admitted = is_open
    assert list_price(hosted_form.run()) == usual and "no room" in hosted_form.warning[0].value
    other.release()
    assert list_price(hosted_form.run()) > 5 * usual and not hosted_form.warning


def test_behind_others_work_the_form_answers_first_and_learns_when_its_turn_comes(
    hosted_form, monkeypatch
):
    answered, is_waiting = [], threading.Event()
    monkeypatch.setattr(answer_card, "show_card", lambda model, *_: answered.append(model))

    def work():
        with SERVER.claim(2000 * MB):
            is_waiting.set()
            wait_for(lambda: answered)

    (thread := threading.Thread(target=work)).start()
    assert is_waiting.wait(20)
    hosted_form.run()
    thread.join()
    assert [model.market is not None for model in answered] == [False, True]
