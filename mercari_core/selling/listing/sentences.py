"""Sentences that explain a suggestion, shared by the page and the command."""

import pandas as pd

from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.listings import Listings, Target
from mercari_core.money import counted, money
from mercari_core.postage import MINIMUM_LIST_PRICE
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing import buying
from mercari_core.selling.listing.suggestion import Suggestion
from mercari_core.selling.today import current_price, sale_ages
from mercari_core.selling.today.devices import in_device_category
from mercari_core.selling.today.no_price import BARCODE, NO_WORDS, OUTDATED_DEVICE, UNSEEN_MODEL
from mercari_core.selling.today.provenance import describe_method
from mercari_core.selling.today.sale_ages import OLD_YEARS, model_age

FIRST_COMPARABLES = 5
# Looked-up sales are few under this count, and stale past this age.
FEW_SALES, STALE_DAYS = 5, 180
_EVIDENCE = {
    "strong": "Several recent listings look like this one, and they agree.",
    "some": "Several listings look like this one.",
    "weak": "Take this as a rough guide.",
}
_LOOK_UP = "Look up what it sold for lately."


def amount(value: float, answer: Suggestion, *, cents: bool = False) -> str:
    """A value formatted as money, or as the chance of a deal."""
    if answer.target is Target.DEAL:
        return f"{value:.0%}"
    return money(value, answer.currency, cents=cents)


def effect(change: float, answer: Suggestion) -> str:
    """A change in the estimate, with its sign."""
    sign, size = "−" if change < 0 else "+", abs(change)
    if answer.target is Target.DEAL:
        return f"{sign}{100 * size:.1f} points"
    return sign + money(size, answer.estimate_currency, cents=True)


def reason(kind: str, label: str) -> str:
    """What a reason is about."""
    return {"word": f"“{label}”", "detail": label.capitalize()}.get(
        kind, f"{kind.capitalize()}: {label}"
    )


def likely_range(answer: Suggestion) -> str:
    """Today's range, or the estimate's if there is no list price."""
    low, high = answer.list_low or answer.low, answer.list_high or answer.high
    return f"{amount(low, answer)} to {amount(high, answer)}"


def is_guess(answer: Suggestion) -> bool:
    """Whether the range should lead, and no profit be promised."""
    return answer.list_at is not None and buying.is_guess(answer.evidence, answer.rests_on)


def headline(model: PriceModel, answer: Suggestion) -> str:
    """The answer in one line, where there is one."""
    if answer.list_at is None:
        return f"Chance of a deal: {amount(answer.estimate, answer)} ({likely_range(answer)})."
    if is_guess(answer):
        start = amount(answer.list_at, answer)
        return f"It may go for {likely_range(answer)}. {_LOOK_UP} Failing that, list at {start}."
    lead = "8 in 10 like it go for" if model.is_calibrated else "it may go for"
    return f"List at {amount(answer.list_at, answer)}; {lead} {likely_range(answer)}."


def no_price(model: PriceModel, answer: Suggestion) -> str:
    """Why there is no price, and what to do about it."""
    market = (model.market or model).sales
    when = f"in {market.period}" if market.period else "in the data"
    if answer.no_price == BARCODE:
        return f"No sale {when} had this ISBN or barcode, so there is no price. {_LOOK_UP}"
    if answer.no_price == UNSEEN_MODEL:
        return f"No sale {when} was of this model, so there is no price to list at. {_LOOK_UP}"
    if answer.no_price == OUTDATED_DEVICE:
        own = pd.DataFrame({"category": [answer.category], "estimate": [answer.estimate]})
        kinds = pd.concat([own, answer.categories])
        fetched = kinds["estimate"][in_device_category(kinds["category"].astype("str"))]
        then = (
            f" Such things fetched about {amount(fetched.iloc[0], answer)} {when}."
            if len(fetched)
            else ""
        )
        return f"Goods like this date fast, so old sales give no price to list at.{then} {_LOOK_UP}"
    if answer.no_price == NO_WORDS:
        return "The title does not say what the item is. Name it, with its brand or model."
    said = f"Too little in the data is like it to go by. {_never_seen(answer)}".strip()
    if answer.target is Target.DEAL:
        return f"{said} Say what the item is, and its brand or model."
    return f"{said} {_LOOK_UP}"


def rests_on(model: PriceModel, answer: Suggestion) -> str:
    """What the price rests on, and from when."""
    if answer.rests_on == current_price.LOOKED_UP:
        return _rests_on_look_ups(answer)
    found = answer.comparables
    own = found[found["own"]] if "own" in found else found.iloc[:0]
    source = model.market or model
    sales = f"{'sales' if source.sales.sold else 'ads'}"
    when = f"from {source.sales.period}" if source.sales.period else "that have no dates"
    moved = ", and prices have moved since" if model_age(source) >= OLD_YEARS else ""
    markets = f"the market's {sales} {when}"
    if len(own):
        dates = own["date"].dropna()
        latest = f"the latest on {dates.max():%d %b %Y}" if len(dates) else "which have no dates"
        also = f", and on {markets}" if own["likeness"].max() < found["likeness"].max() else ""
        return f"Rests on {len(own)} of your own sales, {latest}{also}."
    if model.market:
        return f"None of your sales is much like it, so it rests mainly on {markets}."
    return f"Rests on {sales} {when}{moved}."


def _rests_on_look_ups(answer: Suggestion) -> str:
    sales = answer.looked_up[answer.looked_up["bears"]]
    dates = sales["date"].dropna()
    latest = f", the latest on {dates.max():%d %b %Y}" if len(dates) else ""
    noun = "sale" if sales["title"].notna().any() else "price"
    what = f"the {noun}" if len(sales) == 1 else counted(len(sales), noun)
    own = answer.comparables["own"].sum() if "own" in answer.comparables else 0
    also = f", and on {own} of your own sales" if own else ""
    other = f" for “{sales['search'].iloc[0]}”" if sales["search"].count() == len(sales) > 0 else ""
    return f"Rests on {what} that you looked up{other}{latest}{also}."


def evidence_note(answer: Suggestion) -> str:
    """What the level of evidence means, naming what the data has never seen."""
    if answer.rests_on == current_price.LOOKED_UP:
        sales = answer.looked_up[answer.looked_up["bears"]]
        if answer.evidence == "strong":
            return "They agree." if len(sales) < FEW_SALES else "The closest agree."
        if answer.evidence == "weak" and sales["search"].notna().all():
            return "Yours may be another thing, so look it up too."
        if (pd.Timestamp(sale_ages.today()) - sales["date"].max()).days > STALE_DAYS:
            return "That is a while ago, so look it up again."
        return "A few more would sharpen it." if len(sales) < FEW_SALES else "Their prices vary."
    lead = _comparables_warning(answer) or _EVIDENCE.get(answer.evidence, "")
    return f"{lead} {_never_seen(answer)}".strip()


def _never_seen(answer: Suggestion) -> str:
    # "butterprint 403" is a new pair of words, but no news beside "Butterprint bowl #403".
    rows, codes, words = WORDS_WITHOUT_SYMBOLS(answer.comparables["title"])
    shown = [{words[code] for code in codes[rows == row]} for row in set(rows)]
    terms = [term for term in answer.unseen if not any(set(term.split()) <= s for s in shown)]
    unseen = ", ".join(f"“{term}”" for term in terms[:5])
    return unseen and f"The data has never seen {unseen}."


def _comparables_warning(answer: Suggestion) -> str | None:
    """A warning, if the first comparables' median price is outside the range."""
    first = answer.comparables.head(FIRST_COMPARABLES)
    if "own" in first and first["own"].any():
        first = first[first["own"] & ~first["bundle"]]
    elif len(first) < FIRST_COMPARABLES:
        return None
    low, high = answer.list_low, answer.list_high
    if low is None or high is None or first.empty:
        return None
    usual = first["price"].median()
    if low <= round(max(usual, MINIMUM_LIST_PRICE)) <= high:
        return None
    return (
        f"The closest ones were priced around {amount(usual, answer)}, outside this range. "
        "Check whether yours is like them, and describe it in full."
    )


def price_makeup(answer: Suggestion) -> list[str]:
    """Notes on the differences between the estimate, the expected sale and the list price."""
    notes = []
    if answer.sells_for is not None and answer.postage:
        postage = amount(answer.postage, answer, cents=True)
        notes.append(f"The sales' prices included shipping, so {postage} is taken out.")
    if answer.sells_for is not None and answer.offer_room:
        notes.append(
            f"The list price leaves {answer.offer_room:.0%} of room for offers. The other figures "
            f"are for a sale at about {amount(answer.sells_for, answer)}."
        )
    return notes


def buying_advice(answer: Suggestion) -> str | None:
    """What to do about the tag price."""
    if answer.verdict is None:
        return None
    if answer.profit is None or is_guess(answer):
        return "Check sold prices first."
    result = amount(abs(answer.profit), answer)
    outcome = f"You would make about {result}."
    if answer.profit < 0 and answer.verdict == buying.CHECK:
        outcome = "The evidence is too thin to say whether it pays."
    elif answer.profit < 0:
        outcome = f"You would lose about {result}."
    return f"{answer.verdict.capitalize()}. {outcome}"


def learnt_from(model: PriceModel) -> str:
    """Which listings the model knows, and from when."""
    sources = ", and ".join(_source(source.sales) for source in model.sources[::-1])
    return f"Learnt from {sources}. {describe_method(model)}".strip()


def range_caveat(model: PriceModel) -> str | None:
    """Why the range is not measured, if it is not."""
    if model.is_calibrated:
        return None
    then = "rests on how other sellers' prices vary" if model.market else "is kept wide"
    return (
        f"{len(model.sales):,} listings like these are too few to measure how far off the "
        f"estimates are, so the range {then}."
    )


def _source(sales: Listings) -> str:
    when = f" from {sales.period}" if sales.period else ""
    return f"{len(sales):,} {'sales' if sales.sold else 'ads'}{when} ({sales.name})"
