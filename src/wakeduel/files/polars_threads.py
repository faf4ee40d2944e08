"""Whether Polars can work in this process, and what to do where it cannot."""

import functools
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import polars as pl

from wakeduel.core.errors import WakeduelError
from wakeduel.files.faults import fault

Result = TypeVar("Result")

if hasattr(signal, "siginterrupt"):  # importing Polars makes every wait go on after Ctrl-C
    signal.siginterrupt(signal.SIGINT, True)


@functools.cache
def _trial(process: int) -> threading.Thread:
    """A tiny job for each of Polars' pools of threads, started once in a process."""

    def job() -> None:
        pl.DataFrame({"x": [process]}).write_parquet(file := io.BytesIO())
        pl.scan_parquet(file.getvalue()).unique().collect()

    (thread := threading.Thread(target=job, daemon=True)).start()
    return thread


def polars_hangs() -> bool:
    """A fork leaves Polars' threads behind, and it then waits for them for ever, using no CPU."""
    trial = _trial(os.getpid())
    while trial.is_alive():
        before = time.process_time()
        trial.join(1)
        if trial.is_alive() and time.process_time() - before < 0.001:
            return True
    return False


def in_fresh_process(read: Callable[..., Result], source: Any, *rest: Any, **more: Any) -> Result:
    """What `read` gives or raises there. It costs the start of Python."""
    if isinstance(source, pl.DataFrame):  # going by rows needs no threads
        source = list(source.iter_rows(named=True))
    done = None
    if not (isinstance(source, pl.LazyFrame) or (isinstance(source, str) and source == "-")):
        source = list(source) if isinstance(source, Iterator) else source
        call = pickle.dumps(functools.partial(read, source, *rest, **more))
        paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-m", __name__]
        done = subprocess.run(command, input=call, capture_output=True, env=os.environ | paths)
    if done is None or done.returncode:
        raise fault(
            "forked",
            "This source needs Polars, which hangs in a process that was forked after using it. "
            "Start the process with multiprocessing.get_context('spawn').",
        )
    if isinstance(result := pickle.loads(done.stdout), WakeduelError):
        raise result
    return result  # type: ignore[no-any-return]


if __name__ == "__main__":
    try:
        answer = pickle.load(sys.stdin.buffer)()
    except WakeduelError as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)
