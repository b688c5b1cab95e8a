"""Login by link in Chromium: what other ports of the host receive, and what keeps a session."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.review.serving import Caller, Operator, reviewing
from tests.support.servers import free_port


@pytest.fixture
def other_server():
    """A second loopback server, which records the headers of its requests."""

    class RecordingHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.received_headers.append(self.headers)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), RecordingHandler) as server:
        server.received_headers, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_server_on_another_port_receives_no_usable_credential(browser, folder, other_server):
    with reviewing(folder) as server:
        tab = Operator(browser, server.links[0]).open_first_batch().tab
        (cookie,) = tab.context.cookies()
        with tab.expect_navigation():
            tab.evaluate("url => location.assign(url)", other_server.url)
        assert tab.evaluate("localStorage.length") == 0
        headers = other_server.received_headers[0]
        assert (headers["Cookie"], headers["Referer"]) == (None, None)

        caller = Caller(server.links[0])
        caller.headers["Cookie"] = f"{cookie['name']}={cookie['value']}"
        assert caller.ask(f"/?token={cookie['value']}").status == 401


def test_sign_in_with_cookie_of_0_3_0_deletes_that_cookie(browser, folder):
    with reviewing(folder) as server, browser.new_context() as context:
        link = Caller(server.links[0]).link
        name, token = f"intake-review-{link.port}", link.query.removeprefix("token=")
        context.add_cookies([{"name": name, "value": token, "url": f"http://{link.netloc}"}])
        tab = context.new_page()
        assert tab.goto(f"http://{link.netloc}").status == 401
        tab.goto(server.links[0])
        assert [cookie["name"] for cookie in context.cookies()] == ["intake-session"]


def test_session_survives_reload_new_tab_and_restart_with_the_same_secret(browser, folder):
    port, env = free_port(), {"INTAKE_REVIEW_SECRET": "a secret of more than 24 characters"}
    origin = f"http://127.0.0.1:{port}"
    with reviewing(folder, env=env, port=port) as server:
        operator = Operator(browser, server.links[0]).open_first_batch()
        other_session_url = Operator(browser, server.links[0]).open_first_batch().tab.url
        batch_url, tab = operator.tab.url, operator.tab.context.new_page()
        assert other_session_url != batch_url
        assert operator.tab.reload().status == 200
        tab.goto(origin, wait_until="commit")
        tab.wait_for_selector("#waiting")
        for url in (batch_url, other_session_url, f"{origin}/batches/{batch_url[-24:]}"):
            tab.goto(f"{url}?from=bookmark#d1", wait_until="commit")
            tab.wait_for_url(f"{batch_url}?from=bookmark#d1")
            tab.wait_for_function("() => document.querySelector('.page img')?.naturalWidth")
    with reviewing(folder, env=env, port=port):
        operator.tab.reload()
        assert operator.wait().choose(2).press("s").seqs()[:2] == [[1], [2]]
    with reviewing(folder, port=port):
        tab.goto(origin, wait_until="commit")
        tab.wait_for_url("**/session/*/", wait_until="networkidle")
        assert "open the link" in tab.inner_text("body")
