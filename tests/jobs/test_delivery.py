"""Alerts sent through Apprise to a real server on loopback."""

import json
import logging
import threading
import time
from base64 import b64decode
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import ids, run

import survidx
from survidx.jobs.common import delivery
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import Arrival, add_arrival, read_alerts, read_lookouts, write_alerts

SECRET = "s3cr3t"
NAME = "<b>Tom & *Jerry*</b>"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = 503 if any(word in self.path for word in self.server.down) else 200
        self.server.asked.append(self.path)
        self.server.got += [message] * (status == 200)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Hook) as listening:
        listening.down, listening.asked, listening.got = [], [], []
        listening.address = f"json://tom:{SECRET}@127.0.0.1:{listening.server_port}/{SECRET}"
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield listening
        listening.shutdown()


@pytest.fixture
def folder(own_samples):
    """An index with a lookout for anybody, to which its last clip is new."""
    folder = IndexFolder.at(own_samples)
    survidx.add_lookout(NAME, where=survidx.Filter(since="2026-01-01"), index=own_samples)
    add_arrival(folder, Arrival([read_lookouts(folder)[0].key], time.time(), {ids(own_samples)[-1]: None}))
    return folder


def set_targets(index, *addresses):
    (index / "survidx.toml").write_text(f"notify = {json.dumps(addresses)}")


def deliver_after(folder, seconds):
    now_s = time.time() + seconds
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: now_s)
        delivery.deliver_alerts(folder)


def test_a_failure_is_shown_and_retried_for_that_target_alone_and_no_secret_gets_out(folder, index, server, caplog):
    caplog.set_level(logging.DEBUG, "apprise")
    set_targets(index, f"{server.address}/first?format=html", f"{server.address}/second")
    server.down = ["first"]
    commands = ["reindex", "--verbose"], ["status"], ["alerts"], ["alerts", "--json"], ["alerts", "test"]
    said = [run(*words, "--index", index, status=None) for words in commands]
    assert all("notify target 1 (json)" in done.stderr for done in said)
    assert all("HTTP status 503" in done.stdout + done.stderr for done in said)
    assert [done.returncode for done in said] == [0, 0, 0, 0, 1]
    assert survidx.alerts(index=index)[0].delivery == "failed"
    kept = b"".join(path.read_bytes() for path in index.rglob("*") if path.is_file() and path.suffix != ".toml")
    assert SECRET not in "".join(done.stdout + done.stderr for done in said) + caplog.text + kept.decode("latin-1")

    sent, test = server.got
    assert (sent["title"], test["title"]) == ("survidx: b Tom Jerry b", "survidx: test")
    assert sent["message"] == f"{NAME}\nAlert 1: car-park, 2026-03-02 14:32:31."
    assert b64decode(sent["attachments"][0]["base64"]) == survidx.crops(ids(index)[-1], index=index)[0]

    tries = []
    for after_s in 0, 20, 40, 60:
        server.asked.clear()
        deliver_after(folder, after_s)
        tries.append(len(server.asked))
    assert tries == [0, 1, 0, 1]
    server.down.clear()
    deliver_after(folder, 200)
    deliver_after(folder, 9000)
    assert len(server.got) == 3
    assert "<b>" not in server.got[-1]["title"] + server.got[-1]["message"]
    assert survidx.alerts(index=index)[0].delivery == "sent"
    assert "notify" not in run("status", "--index", index).stderr


def test_nothing_is_sent_unasked_and_a_flood_is_gathered(folder, index, server):
    assert [alert.delivery for alert in survidx.reindex(index=index).alerts] == [None]
    set_targets(index, server.address)
    assert survidx.reindex(index=index).outcome == "unchanged"
    assert not server.asked

    def arrive(count, after_s=0):
        alerts = read_alerts(folder)
        alerts.kept += [replace(alerts.kept[0], number=len(alerts.kept) + n + 1, is_due=True) for n in range(count)]
        write_alerts(folder, alerts)
        deliver_after(folder, after_s)

    for _ in range(6):
        arrive(4)
    assert len(server.got) == delivery.MAX_PER_HOUR
    arrive(300, after_s=700)
    assert len(server.got) == delivery.MAX_PER_HOUR + 1
    assert server.got[-1]["message"].startswith(f"{NAME}: 304 alerts")
    assert {alert.delivery for alert in survidx.alerts(index=index)[1:]} == {"sent"}


@pytest.mark.parametrize(
    "line",
    [
        f'notify = ["{SECRET}"]',
        f'notify = [["json://{SECRET}"]]',
        f"notify = [json://{SECRET}]",
        f'notify = ["json://{SECRET}',
        f'notfy = ["json://{SECRET}"]',
        f'[cameras.door]\nnotify = ["json://{SECRET}"]',
        f'notify = "nosuchservice://{SECRET}"',
    ],
)
def test_a_bad_address_is_refused_and_not_quoted(own_samples, line):
    (own_samples / "survidx.toml").write_text(line)
    done = run("alerts", "test", "--verbose", "--index", own_samples, status=1)
    assert SECRET not in done.stdout + done.stderr
