"""A judge's result as one HTML file: the leaderboard's page, and the verdicts behind each pair."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from wakeduel.files.answers import Prompt
from wakeduel.reports.standings import page
from wakeduel.standings.leaderboard import Leaderboard


def as_page(
    board: Leaderboard,
    findings: str,
    verdicts: Sequence[Mapping[str, Any]],
    prompts: Sequence[Prompt],
    title: str,
) -> str:
    ranks = defaultdict(lambda: len(board.rows) + 1, {row.item: row.rank for row in board.rows})
    numbers = {prompt.id: number for number, prompt in enumerate(prompts)}
    pairs: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
    judged: dict[int, set[str]] = defaultdict(set)
    for verdict in sorted(verdicts, key=lambda verdict: numbers[verdict["prompt"]]):
        pair = tuple(sorted((verdict["left"], verdict["right"]), key=lambda x: (ranks[x], x)))
        number = numbers[verdict["prompt"]]
        winner = verdict[verdict["outcome"]] if verdict["outcome"] in ("left", "right") else None
        pairs[pair].append({**verdict, "number": number, "winner": winner})
        judged[number].update(pair)
    ordered = sorted(pairs.items(), key=lambda entry: [ranks[model] for model in entry[0]])
    anchors: dict[frozenset[str | None], str] = {}
    for place, ((one, other), _) in enumerate(ordered, 1):
        for key in ((one, other), (one, None), (other, None)):  # a name leads to its first pair
            anchors.setdefault(frozenset(key), f"#pair-{place}")
    return page.as_page(
        board,
        None,
        title,
        template="verdicts.html",
        findings=findings.splitlines(),
        pairs=ordered,
        link=lambda item=None, rival=None, **_: anchors.get(frozenset((item, rival))),
        prompts=prompts,
        judged=judged,
    )
