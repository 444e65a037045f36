"""Buy or pass: whether a find is worth its tag price."""

import math

from mercari_core.selling.today.current_price import OLD_SALES, RECENT_SALES

BUY, PASS, CHECK, CLOSE = "buy", "pass", "check sold prices first", "close call"


def pay_up_to(net: float, net_low: float, wanted_profit: float) -> float:
    """The most to pay so that the expected sale leaves the wanted profit and a poor one no loss."""
    return max(math.floor(round(min(net - wanted_profit, net_low) * 100, 6)) / 100, 0.0)


def is_guess(evidence: str, rests_on: str | None) -> bool:
    """Whether the evidence is too weak and old to state a profit."""
    return evidence == "weak" and rests_on == OLD_SALES


def verdict(
    cost: float,
    wanted_profit: float,
    nets: tuple[float, float, float],
    evidence: str,
    rests_on: str,
) -> str:
    """Decide from the net proceeds of the expected sale and of the range's two ends.

    Buy if the expected sale leaves the wanted profit and the low end loses nothing. Pass if even
    the high end falls short, or recent sales expect a loss. Weak evidence gives neither verdict,
    except a buy from the seller's own recent sales.
    """
    expected, poor, good = (net - cost for net in nets)
    if expected >= wanted_profit and poor >= 0 and (evidence != "weak" or rests_on == RECENT_SALES):
        return BUY
    if evidence == "weak":
        return CHECK
    if good < wanted_profit or (expected < 0 and rests_on != OLD_SALES):
        return PASS
    return CHECK if rests_on == OLD_SALES else CLOSE
