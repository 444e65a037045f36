"""The secret that makes a device the owner's: MERCARI_OWNER_KEY, or else a private file."""

import hmac
import os
import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock

from mercari_core.errors import InputError
from mercari_core.runtime.atomic import scratch_beside
from mercari_core.runtime.paths import data_dir

KEY_VARIABLE = "MERCARI_OWNER_KEY"
SHORTEST = 32
_FEWEST_GUESSES = 1e22
_LONGEST_RATED = 72  # zxcvbn takes no more.


def key_path() -> Path:
    """Where the key is kept, unless the environment gives it."""
    return data_dir() / "owner.key"


def is_given() -> bool:
    """Whether the key comes from the environment, and so can only be changed there."""
    return bool(os.environ.get(KEY_VARIABLE, "").strip())


def current_key() -> str | None:
    """The key, if there is one. It is read afresh, so that a replaced one ends at once."""
    if is_given():
        key = os.environ[KEY_VARIABLE].strip()
        if _is_guessable(key):
            raise InputError(
                f"{KEY_VARIABLE} is too short or too easy to guess, so it is refused. It needs "
                f"{SHORTEST} or more random characters, such as `mercari key` prints without it."
            )
        return key
    try:
        key = key_path().read_text("ascii", "replace").strip()
    except OSError:
        return None
    return key if len(key) >= SHORTEST else None


def is_key(offered: str) -> bool:
    """Whether this is the key, in a time that says nothing of how near it came."""
    try:
        key = current_key()
    except InputError:
        return False
    return key is not None and is_same_secret(offered, key)


def is_same_secret(offered: str, secret: str) -> bool:
    """Compare any two texts in constant time."""
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode(errors="replace"))


def ensure_key(*, replace: bool = False) -> str:
    """The key, made now if there is none or if it is to be replaced."""
    if not replace and (key := current_key()):
        return key
    if is_given():
        raise InputError(f"The key comes from {KEY_VARIABLE}; change that to replace it.")
    path = key_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")), scratch_beside(path) as scratch:
        if replace or not (key := current_key()):
            scratch.touch(0o600, exist_ok=False)
            scratch.write_text(key := secrets.token_urlsafe(32), "ascii")
            scratch.replace(path)
    return key


@cache
def _is_guessable(key: str) -> bool:
    from zxcvbn import zxcvbn

    return len(key) < SHORTEST or zxcvbn(key[:_LONGEST_RATED])["guesses"] < _FEWEST_GUESSES
