"""The life of a server: listen, start the actors, serve, and stop cleanly."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import ExitStack

import structlog

from dmo_service.cluster import runtime
from dmo_service.cluster.startup import prepare_store
from dmo_service.config import ServerConfig
from dmo_service.gateway.dispatcher import Dispatcher
from dmo_service.gateway.listeners import GRACE_SECONDS, Listeners
from dmo_service.hosted import registration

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

            pool = Pool(store_url, config.actors)
            await pool.ready()
            refiner = Refiner(problems, pool.submit)
            dispatcher.start(refiner.submit)
            await listeners.report_health(True)
            announce(listeners.address, listeners.url)
            log.info("serving", grpc=listeners.address, http=listeners.url)
            await dispatcher.is_stopping.wait()
            log.info("stopping")
            await refiner.close()
        await asyncio.wait_for(pool.close(), GRACE_SECONDS)


def _stop_on_signals(dispatcher: Dispatcher) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, dispatcher.stop)
