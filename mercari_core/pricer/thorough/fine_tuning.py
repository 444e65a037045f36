"""Teach a pretrained encoder prices."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.pricer.thorough.devices import DEVICE_NAMES, PROCESSOR, GpuError
from mercari_core.pricer.thorough.encoder_network import EncoderNetwork
from mercari_core.pricer.thorough.encoder_text import (
    TokenRows,
    facts_of,
    open_tokeniser,
    texts_of,
    tokenise,
)
from mercari_core.pricer.thorough.pretrained import fetch_pretrained
from mercari_core.pricer.thorough.recipe import Recipe
from mercari_core.pricer.thorough.tuned_encoder import TunedEncoder, terms_of
from mercari_core.runtime.progress import Progress

# The rate for an encoder 384 wide. Wider ones want less: at 768 this gives 8e-5.
RATE, RATE_WIDTH, RATE_POWER = 1.25e-4, 384, 0.65
HEAD_RATE = 1e-3
# An encoder that reads only titles must also name their category, or learning prices would wear
# away what it knows of kinds of goods. That head is thrown away.
CATEGORY_WEIGHT, CATEGORY_RATE = 0.1, 5e-3
WARM_UP = 0.06
HUBER = 1.5
# An encoder that reads details is shown this share of listings as a bare title, anew in each pass.
BARE_SHARE = 0.15
# A step joins this many groups of like length, so that it never sees only short or long texts.
GROUPS_A_STEP = 2
# Few rows get smaller batches, so that a pass has at least this many steps.
FEWEST_STEPS, SMALLEST_GROUP = 100, 4
_SECONDS_BETWEEN_REPORTS = 10

Step = list[NDArray[np.intp]]


class Targets(NamedTuple):
    """What the loss needs for each listing."""

    terms: NDArray
    wanted: NDArray
    huber: float
    categories: NDArray[np.intp] | None  # Numbered, with -1 for none.


class FineTuning:
    """Made before the slow work, so that an encoder that cannot be had is refused at once."""

    def __init__(self, recipe: Recipe, seed: int, device: str = PROCESSOR) -> None:
        self.recipe, self.seed, self.device = recipe, seed, device
        torch.manual_seed(seed)
        body, self.tokeniser = fetch_pretrained(recipe.encoder)
        self.network = EncoderNetwork(body)
        # Some architectures keep their first two positions for padding.
        positions = getattr(body.config, "max_position_embeddings", 0)
        self.longest = min(recipe.longest, positions - 2) if positions > 2 else recipe.longest

    def run(self, listings: Listings, progress: Progress) -> TunedEncoder:
        """Learn from these listings."""
        recipe, levels = self.recipe, listings.learning_target()
        texts = [texts_of(listings, recipe.reads_details)]
        if recipe.reads_details:
            texts.append(texts_of(listings, reads_details=False))
        tokens = tokenise(open_tokeniser(self.tokeniser), np.concatenate(texts), self.longest)
        usual_facts = pd.DataFrame(facts_of(listings)).mean().to_numpy(np.float32)
        centre, scale = float(levels.mean()), max(float(levels.std()), 1e-3)
        steps = plan_steps(tokens, len(listings), recipe, np.random.default_rng(self.seed))
        # Probabilities are mostly zero, and a robust loss would ignore the rest.
        huber = HUBER if listings.target is Target.PRICE else 1e6
        wanted, terms = (levels - centre) / scale, terms_of(listings, usual_facts)
        categories = listings.column("category").factorize()[0]
        targets = Targets(terms, wanted, huber, None if recipe.reads_details else categories)
        try:
            self._learn(tokens, targets, _reported(steps, self.device, progress), len(steps))
            weights = _arrays(self.network.body, torch.half)
            head = _arrays(self.network.head, torch.float)
        except RuntimeError as error:
            if self.device != PROCESSOR:
                raise GpuError(str(error)) from error
            if "memory" not in str(error):
                raise
            raise InputError(
                f"{recipe.encoder} does not fit in memory; name a smaller one.", "--encoder"
            ) from error
        if not all(np.isfinite(values).all() for values in (*weights.values(), *head.values())):
            if self.device != PROCESSOR:  # Half precision can overflow.
                raise GpuError("the weights are not finite")
            raise InputError(f"{recipe.encoder} did not learn; name another one.", "--encoder")
        return TunedEncoder(
            config=self.network.body.config.to_json_string(use_diff=False),
            tokeniser=self.tokeniser,
            weights=weights,
            head=head,
            reads_details=recipe.reads_details,
            longest=self.longest,
            usual_facts=usual_facts,
            centre=centre,
            scale=scale,
        )

    def _learn(
        self, tokens: TokenRows, targets: Targets, steps: Iterator[Step], count: int
    ) -> None:
        network = self.network.to(self.device).train(self.recipe.dropout)
        terms, wanted, huber, categories = targets
        optimiser, half = self._optimiser(), half_precision(self.device)
        category_loss = self._category_loss(categories, optimiser)
        rising = max(WARM_UP * count, 1)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda done: min((done + 1) / rising, (count - done) / max(count - rising, 1)),
        )
        scaler = torch.amp.GradScaler(self.device, enabled=half is torch.float16)
        factors, targets = (
            torch.tensor(a, dtype=torch.float).to(self.device) for a in (terms, wanted)
        )
        for step in steps:
            for rows in step:
                with torch.autocast(self.device, half, enabled=half is not None):
                    output, vectors = network(tokens, rows)
                own = torch.from_numpy(rows % len(wanted)).to(self.device)
                loss = torch.nn.functional.huber_loss(
                    (output * factors[own]).sum(1), targets[own], reduction="sum", delta=huber
                )
                loss = loss + category_loss(vectors, own)
                scaler.scale(loss / self.recipe.batch_rows).backward()
            scaler.step(optimiser)
            scaler.update()
            schedule.step()
            optimiser.zero_grad(set_to_none=False)

    def _category_loss(self, categories: NDArray | None, optimiser: Any) -> Callable[..., Any]:
        """The loss of naming some rows' categories from their vectors, by a head of its own."""
        if categories is None or categories.max() < 1:
            return lambda *_: 0
        head = torch.nn.Linear(self.network.head.in_features, categories.max() + 1).to(self.device)
        torch.nn.init.zeros_(head.weight)
        optimiser.add_param_group({"params": head.parameters(), "lr": CATEGORY_RATE})
        labels = torch.from_numpy(categories).to(self.device)
        entropy = torch.nn.CrossEntropyLoss(ignore_index=-1, reduction="sum")
        return lambda vectors, rows: CATEGORY_WEIGHT * entropy(head(vectors), labels[rows])

    def _optimiser(self) -> Any:
        body, words = self.network.body, self.network.body.get_input_embeddings()
        if self.device == "cpu":
            # Adding a batch's few words into a lasting gradient spares a table of zeros a batch.
            words.sparse, words.weight.grad = True, torch.zeros_like(words.weight)
        rate = RATE * min(RATE_WIDTH / body.config.hidden_size, 2) ** RATE_POWER
        groups = [
            {"params": [p for p in body.parameters() if p is not words.weight], "lr": rate},
            {"params": [words.weight], "lr": rate * self.recipe.word_rate, "weight_decay": 0},
            {"params": self.network.head.parameters(), "lr": HEAD_RATE},
        ]
        return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=self.device != "mps")


def half_precision(device: str) -> torch.dtype | None:
    """The short number format that this device multiplies faster, if any."""
    if device != "cuda":
        return None
    has_bfloat = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if has_bfloat else torch.float16


def plan_steps(
    tokens: TokenRows, listings: int, recipe: Recipe, random: np.random.Generator
) -> list[Step]:
    """Every step's rows of `tokens`, which may hold each listing a second time as a bare title."""
    size = max(min(recipe.batch_rows, listings // FEWEST_STEPS) // GROUPS_A_STEP, SMALLEST_GROUP)
    groups, tokens_left = [], recipe.most_tokens
    for _ in range(recipe.passes):
        rows = random.permutation(listings)
        if len(tokens.ids) > listings:
            rows += listings * (random.random(listings) < BARE_SHARE)
        rows = rows[tokens.lengths[rows].cumsum() <= tokens_left]
        tokens_left -= int(tokens.lengths[rows].sum())
        batches = tokens.batches(rows, size)
        groups += [batches[place] for place in random.permutation(len(batches))]
    return [groups[start : start + GROUPS_A_STEP] for start in range(0, len(groups), GROUPS_A_STEP)]


def time_left(seconds: float) -> str:
    """In words, and no more exact than such a guess can be."""
    minutes = math.ceil(seconds / 60)
    if minutes >= 90:
        return f"about {minutes / 60:.1f} hours left"
    return f"about {minutes} minutes left" if minutes > 1 else "under a minute left"


def _reported(steps: list[Step], device: str, progress: Progress) -> Iterator[Step]:
    doing = f"Teaching the encoder prices on {DEVICE_NAMES[device]}"
    progress(0, doing)
    started = reported = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if (now := time.monotonic()) - reported >= _SECONDS_BETWEEN_REPORTS:
            seconds, reported = (now - started) * (len(steps) - done) / done, now
            progress(done / len(steps), f"{doing}: {time_left(seconds)}")


def _arrays(module: torch.nn.Module, kind: torch.dtype) -> dict[str, NDArray]:
    return {
        name: (values.to(kind) if values.is_floating_point() else values).cpu().numpy()
        for name, values in module.state_dict().items()
    }
