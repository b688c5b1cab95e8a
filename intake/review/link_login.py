"""Login by link. A session has two secrets: a random URL path prefix, and a cookie scoped to it.

Cookies are not isolated by port (RFC 6265, section 8.5), so the cookie alone must grant nothing.
The browser keeps the prefix in localStorage, which is isolated by origin. `session.js` reads it
from there to reopen a URL that has no prefix, or another session's.
"""

import hmac
import re
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response

from intake.review import views

SESSION_COOKIE = "intake-session"
SESSION_PREFIX_PATTERN = re.compile(r"/session/[0-9a-f]{32}(?=/)")
SESSION_SCRIPT_PATH = "/static/session.js"
SIGN_IN_MESSAGE = "To sign in, open the link that intake review printed."


def is_equal_token(actual: str, expected: str) -> bool:
    return hmac.compare_digest(actual.encode(), expected.encode())


class LinkLogin:
    """`sign(purpose, operator)` returns a token. Sessions need no state on the server."""

    def __init__(
        self, sign: Callable[[str, str], str], operators: Sequence[str], url: str, port: int
    ) -> None:
        self._sign, self._operators, self._url = sign, operators, url
        self._legacy_cookie = f"intake-review-{port}"  # Up to 0.3.0; it holds the link's token.

    def build_links(self) -> dict[str, str]:
        return {name: f"{self._url}?token={self._sign('link', name)}" for name in self._operators}

    def authenticate_request(self, request: Request) -> str | Response:
        """Return the operator and set `root_path` to the session's prefix, or return a response."""
        if operator := self._find_operator("link", request.query_params.get("token", "")):
            return self._start_session(operator)
        path, cookie = request.scope["path"], request.cookies.get(SESSION_COOKIE, "")
        prefix = SESSION_PREFIX_PATTERN.match(path)
        if prefix and (operator := self._find_operator(prefix[0], cookie)):
            request.scope["root_path"] = prefix[0]
            return operator
        if path == SESSION_SCRIPT_PATH:
            return FileResponse(Path(__file__).parent / path.removeprefix("/"))
        if views.accepts_html(request):
            return views.page("sign_in.html", 401, message=SIGN_IN_MESSAGE)
        return PlainTextResponse(SIGN_IN_MESSAGE, 401)

    def _find_operator(self, purpose: str, token: str) -> str | None:
        names = self._operators
        return next((n for n in names if is_equal_token(token, self._sign(purpose, n))), None)

    def _start_session(self, operator: str) -> Response:
        prefix = f"/session/{secrets.token_hex(16)}"
        response = RedirectResponse(f"{prefix}/", 303)
        response.set_cookie(
            SESSION_COOKIE,
            self._sign(prefix, operator),
            path=prefix,
            httponly=True,
            samesite="lax",
            secure=self._url.startswith("https"),
        )
        response.delete_cookie(self._legacy_cookie)
        return response
