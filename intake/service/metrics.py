"""Prometheus metrics and the probes. No label holds a user's text."""

import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest

from intake.errors import IntakeError

PAGES = Counter("intake_pages", "Pages read.", ["outcome"])
DOCUMENTS = Counter("intake_documents", "Document revisions published.", ["status", "needs_review"])
BATCHES = Counter("intake_batches", "Receipts published.", ["complete"])
REJECTIONS = Counter("intake_rejections", "Messages that could not be placed.", ["reason"])
RETRIES = Counter("intake_retries", "Steps tried again during an outage.")
STAGE_SECONDS = Histogram("intake_stage_seconds", "Time for a lot of messages.", ["stage"])
LAG = Gauge("intake_lag_messages", "Unfinished messages on this process's partitions.", ["stage"])
OPEN_BATCHES = Gauge("intake_open_batches", "Open batches on this process's partitions.")
HEARTBEAT = Gauge("intake_heartbeat_seconds", "When the watchdog last found progress.", ["stage"])
EXPIRED_MESSAGES = Counter(
    "intake_expired_messages", "Offsets that retention deleted while they were needed.", ["stage"]
)
RETENTION_GAPS = Gauge("intake_retention_gaps", "Unacknowledged retention gaps.", ["stage"])
EXPIRING_MESSAGES = Gauge(
    "intake_expiring_messages", "Unprocessed messages older than half of the retention.", ["stage"]
)

LONGEST_SILENCE = 120


def is_live() -> bool:
    beats = [sample.value for metric in HEARTBEAT.collect() for sample in metric.samples]
    return all(time.time() - beat < LONGEST_SILENCE for beat in beats)


def listen(host: str, port: int, is_ready: Callable[[], bool]) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = 404, b""
            if self.path == "/metrics":
                status, body = 200, generate_latest()
            elif probe := {"/healthz": is_live, "/readyz": is_ready}.get(self.path):
                status = 200 if probe() else 503
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_LATEST)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise IntakeError(f"Can't listen on {host}:{port}: {error.strerror}.") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
