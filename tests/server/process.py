"""`wakeduel serve` as a real process on loopback, for the tests and the benchmark."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from urllib.parse import urlsplit


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return result


class ServerProcess:
    """Use as `with ServerProcess("serve", store, "--port", 0) as server`."""

    def __init__(
        self, *arguments, program=("-m", "wakeduel"), stdin=subprocess.DEVNULL, **environment
    ):
        self._command = [sys.executable, *program, *map(str, arguments)]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WAKEDUEL_")}
        self._environment = inherited | environment
        self._stdin = stdin

    def __enter__(self):
        self._log = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=self._stdin,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        try:
            wait_until(lambda: "Ctrl+C" in self.output() or self.process.poll() is not None)
            assert self.process.poll() is None, self.output()
        except BaseException:
            self.__exit__()
            raise
        self.url = re.search(r"(http://\S+)/leaderboard", self.output())[1]
        self.port = urlsplit(self.url).port
        return self

    def __exit__(self, *error):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.kill()
        self._log.close()

    def kill(self):
        """SIGKILL for the server and all its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def output(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode(errors="replace")
