"""The one request that the leaderboard page lives on."""

import re
import socket
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse
from pydantic import Field

from wakeduel import Arena, Vote
from wakeduel.core.context import VOTER
from wakeduel.core.errors import StoreUnavailableError, WakeduelError, counted
from wakeduel.core.goals import Goal
from wakeduel.core.names import percent
from wakeduel.core.rankings import Ranking
from wakeduel.reports.standings import page
from wakeduel.reports.standings.head_to_head import top_records
from wakeduel.server.schemas import LeaderboardQuery
from wakeduel.server.settings import Settings, host_name, ip_address, is_loopback

router = APIRouter(include_in_schema=False)
_OF_THE_REQUEST, _OF_THE_TAB = {"html", "fresh", "seen"}, {"item", "rival", "voters", "recent"}
_RECENT_VOTES = 40
# The library's sentences name its options. The page's form has these names for them.
_IN_THE_FORM = {
    "give --within": "set “Near tie” to",
    "--within": "“Near tie”",
    "--cluster none": "“Clusters: none”",
    "--control side": "“Control for: side”",
    "give --since or --half-life": "set “Since”",
    "--since or --half-life": "“Since”",
    "--since": "“Since”",
    "--until": "“Until”",
    "--segment": "“Segment”",
    "give --goal condorcet": "choose another “Goal”",
    " To compare ratings across them, give --anchor.": "",
    "--goal copeland": "“Goal: Copeland”",
    "--goal borda": "“Goal: Borda”",
    # Only an address that was written by hand leads to these.
    **{f"--{x}": f"“{x.replace('-', '_')}”" for x in ("half-life", "where", "without", "by")},
    **{f"--{x}": f"“{x}”" for x in ("control", "cluster")},
}
# Never within a name, such as "org--by".
_OPTION = re.compile(rf"(?<![\w-])({'|'.join(_IN_THE_FORM)})(?![\w-])")


class PageQuery(LeaderboardQuery):
    """What the page has in its own address, and then how it asks."""

    arena: str | None = None
    item: str | None = None
    rival: str | None = None
    recent: bool = False
    within: float = Field(0.0, ge=0, lt=0.5)
    goal: Goal | None = None
    #: The page's markup, in place of the figures.
    html: bool = False
    #: Hold every change so far, even while votes pour in.
    fresh: bool = False
    #: The version that the page shows. Only a newer one is sent.
    seen: int | None = None

    def address(self, **changes: object) -> str:
        """Of the ratings under the same view, but for the changes."""
        kept = self.model_dump(exclude=_OF_THE_REQUEST | _OF_THE_TAB, exclude_defaults=True)
        return f"leaderboard?{urlencode({k: v for k, v in (kept | changes).items() if v}, True)}"


@router.get("/overview")
async def overview(request: Request, query: Annotated[PageQuery, Query()]) -> JSONResponse:
    state = request.app.state
    settings: Settings = state.settings
    arena = await state.arenas.get(query.arena or settings.arena)
    look = await state.results.look(arena, query.seen)
    offered = await state.offered() if arena.name == settings.arena else None
    question = query.model_dump_json(exclude={"fresh", "seen"}), offered
    work = (
        partial(_markup, arena, query, offered) if query.html else partial(_figures, arena, query)
    )
    result = await state.results.get(arena, look, question, work, fresh=query.fresh)
    # Another worker may have given the page a newer result than this one has.
    has_it = query.seen is not None and result.version <= query.seen <= look.version
    link = _voting_link(settings, request, query.segment)
    service = {
        "arena": arena.name,
        "arenas": look.arenas,
        "note": settings.note,
        "offered": None if offered is None else len(offered),
        "voting_link": link if arena.name == settings.arena else None,
    }
    return JSONResponse(service | ({} if has_it else {"version": result.version, **result.content}))


def _voting_link(settings: Settings, request: Request, segment: str | None) -> str:
    """Beside the leaderboard, unless voters know the service by another name than the organiser."""
    base, opened_at = "./", host_name(request.headers["host"]) or ""
    if settings.allowed_hosts:
        if opened_at not in map(host_name, settings.allowed_hosts):
            base = f"https://{settings.allowed_hosts[0]}/"
    elif is_loopback(opened_at) and (own := ip_address(settings.host)) and own.is_unspecified:
        base = f"http://{socket.gethostname()}:{request.url.port or 80}/"
    return base + settings.link_ending(segment)


def _figures(arena: Arena, query: PageQuery) -> dict[str, Any]:
    board = arena.leaderboard(anchor=query.anchor, **query.view())
    best = arena.best(within=query.within, goal=query.goal, **query.view() | {"by": None})
    records = top_records(board, page.HEAT_MAP_ITEMS)
    return {
        "leaderboard": board.to_dict(),
        "best": best.to_dict() | {"sentence": str(best), "chance": percent(best.probability)},
        "items": [item.to_dict() for item in arena.items()],
        "head_to_head": {"items": [x.item for x in board.rows[: len(records)]], "records": records},
    }


def _markup(arena: Arena, query: PageQuery, offered: frozenset[str] | None) -> dict[str, Any]:
    known, votes = arena.context(), arena.counts().votes
    states: dict[str, str] = {item.name: item.state for item in arena.items()}
    if offered is not None:
        gone = (name for name in states.keys() - offered if states[name] == "active")
        states |= dict.fromkeys(gone, "not in --items")
    active = [name for name in states if states[name] == "active"]
    board = best = records = recent = problem = None
    try:
        if query.recent:
            recent = [(vote, _order(vote)) for vote in arena.history(last=_RECENT_VOTES)][::-1]
        else:
            board = arena.leaderboard(anchor=query.anchor, **query.view())
            if query.item:
                records = board.head_to_head(query.item)
            elif votes and active and not query.voters:
                best = board.best(active, query.within, query.goal)
    except StoreUnavailableError:
        raise
    except WakeduelError as error:  # it stands under the form, where the view can be corrected
        problem = str(error)
    html = page.render(
        "live.html",
        query=query,
        known=known,
        own_goal=arena.settings["goal"],
        votes=votes,
        states=states,
        board=board,
        best=best,
        records=records,
        recent=recent,
        problem=problem,
        narrowed=board is not None and board.votes < votes,
        link=partial(_link, query),
        reword=_reword,
        home=PageQuery.model_validate({"arena": query.arena}).address(),
        filters=_filters(query),
    )
    totals = f"{counted(votes, 'vote')} · {len(active):,} of {counted(len(states), 'item')} active"
    return {"html": html, "totals": totals if states else ""}


def _order(vote: Vote) -> list[list[str]]:
    """The items of each place, best first."""
    places = vote.places or (1 + (vote.outcome == "right"), 1 + (vote.outcome == "left"))
    return Ranking(vote.items or (vote.left, vote.right), places).order()


def _reword(text: str) -> str:
    return _OPTION.sub(lambda option: _IN_THE_FORM[option[0]], text)


def _link(query: PageQuery, segment: str = "", without: str = "", **tab: str) -> str:
    if segment:
        return query.address(by=None, where=[*query.where, f"{query.by}={segment}"])
    if without:
        return query.address(without=[*query.without, f"{VOTER}={without}"])
    return query.address(**tab)


def _filters(query: PageQuery) -> list[tuple[str, str]]:
    """Each filter in words, with the address that lacks it."""
    return [
        (f"{words} {text}", query.address(**{name: [x for x in texts if x != text]}))
        for name, words, texts in (
            ("where", "Only", query.where),
            ("without", "Without", query.without),
        )
        for text in texts
    ]
