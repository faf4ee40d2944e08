"""The gate between forks and transactions."""

import threading
import time

from wakeduel.core import forks


def test_a_waiting_fork_lets_only_the_threads_that_are_inside_go_on(monkeypatch):
    monkeypatch.setattr("os.register_at_fork", lambda **hooks: None)
    gate, order = forks._Gate(), []

    def started(work):
        (thread := threading.Thread(target=work, daemon=True)).start()
        return thread

    def fork():
        gate._close()
        order.append("fork")
        gate._open()

    def late():
        with gate:
            order.append("late")

    def ask():
        with gate:
            others = [started(fork)]
            while not gate._forks:
                time.sleep(0.001)
            others.append(started(late))
            with gate:  # as when an ask reads the votes that a policy needs
                order.append("nested")
        for thread in others:
            thread.join()

    started(ask).join(20)
    assert order == ["nested", "fork", "late"]
