"""Encoders from Hugging Face, a folder or a saved model. Nothing in their files is run."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import errors as hub_errors
from huggingface_hub import snapshot_download
from huggingface_hub.utils import disable_progress_bars
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.pricer.thorough.recipe import REVISIONS

_FILES = [
    "config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "*token*.json",
    "vocab.*",
    "merges.txt",
    "*.model",
]


def fetch_pretrained(name: str) -> tuple[Any, str]:
    """The network, and its tokeniser as JSON."""
    with _quietly():
        folder = _folder_of(name)
        if not any(folder.glob("*.safetensors")):
            raise InputError(f"{name} has no safetensors weights, and no other kind is loaded.")
        try:
            config = _config((folder / "config.json").read_text(encoding="utf-8"))
            body = _load(folder, config, use_safetensors=True)
            tokeniser = transformers.AutoTokenizer.from_pretrained(
                folder, config=config, trust_remote_code=False
            )
            if len(tokeniser) <= len(tokeniser.all_special_ids):
                raise ValueError("it has no tokeniser")
            return body, tokeniser.backend_tokenizer.to_str()
        except Exception as error:  # The library has a kind of error for each way a file is wrong.
            reason = str(error).strip().partition("\n")[0][:150].rstrip(".")
            raise InputError(f"{name} cannot be used as a text encoder ({reason}).") from error


def rebuild(config: str, weights: Mapping[str, NDArray]) -> Any:
    """The network that had this configuration and these weights. Nothing is downloaded."""
    state = {name: torch.tensor(values) for name, values in weights.items()}
    with _quietly():
        return _load(None, _config(config), state_dict=state)


def _folder_of(name: str) -> Path:
    if name and (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        # The defaults are public, and a stale token would have them refused.
        revision, token = REVISIONS.get(name), False if name in REVISIONS else None
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES, token=token))
    except (hub_errors.HFValidationError, hub_errors.RepositoryNotFoundError) as error:
        raise InputError(
            f"The encoder '{name}' is neither a folder nor a public model on huggingface.co."
        ) from error
    except Exception as error:  # Those of the HTTP library too, which differs between releases.
        raise InputError(
            f"The encoder {name} could not be downloaded from huggingface.co; check the name, the "
            "connection and the free disk space, or name a folder that holds it.",
            "--encoder",
        ) from error


def _config(text: str) -> Any:
    """A built-in architecture's settings, less those that can name code to fetch."""
    settings = {
        key: value
        for key, value in json.loads(text).items()
        if not key.startswith("_")
        and not key.endswith("_implementation")
        and key not in ("auto_map", "quantization_config", "transformers_weights")
    }
    if settings.get("model_type") not in transformers.CONFIG_MAPPING:
        raise ValueError("its architecture needs code of its own, which is never run")
    kind = transformers.CONFIG_MAPPING[settings["model_type"]]
    if kind.sub_configs or not hasattr(config := kind.from_dict(settings), "vocab_size"):
        raise ValueError("it is not a model of text alone")
    return config


def _load(folder: Path | None, config: Any, **source: Any) -> Any:
    # The first has the encoding half of models that also write, such as T5.
    kinds = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING, transformers.MODEL_MAPPING
    kind = next(known[type(config)] for known in kinds if type(config) in known)
    body, report = kind.from_pretrained(
        folder, config=config, dtype=torch.float32, output_loading_info=True, **source
    )
    body.config.name_or_path = ""  # A saved model should not tell of its maker's folders.
    if lacking := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its weights lack {lacking[0]}")
    with torch.no_grad():
        body.eval()(input_ids=torch.zeros((1, 2), dtype=torch.long)).last_hidden_state.mean()
    return body


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the libraries' bars and reports, which would bury our own progress."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    disable_progress_bars()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
