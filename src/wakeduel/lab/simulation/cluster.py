"""Where the work runs: this process's threads, or a Dask cluster."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from wakeduel.core.errors import WakeduelError, import_extra, quoted, whole_number
from wakeduel.lab.simulation.dispatch import MAX_WORKERS
from wakeduel.lab.simulation.provenance import engine_version

Value = TypeVar("Value")

CONNECT_SECONDS, WORKER_SECONDS = 10, 60
_INSTALL = "Install this version of wakeduel and of Python on every worker, and restart them."


class Workers(NamedTuple):
    """The `executor` and `workers` arguments of `run_jobs`."""

    executor: Executor | None = None
    workers: int | None = None


@contextmanager
def connect(
    scheduler: str | None, workers: int | None, notify: Callable[[str], None]
) -> Iterator[Workers]:
    """Threads if there is no `scheduler`. Failures of the cluster become a `WakeduelError`."""
    if workers is not None:
        whole_number("workers", workers, 1, MAX_WORKERS)
    if scheduler is None:
        yield Workers(None, workers)
        return
    distributed = import_extra("distributed", "dask", "--scheduler")
    with _without_tracebacks(), _client(distributed, scheduler) as client:
        try:
            threads = _threads(client, notify)
            executor = _SameEngine(client.get_executor(pure=False))
            yield Workers(executor, workers or min(threads, MAX_WORKERS))
        except distributed.KilledWorker:
            raise WakeduelError(
                "Several workers died on one batch of runs. See their logs: they may lack memory."
            ) from None
        except Exception as error:
            if isinstance(error, WakeduelError):
                raise
            if isinstance(error, CancelledError | ConnectionError) or client.status != "running":
                raise WakeduelError(f"Lost the Dask scheduler at {quoted(scheduler)}.") from None
            if isinstance(error, ImportError):
                raise WakeduelError(
                    f"A worker cannot load wakeduel ({error}). {_INSTALL}"
                ) from None
            raise


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask's client logs one for a lost connection, which `connect` reports in a line."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_plain)
    try:
        yield
    finally:
        logger.removeFilter(is_plain)


def _client(distributed: Any, scheduler: str) -> Any:
    try:
        if not scheduler.strip():  # as from an unset variable; Dask would choose a place itself
            raise ValueError("the address is empty")
        return distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # each transport, and each wrong kind of peer, has its own errors
        raise WakeduelError(
            f"Cannot reach a Dask scheduler at {quoted(scheduler)}: {quoted(str(error), 120)}. "
            "Give the address that 'dask scheduler' prints, such as tcp://127.0.0.1:8786."
        ) from None


def _threads(client: Any, notify: Callable[[str], None]) -> int:
    if not client.nthreads():
        notify("Waiting for a worker to join the scheduler.")
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise WakeduelError(
                f"No worker joined within {WORKER_SECONDS} seconds. "
                f"Start one with: dask worker {client.scheduler.address}"
            ) from None
    return max(1, int(sum(client.nthreads().values())))


class _SameEngine(Executor):
    """Checks the version with every batch, since a worker may join at any time."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        # A worker that cannot unpack a task never answers. A nested function travels whole, so
        # with the rest as bytes, a missing or different wakeduel fails inside the task instead.
        def run_batch(version: str, call: bytes) -> Any:
            from wakeduel.lab.simulation.cluster import _run_if_same as on_the_worker

            return on_the_worker(version, call)

        call = pickle.dumps(partial(fn, *args, **kwargs))
        return self._executor.submit(run_batch, engine_version(), call)


def _run_if_same(version: str, call: bytes) -> Any:
    if engine_version() != version:
        raise WakeduelError(
            f"A worker has wakeduel {engine_version()}, but this is {version}. {_INSTALL}"
        )
    return pickle.loads(call)()
