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
    return page.as_page(
        board,
        None,
        title,
        template="verdicts.html",
        findings=findings.splitlines(),
        pairs=sorted(pairs.items(), key=lambda entry: [ranks[model] for model in entry[0]]),
        prompts=prompts,
        judged=judged,
    )
