"""Lookouts and their alerts in the page."""

import re
import socket
import time

from playwright.sync_api import expect
from support import RED_JACKET, ids, sample_people

import survidx
from survidx.jobs.common.alerting import deliver_alerts, raise_alerts
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import Arrival, add_arrival, read_lookouts

AWKWARD = '<img src=x> & "red"/#?%~'


def arrive(index, clip_ids):
    """Have the lookouts judge these clips, as if a run had just found them."""
    folder = IndexFolder(index)
    add_arrival(folder, Arrival([kept.key for kept in read_lookouts(folder)], time.time(), dict.fromkeys(clip_ids)))
    return raise_alerts(folder)


def verdicts(index):
    return [alert.verdict for alert in reversed(survidx.alerts(index=index))]


def add_lookout(page, bell, name):
    page.get_by_role("button", name=bell).click()
    page.get_by_label("Name").fill(name)
    page.keyboard.press("Enter")


def test_lookouts_are_set_from_searches_and_filters_and_removed(page, serve, own_samples):
    server, red = serve(own_samples), sample_people(own_samples)["red-jacket"]
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{server.origin}/alerts")
    expect(page.locator("main")).to_contain_text("No lookouts yet")
    picture = server.ask("/api/pictures", "POST", RED_JACKET.read_bytes()).json["id"]
    page.goto(f"{server.origin}/search?picture={picture}&clip={red[0]}&camera=shop&until=2026-03-03")
    add_lookout(page, "Tell me when they come back", AWKWARD)
    expect(page.locator("#notices")).to_contain_text(f"Looking out for “{AWKWARD}”")

    add_lookout(page, "Tell me when they come back", AWKWARD.upper())
    expect(page.locator("#lookout .error")).to_contain_text("a lookout has this name")
    page.get_by_label("Only on shop").uncheck()
    page.get_by_label("Name").fill("anywhere")
    page.get_by_role("button", name="Look out").click()
    expect(page.locator("#notices")).to_contain_text("anywhere")

    page.goto(f"{server.origin}/browse?camera=entrance&hours=22:00-06:00&kind=person")
    add_lookout(page, "Tell me about new ones", "night")
    expect(page.locator("#notices")).to_contain_text("night")
    assert [(kept.name, kept.photos, kept.clips, kept.where) for kept in survidx.lookouts(index=own_samples)] == [
        (AWKWARD, 1, (red[0],), survidx.Filter("shop")),
        ("anywhere", 1, (red[0],), survidx.Filter()),
        ("night", 0, (), survidx.Filter("entrance", kind="person", hours="22:00-06:00")),
    ]

    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".lookouts li a")).to_have_text([AWKWARD, "anywhere", "night"])
    expect(page.locator(".lookouts")).to_contain_text("people, on entrance, during 22:00-06:00")
    expect(page.locator(".lookouts img").first).not_to_have_js_property("naturalWidth", 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.get_by_role("link", name=AWKWARD).click()
    expect(page.locator("h1")).to_have_text(f"No alerts yet for {AWKWARD}")
    page.get_by_role("button", name=f"Remove {AWKWARD}").click()
    assert not page.locator("img[src=x]").count()
    page.locator("#lookout").get_by_role("button", name="Remove").click()
    expect(page.locator(".lookouts li a")).to_have_text(["anywhere", "night"])


def test_alerts_come_in_and_are_judged_by_keyboard_and_undone(page, serve, own_samples):
    red = sample_people(own_samples)["red-jacket"]
    for name in "first", "second":
        survidx.add_lookout(name, clips=[red[0]], index=own_samples)
    survidx.add_lookout("shop", where=survidx.Filter("shop"), index=own_samples)
    page.clock.install()
    page.goto(f"{serve(own_samples).origin}/alerts")
    expect(page.locator("h1")).to_have_text("No alerts yet")

    with socket.socket() as closed:  # a port of our own, on which nothing listens
        closed.bind(("127.0.0.1", 0))
        (own_samples / "survidx.toml").write_text(f'notify = ["json://u:secret@127.0.0.1:{closed.getsockname()[1]}"]')
        assert [alert.lookout for alert in arrive(own_samples, [red[3]])] == ["first", "second", "shop"]
        deliver_alerts(IndexFolder(own_samples))
    page.clock.fast_forward(5000)
    expect(page.locator("#waiting")).to_have_text("3")
    expect(page.locator("#warnings")).to_contain_text("not sent")
    assert "secret" not in page.content()
    page.get_by_role("button", name="3 new alerts").click()
    expect(page.locator(".card .title")).to_have_text(["shop", "second", "first"])
    expect(page.locator(".card .flags")).to_have_text(["not sent"] * 3)
    expect(page).to_have_title(re.compile(r"^\(2\) 3 alerts"))

    # All three are of one clip, and the player must not take one for another.
    page.locator(".shot").nth(1).press("Enter")
    expect(page.locator("#player h2")).to_contain_text("second")
    page.keyboard.press("y")
    expect(page.locator("#player h2")).to_contain_text("first")
    expect(page.locator("#waiting")).to_have_text("1")
    assert verdicts(own_samples) == [None, "same", None]
    assert [lesson.groups for lesson in survidx.lessons(index=own_samples)] == [((red[0], red[3]),)]
    page.keyboard.press("n")
    expect(page.locator("#notices")).to_contain_text("Contradiction", ignore_case=True)
    page.keyboard.press("Escape")
    expect(page.locator("#player")).to_be_hidden()

    second = page.locator(".card").nth(1)
    expect(page.locator("main:not([aria-busy])")).to_be_visible()
    second.get_by_role("button", name="Not this person").click()
    expect(second.locator(".badge")).to_have_text("Ruled out")
    assert [lesson.groups for lesson in survidx.lessons(index=own_samples)] == [((red[0],), (red[3],))]
    for badge in "Confirmed", "Likely":
        page.keyboard.press("u")
        expect(second.locator(".badge")).to_contain_text(badge)
    assert (verdicts(own_samples), survidx.lessons(index=own_samples)) == ([None] * 3, [])

    page.get_by_role("link", name="To judge").click()
    expect(page.locator(".card .title")).to_have_text(["second", "first"])
    page.locator(".shot").first.press("n")
    expect(page.locator("h1")).to_have_text("1 to judge")
    expect(page.locator(".shot")).to_be_focused()
    page.get_by_role("link", name="All", exact=True).click()
    expect(page.locator("h1")).to_have_text("3 alerts")

    count = 3 + len(arrive(own_samples, ids(own_samples)))
    page.clock.fast_forward(61_000)
    expect(page.locator(".card")).to_have_count(count)


def test_alerts_are_paged_and_wrong_requests_are_explained(serve, own_samples):
    survidx.add_lookout("shop", where=survidx.Filter("shop"), index=own_samples)
    server, total = serve(own_samples), len(arrive(own_samples, ids(own_samples)))
    listed = server.get("/api/alerts", lookout="SHOP", skip=1, count=2)
    assert (listed["total"], [alert["number"] for alert in listed["alerts"]]) == (total, [total - 1, total - 2])
    assert server.get("/api/overview", seen=2)["alerts"] == {"newest": total, "unjudged": 0, "unseen": total - 2}
    for status, path, method, body in [
        (400, "/api/alerts/1", "POST", {}),
        (400, "/api/alerts/1", "POST", {"verdict": ["same"]}),
        (422, "/api/alerts/1", "POST", {"verdict": "same"}),
        (422, "/api/alerts/999", "POST", {"verdict": None}),
        (422, "/api/alerts?lookout=nobody", "GET", None),
        (400, "/api/lookouts?name=empty", "POST", None),
        (404, "/api/lookouts?name=gone&picture=0", "POST", None),
        (422, "/api/lookouts", "DELETE", None),
        (404, "/api/lookouts/picture?name=shop", "GET", None),
    ]:
        answer = server.ask(path, method, body)
        assert (answer.status, list(answer.json)) == (status, ["error"]), path
    assert server.ask("/api/lookouts?name=shop", "DELETE", headers={"origin": "http://other.example"}).status == 403
