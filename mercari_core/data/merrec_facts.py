"""Where MerRec is, and whose it is. Importing this costs nothing, so `--help` stays quick."""

from mercari_core.errors import InputError

NAME = "MerRec"
REPOSITORY = "mercari-us/merrec"
REVISION = "dd2b3c6f6f19d4814bb839ee6e8ab41926a14343"
PAGE = f"https://huggingface.co/datasets/{REPOSITORY}"
CREDIT = "MerRec is by Li, Abi Din, Tan, London, Chen and Daptardar (Mercari, KDD 2025)."
LICENCE = "CC BY-NC 4.0"
LICENCE_PAGE = "https://creativecommons.org/licenses/by-nc/4.0/"
DEFAULT_SHARDS, MAX_SHARDS, SHARD_MB = 4, 100, 75


def shard_name(number: int) -> str:
    """A shard's path in the repository. October is its last month, so the nearest to today."""
    return f"20231001/{number:012}.parquet"


def check_shards(shards: int) -> None:
    """Refuse a number of shards that is out of range."""
    if not 1 <= shards <= MAX_SHARDS:
        raise InputError(f"The number of shards must be from 1 to {MAX_SHARDS}.")
