"""What votes are worth towards naming the best, once a view has weighed them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wakeduel.core.counts import Counts, Floats


class Support(NamedTuple):
    """Both counts have the items of the plain ones, in the same order, and may hold fractions."""

    #: For the pooled model: as many independent votes as would say as much.
    belief: Counts
    #: For proofs and decisions: a pair counts once for each cluster.
    trials: Counts
    #: Wins, losses and ties, as three rows, of each of these items against the others among them.
    #: An item counts once for each cluster. A name that the counts lack has none.
    records: Callable[[Sequence[str]], Floats]
    #: Whether voters or prompts repeat pairs so often that it holds a decision up.
    clustered: bool = True
