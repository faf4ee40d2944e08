"""The two pages, their files, and the one request that the leaderboard page lives on."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from wakeduel.core.names import percent
from wakeduel.reports.standings.head_to_head import band_records
from wakeduel.server.arenas import Arenas, in_standings_thread
from wakeduel.server.settings import Settings
from wakeduel.standings.leaderboard import Leaderboard

router = APIRouter(include_in_schema=False)
HEAT_MAP_ITEMS = 20
# Not from `mimetypes`, which on Windows reads the registry and can call a script plain text.
_TYPES = {"css": "text/css", "html": "text/html", "js": "text/javascript", "svg": "image/svg+xml"}


@cache
def _static_files() -> dict[str, bytes]:
    """Held in memory, so that no request ever names a file."""
    folder = files("wakeduel.server") / "static"
    return {f.name: f.read_bytes() for f in folder.iterdir() if f.name.split(".")[-1] in _TYPES}


@router.api_route("/static/{name}", methods=["GET", "HEAD"])
async def static_file(name: str) -> Response:
    if name not in _static_files():
        raise HTTPException(404)
    return Response(_static_files()[name], media_type=_TYPES[name.split(".")[-1]])


@router.api_route("/", methods=["GET", "HEAD"])
async def voting_page() -> Response:
    return await static_file("voting.html")


@router.api_route("/leaderboard", methods=["GET", "HEAD"])
async def leaderboard_page() -> Response:
    return await static_file("leaderboard.html")


@router.get("/overview")
async def overview(request: Request, arena: str | None = None) -> JSONResponse:
    state = request.app.state
    name = arena or state.settings.arena
    return JSONResponse(await in_standings_thread(_overview, state.arenas, state.settings, name))


def _overview(arenas: Arenas, settings: Settings, name: str) -> dict[str, Any]:
    arena = arenas.open(name)
    board, best = arena.leaderboard(), arena.best()
    return {
        "arena": name,
        "arenas": arenas.store.arenas(),
        "note": settings.note,
        "voting_link": f"./{settings.voter_fragment}" if name == settings.arena else None,
        "leaderboard": board.to_dict(),
        "best": best.to_dict() | {"sentence": str(best), "chance": percent(best.probability)},
        "items": [item.to_dict() for item in arena.items()],
        "head_to_head": _head_to_head(board),
    }


def _head_to_head(board: Leaderboard) -> dict[str, Any]:
    """The wins, losses and ties of row against column, among the leading items with votes."""
    names = [row.item for row in board.rows if row.wins + row.losses + row.ties][:HEAT_MAP_ITEMS]
    if not names:
        return {"items": [], "records": []}
    wins, ties = band_records(board, 1, len(names))  # items without votes come last
    return {"items": names, "records": np.dstack([wins, wins.T, ties]).tolist()}
