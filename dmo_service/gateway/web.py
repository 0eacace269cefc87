"""The HTTP application: metrics, health, and the rules that also guard the dashboard."""

from collections.abc import Callable

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from prometheus_client.aiohttp import make_aiohttp_handler

from dmo_client import channel
from dmo_service.gateway.access import Access
from dmo_service.gateway.metrics import Metrics

_HEALTH = "/healthz"


def application(access: Access, metrics: Metrics, is_healthy: Callable[[], bool]) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path != _HEALTH and (denial := _denial(access, request)) is not None:
            metrics.denials.labels("http").inc()
            return denial
        return await handler(request)

    async def health(_: web.Request) -> web.Response:
        if is_healthy():
            return web.Response(text="SERVING\n")
        return web.Response(status=503, text="NOT_SERVING\n")

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(_restrain_browsers)
    app.router.add_get(_HEALTH, health)
    app.router.add_get("/metrics", make_aiohttp_handler(metrics.registry))
    return app


def _denial(access: Access, request: web.Request) -> web.Response | None:
    if not access.admits(request.headers.get(hdrs.AUTHORIZATION, "")):
        return web.Response(
            status=401,
            text="The token is missing or wrong. In a browser it is the password, with any user name.\n",
            headers={hdrs.WWW_AUTHENTICATE: 'Basic realm="dmo"'},
        )
    # Any web page can point a name of its own at 127.0.0.1 and then read the answers.
    if not access.needs_token and not channel.is_loopback(request.headers.get(hdrs.HOST, "")):
        return web.Response(status=403, text="Without a token, this server answers only as localhost.\n")
    # A browser also adds its saved password to requests that another site makes it send.
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_foreign and request.headers.get("Sec-Fetch-Mode") != "navigate":
        return web.Response(status=403, text="Other sites' pages may not use this server.\n")
    return None


async def _restrain_browsers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.setdefault("X-Content-Type-Options", "nosniff")
    response.headers.setdefault("X-Frame-Options", "DENY")
