"""weir run --http: the address, the probes, /metrics, and clients that behave badly."""

import http.client
import re
import socket
import subprocess
import time
from contextlib import ExitStack, closing, suppress

import pytest

from support.kafka_client import Message
from support.kafka_tables import EARLIEST, numbers, table
from support.redis_servers import redis_table
from support.waiting import wait_until
from support.web import ENDLESS, HOSTILE, HOSTILE_SHOWN, TICKS, Site, promtool
from toolbox.cache import ROOT

PATHS = ["/", "/main.js", "/api/status", "/metrics", "/healthz", "/readyz"]
AS_EVENTS = {"Accept": "text/event-stream"}


def documented_metrics():
    page = (ROOT / "docs/dashboard.md").read_text()
    return set(re.findall(r"^\| `(weir_\w+)` \| (\w+) \|", page, re.M))


def check_with_promtool(text):
    checked = subprocess.run(
        [promtool(), "check", "metrics"], input=text, capture_output=True, text=True
    )
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    series = [line.rpartition(" ")[0] for line in text.splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series))


def test_every_metric_is_documented_and_passes_promtool(weir, kafka, tmp_path):
    topic = kafka.topic(2)
    kafka.produce(topic, [Message({"n": n}, partition=n % 2) for n in range(10)] + ["broken"])
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1").write_text("1\n")
    columns = "n INT, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts"
    site = Site(
        weir,
        table("t", columns, kafka.address, topic, EARLIEST, {"json.ignore-parse-errors": "true"})
        + """
        SET 'execution.checkpointing.interval' = '200 ms';
        CREATE TABLE counts (n INT, c BIGINT) WITH ('connector' = 'blackhole');
        CREATE TABLE lines (n INT) WITH ('connector' = 'filesystem', 'path' = 'in',
          'format' = 'csv', 'source.monitor-interval' = '1 h');
        CREATE TABLE slow (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1',
          'number-of-rows' = '1000');
        INSERT INTO counts SELECT n, COUNT(*) FROM t GROUP BY n;
        INSERT INTO counts SELECT n, 1 FROM slow;
        INSERT INTO counts SELECT n, 1 FROM lines;
        """,
    )
    fleeting = {("weir_partition_lag_bytes", "gauge")}  # Only while a file is being read.

    def served():
        return set(re.findall(r"^# TYPE (\w+) (\w+)$", site.get("/metrics").text, re.M))

    site.process.wait_until(lambda: served() | fleeting == documented_metrics(), "every metric")
    check_with_promtool(site.get("/metrics").text)
    site.process.stop()


def test_the_manual_lists_every_metric_of_the_source():
    source = "".join(path.read_text() for path in ROOT.glob("src/cli/http/prometheus*.c"))
    assert set(re.findall(r'"(weir_\w+)"', source)) == {name for name, _ in documented_metrics()}


def test_metrics_have_the_figures_of_the_job_in_base_units(weir, kafka):
    topic = kafka.topic(2)
    sent_ms = int(time.time() * 1000) - 3_600_000
    kafka.produce(topic, [Message(n, partition=1, timestamp_ms=sent_ms) for n in numbers(1, 2, 3)])
    columns = "n INT, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts"
    sql = table("t", columns, kafka.address, topic, EARLIEST) + "SELECT * FROM t WHERE n > 1"
    site = Site(weir, sql)
    empty, filled = (f"topic {topic} partition {n}" for n in (0, 1))
    mark = "weir_partition_watermark_timestamp_seconds"
    site.process.wait_until(lambda: site.values(mark), "a watermark")

    assert site.values(mark) == [sent_ms / 1000]
    assert site.values("weir_source_records_total", table="t") == [3]
    assert site.values("weir_operator_rows_out_total", operator="Calc") == [2]
    assert site.values("weir_partition_offset", partition=filled) == [3]
    assert site.values("weir_partition_lag_records", partition=filled) == [0]
    assert site.values("weir_partition_holds_watermark", partition=empty) == [1]
    assert site.values("weir_job_phase", phase="running") == [1]
    delay = site.values("weir_job_processing_delay_seconds", quantile="0.99")
    assert delay == [pytest.approx(3600, rel=0.1)]


def test_names_stay_inside_their_labels(weir):
    sql = ENDLESS.replace("ticks", f"`{HOSTILE}\nend`")
    site = Site(weir, sql)
    site.wait_until_ready()
    name = HOSTILE_SHOWN + "\nend"
    site.process.wait_until(lambda: site.values("weir_source_rows_total", table=name), "the name")
    check_with_promtool(site.get("/metrics").text)


def test_a_job_whose_server_is_away_is_alive_but_not_ready(weir, redis_servers):
    redis = redis_servers.single({"requirepass": "hunter2"}, password="hunter2")
    sink = redis_table("r", "k STRING, v INT", "set", redis.options, {"password": "hunter2"})
    site = Site(weir, TICKS + sink + "INSERT INTO r SELECT 'k', n FROM ticks")
    site.wait_until_ready()
    redis.server.kill()
    site.process.wait_for_message("trying again")
    readiness = wait_until(lambda: (got := site.get("/readyz")).status == 503 and got, "a refusal")
    assert re.fullmatch(r".*job\.sql:\d+ is restarting\n", readiness.text)
    assert site.get("/healthz").status == 200
    assert not any("hunter2" in site.get(path).text for path in PATHS)
    redis.server.start()
    site.wait_until_ready()


def test_it_only_reads_and_only_its_own_pages(weir):
    site = Site(weir, ENDLESS)
    site.wait_until_ready()
    assert site.address[0] == "127.0.0.1"
    for path in PATHS:
        whole, head = site.get(path), site.get(path, "HEAD")
        assert (whole.status, head.status, head.text) == (200, 200, "")
        assert head.headers["Content-Type"] == whole.headers["Content-Type"]
        policy = whole.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
        assert "Access-Control-Allow-Origin" not in whole.headers
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        answer = site.get("/metrics", method)
        assert (answer.status, answer.headers["Allow"]) == (405, "GET, HEAD")
    for path in ("/nothing", "/../weir-runs/0.err", "/%2e%2e/main.js", "/<b>", "*"):
        answer = site.get(path)
        assert answer.status == 404
        assert path not in answer.text
    assert site.get("/api/status?job=-" + "9" * 50).status == 200
    assert site.get("/", headers={"Cookie": "x" * 40_000}).status == 431
    site.process.stop()


def test_a_foreign_host_is_refused(weir):
    site = Site(weir, ENDLESS)
    port = site.address[1]
    ours = ["localhost", f"LOCALHOST:{port}", "127.0.0.1:1", "127.0.0.2", f"[::1]:{port}"]
    foreign = [f"example.test:{port}", "localhost.example.test", "127.0.0.1.example.test", ""]
    foreign += ["localhost:80@example.test", "[::1]example.test", "[", "[]", "x" * 2000]
    for host in ours:
        assert site.get("/metrics", headers={"Host": host}).status == 200, host
    for host in foreign:
        for path in PATHS:
            assert site.get(path, headers={"Host": host}).status == 403, host
    assert site.get("/api/status", headers={"Host": "example.test", **AS_EVENTS}).status == 403
    site.process.stop()


def test_a_given_address_and_port_are_used_and_free_again_at_once(weir):
    first = Site(weir, ENDLESS, "--quiet", at="127.0.0.2:0")
    assert first.address[0] == "127.0.0.2"
    with socket.create_connection(first.address):
        first.wait_until_ready()
        first.process.stop()
    second = Site(weir, ENDLESS, at=f"127.0.0.2:{first.address[1]}")
    assert second.address == first.address
    assert second.get("/healthz").text == "ok\n"


def test_a_port_in_use_is_an_error_before_the_job_starts(weir):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = weir.run("SELECT 1", "--http", str(port), status=1)
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in result.stderr
    assert "another port" in result.stderr
    assert result.rows == []


@pytest.mark.parametrize(
    "address", ["", "65536", "-1", "80x", "localhost", ":80", "::1:80", "[::1"]
)
def test_a_malformed_address_is_wrong_usage(weir, address):
    result = weir.run("SELECT 1", "--http", address, status=2)
    assert "--http takes PORT or ADDRESS:PORT" in result.stderr


def is_closed(client):
    try:
        return client.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionResetError:
        return True


def test_slow_clients_hold_up_neither_the_job_nor_a_probe_nor_the_exit(weir):
    site = Site(weir, ENDLESS)
    site.wait_until_ready()
    with ExitStack() as stack:
        for _ in range(10):
            page = stack.enter_context(closing(http.client.HTTPConnection(*site.address)))
            page.request("GET", "/api/status", headers=AS_EVENTS)
            assert stack.enter_context(page.getresponse()).readline().startswith(b"data: {")
        mute = [stack.enter_context(socket.create_connection(site.address)) for _ in range(200)]
        deaf = stack.enter_context(socket.create_connection(site.address))
        deaf.setblocking(False)
        with suppress(BlockingIOError):
            deaf.sendall(b"GET /page.css HTTP/1.1\r\nHost: localhost\r\n\r\n" * 2000)
        assert site.get("/healthz").status == 200
        assert sum(not is_closed(client) for client in mute) <= 64
        rows = site.values("weir_source_rows_total")
        site.process.wait_until(lambda: site.values("weir_source_rows_total") > rows, "more rows")
        assert not is_closed(mute[-1])
        site.process.stop()


def test_a_request_that_drips_is_cut_off_and_a_steady_client_is_not(weir):
    site = Site(weir, ENDLESS)
    steady = http.client.HTTPConnection(*site.address)
    with closing(steady), socket.create_connection(site.address) as dripping:
        dripping.sendall(b"GET / HTTP/1.1\r\nX: ")

        def drip():
            steady.request("GET", "/healthz")
            assert steady.getresponse().read() == b"ok\n"
            with suppress(ConnectionError):
                dripping.send(b"x")
            return is_closed(dripping)

        site.process.wait_until(drip, "the end of the connection")
    site.process.stop()


@pytest.mark.parametrize("count", [21, 101, 1001])
def test_the_median_delay_of_records_that_come_at_once(weir, kafka, count):
    topic, now_ms, oldest_s = kafka.topic(), int(time.time() * 1000), 10000
    ages_ms = [oldest_s * 1000 * i // count for i in range(count, 0, -1)]
    kafka.produce(topic, [Message({"n": 1}, timestamp_ms=now_ms - age) for age in ages_ms])
    site = Site(weir, table("t", "n INT", kafka.address, topic, EARLIEST) + "SELECT n FROM t")
    name = "weir_job_processing_delay_seconds"
    wait_until(lambda: site.values(name + "_count") == [count], "every record")
    assert site.values(name, quantile="0.5") == [pytest.approx(oldest_s / 2, rel=0.1)]


def test_a_job_waits_while_its_broker_is_away(weir, private_broker):
    broker, private = private_broker()
    patient = {"properties.default.api.timeout.ms": 120000}
    source = table("t", "n INT", private.address, private.topic(), EARLIEST, patient)
    site = Site(weir, source + "SELECT n FROM t")
    site.wait_until_ready()
    broker.kill()
    wait_until(lambda: site.values("weir_job_phase", phase="waiting") == [1], "the phase")
    assert (site.get("/readyz").status, site.get("/healthz").status) == (503, 200)
