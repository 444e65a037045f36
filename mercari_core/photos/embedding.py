"""What a photo shows, as a few numbers from a pretrained network (the extra `deep`)."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from mercari_core.errors import InputError
from mercari_core.runtime.optional import has_extra, needs_extra

NETWORK = "microsoft/resnet-50"
# Saved models depend on these very weights.
REVISION = "34c2154c194f829b11125337b98c8f5f9965ff19"
EMBEDDING = tuple(f"photo_embedding_{number:02}" for number in range(64))

_SIDE = 160  # Half the work of the usual 224.
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], dtype=np.float32)


def can_embed() -> bool:
    """Whether the extra `deep` is installed."""
    return has_extra("deep", "transformers")


def has_embedding(columns: Iterable[str]) -> bool:
    """Whether a model that learned from these columns must be given the embedding too."""
    return EMBEDDING[0] in columns


@cache
def load_network() -> tuple[Any, NDArray[np.float64]]:
    """The network, and the projection of its 2,048 outputs down to EMBEDDING.

    It uses the principal components of the network's own classifier weights. They depend on no
    listing, so they cannot leak and are the same for every model.
    """
    if not can_embed():
        raise InputError(f"Embedding photos {needs_extra('deep')}")
    from transformers import ResNetForImageClassification
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()

    try:
        network = ResNetForImageClassification.from_pretrained(
            NETWORK, revision=REVISION, use_safetensors=True, token=False
        )
    except OSError as error:
        raise InputError(
            f"Photo embeddings need {NETWORK}, which could not be downloaded from "
            "huggingface.co; check the connection and try again."
        ) from error
    weights = network.classifier[-1].weight.detach().double().numpy()
    _, _, directions = np.linalg.svd(weights - weights.mean(axis=0), full_matrices=False)
    directions = directions[: len(EMBEDDING)]
    # The sign of a singular vector differs between machines unless it is pinned.
    largest = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
    return network.resnet.eval(), directions.T * np.sign(largest)


def embed_photos(views: Sequence[Image.Image]) -> NDArray[np.float64]:
    """One row of EMBEDDING for each RGB image."""
    network, directions = load_network()
    import torch

    squares = np.stack([np.asarray(ImageOps.fit(view, (_SIDE, _SIDE))) for view in views])
    scaled = (squares.astype(np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_SD
    with torch.inference_mode():
        pooled = network(torch.from_numpy(scaled).permute(0, 3, 1, 2)).pooler_output
    return pooled.flatten(1).numpy() @ directions
