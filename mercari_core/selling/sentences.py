"""The sentences that explain a suggestion, the same on the page and in the terminal."""

from mercari_core.listings import Listings
from mercari_core.money import money
from mercari_core.postage import MINIMUM_LIST_PRICE
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.suggestion import Suggestion

FIRST_COMPARABLES = 5
_EVIDENCE = {
    "strong": "Many listings look like this one, and they agree.",
    "some": "Several listings look like this one. Check them below.",
    "weak": "Few listings look like this one, or they disagree, so take this as a rough guide.",
    "none": "Nothing in the data looks like this. Say what the item is, and its brand or model.",
}


def amount(value: float, answer: Suggestion, *, cents: bool = False) -> str:
    """A value of the answer's kind: money, or the chance of a deal."""
    return f"{value:.0%}" if answer.list_at is None else money(value, answer.currency, cents=cents)


def effect(change: float, answer: Suggestion) -> str:
    """A change in the estimate, with its sign."""
    sign, size = "−" if change < 0 else "+", abs(change)
    if answer.list_at is None:
        return f"{sign}{100 * size:.1f} points"
    return sign + money(size, answer.currency, cents=True)


def reason(kind: str, label: str) -> str:
    """What a reason is about."""
    return {"word": f"“{label}”", "detail": label.capitalize()}.get(
        kind, f"{kind.capitalize()}: {label}"
    )


def likely_range(answer: Suggestion) -> str:
    """The range, on the footing of the list price."""
    low, high = answer.list_low or answer.low, answer.list_high or answer.high
    return f"{amount(low, answer)} to {amount(high, answer)}"


def headline(model: PriceModel, answer: Suggestion) -> str:
    """The answer in one line."""
    if answer.list_at is None:
        return f"Chance of a deal: {amount(answer.estimate, answer)} ({likely_range(answer)})."
    lead = "8 in 10 like it go for" if model.is_calibrated else "it may go for"
    return f"List at {amount(answer.list_at, answer)}; {lead} {likely_range(answer)}."


def buyer_pays(answer: Suggestion) -> str | None:
    """How the list price comes from the buyer's total, where postage was taken out."""
    if not answer.postage:
        return None
    total, postage = (
        amount(value, answer, cents=True) for value in (answer.estimate, answer.postage)
    )
    if answer.estimate - answer.postage < MINIMUM_LIST_PRICE:
        least = amount(MINIMUM_LIST_PRICE, answer)
        return (
            f"Buyers pay about {total} in total. After {postage} of postage that is under the "
            f"minimum of {least}, so it may sell better in a bundle."
        )
    return f"Buyers pay about {total} in total, of which {postage} is postage."


def evidence_note(answer: Suggestion) -> str:
    """What the level of evidence means, naming what the data has never seen."""
    unseen = ", ".join(f"“{term}”" for term in answer.unseen[:5])
    notes = [_EVIDENCE[answer.evidence], unseen and f"The data has never seen {unseen}."]
    return " ".join(filter(None, [*notes, _dissent(answer)]))


def _dissent(answer: Suggestion) -> str | None:
    """Say so if the comparables on show point outside the range."""
    first = answer.comparables.head(FIRST_COMPARABLES)
    low, high = answer.list_low, answer.list_high
    if answer.evidence == "none" or low is None or high is None or len(first) < FIRST_COMPARABLES:
        return None
    usual = first["price"].median()
    if low <= round(max(usual, MINIMUM_LIST_PRICE)) <= high:
        return None
    return (
        f"The closest ones were priced around {amount(usual, answer)}, outside this range. "
        "Check whether yours is like them, and describe it in full."
    )


def learnt_from(model: PriceModel) -> str:
    """Which listings the model knows, and from when."""
    return f"Learnt from {', and '.join(_source(source.sales) for source in model.sources[::-1])}."


def range_caveat(model: PriceModel) -> str | None:
    """Why the range is wide, if it could not be calibrated."""
    if model.is_calibrated:
        return None
    return (
        f"{model.calibration_rows} different listings are too few to measure how far off "
        "the estimates are, so the range is kept wide."
    )


def _source(sales: Listings) -> str:
    when = f" from {sales.period}" if sales.period else ""
    return f"{len(sales):,} {'sales' if sales.sold else 'ads'}{when} ({sales.name})"
