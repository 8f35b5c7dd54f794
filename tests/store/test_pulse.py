import json

from survidx.store.folder import IndexFolder
from survidx.store.pulse import Pulse, read_pulse, write_pulse


def test_a_pulse_replaces_the_last_in_the_same_block(tmp_path):
    folder, file = IndexFolder(tmp_path), tmp_path / "watch.json"
    assert read_pulse(folder) is None
    write_pulse(folder, Pulse(1.0, None, True, "\N{FLOPPY DISK}" * 9000, False))
    assert read_pulse(folder) == Pulse(1.0, None, True, "\N{FLOPPY DISK}" * 300, False)
    before = file.stat()
    write_pulse(folder, last := Pulse(2.5, 2.0, False, "caf\udce9", True))
    assert read_pulse(folder) == last
    assert json.loads(file.read_bytes())["at_utc_s"] == 2.5
    assert (file.stat().st_ino, file.stat().st_size, file.stat().st_mode & 0o777) == (before.st_ino, 4096, 0o600)


def test_a_damaged_pulse_is_none_until_the_next(tmp_path):
    folder, file = IndexFolder(tmp_path), tmp_path / "watch.json"
    write_pulse(folder, pulse := Pulse(2.5, 2.0, False, "", False))
    sound = file.read_bytes()
    for damaged in b"", sound[:30], sound.replace(b"2.5", b"3.5"), b"\xff\0" * 5000:
        file.write_bytes(damaged)
        assert read_pulse(folder) is None
        write_pulse(folder, pulse)
        assert read_pulse(folder) == pulse


def test_a_missing_disk_does_not_stop_the_watcher(tmp_path):
    write_pulse(IndexFolder(tmp_path / "gone"), Pulse(2.5, 2.0, False, "", False))
    assert not (tmp_path / "gone").exists()
