"""How fast one voter may go. The API's own clients are never counted."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import SlidingWindowCounterRateLimiter

from wakeduel.server.refusals import RefusalError

#: In a minute.
VOTES_PER_VOTER = 60
#: Roomy enough for an office behind one address, yet a bound on a script that changes its id.
VOTES_PER_ADDRESS = 1200
_REQUESTS_PER_VOTE = 2  # one for the duel, one for the outcome


class Throttle:
    def __init__(self) -> None:
        # Its counters expire, whereas the moving window keeps every key that it has seen.
        self._limiter = SlidingWindowCounterRateLimiter(MemoryStorage())

    def admit(self, voter: str, address: str) -> None:
        """A refused request costs nothing, so a hasty voter cannot use up an office's share."""
        shares = []
        for holder, votes, key in (
            ("A voter", VOTES_PER_VOTER, voter),
            ("The voters at one address", VOTES_PER_ADDRESS, address),
        ):
            share = RateLimitItemPerMinute(_REQUESTS_PER_VOTE * votes), holder, key
            shares.append(share)
            if not self._limiter.test(*share):
                wait = math.ceil(self._limiter.get_window_stats(*share).reset_time - time.time())
                message = f"{holder} may cast {votes:,} votes a minute."
                raise RefusalError(429, "too_fast", message, {"Retry-After": str(max(wait, 1))})
        for share in shares:
            self._limiter.hit(*share)
