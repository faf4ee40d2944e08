"""Many clients that ask and vote at once, and note which votes were acknowledged.

They speak HTTP over bare sockets. A full client would cost more than the server, and so would
flatter every rate that is compared with that of /healthz.
"""

import asyncio
import itertools
import json
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlencode

ITEMS = [f"org/model-{number}" for number in range(20)]
REFRESH_SECONDS = 2
_DUELS = "/v1/arenas/default/duels"


@dataclass
class Tally:
    seconds: float = 0.0
    latencies: list = field(default_factory=list)
    errors: Counter = field(default_factory=Counter)
    #: Duel id to outcome, for the votes that got a 200, and for those that got no answer.
    acknowledged: dict = field(default_factory=dict)
    unanswered: dict = field(default_factory=dict)


class RefusedError(Exception):
    pass


class Connection:
    def __init__(self, reader, writer, tally):
        self._reader, self._writer, self.tally = reader, writer, tally

    async def request(self, method, path, body=None):
        payload = b"" if body is None else json.dumps(body).encode()
        head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(payload)}"
        start = time.perf_counter()
        self._writer.write(f"{head}\r\n\r\n".encode() + payload)
        answer = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = int(answer.partition(b"content-length:")[2].partition(b"\r")[0])
        content = await self._reader.readexactly(length)
        if (status := int(answer[9:12])) != 200:
            raise RefusedError(status)
        self.tally.latencies.append(time.perf_counter() - start)
        return content


async def check_health(connection, chance):
    await connection.request("GET", "/healthz")


async def ask_and_vote(connection, chance):
    """Half of the items are available. The simulated voter leans to the earlier of two."""
    body = {"available": chance.sample(ITEMS, len(ITEMS) // 2)}
    duel = json.loads(await connection.request("POST", _DUELS, body))
    left_is_better = ITEMS.index(duel["left"]) < ITEMS.index(duel["right"])
    outcome = "left" if left_is_better == (chance.random() < 0.65) else "right"
    tally = connection.tally
    tally.unanswered[duel["id"]] = outcome
    await connection.request("POST", f"{_DUELS}/{duel['id']}/vote", {"outcome": outcome})
    tally.acknowledged[duel["id"]] = tally.unanswered.pop(duel["id"])


class Leaderboards:
    """A step that does what an open leaderboard page does. Each client takes one of the queries."""

    def __init__(self, queries):
        self._queries, self._pages = itertools.cycle(queries), {}
        self.polls = self.updates = 0

    async def __call__(self, connection, chance):
        if chance not in self._pages:
            self._pages[chance] = dict(next(self._queries))
            await asyncio.sleep(chance.random() * REFRESH_SECONDS)
        page = self._pages[chance]
        query = urlencode(page if "seen" in page else page | {"fresh": "true"})
        answer = json.loads(await connection.request("GET", f"/overview?{query}"))
        self.polls += 1
        if "html" in answer:
            self.updates += 1
            page["seen"] = answer["version"]
        await asyncio.sleep(REFRESH_SECONDS)

    def count_open(self):
        return sum("seen" in page for page in list(self._pages.values()))


def run_clients(port, step, tally, *, clients, until, then=None):
    """Repeat `step` until `until()` holds. `then` is called at that moment, in mid-flight."""

    async def client(number, stop):
        chance = random.Random(f"{number} {len(tally.latencies)}")
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            while not stop.is_set():
                await step(Connection(reader, writer, tally), chance)
        except (OSError, EOFError, RefusedError) as error:
            if not (then and stop.is_set()):
                tally.errors[repr(error)] += 1
        finally:
            writer.close()

    async def everyone():
        stop = asyncio.Event()
        running = asyncio.gather(*(client(number, stop) for number in range(clients)))
        while not (until() or running.done()):
            await asyncio.sleep(0.01)
        stop.set()
        if then:
            then()
        await running

    start = time.perf_counter()
    asyncio.run(everyone())
    tally.seconds += time.perf_counter() - start


def resend(http, tally):
    """What a client does after a crash: send again each vote that got no answer."""
    while tally.unanswered:
        duel, outcome = tally.unanswered.popitem()
        http.post(f"{_DUELS}/{duel}/vote", json={"outcome": outcome}).raise_for_status()
        tally.acknowledged[duel] = outcome
