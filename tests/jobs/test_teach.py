import getpass

import pytest
from support import ids, record_hours, sample_people

import survidx


def matches(clip, index):
    return survidx.query(clips=[clip], top=100, index=index).matches


def test_a_lesson_counts_at_once_and_until_it_is_undone(own_samples):
    red, yellow = (sample_people(own_samples)[name] for name in ("red-jacket", "yellow-top"))
    before = matches(red[0], own_samples)
    lesson = survidx.teach([[red[0], yellow[0]], [before[0].id]], index=own_samples)
    taught = matches(red[0], own_samples)
    assert (taught[0].id, taught[0].likely) == (yellow[0], True)
    assert not next(match for match in taught if match.id == before[0].id).likely
    assert survidx.lessons(index=own_samples) == [lesson]
    assert lesson.by == getpass.getuser()

    survidx.undo_lesson(lesson.number, index=own_samples)
    assert (matches(red[0], own_samples), survidx.lessons(index=own_samples)) == (before, [])
    assert len((own_samples / "feedback.jsonl").read_text().splitlines()) == 2
    with pytest.raises(survidx.SurvidxError, match="undone already"):
        survidx.undo_lesson(lesson.number, index=own_samples)


def test_a_contradiction_is_refused_with_its_chain_and_stores_nothing(own_samples):
    a, b, c = ids(own_samples)[:3]
    survidx.teach([[a, b]], index=own_samples)
    survidx.teach([[b, c]], index=own_samples)
    stored = (own_samples / "feedback.jsonl").read_bytes()
    with pytest.raises(survidx.SurvidxError, match=f"{a} = {b} = {c}.*lesson 1 or 2"):
        survidx.teach([[a], [c]], index=own_samples)
    with pytest.raises(survidx.SurvidxError, match="two groups"):
        survidx.teach([[a, b], [a]], index=own_samples)
    assert (own_samples / "feedback.jsonl").read_bytes() == stored


def test_a_lesson_survives_an_extraction_that_changes_the_ids(tmp_path, index):
    record_hours(tmp_path / "door", range(3))
    survidx.ingest(tmp_path / "door", index=index)
    old = ids(index)
    survidx.teach([[old[0], old[2]], [old[1]]], index=index)
    (index / "survidx.toml").write_text("ignore = [[0, 0, 0.2, 1]]")
    survidx.reindex(index=index)
    new = ids(index)
    assert set(new).isdisjoint(old)
    assert survidx.lessons(index=index)[0].groups == ((new[0], new[2]), (new[1],))
    assert [(match.id, match.likely) for match in matches(new[0], index)] == [(new[2], True), (new[1], False)]
