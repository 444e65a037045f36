"""A year of an invented seller's trade: sales, refunds, rewording, and slips in a sheet."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from random import Random

from tests.seller.reports import REPORTS, export
from tests.seller.truth import EARNINGS, LISTINGS, Charge, Sale

# Few enough that the same thing often sells again at the same price.
GOODS = {
    "Brass desk lamp": 40.0,
    "Pyrex mixing bowl": 20.0,
    "Green wool scarf": 20.0,
    "Levi's denim jacket": 65.5,
    "Cast iron skillet": 32.25,
    "Lego fire station": 120.0,
}
HOOKS = "Coat hook"  # One listing that sells all year, and is the only one reported as a total.
NEW_YEAR = date(2024, 1, 1)
BY_HAND = "Craigslist"


class Trade:
    def __init__(self, sites, seed):
        self.sites, self.random, self.today = sites, Random(seed), NEW_YEAR
        self.sales, self.charges, self.slips = {}, [], {}
        self.alike = set()  # Nothing tells these apart, so none is changed alone.
        self.sheet_since, self.sheet_has_sites = NEW_YEAR, False

    def go_on(self):
        """Some weeks pass. Things sell on the last day, and some earlier sales change."""
        for sale in list(self.sales.values()):
            if self.random.random() < 0.35 and sale.id not in self.alike:
                change = self._edited if sale.site == BY_HAND else self._changed_by_site
                self.sales[sale.id] = change(sale)
        self.today += timedelta(self.random.randint(14, 70))
        for site in self.sites:
            for title in self.random.sample(list(GOODS), self.random.randint(1, 2)):
                self._sell(site, title)
        if "eBay" in self.sites:
            self._sell("eBay", HOOKS)

    def _sell(self, site, title):
        order, titles = 5000 + len(self.sales), [title]
        if title == HOOKS:
            id = len(self.sales)
            self.sales[id] = Sale(id, site, order, title, self.today, 6.0, 1.0, 2.0)
            self.alike.add(id)
            return
        if site in ("eBay", "Poshmark", BY_HAND) and self.random.random() < 0.3:
            titles.append(title if site == BY_HAND else self.random.choice(list(GOODS)))
        cost = float(self.random.randint(1, 9))
        for title in titles:
            # A sheet's row with no site, and a report's title, day and price, is that sale.
            price, id = GOODS[title] + {BY_HAND: 1, "Other": 2}.get(site, 0), len(self.sales)
            fee = round(price * 0.12, 2)
            self.alike |= {id} if titles.count(title) > 1 else set()
            self.sales[id] = Sale(id, site, order, title, self.today, price, fee, cost)
        if site == "eBay":
            self.charges.append(Charge("Shipping label", order, self.today + timedelta(1), 7.01))

    def _changed_by_site(self, sale):
        can = {name for r in REPORTS.values() if r.sites == (sale.site,) for name in r.states}
        match self.random.choice(["reword", "move", "refund", "refund", "part"]):
            case "reword" if sale.title in GOODS:
                return replace(sale, title=f"{sale.title.upper()}, like new")
            case "move" if sale.site in ("Mercari", "Amazon", "Whatnot", "Shopify"):
                return replace(sale, day=sale.day - timedelta(1))
            case "refund" | "part" as how if sale.site == "eBay":
                paid = sum(each.price for each in self.sales.values() if each.order == sale.order)
                if not any(c.kind == "Refund" and c.order == sale.order for c in self.charges):
                    amount = paid if how == "refund" else 5.0
                    day = self.today + timedelta(9)
                    self.charges.append(Charge("Refund", sale.order, day, amount))
            case "refund" | "part" as how if "refund" in can:
                return replace(sale, refund=sale.price if how == "refund" else sale.refund or 5.0)
            case "refund" if "cancelled" in can:
                return replace(sale, cancelled=True)
        return sale

    def _edited(self, sale):
        """Each row has one slip in its title, date or price, which comes and goes."""
        if sale.day < self.sheet_since:
            return sale
        slips = {
            "title": sale.title.replace("s", "", 1) + "s",
            "price": sale.price + 5,
            "day": sale.day + timedelta(self.random.choice([-2, 1, 5])),
        }
        match self.random.choice(["slip", "slip", "slip", "refund", "cancel", "cost"]):
            case "slip":
                name, value = self.slips.get(sale.id) or self.random.choice(list(slips.items()))
                self.slips[sale.id] = name, getattr(sale, name)
                return replace(sale, **{name: value})
            case "refund":
                return replace(sale, refund=self.random.choice([0, 5.0, sale.price]))
            case "cancel":
                return replace(sale, cancelled=not sale.cancelled)
        return replace(sale, cost=float(self.random.randint(1, 9)))

    def export(self, source, days):
        """The last so many days' report, or the whole of the present sheet."""
        since = self.today - timedelta(days)
        if source == "sheet":
            since = self.sheet_since
            self.sheet_has_sites |= self.random.random() < 0.3
        sites = REPORTS[source].sites
        sales = [sale for sale in self.sales.values() if sale.site in sites and sale.day >= since]
        charges = [c for c in self.charges if source == "ebay" and since <= c.day <= self.today]
        if source == LISTINGS:
            return self._listings_report(days)
        if source == EARNINGS:
            orders = Counter(sale.order for sale in sales)
            sales = [sale for sale in sales if orders[sale.order] == 1]
            charges = [c for c in self.charges if orders[c.order] == 1 and c.day <= self.today]
        self.random.shuffle(sales)
        without = ["Site"] * (source == "sheet" and not self.sheet_has_sites)
        return export(source, sales, charges, without)

    def _listings_report(self, days):
        """For this month or since the seller began, to the month's end."""
        first = NEW_YEAR if days else self.today.replace(day=1)
        sales = [sale for sale in self.sales.values() if sale.title == HOOKS and sale.day >= first]
        self.today = (self.today.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)
        return export(LISTINGS, sales, period=(first, self.today))

    def start_a_new_sheet(self):
        self.sheet_since = self.today + timedelta(7)
