"""`dmo serve`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from dmo_service.cli.failure import explained
from dmo_service.config import CannotStart, ServerConfig


def flag(variable: str, meaning: str, **checks: Any) -> Any:
    return typer.Option(envvar=f"DMO_{variable}", help=meaning, **checks)


def serve(
    host: Annotated[
        str, flag("HOST", "The IP address to listen on. Beyond loopback, a token and TLS are required.")
    ] = ServerConfig.host,
    port: Annotated[
        int, flag("PORT", "The gRPC port; 0 takes a free one.", min=0, max=65535)
    ] = ServerConfig.port,
    http_port: Annotated[
        int,
        flag("HTTP_PORT", "The port of the dashboard and metrics; 0 takes a free one.", min=0, max=65535),
    ] = ServerConfig.http_port,
    token: Annotated[
        str | None, flag("TOKEN", "What clients must present. Prefer the variable: others can read flags.")
    ] = None,
    token_file: Annotated[Path | None, flag("TOKEN_FILE", "A file that holds the token.")] = None,
    tls_cert: Annotated[Path | None, flag("TLS_CERT", "A PEM certificate chain, for both ports.")] = None,
    tls_key: Annotated[Path | None, flag("TLS_KEY", "The certificate's PEM key.")] = None,
    behind_tls_proxy: Annotated[
        bool, flag("BEHIND_TLS_PROXY", "State that a proxy in front of both ports terminates TLS.")
    ] = False,
    data: Annotated[Path, flag("DATA", "The folder for the SQLite store.")] = ServerConfig.data,
    store: Annotated[str | None, flag("STORE", "A PostgreSQL URL, to use instead of SQLite.")] = None,
    ray_address: Annotated[
        str | None, flag("RAY_ADDRESS", "Join this Ray cluster instead of starting a private one.")
    ] = None,
    actors: Annotated[
        int | None, flag("ACTORS", "Optimizer actors on each node; by default one per core.", min=1, max=1024)
    ] = None,
    actor_memory: Annotated[
        int,
        flag("ACTOR_MEMORY", "MiB for one actor's trackers; past it, the least used are unloaded.", min=1),
    ] = ServerConfig.actor_memory,
    idle_seconds: Annotated[
        int, flag("IDLE_SECONDS", "A tracker that is unused for this long is unloaded.", min=1)
    ] = ServerConfig.idle_seconds,
    problem: Annotated[
        list[str] | None, flag("PROBLEM", "Host a problem, given as name=module:object. May be repeated.")
    ] = None,
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], flag("LOG_LEVEL", "debug logs every request.")
    ] = "info",
) -> None:
    """Run the service until Ctrl-C or SIGTERM."""
    # Ray forks only to start other programs. gRPC's fork handlers would log a complaint each time.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    import uvloop

    from dmo_service import logs
    from dmo_service.gateway import server

    logs.configure(log_level)
    # As with `python -m`, --problem may name a module in the current folder. Ray's workers look there too.
    if problem:
        sys.path.append(str(Path.cwd()))
    config = ServerConfig(
        host=host,
        port=port,
        http_port=http_port,
        token=token,
        token_file=token_file,
        tls_cert=tls_cert,
        tls_key=tls_key,
        behind_tls_proxy=behind_tls_proxy,
        data=data,
        store=store,
        ray_address=ray_address,
        actors=actors,
        actor_memory=actor_memory,
        idle_seconds=idle_seconds,
        problems=tuple(problem or ()),
    )
    with explained(CannotStart):
        uvloop.run(server.serve(config, _announce))


def _announce(address: str, url: str) -> None:
    typer.echo(f"dmo is serving at {address}\ndashboard at {url}")
