"""The life of a server: listen, start the actors, serve, and stop cleanly."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

import structlog

from dmo_service.cluster import runtime
from dmo_service.cluster.startup import prepare_store
from dmo_service.cluster.vitals import Vitals
from dmo_service.config import ServerConfig
from dmo_service.gateway.dispatcher import Dispatcher
from dmo_service.gateway.listeners import GRACE_SECONDS, Listeners
from dmo_service.hosted import registration

_REPORT_SECONDS = 1.0

log = structlog.get_logger()


async def serve(config: ServerConfig, announce: Callable[[str, str], None]) -> None:
    """Serves until SIGINT or SIGTERM. Once it answers, `announce` gets the gRPC address and the HTTP URL."""
    problems = registration.registered(config.problems)
    listeners = Listeners(config)
    dispatcher = listeners.dispatcher
    store_url = prepare_store(config.store, config.data)
    _stop_on_signals(dispatcher)
    with ExitStack() as stack:
        # Listening starts first: requests that come while Ray starts wait for it.
        async with listeners:
            await asyncio.to_thread(stack.enter_context, runtime.running(config.ray_address, config.actors))
            from dmo_service.cluster.pool import Pool  # imports Ray, which had to be configured first
            from dmo_service.hosted.refiner import Refiner

            # Once more, as Ray has put in a handler that reports SIGTERM as a crash.
            _stop_on_signals(dispatcher)

            log.info("starting the actors; the first start after installing takes a minute")
            pool = Pool(store_url, config)
            # On a cluster without workers, the wait for a first actor may be long.
            await _report_until(pool.ready(), listeners, pool.vitals)
            if not dispatcher.is_stopping.is_set():
                refiner = Refiner(problems, pool.submit)
                dispatcher.start(refiner.submit)
                await listeners.report(pool.vitals())
                announce(listeners.address, listeners.url)
                log.info("serving", grpc=listeners.address, http=listeners.url)
                await _report_until(dispatcher.is_stopping.wait(), listeners, pool.vitals)
                log.info("stopping")
                await refiner.close()
        await asyncio.wait_for(pool.close(), GRACE_SECONDS)


async def _report_until(end: Awaitable[object], listeners: Listeners, vitals: Callable[[], Vitals]) -> None:
    """Keeps health and metrics up to date until `end`, or until the server is told to stop."""
    ends = [asyncio.ensure_future(end), asyncio.ensure_future(listeners.dispatcher.is_stopping.wait())]
    while not any(task.done() for task in ends):
        await listeners.report(vitals())
        await asyncio.wait(ends, timeout=_REPORT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    for task in ends:
        if not task.cancel():
            task.result()


def _stop_on_signals(dispatcher: Dispatcher) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, dispatcher.stop)
