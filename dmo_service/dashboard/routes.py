"""The dashboard's addresses: two pages, their files, and the JSON that they poll."""

from collections.abc import Awaitable, Callable, Mapping
from importlib import metadata
from pathlib import Path

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from pydantic_core import to_json

from dmo_client import wire
from dmo_client.errors import Code, DmoError
from dmo_service.dashboard.reader import Call, Reader

Query = Mapping[str, str]

_STATIC = Path(__file__).parent / "static"
# Plotly adds an empty style element and fills it through the object model. This is the hash of nothing.
# Its style sheet for maps stays blocked, with a line in the browser's console.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_FILE_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY_STYLE}; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    # Kept, but checked each time, so that an upgrade never mixes old and new files.
    hdrs.CACHE_CONTROL: "private, no-cache",
}
_HTTP_STATUS = {
    Code.INVALID_ARGUMENT: 400,
    Code.NOT_FOUND: 404,
    Code.RESOURCE_EXHAUSTED: 503,
    Code.UNAVAILABLE: 503,
}


def routes(call: Call) -> list[web.RouteDef]:
    reader = Reader(call)

    async def live(query: Query) -> object:
        name, uid, revision = (query.get(field, "") for field in ("name", "uid", "revision"))
        preference = tuple(pair for pair in query.items() if pair[0].startswith(("weight.", "limit.")))
        return await reader.live(name, uid, revision, preference)

    async def history(query: Query) -> object:
        start, stop, trail_start = (_whole(query, field) for field in ("start", "stop", "trailStart"))
        return await reader.history(query.get("name", ""), start, stop, trail_start)

    plotly = metadata.distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return [
        web.get("/", _file(_STATIC / "list.html")),
        web.get("/tracker", _file(_STATIC / "tracker.html")),
        web.get("/static/plotly.min.js", _file(Path(str(plotly)))),
        *(web.get(f"/static/{path.name}", _file(path)) for path in _STATIC.iterdir()),
        web.get("/api/trackers", _json(lambda _: reader.trackers())),
        web.get("/api/live", _json(live)),
        web.get("/api/history", _json(history)),
    ]


def _file(path: Path) -> Handler:
    async def handler(_: web.Request) -> web.FileResponse:
        return web.FileResponse(path, headers=_FILE_HEADERS)

    return handler


def _json(read: Callable[[Query], Awaitable[object]]) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        try:
            status, document = 200, await read(request.query)
        except DmoError as error:
            status = _HTTP_STATUS.get(error.code, 500)
            document = {"code": error.code.name, "message": str(error)}
        body = to_json(document, inf_nan_mode="null")
        return web.json_response(body=body, status=status, headers={hdrs.CACHE_CONTROL: "no-store"})

    return handler


def _whole(query: Query, field: str) -> int:
    with wire.naming(field):
        return int(query.get(field, ""))
