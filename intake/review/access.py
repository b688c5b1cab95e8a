"""Who may use the page. Every request passes through here before anything else sees it."""

import base64
import hmac
import secrets
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from intake.errors import IntakeError
from intake.review.link_login import LinkLogin, is_equal_token
from intake.settings import Settings

LOOPBACK = {"127.0.0.1", "localhost", "::1"}
USER_HEADER, SECRET_HEADER, ACTION_HEADER = "x-forwarded-user", "x-intake-secret", "x-intake-action"
MOST_ACTION_BYTES, MOST_RESCAN_BYTES = 1_000_000, 100_000_000
HEADERS = {
    "content-security-policy": "default-src 'none'; img-src 'self'; style-src 'self'; "
    "script-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


def is_operator_name(name: str) -> bool:
    return 0 < len(name.strip()) == len(name) <= 255 and name.isprintable()


class Access:
    """A link stands for one operator. A proxy names one, and proves that it is the proxy."""

    def __init__(self, settings: Settings, host: str, port: int, operators: Sequence[str]) -> None:
        secret, url = settings.review_secret, settings.review_url
        self.by_proxy = settings.review_login == "proxy"
        if self.by_proxy and not (secret and url):
            raise IntakeError("A proxy's login needs INTAKE_REVIEW_SECRET and INTAKE_REVIEW_URL.")
        if url and url.path != "/":
            raise IntakeError(
                "INTAKE_REVIEW_URL can have no path. Give the page a host of its own."
            )
        if not all(map(is_operator_name, operators)):
            raise IntakeError("--operator takes a name of up to 255 printable characters.")
        self._secret = (secret.get_secret_value() if secret else secrets.token_hex()).encode()
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = str(url or f"http://{f'[{host}]' if ':' in host else host}:{port}/")
        self._hosts = {*LOOPBACK, urlsplit(self.url).hostname}
        self.link_login = LinkLogin(self._signed, operators, self.url, port)

    def _signed(self, purpose: str, operator: str) -> str:
        return hmac.new(self._secret, f"{purpose} {operator}".encode(), "sha256").hexdigest()[:40]

    def action_token(self, operator: str) -> str:
        """It is in our own pages only, so another site's request can't carry it."""
        return self._signed("action", operator)

    def _vouched_for(self, request: Request) -> str | None:
        """By two headers, or by Basic credentials whose password is the secret."""
        with suppress(ValueError):
            if (secret := request.headers.get(SECRET_HEADER)) is None:
                basic = request.headers.get("authorization", "").removeprefix("Basic ")
                name, _, secret = base64.b64decode(basic).decode().partition(":")
            else:
                (name,) = request.headers.getlist(USER_HEADER)  # Two: one may be the caller's.
                name = name.encode("latin-1").decode()
            if hmac.compare_digest(secret.encode(), self._secret) and is_operator_name(name):
                return name
        return None

    def turned_away(self, request: Request) -> Response | None:
        """None lets the request in, with its operator in its state."""
        if _host_of(request.headers.get("host", "")) not in self._hosts:
            return PlainTextResponse("This is not the address in INTAKE_REVIEW_URL.", 421)
        if self.by_proxy:
            if not (operator := self._vouched_for(request)):
                return PlainTextResponse("Sign in through your organisation's proxy.", 401)
        elif isinstance(result := self.link_login.authenticate_request(request), Response):
            return result
        else:
            operator = result
        request.state.operator = operator
        return None if request.method in ("GET", "HEAD") else self._bad_action(request, operator)

    def _bad_action(self, request: Request, operator: str) -> Response | None:
        headers = request.headers
        ours = headers.get("sec-fetch-site", "same-origin") == "same-origin"
        token = headers.get(ACTION_HEADER, "")
        if not (ours and is_equal_token(token, self.action_token(operator))):
            return PlainTextResponse("This did not come from the page. Load the page again.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("An action must state its length.", 411)
        limit = MOST_RESCAN_BYTES if request.url.path.endswith("/rescan") else MOST_ACTION_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return PlainTextResponse(f"It is too large: the limit is {limit // 10**6} MB.", 413)
        return None

    def guard(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message).update(HEADERS)
                await send(message)

            await (self.turned_away(Request(scope)) or app)(scope, receive, send_with_headers)

        return guarded


def _host_of(header: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{header}").hostname or ""
    return ""
