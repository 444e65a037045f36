"""Sentences about looked-up listings, shared by the page and the command."""

from mercari_core.money import counted, money, price_tag
from mercari_core.pasted.listing import ACTIVE, BEST_OFFER, SOLD, UNSOLD
from mercari_core.selling.listing.suggestion import Suggestion

CLOSEST_SHOWN = 5
DAYS_A_MONTH = 30


def findings(answer: Suggestion) -> list[str]:
    """What was read, how fast it sells, and the competition."""
    said = [_what_was_read(answer), _pace(answer), _competition(answer)]
    return [*filter(None, said), *(f"Left out: {note}" for note in answer.unread)]


def closest(answer: Suggestion) -> list[str]:
    """The closest sales that have titles, as lines of price and title."""
    rows = answer.looked_up[answer.looked_up["bears"] & answer.looked_up["title"].notna()]
    pairs = rows[["price", "title"]].head(CLOSEST_SHOWN).itertuples(index=False)
    return [f"{price_tag(price, answer.currency):>9}  {title}" for price, title in pairs]


def kept(new: int, read: int) -> str:
    """The confirmation after saving a look-up."""
    if not new:
        return "Your shop has these listings already."
    known = f"; it had the other {read - new:,}" if new < read else ""
    return f"Kept {counted(new, 'looked-up listing')} in your shop{known}."


def _what_was_read(answer: Suggestion) -> str | None:
    rows = answer.looked_up
    if rows.empty:
        return None
    states = rows["state"][~rows["counted"]]
    is_foreign = rows["currency"].notna() & (rows["currency"] != answer.currency)
    left_out = {
        "best offers whose price is hidden": (states == BEST_OFFER).sum(),
        "unsold": (states == UNSOLD).sum(),
        "still on sale": (states == ACTIVE).sum(),
        "in another currency": (is_foreign & (rows["state"] == SOLD)).sum(),
    }
    parts = ", ".join(f"{what} ({count:,})" for what, count in left_out.items() if count)
    said = f"{counted(len(answer.sold_for), 'sale')} looked up."
    if answer.sold_for and not rows["bears"].any():
        said += " None is of this item, so its price does not follow them."
    elif answer.currency != answer.estimate_currency:
        said += f" They are in {answer.currency}, and so is the price."
    return f"{said} Not counted: {parts}." if parts else said


def _pace(answer: Suggestion) -> str | None:
    demand = answer.demand
    if not (demand.sold and demand.days):
        return None
    a_day = demand.sold / demand.days
    rates = {"day": a_day, "week": 7 * a_day, "month": DAYS_A_MONTH * a_day}
    unit = next((unit for unit, rate in rates.items() if rate >= 2), "month")
    rate = f"About {rates[unit]:,.0f} a {unit}" if rates[unit] >= 1 else "Under one a month"
    return f"{rate} sell: {demand.sold:,} in {counted(demand.days, 'day')}."


def _competition(answer: Suggestion) -> str | None:
    demand = answer.demand
    if demand.on_sale is None:
        return None
    said = f"{demand.on_sale:,} on sale now"
    if demand.usual_asking_price:
        said += f", typically asking {money(demand.usual_asking_price, answer.currency)}"
    if demand.asking_less is not None:
        said += f"; {demand.asking_less:.0%} ask less than your price"
    if demand.sell_through is None:
        return f"{said}."
    return f"{said}. Sell-through is {demand.sell_through:.0%} of all sold and on sale."
