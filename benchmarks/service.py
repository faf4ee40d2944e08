"""The service under 32 clients on loopback, on both databases, across SIGKILLs, and watched.

python -m benchmarks.service [--seconds N] [--leaderboards] [--catalogue]
"""

import argparse
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import httpx
import numpy as np

import wakeduel as wd
from benchmarks.tables import at_least, at_most, print_table
from tests.postgres import Postgres
from tests.server import load
from tests.server.catalogue import catalogue_votes, sku
from tests.server.load import Tally, ask_and_vote, check_health, resend, run_clients
from tests.server.process import ServerProcess, wait_until
from tests.standings.crowds import as_frame, crowd_votes
from wakeduel.core.errors import counted

CLIENTS = 32
TURNS = 4
KILLS = 3
TARGET = 1 / 8
PAGES = 50
WATCHED_TARGET = 0.8
PARTS = [{}, {"voters": "true"}, {"control": "side"}, {"by": "prompt"}, {"item": "org/model-0"}]
CATALOGUE_PARTS = [{}, {"offset": 40}, {"offset": 50_000}, {"search": "777"}, {"item": sku(7)}]


def drive(server, step, tally, seconds, then=None):
    end = time.monotonic() + seconds
    run_clients(
        server.port, step, tally, clients=CLIENTS, until=lambda: time.monotonic() > end, then=then
    )


def stored_votes(store):
    with wd.Arena(store, create=False) as arena:
        arena.verify()
        return [(vote.id, vote.outcome) for vote in arena.history()]


def measure_rates(server, seconds, votes):
    """The two loads take turns, so that a change in the machine's speed meets both."""
    health = Tally()
    for _ in range(2):  # every worker starts, and loads its policy
        drive(server, ask_and_vote, votes, 3)
    votes.seconds, votes.latencies = 0.0, []
    for _ in range(TURNS):
        drive(server, check_health, health, seconds / TURNS)
        drive(server, ask_and_vote, votes, seconds / TURNS)
    votes.errors += health.errors
    health_rate, rate = (len(tally.latencies) / tally.seconds for tally in (health, votes))
    return [
        f"{health_rate:,.0f}",
        f"{rate:,.0f}",
        at_least(rate / health_rate, TARGET, ".3f"),
        *(f"{1000 * latency:.0f}" for latency in np.percentile(votes.latencies, [50, 99])),
    ]


def measure_kills(start, store, votes):
    """After each kill, look at the store; then restart, and send the unanswered votes again."""
    lost = in_flight = 0
    for kill in range(KILLS + 1):
        with start() as server, httpx.Client(base_url=server.url, timeout=120) as http:
            resend(http, votes)
            if kill < KILLS:
                http.get("/healthz").raise_for_status()
                drive(server, ask_and_vote, votes, 1.5, then=server.kill)
                lost += len(votes.acknowledged.items() - stored_votes(store))
                in_flight += len(votes.unanswered)
    stored = stored_votes(store)
    same = sorted(stored) == sorted(votes.acknowledged.items())
    for error, count in votes.errors.items():
        print(f"{count} times: {error}", file=sys.stderr)
    return [
        at_most(votes.errors.total(), 0, "d"),
        in_flight,
        at_most(lost, 0, "d"),
        f"{len(votes.acknowledged):,}",
        f"{len(stored):,} (target: the same votes{'' if same else ', MISSED'})",
    ]


def drive_watched(server, queries, votes, seconds):
    """Votes while the pages are open. Returns the number of their polls, and of those with news."""
    pages, polls, closed = load.Leaderboards(queries), Tally(), threading.Event()
    options = {"clients": PAGES, "until": closed.is_set}
    browsers = threading.Thread(
        target=run_clients, args=(server.port, pages, polls), kwargs=options
    )
    browsers.start()
    try:
        wait_until(lambda: pages.count_open() == PAGES)
        pages.polls = pages.updates = 0
        drive(server, ask_and_vote, votes, seconds)
        return pages.polls, pages.updates
    finally:
        closed.set()
        browsers.join()
        votes.errors += polls.errors


def measure_watching(name, store, queries, seconds):
    """Voting alone and with the pages open take turns."""
    alone, watched, polls = Tally(), Tally(), []
    with ServerProcess("serve", store, "--port", 0) as server:
        drive_watched(server, queries, Tally(), 3)  # loads the policy and reads the votes
        for turn in range(2 * TURNS):
            if turn % 4 in (0, 3):  # so that an arena that grows slows both alike
                drive(server, ask_and_vote, alone, seconds)
            else:
                polls.append(drive_watched(server, queries, watched, seconds))
    usual, rate = (len(tally.acknowledged) / tally.seconds for tally in (alone, watched))
    asked, updates = np.sum(polls, axis=0)
    return [
        name,
        f"{usual:,.0f}",
        f"{rate:,.0f}",
        at_least(rate / usual, WATCHED_TARGET),
        f"{updates / asked:.0%}",
        at_most(alone.errors.total() + watched.errors.total(), 0, "d"),
    ]


def print_watching(folder, seconds):
    crowd = crowd_votes(
        np.random.default_rng(0), np.linspace(2, -2, 129), 100_000, voters=500, prompts=20
    )
    with wd.Arena(folder / "large.db") as arena:
        arena.import_votes(as_frame(crowd))
    cases = [
        ("20 items, anonymous votes", folder / "small.db", PARTS[:1]),
        ("149 items, 100,000 votes with voters and prompts", folder / "large.db", PARTS[:1]),
        (f"The same, on {len(PARTS)} different views", folder / "large.db", PARTS),
    ]
    print_table(
        f"Votes a second from {CLIENTS} clients on SQLite, with {PAGES} leaderboards open",
        ["Arena", "Alone", "Watched", "Share", "Polls with news", "Errors"],
        (measure_watching(*case, seconds) for case in cases),
    )


def print_catalogue(folder, seconds):
    """The worst moment: the pages are open, and their ratings are being fitted anew."""
    with wd.Arena(store := folder / "catalogue.db") as arena:
        arena.import_votes(catalogue_votes(100_000, 500_000))
    alone, fitting = Tally(), Tally()
    with (
        ServerProcess("serve", store, "--port", 0) as server,
        httpx.Client(base_url=server.url, timeout=120) as http,
    ):

        def version(**query):
            return http.get("/overview", params=query).json().get("version")

        drive(server, ask_and_vote, Tally(), 3)
        first = wait_until(version, 600)
        drive(server, ask_and_vote, alone, seconds)
        while version() == first:  # the first page to open starts the fit
            drive_watched(server, CATALOGUE_PARTS, fitting, seconds)
    print_table(
        f"{CLIENTS} clients on SQLite, in an arena of 100,000 items and 500,000 votes",
        ["While", "Seconds", "Votes a second", "99th percentile ms", "Slowest ms", "Errors"],
        (
            [
                name,
                f"{tally.seconds:.0f}",
                f"{len(tally.acknowledged) / tally.seconds:,.0f}",
                *(f"{1000 * x:,.0f}" for x in np.percentile(tally.latencies, [99, 100])),
                at_most(tally.errors.total(), 0, "d"),
            ]
            for name, tally in (("Nobody watches", alone), (f"{PAGES} pages await a fit", fitting))
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="for each of the two loads")
    parser.add_argument("--leaderboards", action="store_true", help="only the table on open pages")
    parser.add_argument("--catalogue", action="store_true", help="only the table on 100,000 items")
    arguments = parser.parse_args()
    seconds = arguments.seconds
    with tempfile.TemporaryDirectory() as folder:
        (print_catalogue if arguments.catalogue else print_watching)(Path(folder), seconds)
    if arguments.leaderboards or arguments.catalogue:
        return
    kills = []

    def measure(database, store, workers):
        start = partial(ServerProcess, "serve", store, "--workers", workers, "--port", 0)
        name, votes = f"{database}, {counted(workers, 'worker')}", Tally()
        with start() as server:
            rates = measure_rates(server, seconds, votes)
        kills.append([name, *measure_kills(start, store, votes)])
        return [name, *rates]

    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        cases = [("SQLite", Path(folder) / "load.db", 1)]
        cases += [("PostgreSQL", postgres.new_database(), workers) for workers in (1, 2, 4)]
        print_table(
            f"Requests a second from {CLIENTS} clients. An ask and its vote are two requests.",
            ["Store", "/healthz", "Ask and vote", "Share", "Median ms", "99th percentile ms"],
            (measure(*case) for case in cases),
        )
    print_table(
        f"The same runs, each continued through {KILLS} SIGKILLs of the server",
        ["Store", "Errors", "Votes in flight at a kill", "Lost", "Acknowledged", "Stored"],
        kills,
    )


if __name__ == "__main__":
    main()
