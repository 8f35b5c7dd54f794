import pytest
from support import sample_people

import survidx
from survidx.search.people import MAX_CLIPS

PEOPLE = survidx.Filter(kind="person")


def test_told_their_number_it_finds_the_people_of_the_samples(samples):
    true = sample_people(samples)
    found = survidx.people(count=len(true), where=PEOPLE, index=samples)
    assert {frozenset(group.clips) for group in found} == set(map(frozenset, true.values()))
    red = next(group for group in found if set(group.clips) == set(true["red-jacket"]))
    assert (red.visits, sorted(red.cameras)) == (6, ["car-park", "entrance", "shop"])
    assert (f"{red.first_seen:%H:%M}", f"{red.last_seen:%H:%M}") == ("14:10", "14:32")


@pytest.mark.parametrize("method", MAX_CLIPS)
def test_every_method_obeys_links_through_clips_that_the_filter_leaves_out(own_samples, method):
    shop = survidx.Filter("shop")
    inside = [clip.id for clip in survidx.clips(where=shop, index=own_samples)]
    outside = survidx.clips(where=survidx.Filter("entrance"), index=own_samples)[0].id
    survidx.teach([[inside[0], outside]], index=own_samples)
    survidx.teach([[inside[1], outside], [inside[2]]], index=own_samples)
    groups = [set(group.clips) for group in survidx.people(method=method, where=shop, index=own_samples)]
    assert sorted(clip for group in groups for clip in group) == sorted(inside)
    assert [(inside[1] in group, inside[2] in group) for group in groups if inside[0] in group] == [(True, False)]


def test_too_many_clips_are_refused_naming_the_filters(samples, monkeypatch):
    monkeypatch.setitem(MAX_CLIPS, "pcp", 20)
    with pytest.raises(survidx.SurvidxError, match="--camera, --since"):
        survidx.people(method="pcp", index=samples)
