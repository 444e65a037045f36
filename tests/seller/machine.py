"""A seller who does everything that a shop allows, in any order, and knows the true totals."""

import io
from dataclasses import replace
from datetime import timedelta

import polars as pl
from hypothesis import currently_in_test_context, note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from mercari_core.data.options import ReadOptions
from mercari_core.shop.visitor import VisitorStore
from tests.seller.reports import REPORTS, saved
from tests.seller.trade import BY_HAND, HOOKS, Trade
from tests.seller.truth import LISTINGS, Record, true_totals

# Those where the most can go wrong come up more often.
SITES = [*dict.fromkeys(site for report in REPORTS.values() for site in report.sites)]
SITES += ["eBay", "eBay", "Depop", BY_HAND, BY_HAND, BY_HAND]
ANY = st.integers(0, 999)


def pick(things, number):
    return list(things)[number % len(things)]


def tell(text):
    """Shown only with the history that fails."""
    (note if currently_in_test_context() else print)(text)


class Seller(RuleBasedStateMachine):
    @initialize(sites=st.sets(st.sampled_from(SITES), min_size=1, max_size=2), seed=st.integers())
    def open_a_shop(self, sites, seed):
        self.start(sites, seed)
        self.trade.go_on()
        self.export_a_report(seed, 400, keep_a_copy=True, resaved=False)

    def start(self, sites, seed):
        self.trade, self.store = Trade(sorted(sites), seed), VisitorStore()
        self.sources = [name for name, report in REPORTS.items() if sites & set(report.sites)]
        self.records = {}  # All that any shop was told, by change, oldest first.
        self.counting = set()
        self.sale_of = {}  # By the shop's keys.
        self.downloads, self.backups, self.checked = [], [], None

    @rule(
        which=ANY,
        days=st.sampled_from([0, 60, 400]),
        keep_a_copy=st.booleans(),
        resaved=st.booleans(),
    )
    def export_a_report(self, which, days, keep_a_copy, resaved):
        source = pick(self.sources, which)
        if keep_a_copy:
            self.downloads.append(self.trade.export(source, 400))
        self.trade.go_on()
        self.downloads.append(self.trade.export(source, days))
        self.add(self.downloads[-1], resaved)

    @rule(which=ANY, resaved=st.booleans())
    def add_an_old_download(self, which, resaved):
        self.add(pick(self.downloads, which), resaved)

    @precondition(lambda self: "sheet" in self.sources)
    @rule(anew=st.booleans(), resaved=st.booleans())
    def keep_the_sheet(self, anew, resaved):
        if anew:
            self.trade.start_a_new_sheet()
        self.export_a_report(self.sources.index("sheet"), 0, False, resaved)

    @rule(which=ANY, is_another=st.booleans())
    def type_a_sale(self, which, is_another):
        """One that a report will hold later, or another that only looks like a reported one."""
        if not is_another:
            self.trade.go_on()
        sales = [sale for sale in self.trade.sales.values() if sale.title != HOOKS]
        sale = pick([sale for sale in sales if sale.day == self.trade.today] or sales, which)
        if is_another or sale.site in ("Other", BY_HAND):
            day, price = sale.day + timedelta(which % 4), sale.price + which % 2 * 15
            sale = replace(sale, id=-1 - len(self.records), day=day, price=price)
        sale = replace(sale, refund=0, cancelled=False)
        facts = {"site": sale.site, "date": sale.day, "fees": sale.fee, "cost": sale.cost}
        self.sale_of[self.store.add_sale(sale.title, sale.price, **facts)] = sale.id
        self.record(Record("typed", (sale,)))

    @rule(which=ANY, cost=st.integers(10, 19))
    def correct_a_cost(self, which, cost):
        sales = self.store.shop.books.filter(pl.col("entry") == "sale")["key"]
        if keys := [key for key in sales if self.sale_of[key] not in self.trade.alike]:
            self.store.edit_sales({(key := pick(keys, which)): {"cost": cost}})
            self.record(Record("correction", costs=((self.sale_of[key], cost),)))

    @precondition(lambda self: self.counting)
    @rule(which=ANY)
    def undo(self, which):
        id = pick([id for id in self.records if id in self.counting], which)
        self.store.undo(id)
        self.counting.remove(id)

    @precondition(lambda self: self.store.shop.undone)
    @rule(which=ANY)
    def redo(self, which):
        self.store.redo(id := pick(self.store.shop.undone, which).id)
        self.counting.add(id)

    @rule(moves=st.booleans())
    def back_up(self, moves):
        """And perhaps go on with an empty shop, as on a new computer."""
        self.backups.append((self.store.backup(), set(self.counting)))
        if moves:
            self.store, self.counting = VisitorStore(), set()

    @precondition(lambda self: self.backups)
    @rule(which=ANY)
    def restore(self, which):
        backup, counting = pick(self.backups, which)
        self.store.restore(io.BytesIO(backup))
        self.counting |= counting

    def add(self, export, resaved):
        if not export.rows:
            return
        file, before = saved(export, by_spreadsheet=resaved), self.store.shop
        tell(file.getvalue().decode())
        self.store.add_files([file], ReadOptions(dates="month-first"))
        if self.store.shop is before:  # Then it must have had nothing to say.
            self.check([*self.counted(), export.record])
            return
        keys = self.store.shop.changes[-1].entries.filter(pl.col("entry") == "sale")["key"]
        sales = export.record.sales[: 1 if export.record.source == LISTINGS else None]
        self.sale_of |= zip(keys, (sale.id for sale in sales), strict=True)
        self.record(export.record)

    def record(self, record):
        id = self.store.shop.changes[-1].id
        self.records[id] = record
        self.counting.add(id)

    def counted(self):
        return [record for id, record in self.records.items() if id in self.counting]

    @invariant()
    def totals_are_true_once_questions_are_answered(self):
        while doubts := self.store.shop.doubts:
            same = [pair for pair in doubts if self.sale_of[pair.key] == self.sale_of[pair.other]]
            tell(f"Asked {doubts}, of which these are one sale: {same}")
            self.store.answer(same, same=True)
            self.store.answer([pair for pair in doubts if pair not in same], same=False)
        if self.checked is not self.store.shop:
            self.check(self.counted())
        self.checked = self.store.shop

    def check(self, records):
        books, estimated = self.store.shop.books, pl.col("fees").filter("fees_estimated").sum()
        found = books.select(
            pl.col("gross", "cost").sum().round(2),
            items=pl.col("quantity").filter(pl.col("status") == "sold").sum(),
            net=(pl.col("net").sum() + estimated).round(2),
        ).row(0, named=True)
        assert found == true_totals(records), f"{found}, and not {true_totals(records)}"
