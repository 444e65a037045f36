"""Fetch a competition's full files from Kaggle, with the person's own login."""

from pathlib import Path

from mercari_core.errors import InputError

COMPETITIONS = {
    "mercari": (
        "mercari-price-suggestion-challenge",
        {"train": "train.tsv.7z", "test": "test.tsv.7z", "test-stage-2": "test_stg2.tsv.zip"},
    ),
    "avito": ("avito-demand-prediction", {"train": "train.csv", "test": "test.csv"}),
}


def download(competition: str, part: str) -> Path:
    """One file's path in kagglehub's cache, fetched unless it is there already."""
    import kagglehub
    from kagglehub.exceptions import DataCorruptionError, KaggleApiHTTPError, UnauthenticatedError

    handle, files = COMPETITIONS[competition]
    if part not in files:
        raise InputError(f"{handle} has no {part} file; choose {' or '.join(files)}.")
    no_login = InputError(
        "Kaggle needs your login; create a token at https://www.kaggle.com/settings/api and put "
        "it in the variable KAGGLE_API_TOKEN."
    )
    try:
        return Path(kagglehub.competition_download(handle, files[part]))
    except UnauthenticatedError as error:
        raise no_login from error
    except KaggleApiHTTPError as error:
        status = None if error.response is None else error.response.status_code
        if status == 401:
            raise no_login from error
        if status == 403:
            raise InputError(
                "Kaggle gives these files only once you accept the competition's rules; read them "
                f"at https://www.kaggle.com/competitions/{handle}/rules and try again."
            ) from error
        raise InputError(f"Kaggle answered with error {status}; try again later.") from error
    except (OSError, DataCorruptionError) as error:
        raise InputError(
            f"The download from Kaggle failed ({type(error).__name__}); check your connection "
            "and free disk space, and try again."
        ) from error
