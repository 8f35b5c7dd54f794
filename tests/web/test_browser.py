"""The page in real Chromium, against a real server."""

import csv
import io
import os
import re
import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from support import RED_JACKET, SAMPLES, ids, record_walk, relabel, sample_people
from synthetic import Scene, across, camera, infrared, person, write_crowd

import survidx

SCREENSHOT = SAMPLES / "queries/screenshot.jpg"
RED_JACKET_BOX = 293, 138, 44, 148
HAND_OVER = """([type, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "person.jpg", {type: "image/jpeg"}));
    const Kind = type === "drop" ? DragEvent : ClipboardEvent;
    document.body.dispatchEvent(new Kind(type, {dataTransfer: data, clipboardData: data, bubbles: true}));
}"""


def shown(page, selector=".card"):
    expect(page.locator("main:not([aria-busy]) h1")).to_be_visible()
    return page.locator(selector).evaluate_all("cards => cards.map((card) => card.dataset.id)")


def card(page, clip_id):
    return page.locator(f'.card[data-id="{clip_id}"]')


def press(scope, name):
    scope.get_by_role("button", name=name).first.click()


def asked(page):
    return parse_qs(urlsplit(page.url).query)


def taught(index):
    return [lesson.groups for lesson in survidx.lessons(index=index)]


def drag(page, element, start, end):
    """From and to shares of the element's width and height."""
    box = element.bounding_box()
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=3)
    page.mouse.up()


def test_from_a_screenshot_to_evidence(page, serve, own_samples):
    server, red, requests = serve(own_samples), sample_people(own_samples)["red-jacket"], []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.url)
    page.locator("input[type=file]").set_input_files(SCREENSHOT)
    expect(page.locator("main")).to_contain_text("This is the view of entrance")
    press(page, "Person 1")
    expect(page.locator("h1")).to_have_text("6 likely matches")
    assert set(shown(page, ".card.likely")) == set(red)

    page.get_by_role("link", name="Route").click()
    # The cameras are in Berlin and the browser in Los Angeles.
    minutes = "14:10", "14:11", "14:12", "14:30", "14:31", "14:32"
    expect(page.locator(".stop-label strong")).to_have_text([re.compile(f"^{minute}") for minute in minutes])
    assert shown(page, ".route .card") == red

    press(card(page, red[1]), "Play")
    expect(page.locator("video")).to_have_js_property("videoWidth", 640)
    page.go_back()
    expect(page.locator("#player")).to_be_hidden()

    press(card(page, red[1]), "The same person")
    expect(card(page, red[1])).to_contain_text("Your pick")
    press(card(page, red[2]), "The same person")
    expect(card(page, red[2])).to_contain_text("Confirmed")
    press(card(page, red[5]), "Not this person")
    expect(card(page, red[5])).to_contain_text("Ruled out")
    assert taught(own_samples) == [((red[1], red[2]),), ((red[1],), (red[5],))]
    press(page, "Undo")
    expect(card(page, red[5])).to_contain_text("Likely")
    assert taught(own_samples) == [((red[1], red[2]),)]

    page.reload()
    page.get_by_role("button", name="entrance", exact=True).click()
    expect(page.locator(".route .card")).to_have_count(2)
    press(page, "Download evidence")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "evidence-2026-03-02-1411.zip"
    with zipfile.ZipFile(download.value.path()) as archive:
        (table,) = (archive.read(name) for name in archive.namelist() if name.endswith(".csv"))
    rows = list(csv.reader(io.StringIO(table.decode("utf-8-sig"))))[1:]
    assert [clip_id for row in rows for clip_id in row if clip_id in red] == [red[1], red[4]]
    assert ["yes" in row for row in rows] == [False, True]  # the first was picked, and the second is only likely
    assert all(url.removeprefix("blob:").startswith(server.origin) for url in requests if not url.startswith("data:"))


def test_a_pasted_picture_is_boxed_by_hand_and_survives_back_and_reload(page, server):
    page.goto(server.url)
    shown(page)
    page.evaluate(HAND_OVER, ["paste", list(SCREENSHOT.read_bytes())])
    x, y, width, height = RED_JACKET_BOX
    drag(page, page.locator(".frame"), (x / 640, y / 360), ((x + width) / 640, (y + height) / 360))
    page.locator(".frame").press("ArrowRight")
    press(page, "Search for this person")
    expect(page.locator("h1")).to_have_text("6 likely matches")
    assert [int(n) for n in asked(page)["box"][0].split(",")] == pytest.approx([x + 7, y, width, height], abs=2)
    matches = shown(page)
    page.get_by_role("link", name="Browse").click()
    expect(page.locator("h1")).to_have_text(re.compile(r"\d+ clips"))
    page.go_back()
    page.reload()
    assert shown(page) == matches


def test_a_bookmark_says_that_its_picture_is_gone_and_comes_back_with_it(page, server, serve, samples):
    picture = server.ask("/api/pictures", "POST", RED_JACKET.read_bytes()).json
    page.goto(f"{serve(samples).origin}/search?picture={picture['id']}&camera=shop")
    expect(page.locator("main")).to_contain_text("no longer held")
    page.evaluate(HAND_OVER, ["drop", list(RED_JACKET.read_bytes())])
    expect(page.locator("h1")).to_have_text("2 likely matches")


def test_a_stranger_has_no_likely_match_and_a_bad_file_is_explained(page, server):
    page.goto(server.url)
    page.locator("input[type=file]").set_input_files(SAMPLES / "truth.csv")
    expect(page.locator("#notices")).to_contain_text("is not an image")
    page.locator("input[type=file]").set_input_files(SAMPLES / "queries/purple-top.jpg")
    expect(page.locator("main")).to_contain_text("They may still be in the footage.")
    assert not shown(page, ".card.likely")
    expect(page.get_by_role("button", name="Download evidence")).to_have_count(0)


def test_a_moment_leads_to_the_person(page, server, samples):
    red = sample_people(samples)["red-jacket"]
    page.goto(server.url)
    page.get_by_label("Camera").select_option("entrance")
    page.get_by_label("Time").fill("14:11")
    press(page, "Show")
    press(card(page, red[1]), "Find this person")
    expect(page.locator("h1")).to_have_text("5 likely matches")
    assert set(shown(page, ".card.likely, .card.picked")) == set(red)


def test_words_lead_to_the_person_by_keyboard_alone(page, serve, own_samples):
    page.goto(serve(own_samples).url)
    page.get_by_label("They wore").fill("mauvish top")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("yellow")
    page.get_by_label("They wore").fill("red top")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("clips fit")
    first, second = shown(page)[:2]
    assert {first, second} <= set(sample_people(own_samples)["red-jacket"])

    card(page, second).locator(".shot").focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("n")
    expect(card(page, first)).to_contain_text("Ruled out")
    assert taught(own_samples) == []
    page.keyboard.press("y")
    expect(card(page, second)).to_contain_text("Your pick")
    assert taught(own_samples) == [((second,), (first,))]
    page.keyboard.press("u")
    expect(page.locator("h1")).to_contain_text("clips fit")
    assert (taught(own_samples), asked(page)) == ([], {"wearing": ["red top"], "not": [first]})

    left, right = shown(page)[:2]
    card(page, left).locator(".shot").press("Enter")
    expect(page.locator("#player")).to_contain_text(left)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#player")).to_contain_text(right)
    page.keyboard.press("Escape")
    expect(card(page, right).locator(".shot")).to_be_focused()


def test_sorting_clips_regroups_the_people_until_it_is_taken_back(page, serve, own_samples):
    people = sample_people(own_samples)
    red, other_red, yellow = *people["red-jacket"][:2], people["yellow-top"][0]
    page.goto(f"{serve(own_samples).origin}/people")
    with_red = page.locator(".person", has=card(page, red))
    expect(with_red.locator(f'[data-id="{other_red}"]')).to_be_visible()
    for clip_id in red, other_red, yellow:
        card(page, clip_id).get_by_role("checkbox").check()
    press(page, "Sort…")
    page.locator(f'.tile[data-id="{other_red}"] select').select_option("Someone else")
    page.locator(f'.tile[data-id="{yellow}"] img').drag_to(page.locator(".bin").last)
    press(page, "Save")
    expect(with_red.locator(f'[data-id="{other_red}"]')).to_have_count(0)
    assert taught(own_samples) == [((red,), (other_red,), (yellow,))]

    for clip_id in red, yellow:
        card(page, clip_id).get_by_role("checkbox").check()
    press(page, "One person")
    expect(page.locator("#notices")).to_contain_text("contradiction")
    page.get_by_role("link", name="Taught").click()
    press(page, "Take back")
    expect(page.locator("main")).to_contain_text("Nothing yet")
    assert taught(own_samples) == []


def test_dragging_on_the_timeline_narrows_the_clips(page, server, samples):
    page.goto(f"{server.origin}/browse")
    assert shown(page) == ids(samples)[::-1]
    expect(page.locator(".timeline footer")).to_contain_text("no footage")
    drag(page, page.locator(".chart"), (0.5, 0.5), (0.999, 0.5))
    expect(page.get_by_label("From", exact=True)).to_have_value(re.compile("2026-03-02 14:21"))
    assert shown(page) == [clip.id for clip in survidx.clips(index=samples) if clip.start.minute >= 30]
    page.get_by_label("To", exact=True).fill("2026-03-02 14:25")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("No clips here")
    page.get_by_label("To", exact=True).fill("whenever")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not a date")
    press(page, "Clear filters")
    expect(page.locator(".card")).to_have_count(len(ids(samples)))


def test_it_waits_for_a_first_index_and_picks_up_the_next(page, serve, index, tmp_path):
    page.clock.install()
    page.goto(f"{serve(index).origin}/browse")
    expect(page.locator("h1")).to_have_text("There is no index yet")
    for folder, people, title in ("first", 4, "4 clips"), ("second", 56, "60 clips"):
        write_crowd(tmp_path / folder, [person(len(folder) * 100 + n) for n in range(people)], [camera(0)], crops=1)
        survidx.ingest(tmp_path / folder, crops=True, camera=folder, index=index, workers=1)
        page.clock.fast_forward(5000)
        expect(page.locator("h1")).to_have_text(title)

    # Ready-made crops have neither times nor video.
    expect(page.locator(".timeline")).to_have_count(0)
    first_page = shown(page)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    assert first_page + shown(page) == ids(index)
    press(page, "Play")
    expect(page.locator("#player")).to_contain_text("never had a video")


def test_odd_footage_is_marked_and_odd_names_stay_text(page, serve, index, tmp_path):
    hostile, name = "<img src=x onerror=alert(1)> &amp; \"'#?%", "<b onclick=alert(2)>grey.mp4"
    grey = Scene([across(person(1), 2, 6)], effects=[infrared(0, 8)]).write(tmp_path / name, 8)
    survidx.ingest(grey, camera=hostile, index=index, workers=1)
    latin = record_walk(tmp_path / "2026-01-05-10-00-00.avi", codec="mpeg4")
    survidx.ingest(latin, camera=os.fsdecode(b"caf\xe9"), index=index, workers=1)
    grey.unlink()
    page.goto(f"{serve(index).origin}/browse")

    page.get_by_role("button", name="caf\\xe9", exact=True).click()
    expect(page.locator(".card .camera")).to_have_text(["caf\\xe9"])
    press(page, "Play")
    expect(page.locator("video")).to_have_js_property("videoWidth", 320)  # no browser plays the original
    press(page, "Close")
    expect(page).not_to_have_url(re.compile("play="))
    page.go_back()
    page.get_by_role("button", name=hostile, exact=True).click()
    expect(page.locator(".card .camera")).to_have_text([hostile])
    expect(page.locator(".card .flags span")).to_have_text(["time guessed", "no colour"])
    expect(page.locator(".card .when")).to_contain_text("~")
    assert page.locator(".card .when").evaluate("time => time.scrollWidth <= time.clientWidth")
    press(page, "Play")
    expect(page.locator("#player .stage")).to_contain_text("These are its stored pictures")
    expect(page.locator("#player .source")).to_contain_text(name)
    expect(page.locator(".crops img").first).not_to_have_js_property("naturalWidth", 0)
    assert page.locator("b, img[src=x]").count() == 0
    press(page.locator("#player"), "Download")
    press(page.locator("#export"), "Download")
    expect(page.locator("#notices")).to_contain_text("The video of 1 clip is missing")
    press(page.locator("#player"), "Find this person")
    expect(page.locator("main .note")).to_contain_text("The query has no colour")


def test_every_view_fits_a_phone_and_follows_dark_mode(page, server, samples):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    for view in "/", "/browse", "/people", "/moment?at=2026-03-02+14:11", f"/search?order=time&clip={ids(samples)[0]}":
        page.goto(server.origin + view)
        shown(page)
        page.locator("details").evaluate_all("all => all.forEach((details) => (details.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50


def test_a_stopped_server_is_reported(page, serve, samples):
    server = serve(samples)
    page.goto(server.url)
    shown(page)
    server.process.terminate()
    server.process.wait()
    page.get_by_role("link", name="Browse", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_another_website_can_neither_show_footage_nor_teach(page, serve, own_samples, tmp_path):
    server, clips = serve(own_samples), ids(own_samples)
    (site := tmp_path / "site").mkdir()
    shutil.copy(RED_JACKET, site / "own.jpg")
    crop = f"{server.origin}/api/clips/{clips[0]}/crops/0"
    (site / "index.html").write_text(f'<img src="own.jpg"><img src="{crop}"><a href="{server.origin}/browse">go</a>')
    post = (
        "([url, groups]) => fetch(url, {method: 'POST', mode: 'no-cors', body: JSON.stringify({groups})}).catch(String)"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.locator("img").evaluate_all("all => all.map((img) => img.naturalWidth > 0)") == [True, False]
        page.evaluate(post, [f"{server.origin}/api/lessons", [clips[:2]]])
        page.get_by_role("link").click()
        expect(page.locator("body")).to_contain_text("Other websites may not use survidx")
        other.shutdown()
    assert taught(own_samples) == []


def test_labels_are_shown_and_filter_the_clips(page, serve, own_samples):
    red = sample_people(own_samples)["red-jacket"]
    relabel(own_samples, {red[1]: "group"})
    page.goto(f"{serve(own_samples).origin}/search?clip={red[0]}")
    expect(card(page, red[1]).locator(".flags")).to_have_text("group")
    expect(card(page, red[1]).get_by_role("button", name="The same person")).to_have_count(0)
    assert red[1] in shown(page, 'h2:has-text("Possible") + .grid .card.possible')
    for clip_id in red[:3]:
        card(page, clip_id).get_by_role("checkbox").check()
    press(page, "One person")
    expect(page.locator("#notices")).to_contain_text("2 clips as one person. 1 clip shows a group, so it is left")
    assert taught(own_samples) == [((red[0], red[2]),)]
    page.get_by_role("link", name="Browse").click()
    expect(page.locator(".card")).to_have_count(len(ids(own_samples)))
    page.get_by_label("Show").select_option("Groups")
    expect(page.locator(".card")).to_have_count(1)
    assert (shown(page), asked(page)["label"]) == ([red[1]], ["group"])
