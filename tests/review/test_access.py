"""Nothing is shown or done without a login, or at another site's bidding."""

import base64
import re
import shutil
import socket

import pytest

from tests.review.serving import Caller, current, reviewing
from tests.support.command import intake
from tests.support.servers import free_port

SECRET = "a secret that only the proxy knows"


@pytest.fixture(scope="module")
def server(ran, tmp_path_factory):
    folder = shutil.copytree(ran[1], tmp_path_factory.mktemp("access") / "out")
    with reviewing(folder) as server:
        server.folder = folder
        yield server
    assert not (folder / "intake-review").exists()


@pytest.fixture
def caller(server):
    return Caller(server.links[0]).sign_in().open()


def addresses(caller):
    image = re.search(r'src="[^"]*(/batches/[^"]+)"', caller.html)[1]
    return ["/", caller.url, f"{caller.url}/pages/1/1", image, "/static/batch.js"]


def test_every_address_needs_the_login_and_is_never_cached(caller):
    name = caller.headers["Cookie"].partition("=")[0]
    for path in addresses(caller):
        response = caller.ask(path)
        assert (response.status, response.headers["Cache-Control"]) == (200, "no-store")
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        for cookie in (None, f"{name}=", f"{name}={'0' * 40}", f"{name}=é"):
            assert caller.ask(f"{path}?token=guess", Cookie=cookie).status == 401
    assert caller.decide("split", {"Cookie": None}, page=[2, 1]).status == 401
    assert caller.post("pages/1/1/rescan", b"", Cookie=None).status == 401


def test_the_link_leaves_the_address_bar_and_its_cookie_is_hidden_from_scripts(caller):
    response = caller.ask(f"/?{caller.link.query}")
    assert response.status == 303
    assert re.fullmatch(r"/session/\w{32}/", response.headers["Location"])
    assert "HttpOnly" in response.headers["Set-Cookie"]


def test_session_with_only_one_of_its_secrets_is_rejected(caller, server):
    other_session = Caller(server.links[0]).sign_in()
    cookie_holder = Caller(server.links[0])
    cookie_holder.headers = dict(caller.headers)
    cookie_holder.url, cookie_holder.html = caller.url, caller.html
    cookie_value = caller.headers["Cookie"].partition("=")[2]
    for cookie_holder.root in ("", f"/session/{cookie_value[:32]}", other_session.root):
        for path in addresses(caller):
            response = cookie_holder.ask(f"{path}?token={cookie_value}", Accept="text/html")
            assert response.status == 401
            assert caller.root not in response.text + str(response.headers)
        assert cookie_holder.decide("split", page=[2, 1]).status == 401
        assert cookie_holder.post("pages/1/1/rescan", b"").status == 401


def test_it_listens_on_loopback_only(caller):
    with open("/proc/net/tcp") as table:
        listening = [line.split()[1] for line in table if line.split()[3] == "0A"]
    assert [a for a in listening if a.endswith(f":{caller.link.port:04X}")] == [
        f"0100007F:{caller.link.port:04X}"
    ]


@pytest.mark.parametrize("host", ["other.example", "127.0.0.1.other.example", "[", ""])
def test_another_name_for_this_machine_is_refused(caller, host):
    assert caller.ask("/", Host=host).status == 421


def test_an_action_must_come_from_the_operator_s_own_page(caller, server):
    theirs = Caller(server.links[1]).sign_in().open().headers["X-Intake-Action"]
    for headers in (
        {"X-Intake-Action": None},
        {"X-Intake-Action": theirs},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert caller.decide("split", headers, page=[2, 1]).status == 403


@pytest.mark.parametrize(
    "path",
    [
        "{}/files/../../../run.json",
        "{}/files/..%2f..%2frun.json",
        "{}/files/1-1-000000000000000000000000.jpg",  # A link that leads out of the folder.
        "/batches/..%2f/files/1-1-000000000000000000000000.jpg",
        "/static/../access.py",
        "/static/%2e%2e/access.py",
        "/find?document=../..",
        "/docs",
    ],
)
def test_no_address_leads_to_another_file(caller, server, path):
    (outside := server.folder.parent / "outside").write_text("private")
    link = server.folder / "pages" / caller.url.split("/")[-1] / f"1-1-{'0' * 24}.jpg"
    link.unlink(missing_ok=True)
    link.symlink_to(outside)
    assert caller.ask(path.format(caller.url)).status in (400, 404)


def test_bad_actions_and_uploads_are_refused(caller):
    assert caller.decide("rescan", reading={}).status == 400
    assert caller.decide("classify", page=[1, 1], **{"class": "a\nb"}).status == 400
    assert caller.decide("rotate", page=[7, 1], degrees=90).status == 409
    assert caller.post("pages/9/1/rescan", b"").status == 409
    assert "not a PDF or a known kind" in caller.post("pages/1/1/rescan", b"junk").text
    assert caller.post("pages/1/1/rescan", b"", Content_Length=str(10**8 + 1)).status == 413
    assert caller.post("decisions", b"", Content_Length=str(10**6 + 1)).status == 413
    assert caller.post("decisions", b"0\r\n\r\n", Transfer_Encoding="chunked").status == 411


def test_a_proxy_s_word_counts_only_with_its_secret(folder):
    port, env = free_port(), {"INTAKE_REVIEW_LOGIN": "proxy"}
    refused = intake("review", folder, "--port=0", env=env, status=1)
    assert "INTAKE_REVIEW_SECRET" in refused.stderr
    env |= {"INTAKE_REVIEW_SECRET": SECRET, "INTAKE_REVIEW_URL": "https://review.example"}
    with reviewing(folder, env=env, port=port) as server:
        caller = Caller(f"http://127.0.0.1:{port}")
        caller.headers = {"Host": "review.example", "X-Forwarded-User": "desk-3"}

        def basic(password):
            return "Basic " + base64.b64encode(f"désk 4:{password}".encode()).decode()

        for forged in ({}, {"X_Intake_Secret": "guess"}, {"Authorization": basic("")}):
            assert caller.ask("/", **forged).status == 401
        assert "désk 4" in caller.ask("/", Authorization=basic(SECRET)).text
        caller.headers["X-Intake-Secret"] = SECRET
        assert caller.ask("/", X_Forwarded_User=None).status == 401
        assert caller.open().decide("approve", pages=[[1, 1]]).status == 200
        assert "token" not in server.links[0]
    assert current(folder)[0]["review"]["operator"] == "desk-3"


def test_a_taken_port_is_one_line(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = intake("review", folder, "--port", taken.getsockname()[1], status=1)
    assert result.stderr.endswith("Address already in use.\n")
