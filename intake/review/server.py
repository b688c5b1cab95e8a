"""Serves the review page until a signal ends it."""

import gc
import signal
import socket
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import structlog
import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from intake.errors import IntakeError
from intake.review.access import Access
from intake.review.app import review_app
from intake.review.desk import Desk
from intake.review.folder_desk import FolderDesk
from intake.review.rereading import Rereader
from intake.service import metrics
from intake.settings import Settings

DRAIN_SECONDS = 20


def serve_review(
    folder: Path | None,
    settings: Settings,
    address: tuple[str, int],
    operators: Sequence[str],
    announce: Callable[[Access], None],
) -> None:
    with _listener(*address) as listener:
        bound: tuple[str, int] = listener.getsockname()[:2]
        access = Access(settings, *bound, operators)
        with _desk(folder, settings) as desk, Rereader(desk, settings) as rereader:
            config = uvicorn.Config(
                _logging_failures(review_app(desk, rereader, access)),
                log_config=None,
                access_log=False,  # A link's token is in its address.
                lifespan="off",
                ws="none",
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=DRAIN_SECONDS,
            )
            server = uvicorn.Server(config)
            gc.set_threshold(50_000)  # Else each decision sets off a walk through every batch.
            if settings.http_port and not folder:
                metrics.listen(settings.http_host, settings.http_port, lambda: server.started)
            # Uvicorn raises the signal again once it has stopped, and the results are still due.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                announce(access)
                server.run([listener])


def _desk(folder: Path | None, settings: Settings) -> AbstractContextManager[Desk]:
    if folder:
        return FolderDesk(folder, settings)
    if "store_url" not in settings.model_fields_set and not Path(settings.store_url).exists():
        raise IntakeError("Name an output folder of intake run, or set INTAKE_STORE_URL.")
    from intake.review.service_desk import ServiceDesk

    return ServiceDesk(settings)


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise IntakeError(f"Can't listen on {host}:{port}: {cause}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _logging_failures(app: ASGIApp) -> ASGIApp:
    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except Exception as error:  # Without its message, which might quote a page.
            last = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{last.filename}:{last.lineno}"
            structlog.get_logger().error("request failed", cause=type(error).__name__, at=place)

    return logged
