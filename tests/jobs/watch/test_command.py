import json
import resource
import signal
import subprocess

from support import command, ids, record_walk, run, started

import survidx


def test_watch_tells_of_a_return_lets_others_write_and_stops_cleanly(tmp_path, index):
    record_walk(tmp_path / "door/2026-01-05-01-00-00.mp4", 5)
    record_walk(tmp_path / "door/2026-01-05-09-00-00.mp4", 6)
    survidx.ingest([tmp_path / "door"], index=index)
    run("lookout", "add", "him", "--clip", ids(index)[0], "--index", index)
    again = record_walk(tmp_path / "2026-01-05-10-00-00.mp4", 5, duration_s=9)
    words = command("watch", "--every", 600, "--json", "--index", index)

    with started(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:
        events = map(json.loads, watcher.stdout)
        assert next(events) == {"event": "ready"}
        assert "is being watched already" in run("watch", "--index", index, status=1).stderr
        again.rename(tmp_path / "door" / again.name)
        alert, published = next(events), next(events)
        assert (alert["lookout"], alert["match"]["id"], published) == ("him", ids(index)[2], {"event": "published"})
        assert survidx.status(index=index).watcher.state == "watching"
        assert not survidx.reindex(index=index).alerts
        watcher.send_signal(signal.SIGTERM)
        assert (watcher.wait(), watcher.stderr.read(), list(events)) == (0, "", [])

    assert survidx.status(index=index).watcher.state == "stopped"


def test_watch_rides_out_a_full_disk(tmp_path, index):
    record_walk(tmp_path / "door/2026-01-05-01-00-00.mp4", 5)
    survidx.ingest([tmp_path / "door"], index=index)
    later = record_walk(tmp_path / "2026-01-05-09-00-00.mp4", 6)
    words = command("watch", "--every", 0.1, "--json", "--index", index)

    with started(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:
        events = map(json.loads, watcher.stdout)
        assert next(events) == {"event": "ready"}
        roomy = resource.prlimit(watcher.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
        later.rename(tmp_path / "door" / later.name)
        warning = next(line for line in watcher.stderr if line.startswith("warning"))
        assert str(index) in warning and "it goes on trying" in warning
        assert len(ids(index)) == 1 and not survidx.check(index=index).faults
        resource.prlimit(watcher.pid, resource.RLIMIT_FSIZE, roomy)
        assert next(events) == {"event": "published"}
        assert len(ids(index)) == 2
