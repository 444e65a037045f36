"""How a model of the catalog is declared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mercari_core.data.layouts import KAGGLE_MERCARI
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.runtime.optional import has_extra, needs_extra

# What a learner can read, as the step that makes it.
LINEAR = "mercari_core.features.steps.tfidf:LinearMatrix"
MLP = "mercari_core.features.steps.tfidf:MlpMatrix"
TREES = "mercari_core.features.steps.tree_table:TreeTable"
TREES_AND_LABELS = "mercari_core.features.steps.tree_table:CatBoostTable"
CODES = "mercari_core.features.steps.columns:CodedColumns"
SEQUENCES = "mercari_core.models.inputs.sequences:Sequences"
RICH_SEQUENCES = "mercari_core.models.inputs.sequences:RichSequences"
# The plain form of a learner that is, or whose `model` is, a PriceModel.
WHOLE = "whole"


@dataclass(frozen=True)
class Entry:
    """A model, declared.

    `learner` names a class, which is given `settings` and, if it takes one, a `random_state` or
    `seed`. With `inputs` it is a scikit-learn style regressor of the log target. Without, it
    reads whole Listings and answers in money or a probability.
    """

    name: str
    summary: str
    learner: str
    inputs: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # What a search may try.
    extra: str | None = None
    needs: tuple[str, ...] = ()  # Roles that the data must fill.
    title: str = ""  # What a page calls it, if not its name.
    plain_form: str | None = None  # WHOLE, or the function of `plain_forms` that lets it be saved.
    lacks: str = "its library saves it only by pickle, which can run a stranger's code"
    over_market: bool = False

    @property
    def why_not_saved(self) -> str | None:
        """A clause that follows "as", unless it can be saved."""
        return None if self.plain_form else self.lacks

    @property
    def takes_vectors(self) -> bool:
        """Whether it embeds words, and so can start from pretrained vectors."""
        return self.inputs in (SEQUENCES, RICH_SEQUENCES)

    def mismatch(self, listings: Listings) -> str | None:
        """Why it does not apply to this data, if it does not."""
        if lacking := [role for role in self.needs if not listings.has(role)]:
            return f"needs a {' and a '.join(lacking)} column"
        is_market = listings.layout == KAGGLE_MERCARI.name
        if self.over_market and (is_market or listings.target is not Target.PRICE):
            return "needs prices other than the market's own"
        return None

    def obstacle(self, listings: Listings | None = None) -> str | None:
        """Why it cannot run here, or on this data, if it cannot."""
        if self.extra and not has_extra(self.extra):
            return needs_extra(self.extra)
        return None if listings is None else self.mismatch(listings)

    def require(self, listings: Listings | None = None) -> None:
        """Raise the obstacle, if there is one. It may end in a command, so no full stop follows."""
        if obstacle := self.obstacle(listings):
            raise InputError(f"The model {self.name} {obstacle}")
