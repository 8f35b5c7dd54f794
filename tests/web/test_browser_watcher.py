"""The page while a watcher adds to the index."""

import time

from playwright.sync_api import expect
from synthetic import camera, person, write_crowd

import survidx
from survidx.store.folder import IndexFolder
from survidx.store.pulse import Pulse, write_pulse


def test_new_clips_are_offered_and_a_dead_watcher_is_loud(page, serve, index, tmp_path):
    def add(name, count):
        write_crowd(tmp_path / name, [person(count * 100 + n) for n in range(count)], [camera(0)], crops=1)
        survidx.ingest(tmp_path / name, crops=True, camera=name, index=index, workers=1)

    def pulse(age_s, behind_s, is_learning=False, trouble=""):
        now_s = time.time()
        write_pulse(IndexFolder(index), Pulse(now_s - age_s, now_s - behind_s, is_learning, trouble, False))

    def poll_until(selector, text):
        page.clock.fast_forward(5000)
        expect(page.locator(selector)).to_contain_text(text)

    add("first", 3)
    pulse(0, 240, is_learning=True)
    page.clock.install()
    server = serve(index)
    page.goto(f"{server.origin}/browse")
    expect(page.locator("#watcher")).to_have_text("Watching, 4 min behind, learning")
    card = page.locator(".shot").first.element_handle()
    card.focus()

    add("second", 2)
    pulse(0, 5, trouble="<b>disk</b> is full")
    poll_until("#news", "2 new clips")
    expect(page.locator("#warnings")).to_contain_text("<b>disk</b> is full")
    assert card.evaluate("card => card === document.activeElement")
    expect(page.locator("#notices")).to_be_empty()
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("h1")).to_have_text("5 clips")
    expect(page.locator("#news")).to_be_empty()

    page.get_by_role("button", name="Dismiss the warnings").click()
    pulse(600, 600)
    poll_until("#watcher", "Watcher has died")
    expect(page.locator("#warnings")).to_contain_text("no sign of life")
    server.process.terminate()
    server.process.wait()
    poll_until("#watcher", "No answer")
