"""What to do about one unsold item, and why. The rules are tried in the order of this file."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from mercari_core.errors import InputError
from mercari_core.money import counted, price_tag

HOLD, RAISE, DROP, RELIST, CHECK = "hold", "raise", "drop to", "relist", "check"
DEFAULT_PATIENCE = 60
# A listing is stale once it has waited this many times the patience.
STALE = 3
# Old sales call a price into doubt only if it is this many times outside their range.
FAR = 2


@dataclass(frozen=True)
class Rules:
    """The seller's part in the advice."""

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
    """One row of stock. What is not known is NaN, so no comparison with it holds."""

    price: float
    override: float
    break_even: float  # The least that covers cost, fees, postage and the least profit.
    floor: float
    age: float
    wait: float  # Its age, shared among the sales that the listing has had and the next.
    sold_so_far: float
    watchers: float
    is_auction: bool
    is_recent: bool  # The range rests on evidence about today.
    is_scaled: bool  # The three asks follow its price among its listing's variations.
    sells_low: float
    sells_high: float
    ask_low: float  # The range and its middle as asking prices, with room for offers.
    ask_high: float
    ask: float
    has_room: bool
    currency: str | None
    is_price_unreadable: bool = False


class Advice(NamedTuple):
    """An action, its reason, and the price that it leads to if that is another."""

    action: str
    reason: str
    new_price: float = math.nan


def next_step(item: Item, rules: Rules) -> Advice:
    """The advice on an item. It says so wherever it leaves the price under the floor."""
    step = (
        _settled(item)
        or _against_recent_sales(item, rules)
        or _against_cost(item, rules)
        or _by_age(item, rules)
    )
    if (item.price if math.isnan(step.new_price) else step.new_price) < item.floor:
        floor = _amount(item.floor, item.currency)
        return step._replace(reason=f"{step.reason} That is under your floor of {floor}.")
    return step


def _settled(item: Item) -> Advice | None:
    """Rows whose price is not for these rules to move."""
    if item.is_auction:
        return Advice(HOLD, "An auction: the bids set its price.")
    if not math.isnan(item.override):
        own = f"Your own price is {_amount(item.override, item.currency)}."
        action = RAISE if item.override > item.price else DROP
        if item.override == item.price:
            return Advice(HOLD, own)
        return Advice(HOLD if math.isnan(item.price) else action, own, item.override)
    if not math.isnan(item.price):
        return None
    lack = "Its price cannot be read" if item.is_price_unreadable else "No price yet"
    if math.isnan(item.ask):
        return Advice(CHECK, f"{lack}, and no sale to go by: look up what it sold for.")
    ask = _amount(item.ask, item.currency)
    if item.is_recent:
        return Advice(CHECK, f"{lack}: recent sales suggest {ask}.", item.ask)
    return Advice(CHECK, f"{lack}: look it up, or start at {ask}.", item.ask)


def _against_recent_sales(item: Item, rules: Rules) -> Advice | None:
    if not item.is_recent:
        return None
    if item.price > item.ask_high:
        if item.sold_so_far > 0 and not item.wait >= rules.patience:
            return Advice(HOLD, f"{_like_ones(item)}, but this one sells. {_so_far(item)}.")
        if item.watchers >= rules.interest and item.wait < rules.patience:
            return Advice(HOLD, f"{_like_ones(item)}, but people want this one. {_so_far(item)}.")
        if item.ask >= item.floor:
            return Advice(DROP, f"{_like_ones(item)}: it is priced above them.", item.ask)
        if (least := math.ceil(item.floor)) < item.price:
            return Advice(DROP, f"{_like_ones(item)}, but your floor stops the drop here.", least)
        return Advice(CHECK, f"{_like_ones(item)}, too little to cover its costs.")
    is_ignored = item.wait >= rules.patience and not item.watchers >= rules.interest
    if item.price < item.ask_low and is_ignored:
        return Advice(RELIST, f"{_so_far(item)}, though it is cheap. {_like_ones(item)}.")
    if item.price < item.ask_low:
        covering = math.ceil(item.floor) if item.ask < item.floor <= item.ask_high else item.ask
        return Advice(RAISE, f"{_like_ones(item)}: it is priced below them.", covering)
    return None


def _against_cost(item: Item, rules: Rules) -> Advice | None:
    if not item.price < item.break_even:
        return None
    covering = math.ceil(item.break_even)
    if item.is_recent and covering <= item.ask_high and not item.wait >= rules.patience:
        return Advice(RAISE, f"Its price does not cover its costs. {_like_ones(item)}.", covering)
    price = _amount(item.price, item.currency)
    return Advice(
        CHECK, f"At {price} it does not cover its costs: raise it, bundle it or clear it."
    )


def _by_age(item: Item, rules: Rules) -> Advice:
    is_wanted = item.watchers >= rules.interest
    if not item.wait >= rules.patience:
        return _while_new(item, rules, is_wanted)
    so_far = _so_far(item)
    if item.wait >= STALE * rules.patience and not is_wanted:
        return Advice(RELIST, f"{so_far}: list it afresh, with a new title and photos.")
    # Whole amounts come off, so that a price keeps its ending.
    cut = min(math.ceil(round(item.price * rules.markdown, 6)), int(item.price - item.floor))
    if cut >= 1:
        why = "wanted, but not at this price" if is_wanted else "slow to sell"
        return Advice(DROP, f"{so_far}: {why}.", round(item.price - cut, 2))
    if is_wanted:
        return Advice(HOLD, f"{so_far}, but your floor leaves no room for a drop.")
    return Advice(RELIST, f"{so_far}, and your floor leaves no room for a drop.")


def _while_new(item: Item, rules: Rules, is_wanted: bool) -> Advice:
    """Advice on an item that is not known to be slow."""
    is_proven = item.sold_so_far > 0 or is_wanted
    is_far = item.price < item.ask_low / FAR or (item.price > item.ask_high * FAR and not is_proven)
    if is_far:
        return Advice(CHECK, f"{_like_ones(item)}, far from its price: look it up.")
    if item.sold_so_far > 0:
        return Advice(HOLD, f"{_so_far(item)}: it is selling.")
    if not math.isnan(item.age):
        why = "people want it" if is_wanted else f"give it until day {rules.patience}"
        return Advice(HOLD, f"{_so_far(item)}: {why}.")
    if item.is_recent or item.ask_low <= item.price <= item.ask_high:
        return Advice(HOLD, f"{_like_ones(item)}, and its price is in line.")
    if is_wanted:
        return Advice(HOLD, f"{_so_far(item)}: people want it.")
    return Advice(CHECK, "No listing date, and too few recent sales to go by: look it up.")


def _like_ones(item: Item) -> str:
    low, high = (_amount(end, item.currency) for end in (item.sells_low, item.sells_high))
    if item.is_scaled:
        return f"Like ones go for {low} to {high}, scaled here for this variation"
    if item.is_recent:
        return f"Like ones sell for {low} to {high}{' after offers' if item.has_room else ''}"
    return f"Old or few sales suggest {low} to {high}"


def _so_far(item: Item) -> str:
    """Its age, sales and interest, as far as they are known."""
    facts = []
    if not math.isnan(item.age):
        facts.append(f"listed {counted(round(item.age), 'day')}")
    if item.sold_so_far > 0:
        facts.append(f"{item.sold_so_far:,.0f} sold")
    if not math.isnan(item.watchers):
        facts.append(f"{item.watchers:,.0f} watching" if item.watchers else "nobody watching")
    return ", ".join(facts).capitalize()


@lru_cache(maxsize=4096)
def _amount(value: float, currency: str | None) -> str:
    return price_tag(value, currency)
