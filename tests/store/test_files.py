import json

from survidx.store.files import append_line, read_lines, set_damaged_lines_aside


def numbers(path):
    sound, damaged = read_lines(path)
    return [json.loads(line)["n"] for line in sound], len(damaged)


def two_lines(path):
    append_line(path, {"n": 1})
    append_line(path, {"n": 2, "text": 'a "crc32": "\n\udcff'})
    return path.read_bytes()


def test_an_append_cut_at_any_byte_loses_only_itself(tmp_path):
    path = tmp_path / "log.jsonl"
    whole = two_lines(path)
    for length in range(whole.index(b"\n") + 1, len(whole) + 1):
        path.write_bytes(whole[:length])
        before = [1, 2] if length >= len(whole) - 1 else [1]
        assert numbers(path) == (before, 0)
        append_line(path, {"n": 3})
        assert numbers(path) == ([*before, 3], 0)


def test_any_flipped_byte_is_noticed(tmp_path):
    path = tmp_path / "log.jsonl"
    whole = two_lines(path)
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        assert numbers(path)[1] == 1


def test_damaged_lines_are_kept_beside_the_sound_ones(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(two_lines(path).replace(b'"n": 1', b'"n": 7'))
    set_damaged_lines_aside(path)
    assert numbers(path) == ([2], 0)
    assert b'"n": 7' in (tmp_path / "log.damaged").read_bytes()
