"""Buy or pass: whether a find is worth its tag price."""

import math

from mercari_core.selling.today.worth import OLD_SALES, RECENT_SALES

BUY, PASS, CHECK, CLOSE = "buy", "pass", "check sold prices first", "close call"


def pay_up_to(net: float, net_low: float, wanted_profit: float) -> float:
    """The most to pay so that the expected sale leaves the wanted profit and a poor one no loss."""
    return max(math.floor(round(min(net - wanted_profit, net_low) * 100, 6)) / 100, 0.0)


def is_guess(evidence: str, rests_on: str | None) -> bool:
    """Whether a price rests on so little, from so long ago, that no profit can be promised."""
    return evidence == "weak" and rests_on == OLD_SALES


def verdict(
    cost: float,
    wanted_profit: float,
    nets: tuple[float, float, float],
    evidence: str,
    rests_on: str,
) -> str:
    """Decide from what is kept of the expected sale, the low end and the high end.

    Buy if the expected sale leaves the wanted profit and a poor one loses nothing. Pass if even a
    good one falls short, or recent sales expect a loss. Weak evidence shows neither, unless it is
    the seller's own recent sales that say buy.
    """
    expected, poor, good = (net - cost for net in nets)
    if expected >= wanted_profit and poor >= 0 and (evidence != "weak" or rests_on == RECENT_SALES):
        return BUY
    if evidence == "weak":
        return CHECK
    if good < wanted_profit or (expected < 0 and rests_on != OLD_SALES):
        return PASS
    return CHECK if rests_on == OLD_SALES else CLOSE
