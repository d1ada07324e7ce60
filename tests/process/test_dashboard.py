"""The dashboard in headless Chromium.

Every test also fails on an error in the console, a dialog, or a request to another origin.
"""

import os
import re
import shutil
import subprocess
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from support.kafka_client import Message
from support.kafka_tables import EARLIEST, table
from support.waiting import TIME_LIMIT_S
from support.web import ENDLESS, HOSTILE, HOSTILE_SHOWN, TICKS, Site

EVENT_TIME = "ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts"
SERVER_GONE = re.compile(r"net::ERR_(CONNECTION_\w+|EMPTY_RESPONSE|INCOMPLETE_CHUNKED_ENCODING)")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed: run scripts/install browser"
    expect.set_options(timeout=TIME_LIMIT_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(TIME_LIMIT_S * 1000)
    sites, requests, complaints = [], [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("dialog", lambda dialog: complaints.append(dialog.message))

    def open_page(site):
        sites.append(site)
        page.goto(site.url)
        return page

    yield open_page
    page.close()
    (site,) = sites
    assert [url for url in requests if not url.startswith(site.url)] == []
    assert [
        text for text in complaints if site.process.running or not SERVER_GONE.search(text)
    ] == []


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def assert_no_operators_overlap(page):
    boxes = page.locator(".node").evaluate_all("all => all.map(n => n.getBoundingClientRect())")
    for index, a in enumerate(boxes):
        for b in boxes[:index]:
            beside = a["left"] >= b["right"] or b["left"] >= a["right"]
            assert beside or a["top"] >= b["bottom"] or b["top"] >= a["bottom"]


def test_a_live_kafka_job_with_a_join_and_a_window(weir, kafka, visit):
    orders, payments = kafka.topic(2), kafka.topic()
    start_ms = int(time.time() * 1000) - 60_000

    def send(topic, partition, seconds):
        stamped = [Message({"id": s}, None, partition, start_ms + s * 1000) for s in seconds]
        kafka.produce(topic, stamped)

    send(orders, 0, range(30))
    send(payments, 0, range(30))
    site = Site(
        weir,
        table("orders", f"id INT, {EVENT_TIME}", kafka.address, orders, EARLIEST)
        + table("payments", f"id INT, {EVENT_TIME}", kafka.address, payments, EARLIEST)
        + """
        SET 'execution.checkpointing.interval' = '500 ms';
        SET 'weir.diagnosis.patience' = '500 ms';
        CREATE VIEW paid AS SELECT o.id, o.ts FROM orders o JOIN payments p
          ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '1' SECOND;
        SELECT COUNT(*) FROM TUMBLE(TABLE paid, DESCRIPTOR(ts), INTERVAL '1' SECOND)
        GROUP BY window_start, window_end;
        """,
    )
    site.process.wait_until(lambda: len(site.job().get("points", [])) >= 3, "some history")
    page = visit(site)

    throughput = page.get_by_role("slider", name="Throughput")
    assert int(throughput.get_attribute("aria-valuemax")) >= 2
    expect(page.locator(".phase")).to_have_text("running")
    expect(region(page, "Now")).to_contain_text("60 rows in all")
    titles = [operator["title"] for operator in site.job()["operators"]]
    assert {"Join", "WindowAggregate"} <= set(titles)
    expect(page.locator(".node .name")).to_have_text(titles)
    assert_no_operators_overlap(page)
    expect(region(page, "Checkpoints").get_by_role("listitem").first).to_be_visible()
    expect(region(page, "State")).to_contain_text("in 2 operators")

    holder = region(page, "Partitions").get_by_role("row").filter(has_text="holds the watermark")
    expect(holder).to_contain_text(f"{orders} partition 1")
    held = region(page, "Diagnoses").locator(".notice", has_text="watermark is held back").first
    expect(held).to_contain_text("partition 1")
    assert held.bounding_box()["y"] < region(page, "Now").bounding_box()["y"]

    page.get_by_role("slider", name="Delay").hover()
    expect(page.locator(".readout")).to_have_text(re.compile(r"\d\d:\d\d:\d\dp50.*p99"))
    page.mouse.move(0, 0)
    throughput.press("Home")
    throughput.press("ArrowRight")
    expect(throughput).to_have_attribute("aria-valuenow", "1")
    expect(throughput).to_have_attribute("aria-valuetext", re.compile(r"Read .*/s, Written"))

    join = page.get_by_role("button", name=re.compile("^Join"))
    join.press("Enter")
    expect(page.locator(".details")).to_contain_text("Rows in60Rows out30")
    send(orders, 1, [40])
    expect(page.locator(".details")).to_contain_text("Rows in61")
    expect(holder).to_contain_text(f"{orders} partition 0")
    expect(join).to_be_focused()

    site.process.stop()
    expect(page.locator(".phase")).to_have_text("stopped")
    expect(page.locator("#notices")).to_contain_text("weir has exited")


def test_hostile_names_and_data_are_text(weir, visit, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / os.fsdecode(b"<u>file\xff")).write_text('{"n": 1}\n<script>alert(2)</script>\n')
    script = tmp_path / "<b>job.sql"
    script.write_text(f"""
        CREATE TABLE `{HOSTILE}` (n INT) WITH ('connector' = 'filesystem', 'path' = 'in',
          'format' = 'json', 'json.ignore-parse-errors' = 'true',
          'source.monitor-interval' = '1 s');
        SELECT n || '<i>literal</i>' FROM (SELECT CAST(n AS STRING) AS n FROM `{HOSTILE}`);
    """)
    page = visit(Site(weir, script))
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>job.sql:5")
    expect(region(page, "Job graph")).to_contain_text(HOSTILE_SHOWN)
    expect(region(page, "Operators")).to_contain_text("<i>literal</i>")
    expect(region(page, "Partitions")).to_contain_text("<u>file\\xff")
    expect(region(page, "Diagnoses")).to_contain_text("<script>alert(2)</script>")
    expect(page.locator("body :is(script, i, u), main img, h1 *")).to_have_count(0)


def test_several_jobs_and_a_server_that_goes_and_comes_back(weir, visit):
    sql = f"{TICKS}INSERT INTO nowhere VALUES (1), (2);\nINSERT INTO nowhere SELECT n FROM ticks;"
    site = Site(weir, sql)
    page = visit(site)
    phase = page.locator(".phase")
    links = page.get_by_role("navigation", name="Jobs").get_by_role("link")
    expect(links).to_have_text([re.compile(":5, running"), re.compile(":4, finished")])
    expect(phase).to_have_text("running")
    links.last.click()
    expect(phase).to_have_text("finished")
    expect(region(page, "Now")).to_contain_text("2 rows in all")
    links.first.click()
    expect(phase).to_have_text("running")

    site.process.kill()
    expect(phase).to_have_text("unreachable")
    expect(page.locator("#notices")).to_contain_text("weir does not answer")
    Site(weir, ENDLESS, at=str(site.address[1]))
    expect(phase).to_have_text("running")
    expect(links).to_have_count(0)
    expect(page.locator("#notices")).to_be_empty()


def test_a_failure_is_shown_although_the_process_ends(weir, visit, tmp_path):
    (tmp_path / "in").mkdir()
    site = Site(
        weir,
        """CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'in',
             'format' = 'json', 'source.monitor-interval' = '100 ms');
           SELECT 1 / n FROM t;""",
    )
    page = visit(site)
    expect(page.locator(".phase")).to_have_text("running")
    (tmp_path / "zero").write_text('{"n": 0}\n')
    (tmp_path / "zero").rename(tmp_path / "in/zero")
    site.process.wait(status=1)
    expect(page.locator(".phase")).to_have_text("failed")
    expect(page.locator("#notices")).to_contain_text(re.compile("The job failed.*by zero"))


def test_a_slow_reader_shows_as_back_pressure(weir, visit):
    sql = "CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10000000');"
    slowly = "while [ $(head -c 50000 | wc -c) != 0 ]; do sleep 0.05; done"
    with subprocess.Popen(["sh", "-c", slowly], stdin=subprocess.PIPE) as reader:
        site = Site(weir, sql + "SELECT n FROM t", stdout=reader.stdin)
        try:
            page = visit(site)
            expect(region(page, "Job graph").locator(".badge")).to_have_text("back-pressure")
            expect(page.locator(".node.sink")).to_contain_text("% blocked")
        finally:
            site.process.kill()


def test_a_thousand_files_and_a_hundred_operators_in_a_narrow_window(weir, visit, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(1000):
        (tmp_path / f"in/part-{number}").write_text(f"{number}\n")
    branches = (f"SELECT MAX(n) FROM t WHERE n > {least}" for least in range(50))
    page = visit(
        Site(
            weir,
            """CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 'in',
                 'format' = 'csv', 'source.monitor-interval' = '1 h');"""
            + " UNION ALL ".join(branches),
        )
    )
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator(".node").nth(100)).to_be_attached()
    assert_no_operators_overlap(page)

    partitions = region(page, "Partitions")
    rows = partitions.locator("tbody tr")
    expect(rows).to_have_count(12)
    partitions.get_by_role("button", name="Show all 1,000").click()
    expect(rows).to_have_count(1000)
    partitions.get_by_role("searchbox").fill("PART-99")
    expect(rows).to_have_count(11)
    partitions.get_by_role("button", name="Partition", exact=True).dblclick()
    expect(rows.first).to_contain_text("part-999")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_theme_follows_the_system_until_one_is_chosen(weir, visit):
    page = visit(Site(weir, ENDLESS))

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Light theme").click()
    page.reload()
    assert not is_dark()
