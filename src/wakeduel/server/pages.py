"""The two pages and their files."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

router = APIRouter(include_in_schema=False)
# Not from `mimetypes`, which on Windows reads the registry and can call a script plain text.
_TYPES = {"css": "text/css", "html": "text/html", "js": "text/javascript", "svg": "image/svg+xml"}


@cache
def _static_files() -> dict[str, bytes]:
    """Held in memory, so that no request ever names a file."""
    own = (files("wakeduel.server") / "static").iterdir()
    shared = files("wakeduel.reports") / "templates" / "standings.css"
    return {f.name: f.read_bytes() for f in (*own, shared) if f.name.split(".")[-1] in _TYPES}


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


@router.api_route("/leaderboard/", methods=["GET", "HEAD"])
async def leaderboard_with_slash(request: Request) -> Response:
    """Relative, as the page's own links are, so that a proxy may serve it under any path."""
    query = request.url.query
    return RedirectResponse(f"../leaderboard?{query}" if query else "../leaderboard")
