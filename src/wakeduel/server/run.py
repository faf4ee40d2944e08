"""Starting the service: its socket, its store, and one worker or several."""

import errno
import gc
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from wakeduel import Arena, Store
from wakeduel.core.errors import NotFoundError, WakeduelError, quoted
from wakeduel.core.goals import check_goal
from wakeduel.policies.registry import (
    DEFAULT_POLICY,
    PolicySpec,
    check_group_policy,
    parse_policy,
    stored_policy,
)
from wakeduel.server.app import create_app
from wakeduel.server.edits import IsSame, settle_edits
from wakeduel.server.monitoring import FOLDER_VARIABLE
from wakeduel.server.protocol import BACKLOG, server_config
from wakeduel.server.settings import Settings, ip_address
from wakeduel.server.tokens import kept_token, token_file

#: For a new arena of given items. The usual default would show little but the leaders.
RANKING_POLICY = "active-rank"


@dataclass(frozen=True)
class Links:
    voting: str
    leaderboard: str
    api: str
    #: The voters' link under the first of the allowed hosts.
    public: str | None
    #: The voters' link for each segment.
    segments: tuple[str, ...] = ()
    token_file: Path | None = None

    def __str__(self) -> str:
        links = [("Vote", self.voting), *(("In a segment", link) for link in self.segments)]
        links += [("Leaderboard", self.leaderboard), ("API", self.api)]
        links += [("Via a proxy", self.public)] if self.public else []
        lines = [f"  {name:<13}{link}" for name, link in links]
        if file := self.token_file:
            lines.append(f"The leaderboard's link holds the token, which is kept in {file}.")
        return "\n".join(lines)


def run(
    settings: Settings,
    *,
    port: int,
    ready: Callable[[Links], None],
    notify: Callable[[str], None] = print,
    workers: int = 1,
    policy: str | None = None,
    is_same: IsSame | None = None,
    is_sample: bool = False,
) -> None:
    """Serve until stopped. `ready` is called once connections are accepted.

    A study that has no token gets one, unless it `is_sample`, with nothing to hide or to keep.
    """
    # The arguments and the port come first: a start that fails on one leaves the store alone.
    Arena(settings.store, policy, name=settings.arena, lazy=True)
    if policy and settings.size > 2:
        check_group_policy(parse_policy(policy))
    with _bind(settings.host, port) as listener:
        store, file = Store(settings.store), None
        try:
            store.upgrade()  # now, rather than while the first voter waits
            is_study = settings.catalog.names or settings.quota or settings.ask_name
            if is_study and settings.token is None and not is_sample:
                token = kept_token(file := token_file(store))
                settings = replace(settings, token=token, own_token=True)
            arena = prepare(settings, store, policy, is_same, notify)
            for notice in settings.notices(arena.items()):
                notify(notice)
            if settings.catalog.names and policy is None and arena.policy == DEFAULT_POLICY:
                notify(
                    f"This arena keeps its policy {DEFAULT_POLICY}, which shows little but the "
                    f"leaders. To rank everything, give --policy {RANKING_POLICY}."
                )
            with _saying_if_slow(notify, "Compiling the policy. Later starts are quicker."):
                arena.warm_up(size=settings.size)
            try:
                listener.listen(BACKLOG)
            except OSError as error:
                raise _cannot_listen(settings.host, port, error) from None
            if workers == 1:
                server = uvicorn.Server(server_config(partial(_application, settings, store)))
                server.config.load()
                with _until_stopped():
                    ready(_links(settings, listener.getsockname()[1], file))
                    server.run([listener])
                return
        finally:
            store.close()
        with tempfile.TemporaryDirectory(prefix="wakeduel-metrics-") as folder:
            os.environ[FOLDER_VARIABLE] = folder
            supervisor = Multiprocess(
                server_config(partial(_worker, settings), workers), [listener]
            )
            ready(_links(settings, listener.getsockname()[1], file))
            supervisor.run()


def prepare(
    settings: Settings,
    store: Store,
    policy: str | None = None,
    is_same: IsSame | None = None,
    notify: Callable[[str], None] = print,
) -> Arena:
    """Create what a service starts with. Items that the arena knows keep their state."""
    if settings.size > 2:
        with suppress(NotFoundError):
            check_group_policy(_policy_of(Arena(store, name=settings.arena, create=False), policy))
    arena, names = Arena(store, name=settings.arena), settings.catalog.names
    settle_edits(arena, settings, is_same, notify)
    Arena(store, name="default")
    if policy or (names and arena.created):
        arena.set_policy(policy or RANKING_POLICY)
    if names:
        arena.add(*sorted(names))
    return arena


def _policy_of(arena: Arena, replacement: str | None = None) -> PolicySpec:
    return stored_policy(replacement or arena.policy).for_goal(check_goal(arena.settings["goal"]))


@contextmanager
def _saying_if_slow(notify: Callable[[str], None], message: str) -> Iterator[None]:
    timer = threading.Timer(2, notify, [message])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def _until_stopped() -> Iterator[None]:
    """uvicorn raises its signal again at the end, and SIGTERM would then skip all cleaning up."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _application(settings: Settings, store: Store) -> FastAPI:
    app = create_app(settings, store)
    gc.freeze()  # else each full collection stalls every request to walk Numba and SciPy
    return app


def _worker(settings: Settings) -> FastAPI:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    store = Store(settings.store, create=False)
    Arena(store, name=settings.arena, create=False).warm_up(size=settings.size)
    return _application(settings, store)


def _stop_with_parent() -> None:
    """A worker that outlived a killed parent would keep the port from the next start."""
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Without the protocol's number, asyncio leaves Nagle's delay on: 40 ms for each answer.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # on Windows the same option lets two servers share a port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except (OSError, TypeError, OverflowError) as error:
        listener.close()
        raise _cannot_listen(host, port, error) from None
    return listener


def _cannot_listen(host: str, port: int, error: Exception) -> WakeduelError:
    code = getattr(error, "errno", None)
    if code == errno.EADDRINUSE:
        return WakeduelError(
            f"Port {port} is in use. Stop what is on it, or choose another --port."
        )
    fix = "Choose a --port above 1023" if code == errno.EACCES else "Check --host and --port"
    reason = getattr(error, "strerror", error)
    return WakeduelError(f"Cannot listen on {quoted(host)}, port {port}: {reason}. {fix}.")


def _links(settings: Settings, port: int, kept_in: Path | None) -> Links:
    host, address = settings.host, ip_address(settings.host)
    if address is not None and address.is_unspecified:
        host = socket.gethostname()
    base = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    key, proxies = settings.voter_fragment, settings.allowed_hosts
    public = f"https://{proxies[0]}/{key}" if proxies else None
    shared = f"https://{proxies[0]}/" if proxies else base
    segments = tuple(shared + settings.link_ending(name) for name in settings.segments)
    board = f"{base}leaderboard" + f"#token={settings.token}" * settings.own_token
    return Links(base + key, board, f"{base}openapi.json", public, segments, kept_in)
