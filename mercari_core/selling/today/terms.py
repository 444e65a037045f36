"""A seller's settings: shipping cost, room for offers, fees and looked-up sales."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.postage import DEFAULT_POSTAGE
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.selling.today.offer_room import UsualRoom
from mercari_core.shop.fees import Marketplace, schedule, usual_marketplace

# The least profit that makes a find worth buying, in dollars.
DEFAULT_PROFIT = 10.0


@dataclass(frozen=True)
class Terms:
    """The same for every listing of a form or a file."""

    postage: float = DEFAULT_POSTAGE
    offer_room: float = 0.0  # The expected discount from the list price.
    marketplace: str | None = None  # By default, the one that the sales came from.
    wanted_profit: float = DEFAULT_PROFIT
    fees: Mapping[str, Marketplace] = field(default_factory=lambda: schedule().marketplaces)
    usual_room: UsualRoom | None = None  # If given, it replaces `offer_room`.
    look_ups: LookUps = field(default_factory=LookUps)

    def __post_init__(self) -> None:
        if not 0 <= self.postage < math.inf:
            raise InputError("The shipping cost must be an amount of 0 or more.")
        if not 0 <= self.offer_room <= 0.5:
            raise InputError("The room for offers must be from 0 to 50%.")
        if not 0 <= self.wanted_profit < math.inf:
            raise InputError("The profit that you want must be an amount of 0 or more.")
        if self.marketplace is None:
            return
        sites = {name.lower(): name for name in self.fees}
        if self.marketplace.lower() not in sites:
            known = ", ".join(sites.values())
            raise InputError(f"No fees are known for '{self.marketplace}'; use one of {known}.")
        object.__setattr__(self, "marketplace", sites[self.marketplace.lower()])

    def site_for(self, sales: Listings) -> str:
        """The marketplace for a listing that names none, given the sales learnt from."""
        return self.marketplace or usual_marketplace(sales)
