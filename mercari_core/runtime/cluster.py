"""Where joblib's tasks run: in this process, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from joblib import parallel_config

from mercari_core.errors import InputError
from mercari_core.runtime.optional import has_extra, needs_extra

CONNECT_SECONDS = 10


@contextmanager
def parallel_backend(scheduler: str | None, scatter: Sequence[object] = ()) -> Iterator[None]:
    """Send the block's `joblib.Parallel()` tasks to the Dask scheduler at this address, if any.

    Its workers need this package installed, and are sent the listings. Large arguments that many
    tasks share go in `scatter`, to reach each worker once.
    """
    if scheduler is None:
        yield
        return
    if not has_extra("cluster"):
        raise InputError(f"--scheduler {needs_extra('cluster')}")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}; give its address as tcp://HOST:PORT."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {scheduler} has no workers; start one with `dask worker`."
            ) from error
        with parallel_config("dask", n_jobs=-1, client=client, scatter=list(scatter)):
            yield
