"""deploy/nginx.conf in a real nginx, with TLS, before a real server."""

import json
import os
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode

import psycopg
import pytest

import wakeduel as wd
from tests.deployment.recipes import free_port, listening, recipe
from tests.server.process import ServerProcess, wait_until
from tests.server.samples import API, TOKEN, bearer

pytestmark = pytest.mark.long
HOST = "arena.example.org"
# Another site is the default one, as on a machine that serves several.
MAIN = """
daemon off;
pid nginx.pid;
{user}
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl default_server;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        return 404;
    }}
    {site}
}}
"""


@pytest.fixture
def proxied(program, tmp_path):
    """Starts a server and nginx. Yields the server, and a function that sends a request."""
    nginx, certificate, key = program("nginx"), tmp_path / "cert.pem", tmp_path / "key.pem"
    flags = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
    command = [program("openssl"), *flags.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls, port = ssl.create_default_context(cafile=certificate), free_port()

    def send(path, body=None, **headers):
        with closing(HTTPConnection(HOST, port)) as connection:
            plain = socket.create_connection(("127.0.0.1", port), 60)
            connection.sock = tls.wrap_socket(plain, server_hostname=HOST)
            method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, text, bearer(TOKEN) | headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    @contextmanager
    def start(store, changes=(), token=TOKEN):
        command = ("serve", store, "--port", 0, *(("--allow-host", HOST) if token else ()))
        with ServerProcess(*command, WAKEDUEL_TOKEN=token) as server:
            own = {
                "listen 443": f"listen 127.0.0.1:{port}",
                f"/etc/ssl/{HOST}.pem": certificate,
                f"/etc/ssl/private/{HOST}.key": key,
                "127.0.0.1:8000": f"127.0.0.1:{server.port}",
            }
            site = recipe("nginx.conf", own | dict(changes))
            user = "user root;" if os.geteuid() == 0 else ""  # nobody else may enter tmp_path
            (tmp_path / "nginx.conf").write_text(MAIN.format(user=user, port=port, site=site))
            with listening([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], port):
                server.origin = f"https://{HOST}:{port}"
                yield server, send

    return start


def test_votes_long_lists_and_refusals_pass_through(proxied, tmp_path):
    names = [f"{number:04}" + "x" * 495 for number in range(2040)]
    with wd.Arena(tmp_path / "votes.db") as arena:
        arena.record(*names[:2], "left")
    with proxied(tmp_path / "votes.db") as (server, send):
        assert send("/healthz")[0] == send("/")[0] == 200
        assert send(f"{API}/items", Authorization="")[0] == 401
        assert send(f"{API}/duels", {}, Origin="https://other.example")[0] == 403
        duel = json.loads(send(f"{API}/duels", {}, Origin=server.origin)[1])
        assert send(f"{API}/duels/{duel['id']}/vote", {"outcome": "tie"})[0] == 200
        assert duel["id"] in send(f"{API}/votes")[1]

        query = urlencode({"available": names}, doseq=True)
        assert 0.99 * 2**20 < len(query) < 2**20
        status, text = send(f"{API}/best?{query}")
        assert status == 200 and names[0] in text
        status, text = send(f"{API}/items", {"names": ["x" * 2**20]})
        assert (status, json.loads(text)["error"]["code"]) == (413, "too_large")


def test_a_bare_proxy_before_a_service_with_no_token_is_refused(proxied, tmp_path):
    lines = ["proxy_http_version 1.1;", "proxy_set_header Host $http_host;"]
    lines.append("proxy_set_header X-Forwarded-For $remote_addr;")
    with proxied(tmp_path / "votes.db", dict.fromkeys(lines, ""), token="") as (_, send):
        status, text = send(f"{API}/items")
        assert (status, json.loads(text)["error"]["code"]) == (403, "forwarded")


def test_no_export_is_sent_where_its_end_could_not_be_told(proxied, tmp_path):
    changes = {"proxy_http_version 1.1": "proxy_http_version 1.0"}
    with proxied(tmp_path / "votes.db", changes) as (_, send):
        status, text = send(f"{API}/votes")
        assert status == 400 and "proxy_http_version 1.1" in text


def test_an_export_that_is_cut_off_does_not_look_complete(proxied, postgres):
    store = postgres.new_schema()
    with wd.Arena(store) as arena:
        arena.record("a", "b", "left", vote_id="the-only-vote")
    with (
        proxied(store) as (server, send),
        ThreadPoolExecutor(1) as thread,
        psycopg.connect(store) as holder,
    ):
        holder.execute("LOCK TABLE wakeduel_duels")  # the export stops after its header
        export = thread.submit(send, f"{API}/votes")
        wait_until(lambda: holder.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        server.kill()
        assert isinstance(export.exception(), HTTPException)
