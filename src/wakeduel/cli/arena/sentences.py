"""Duels, receipts and votes as lines of text."""

import wakeduel as wd
from wakeduel.cli.terminal import show, show_json
from wakeduel.core.errors import printable, quoted
from wakeduel.core.names import named


def duel_lines(duel: "wd.Duel") -> str:
    heads = ["left:", "right:"] if len(duel.items) == 2 else ["item:"] * len(duel.items)
    lines = zip(["id:", *heads], [duel.id, *duel.items], strict=True)
    return "\n".join(f"{head:7}{printable(text)}" for head, text in lines)


def result(vote: "wd.Receipt | wd.Vote") -> str:
    if vote.items:
        names = tuple(map(named, vote.items))
        if vote.places:
            from wakeduel.core.rankings import Ranking  # here, so that --help loads no NumPy

            return str(Ranking(names, vote.places))
        return f"the duel of {', '.join(names[:-1])} and {names[-1]} was skipped"
    left, right = named(vote.left), named(vote.right)
    return {
        "left": f"{left} beat {right}",
        "right": f"{right} beat {left}",
        "tie": f"{left} tied with {right}",
        "skip": f"{left} against {right} was skipped",
    }[vote.outcome]


def history_line(vote: "wd.Vote") -> str:
    line = f"{vote.time or vote.voted_at:%Y-%m-%d %H:%M:%S}Z  {printable(vote.id)}  {result(vote)}"
    if vote.count > 1:
        line += f", {vote.count:,} times"
    for what, name in (("segment", vote.segment), ("voter", vote.voter), ("prompt", vote.prompt)):
        if name:
            line += f", {what} {quoted(name)}"
    if vote.retracted_at:
        reason = f": {printable(vote.retraction_reason)}" if vote.retraction_reason else ""
        line += f"  (retracted{reason})"
    return line


def show_receipt(receipt: "wd.Receipt", as_json: bool) -> None:
    if as_json:
        show_json(receipt.to_dict())
    else:
        state = "Stored before" if receipt.repeated else "Stored"
        since = ", and retracted since" if receipt.retracted else ""
        show(f"{state}{since}: {result(receipt)} (id {printable(receipt.id)}).")
