"""Which encoder to tune, on what text and for how long, given the hardware."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from mercari_core.pricer.thorough.devices import best_device
from mercari_core.runtime.optional import MissingLibraryError, has_extra, needs_extra

ENCODER_VARIABLE = "MERCARI_ENCODER"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BASE_ENCODER = "sentence-transformers/all-mpnet-base-v2"
REVISIONS = {
    SMALL_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    BASE_ENCODER: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
}


@dataclass(frozen=True)
class Recipe:
    """Training ends after `passes` over the rows or `most_tokens`, whichever comes first."""

    encoder: str  # A Hugging Face name or a folder.
    reads_details: bool  # Whether it reads more than the title.
    longest: int  # Tokens read of one listing.
    passes: int
    most_tokens: int
    batch_rows: int
    word_rate: float  # The words' own vectors learn this many times faster than the layers.
    dropout: bool

    @property
    def encoder_name(self) -> str:
        """The encoder's name for people, without the path of a folder."""
        folder = Path(self.encoder).expanduser()
        return folder.resolve().name if folder.is_dir() else self.encoder


ON_PROCESSOR = Recipe(SMALL_ENCODER, False, 32, 2, 1_600_000, 128, 10, False)
ON_GPU = Recipe(BASE_ENCODER, True, 96, 4, 150_000_000, 128, 1, True)
# Apple's chips are several times slower than a graphics card, and share the computer's memory.
RECIPES = {"cpu": ON_PROCESSOR, "cuda": ON_GPU, "mps": replace(ON_GPU, most_tokens=12_000_000)}


def can_be_thorough() -> bool:
    """Whether the extra `deep` is installed."""
    return has_extra("deep", "transformers")


def check_installed() -> None:
    """Say what to install, if anything."""
    if not can_be_thorough():
        raise MissingLibraryError(f"The thorough model {needs_extra('deep')}")


def choose_recipe(encoder: str | None = None, device: str | None = None) -> Recipe:
    """A device's recipe, with another encoder if one is named here or in the environment."""
    check_installed()
    encoder = encoder or os.environ.get(ENCODER_VARIABLE) or None
    recipe = RECIPES[device or best_device()]
    return recipe if encoder is None else replace(recipe, encoder=encoder)
