"""`wakeduel arena ask`, `tell`, `record`, `retract` and `history`."""

import json
from typing import Annotated, Any

import typer

import wakeduel as wd
from wakeduel.cli.arena.flags import (
    ArenaFlag,
    AvailableFlag,
    ItemsArgument,
    PolicyFlag,
    StoreArgument,
    item_names,
    open_arena,
)
from wakeduel.cli.terminal import JsonFlag, notify, show, show_json
from wakeduel.core.errors import WakeduelError, counted, printable, quoted
from wakeduel.core.names import named

OutcomeArgument = Annotated[
    str, typer.Argument(metavar="OUTCOME", help="left, right, tie or skip.")
]
MetadataFlag = Annotated[
    str | None,
    typer.Option("--metadata", metavar="JSON", help='Your own data, such as {"run": 3}.'),
]
VoterFlag = Annotated[str | None, typer.Option("--voter", metavar="NAME", help="Who votes.")]
PromptFlag = Annotated[
    str | None, typer.Option("--prompt", metavar="TEXT", help="What the items answer, or its id.")
]
LabelFlag = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="NAME=TEXT", help="Such as language=English. Repeatable."),
]
FeatureFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--feature",
        metavar="NAME=N",
        help="A number, or the left item's and the right's: length=310,95. Repeatable.",
    ),
]


def ask(
    store: StoreArgument,
    items: ItemsArgument = None,
    available: AvailableFlag = None,
    request_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Asking again with it gives the same duel.")
    ] = None,
    voter: VoterFlag = None,
    prompt: PromptFlag = None,
    label: LabelFlag = None,
    feature: FeatureFlag = None,
    metadata: MetadataFlag = None,
    policy: PolicyFlag = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Make the choice repeatable.")] = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Choose two items to compare. New names join the arena.

    \b
    Examples:
      wakeduel arena ask models.db alder birch cedar
      wakeduel arena ask models.db --json --voter v7 --prompt 17 --label language=English
    """
    names, given = item_names(items, available), _keywords(voter, prompt, label, feature, metadata)
    with open_arena(store, arena, create=bool(names), seed=seed, joining=names) as opened:
        duel = opened.ask(names or None, request_id=request_id, policy=policy, **given)
    if as_json:
        show_json(duel.to_dict())
    else:
        show(f"id:    {duel.id}\nleft:  {printable(duel.left)}\nright: {printable(duel.right)}")
        if duel.outcome:
            notify(f"This duel already has the outcome '{duel.outcome}'.")


def tell(
    store: StoreArgument,
    duel_id: Annotated[str, typer.Argument(metavar="ID", help="The id that ask gave.")],
    outcome: OutcomeArgument,
    voter: VoterFlag = None,
    prompt: PromptFlag = None,
    label: LabelFlag = None,
    feature: FeatureFlag = None,
    metadata: MetadataFlag = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Answer a duel. Telling the same outcome again is harmless.

    Example: wakeduel arena tell models.db DUEL_ID left --voter v7 --feature length=310,95
    """
    given = _keywords(voter, prompt, label, feature, metadata)
    with open_arena(store, arena) as opened:
        _show_receipt(opened.tell(duel_id, outcome, **given), as_json)


def record(
    store: StoreArgument,
    left: Annotated[str, typer.Argument(metavar="LEFT", help="One item.")],
    right: Annotated[str, typer.Argument(metavar="RIGHT", help="The other item.")],
    outcome: OutcomeArgument,
    vote_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Your own id, which makes a repeat harmless.")
    ] = None,
    voter: VoterFlag = None,
    prompt: PromptFlag = None,
    label: LabelFlag = None,
    feature: FeatureFlag = None,
    time: Annotated[
        str | None,
        typer.Option(
            "--time",
            metavar="TIME",
            help="When it was cast: 2024-01-31, or 2024-01-31T14:30+01:00. Default: now.",
        ),
    ] = None,
    metadata: MetadataFlag = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Add a vote that the arena did not ask for.

    Example: wakeduel arena record models.db alder birch tie --vote-id row-17 --time 2024-01-31
    """
    sides, given = item_names([left, right]), _keywords(voter, prompt, label, feature, metadata)
    with open_arena(store, arena, create=True, joining=sides) as opened:
        receipt = opened.record(left, right, outcome, vote_id=vote_id, time=time, **given)
        _show_receipt(receipt, as_json)


def retract(
    store: StoreArgument,
    vote_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A vote's id, or its duel's.")
    ] = None,
    voter: Annotated[
        str | None, typer.Option(metavar="NAME", help="Retract all the votes of this voter.")
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Kept in the history.")] = None,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Stop counting a mistaken or spam vote, or all of a voter's, for good. The history keeps them.

    Example: wakeduel arena retract models.db row-17 --reason spam

    Example: wakeduel arena retract models.db --voter v7 --reason spam
    """
    if (vote_id is None) == (voter is None):
        raise WakeduelError("Say what to retract: either a vote's ID, or --voter NAME.")
    with open_arena(store, arena) as opened:
        if vote_id is not None:
            vote = opened.retract(vote_id, reason=reason)
            fields, sentence = vote.to_dict(), f"Retracted: {_result(vote)}."
        else:
            votes = opened.retract_voter(str(voter), reason=reason)
            fields = {"voter": voter, "retracted": votes}
            sentence = f"Retracted {counted(votes, 'vote')} of {quoted(voter)}."
    if as_json:
        show_json(fields)
    else:
        show(sentence)


def history(
    store: StoreArgument,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="How many votes to show.")] = 20,
    arena: ArenaFlag = "default",
    as_json: JsonFlag = False,
) -> None:
    """Show the latest votes with their ids, retracted ones too. For all of them, use export."""
    with open_arena(store, arena) as opened:
        votes = list(opened.history(last=last))
    if as_json:
        show_json({"votes": [vote.to_dict() for vote in votes]})
    else:
        show("\n".join(map(_history_line, votes)) or "There are no votes yet.")


def _keywords(
    voter: str | None,
    prompt: str | None,
    labels: list[str] | None,
    features: list[str] | None,
    metadata: str | None,
) -> dict[str, Any]:
    numbers = _by_name("--feature", features, "length=310,95")
    return {
        "voter": voter,
        "prompt": prompt,
        "labels": _by_name("--label", labels, "language=English"),
        "features": {name: _numbers(name, text) for name, text in numbers.items()},
        "metadata": _parsed(metadata),
    }


def _by_name(flag: str, given: list[str] | None, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in given or ():
        name, equals, value = entry.partition("=")
        if not equals:
            raise WakeduelError(f"Write {flag} as in {example}, not as {quoted(entry)}.")
        if found.setdefault(name, value) != value:
            raise WakeduelError(f"{flag} gives {quoted(name)} two values. Keep one.")
    return found


def _numbers(name: str, text: str) -> float | list[float]:
    try:
        return [float(part) for part in text.split(",")] if "," in text else float(text)
    except ValueError:
        raise WakeduelError(
            f"The feature {quoted(name)} must be a number, or two as in 310,95; not {quoted(text)}."
        ) from None


def _parsed(metadata: str | None) -> Any:
    """The arena refuses what is no object, with an example."""
    try:
        return None if metadata is None else json.loads(metadata)
    except (ValueError, RecursionError):
        return metadata


def _result(vote: "wd.Receipt | wd.Vote") -> str:
    left, right = named(vote.left), named(vote.right)
    return {
        "left": f"{left} beat {right}",
        "right": f"{right} beat {left}",
        "tie": f"{left} tied with {right}",
        "skip": f"{left} against {right} was skipped",
    }[vote.outcome]


def _history_line(vote: "wd.Vote") -> str:
    line = f"{vote.time or vote.voted_at:%Y-%m-%d %H:%M:%S}Z  {printable(vote.id)}  {_result(vote)}"
    if vote.count > 1:
        line += f", {vote.count:,} times"
    for what, name in (("voter", vote.voter), ("prompt", vote.prompt)):
        if name:
            line += f", {what} {quoted(name)}"
    if vote.retracted_at:
        reason = f": {printable(vote.retraction_reason)}" if vote.retraction_reason else ""
        line += f"  (retracted{reason})"
    return line


def _show_receipt(receipt: "wd.Receipt", as_json: bool) -> None:
    if as_json:
        show_json(receipt.to_dict())
    else:
        state = "Stored before" if receipt.repeated else "Stored"
        since = ", and retracted since" if receipt.retracted else ""
        show(f"{state}{since}: {_result(receipt)} (id {printable(receipt.id)}).")
