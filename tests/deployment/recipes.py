"""The files that users copy, and the real programs that read them."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.server.process import wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"


def recipe(name, changes):
    """A file's text, with a user's own names and places put in."""
    text = (DEPLOY / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    def ready():
        assert process.poll() is None, f"{command[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            wait_until(ready)
            yield
        finally:
            process.terminate()
