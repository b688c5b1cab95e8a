"""Logs go to standard error. They never hold a page's text or a secret."""

import logging
import sys
import time

import structlog

REPEAT_SECONDS = 10


def configure_logs(json: bool = False) -> None:
    """Libraries stay quiet, so that a failure to start is one line and ours."""
    shared: list[structlog.typing.Processor] = [structlog.stdlib.add_log_level]
    render: list[structlog.typing.Processor] = [
        structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0, pad_level=False)
    ]
    if json:
        shared.append(structlog.processors.TimeStamper("iso"))
        render = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    formatter = structlog.stdlib.ProcessorFormatter
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        formatter(foreign_pre_chain=shared, processors=[formatter.remove_processors_meta, *render])
    )
    handler.addFilter(_NoRepeats())
    logging.basicConfig(handlers=[handler], level=logging.CRITICAL, force=True)
    logging.getLogger(__name__).setLevel(logging.INFO)
    structlog.configure(
        [*shared, formatter.wrap_for_formatter], logger_factory=lambda: logging.getLogger(__name__)
    )


class _NoRepeats(logging.Filter):
    """A client that has lost its broker says so hundreds of times a second."""

    def __init__(self) -> None:
        self._quiet_until: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place, now = (record.pathname, record.lineno), time.monotonic()
        if record.name != __name__ and now < self._quiet_until.get(place, now):
            return False
        self._quiet_until[place] = now + REPEAT_SECONDS
        return True


def hear_libraries() -> None:
    """Once a service runs, its clients' warnings explain what it is waiting for."""
    logging.getLogger().setLevel(logging.WARNING)
    logging.getLogger("mode.timers").setLevel(logging.ERROR)  # It warns of every busy second.
