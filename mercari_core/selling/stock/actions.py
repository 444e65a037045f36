"""The next action for one unsold item, with its reason. `next_step` tries the rules in order."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from mercari_core.errors import InputError
from mercari_core.money import counted, price_tag

HOLD, RAISE, DROP, RELIST, CHECK = "hold", "raise", "drop to", "relist", "check"
SEND_OFFER, LET_GO = "send an offer", "bundle or let go"
DEFAULT_PATIENCE = 60
# A listing is stale once it has waited this many times the patience.
STALE = 3
# Old sales flag a price only if it is outside their range by this factor.
FAR = 2
# No new action is advised for this long after a change.
REST_DAYS = 14
# A price change is advised only if it is at least this amount and this share of the price.
LEAST_CHANGE, LEAST_SHARE = 3, 0.05
_RESTS_AFTER = {
    "repriced": "Its price changed",
    "offered": "You sent an offer",
    "relisted": "You relisted it",
    "put_off": "You put it off",
    "checked": "You checked it",
}


@dataclass(frozen=True)
class Rules:
    """The seller's settings for the advice."""

    patience: int = DEFAULT_PATIENCE  # The days after which a listing is slow.
    markdown: float = 0.1  # The share to take off a slow one.
    interest: int = 3  # The watchers or likes that show that people want it.
    least_profit: float = 0.0  # What a sale at the floor must leave.

    def __post_init__(self) -> None:
        if not 1 <= self.patience <= 3650:
            raise InputError("The patience must be from 1 to 3,650 days.")
        if not 0 < self.markdown <= 0.5:
            raise InputError("The markdown must be more than 0 and at most 50%.")
        if not 1 <= self.interest < math.inf:
            raise InputError("The watchers that count as interest must be 1 or more.")
        if not 0 <= self.least_profit < math.inf:
            raise InputError("The least profit must be an amount of 0 or more.")


class Item(NamedTuple):
    """One inventory row. Unknown values are NaN, so every comparison with them is false."""

    price: float
    opening_price: float  # Before its markdowns.
    override: float
    break_even: float  # The least that covers cost, fees, shipping and the least profit.
    floor: float
    age: float
    days_per_sale: float  # Days per sale: age / (units sold + 1).
    sold_so_far: float
    watchers: float
    is_auction: bool
    is_unlisted: bool  # The latest report from its site lacks it.
    is_recent: bool  # The range rests on evidence about today.
    is_scaled: bool  # The `ask` prices are scaled to this variation of its listing.
    sells_low: float
    sells_high: float
    ask_low: float  # The range and its middle as asking prices, with room for offers.
    ask_high: float
    ask: float
    has_room: bool
    last_action: str  # The latest action recorded, one of `ACTION_DATES`, or empty.
    days_since_action: float
    days_since_offer: float
    is_put_off: bool
    was_relisted: bool
    was_checked: bool  # Since its price last changed.
    is_price_unreadable: bool
    currency: str | None


class Advice(NamedTuple):
    """An action, its reason, and any new price."""

    action: str
    reason: str
    new_price: float = math.nan


def next_step(item: Item, rules: Rules) -> Advice:
    """The advice on an item. The reason mentions a resulting price under the floor."""
    step = (
        _special_case(item)
        or _offer_to_watchers(item, rules)
        or _against_recent_sales(item, rules)
        or _against_cost(item, rules)
        or _by_age(item, rules)
    )
    if step.action == CHECK and item.was_checked:
        step = Advice(HOLD, "You checked it, and left it as it was.")
    if (item.price if math.isnan(step.new_price) else step.new_price) < item.floor:
        floor = _amount(item.floor, item.currency)
        return step._replace(reason=f"{step.reason} That is under your floor of {floor}.")
    return step


def _special_case(item: Item) -> Advice | None:
    """Advice for rows that the pricing rules must not change, or not yet."""
    if item.is_auction:
        return Advice(HOLD, "An auction: the bids set its price.")
    if item.is_unlisted:
        return Advice(HOLD, "Your latest report no longer lists it: it may have sold or ended.")
    if not math.isnan(item.override) and not item.is_put_off:
        own = f"Your own price is {_amount(item.override, item.currency)}."
        action = RAISE if item.override > item.price else DROP
        if item.override == item.price:
            return Advice(HOLD, own)
        return Advice(HOLD if math.isnan(item.price) else action, own, item.override)
    if item.last_action == "set_aside":
        return Advice(HOLD, "You set it aside, to bundle or let go.")
    if item.days_since_action < REST_DAYS:
        days = round(item.days_since_action)
        when = f"{counted(days, 'day')} ago" if days else "today"
        left = counted(REST_DAYS - days, "more day")
        return Advice(HOLD, f"{_RESTS_AFTER[item.last_action]} {when}: give it {left}.")
    if not math.isnan(item.price):
        return None
    lack = "Its price cannot be read" if item.is_price_unreadable else "No price yet"
    if math.isnan(item.ask):
        return Advice(CHECK, f"{lack}, and no sale to go by: look up what it sold for.")
    ask = _amount(item.ask, item.currency)
    if item.is_recent:
        return Advice(CHECK, f"{lack}: recent sales suggest {ask}.", item.ask)
    return Advice(CHECK, f"{lack}: look it up, or start at {ask}.", item.ask)


def _offer_to_watchers(item: Item, rules: Rules) -> Advice | None:
    """An offer leaves the public price alone, so it is tried before a drop."""
    is_due = item.watchers > 0 and not item.days_since_offer < rules.patience
    if (
        is_due
        and item.days_per_sale >= rules.patience
        and (cut := _markdown(item, rules, LEAST_CHANGE))
    ):
        why = f"{_history(item)}: an offer reaches them, and leaves your price as it is."
        return Advice(SEND_OFFER, why, round(item.price - cut, 2))
    return None


def _against_recent_sales(item: Item, rules: Rules) -> Advice | None:
    if not item.is_recent:
        return None
    is_slow, is_wanted = item.days_per_sale >= rules.patience, item.watchers >= rules.interest
    if item.price > item.ask_high and _is_large_enough(item.price - item.ask, item, rules):
        if item.sold_so_far > 0 and not is_slow:
            return Advice(HOLD, f"{_similar_prices(item)}, but this one sells. {_history(item)}.")
        if is_wanted and item.days_per_sale < rules.patience:
            return Advice(
                HOLD, f"{_similar_prices(item)}, but people want this one. {_history(item)}."
            )
        if item.ask >= item.floor:
            return Advice(DROP, f"{_similar_prices(item)}: it is priced above them.", item.ask)
        if _is_large_enough(item.price - (least := math.ceil(item.floor)), item, rules):
            return Advice(
                DROP, f"{_similar_prices(item)}, but your floor stops the drop here.", least
            )
        if not _is_stale(item, rules):
            return Advice(CHECK, f"{_similar_prices(item)}, too little to cover its costs.")
    if not item.price < item.ask_low:
        return None
    if is_slow and not is_wanted and not item.was_relisted:
        return Advice(RELIST, f"{_history(item)}, though it is cheap. {_similar_prices(item)}.")
    covering = math.ceil(item.floor) if item.ask < item.floor <= item.ask_high else item.ask
    if _may_rise(item, rules) and _is_large_enough(covering - item.price, item, rules):
        return Advice(RAISE, f"{_similar_prices(item)}: it is priced below them.", covering)
    return None


def _against_cost(item: Item, rules: Rules) -> Advice | None:
    if not item.price < item.break_even or _is_stale(item, rules):
        return None
    covering = max(math.ceil(item.break_even), item.price + _least_change(item, rules))
    if item.is_recent and covering <= item.ask_high and _may_rise(item, rules):
        why = f"Its price does not cover its costs. {_similar_prices(item)}."
        return Advice(RAISE, why, math.ceil(covering))
    price = _amount(item.price, item.currency)
    return Advice(
        CHECK, f"At {price} it does not cover its costs: raise it, bundle it or clear it."
    )


def _by_age(item: Item, rules: Rules) -> Advice:
    is_wanted, is_stale = item.watchers >= rules.interest, _is_stale(item, rules)
    if not item.days_per_sale >= rules.patience:
        return _while_new(item, rules, is_wanted)
    so_far, has_room = _history(item), _markdown(item, rules, LEAST_CHANGE) > 0
    if is_stale and not has_room:
        return Advice(LET_GO, f"{so_far}, and your floor leaves no room for a drop that matters.")
    if is_stale and not is_wanted and not item.was_relisted:
        return Advice(RELIST, f"{so_far}: list it afresh, with new photos.")
    if cut := _markdown(item, rules, LEAST_CHANGE if is_stale else 0):
        why = "wanted, but not at this price" if is_wanted else "slow to sell"
        return Advice(DROP, f"{so_far}: {why}.", round(item.price - cut, 2))
    if has_room:
        return Advice(HOLD, f"{so_far}, but a markdown would be too small to matter.")
    why = "your floor leaves no room for a drop that matters"
    if is_wanted:
        return Advice(HOLD, f"{so_far}, but {why}.")
    return Advice(RELIST, f"{so_far}, and {why}.")


def _is_stale(item: Item, rules: Rules) -> bool:
    """Whether it has waited STALE times the patience, or once the patience since relisting."""
    return item.days_per_sale >= rules.patience * (1 if item.was_relisted else STALE)


def _may_rise(item: Item, rules: Rules) -> bool:
    """An item that failed to sell at this price or a higher one is never raised."""
    # A slow shop's patience is half a year, and no bargain waits that long.
    has_waited = item.days_per_sale >= min(rules.patience, DEFAULT_PATIENCE)
    return not (has_waited or item.price < item.opening_price or item.was_relisted)


def _markdown(item: Item, rules: Rules, at_least: int) -> int:
    """The markdown, as far as the floor allows, or 0 if that is too small to matter."""
    # Whole amounts come off, so that a price keeps its ending.
    wanted = max(math.ceil(round(item.price * rules.markdown, 6)), at_least)
    cut = min(wanted, int(round(item.price - item.floor, 6)))
    return cut if _is_large_enough(cut, item, rules) else 0


def _is_large_enough(change: float, item: Item, rules: Rules) -> bool:
    return round(change, 2) >= _least_change(item, rules)


def _least_change(item: Item, rules: Rules) -> float:
    return round(max(LEAST_CHANGE, item.price * min(LEAST_SHARE, rules.markdown)), 2)


def _while_new(item: Item, rules: Rules, is_wanted: bool) -> Advice:
    """Advice on an item that is not known to be slow."""
    is_proven = item.sold_so_far > 0 or is_wanted
    is_far = item.price < item.ask_low / FAR or (item.price > item.ask_high * FAR and not is_proven)
    if is_far:
        return Advice(CHECK, f"{_similar_prices(item)}, far from its price: look it up.")
    if item.sold_so_far > 0:
        return Advice(HOLD, f"{_history(item)}: it is selling.")
    if not math.isnan(item.age):
        why = "people want it" if is_wanted else f"give it until day {rules.patience}"
        return Advice(HOLD, f"{_history(item)}: {why}.")
    if item.is_recent or item.ask_low <= item.price <= item.ask_high:
        return Advice(HOLD, f"{_similar_prices(item)}, and its price is in line.")
    if is_wanted:
        return Advice(HOLD, f"{_history(item)}: people want it.")
    return Advice(CHECK, "No listing date, and too few recent sales to go by: look it up.")


def _similar_prices(item: Item) -> str:
    low, high = (_amount(end, item.currency) for end in (item.sells_low, item.sells_high))
    if item.is_scaled:
        return f"Similar items sell for {low} to {high}, scaled here for this variation"
    if item.is_recent and item.has_room:
        asks = " to ".join(_amount(round(e), item.currency) for e in (item.ask_low, item.ask_high))
        return f"Similar items sell for {low} to {high}, or {asks} with room for offers"
    if item.is_recent:
        return f"Similar items sell for {low} to {high}"
    return f"Old or few sales suggest {low} to {high}"


def _history(item: Item) -> str:
    """Its age, sales and interest, as far as they are known."""
    facts = []
    if not math.isnan(item.age):
        days = round(item.age)
        facts.append(f"listed {counted(days, 'day')}" if days else "listed today")
    if item.sold_so_far > 0:
        facts.append(f"{item.sold_so_far:,.0f} sold")
    if not math.isnan(item.watchers):
        facts.append(f"{item.watchers:,.0f} watching" if item.watchers else "nobody watching")
    return ", ".join(facts).capitalize()


@lru_cache(maxsize=4096)
def _amount(value: float, currency: str | None) -> str:
    return price_tag(value, currency)
