"""Structured logs on standard error, for the service's own events and those of its libraries."""

import logging
import sys

import structlog


def configure(level: str = "info") -> None:
    """One JSON object a line, or aligned text if standard error is a terminal."""
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=stamps))
    # Libraries are heard from only when something is wrong.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("dmo_service").setLevel(level.upper())
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *stamps,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
