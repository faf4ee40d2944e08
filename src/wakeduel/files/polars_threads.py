"""Whether Polars can work in this process."""

import functools
import io
import os
import threading
import time


@functools.cache
def _trial(process: int) -> threading.Thread:
    """A tiny job for each of Polars' pools of threads, started once in a process."""
    import polars as pl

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
