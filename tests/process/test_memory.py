"""State beyond the memory budget."""

import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.kafka_client import unique
from support.kafka_tables import table
from support.process import BINARY

KEYS = 250_000
BUDGET_MB = 64
IS_SANITIZED = "san.so" in subprocess.run(["ldd", BINARY], capture_output=True, text=True).stdout

# About 130 MB of state, in which each key comes twice.
NUMBERS = f"""
    CREATE TABLE numbers (
      n BIGINT, k AS MOD(n * IF(n < {KEYS}, 1, 7919), {KEYS}),
      payload AS REPEAT(CAST(n + 1000000000 AS STRING), 45)
    ) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0',
      'fields.n.end' = '{2 * KEYS - 1}', 'rows-per-second' = '1000000000');
"""
QUERIES = {
    "aggregate": "SELECT k, MIN(payload) AS payload, MAX(n) AS n FROM numbers GROUP BY k",
    "join": f"""SELECT l.k, l.payload, r.n FROM numbers l JOIN numbers r
                ON l.k = r.k AND l.n < {KEYS} AND r.n >= {KEYS}""",
}
ENDLESS = """
    CREATE TABLE words (word STRING) WITH (
      'connector' = 'datagen', 'rows-per-second' = '1000000000');
    CREATE TABLE sink WITH ('connector' = 'blackhole') AS SELECT DISTINCT word FROM words
"""
EXPECTED = [f"+I[{KEYS}]"]


def script(query):
    """Counts the rows in which a key has met its own payload and its own second number."""
    return f"""{NUMBERS} SET 'execution.runtime-mode' = 'batch';
        SELECT COUNT(*) FROM ({QUERIES[query]})
        WHERE payload || CAST(n >= {KEYS} AND MOD(n * 7919, {KEYS}) = k AS STRING)
          = REPEAT(CAST(k + 1000000000 AS STRING), 45) || 'TRUE'"""


def watch_peak_mb(running):
    """Not from getrusage, which also counts the process that started this one."""
    peak_kb = 0
    while running.running:
        status = Path(f"/proc/{running.popen.pid}/status").read_text()
        peak_kb = max([peak_kb, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
        time.sleep(0.01)
    return peak_kb / 1024


@pytest.mark.threads
@pytest.mark.parametrize("query", QUERIES)
def test_state_moves_to_disk_and_the_process_keeps_its_budget(weir, query):
    running = weir.start(script(query), "--memory", f"{BUDGET_MB}M")
    peak_mb = watch_peak_mb(running)
    assert running.wait().rows == EXPECTED
    assert f"the state has outgrown {BUDGET_MB} MB" in running.stderr
    assert IS_SANITIZED or BUDGET_MB / 2 < peak_mb < 1.3 * BUDGET_MB


@pytest.mark.threads
@pytest.mark.parametrize("query", QUERIES)
def test_spilled_state_survives_a_kill(weir, query):
    flags = ["--memory", "64M", "-D"]
    slowed = script(query).replace("'1000000000')", "'200000')")
    running = weir.start(slowed, *flags, "execution.checkpointing.interval=100ms")
    running.wait_for_message("the state has outgrown")
    earlier = set(weir.state_dir.glob("*/*.checkpoint"))
    running.wait_until(
        lambda: set(weir.state_dir.glob("*/*.checkpoint")) - earlier, "one more checkpoint"
    )
    running.kill()
    assert not list(weir.state_dir.glob("*/weir-spill*"))
    resumed = weir.run(script(query), *flags, "execution.checkpointing.interval=1h")
    assert "resuming from checkpoint" in resumed.stderr
    assert resumed.rows == EXPECTED


def test_a_folder_that_is_missing_is_named(weir):
    flags = ["--memory", "64M", "-D", "weir.spill-dir=nowhere"]
    result = weir.run(ENDLESS, *flags, status=1)
    assert "cannot move to nowhere: No such file or directory" in result.stderr
    assert "'weir.spill-dir'" in result.stderr


def test_a_disk_that_fills_ends_the_job_with_the_cause(weir):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (80 << 20, 80 << 20))

    result = weir.run(ENDLESS, "--memory", "64M", status=1, preexec_fn=limit_files)
    assert "cannot move to" in result.stderr
    assert "File too large" in result.stderr


def test_a_budget_that_is_too_small_is_refused(weir):
    assert "weir.memory" in weir.run("SELECT 1", "--memory", "512", status=None).stderr


# The first checkpoint that awaits a transaction never reaches the disk.
STALLING_DISK = """
    #include <fcntl.h>
    #include <string.h>
    #include <unistd.h>
    int renameat(int, const char *, int, const char *);
    int rename(const char *from, const char *to) {
        if (!strstr(to, ".prepared")) return renameat(AT_FDCWD, from, AT_FDCWD, to);
        write(2, "stalled\\n", 8);
        for (;;) pause();
    }
"""


def test_an_exactly_once_sink_waits_for_a_slow_checkpoint(weir, kafka, killer):
    shim = weir.folder / "stall.so"
    compile_shim = ["cc", "-shared", "-fPIC", "-w", "-xc", "-", "-o", shim]
    subprocess.run(compile_shim, input=STALLING_DISK, text=True, check=True)
    options = {
        "sink.delivery-guarantee": "exactly-once",
        "sink.transactional-id-prefix": unique("stalled"),
    }
    running = weir.start(
        f"""SET 'execution.checkpointing.interval' = '10 ms';
        CREATE TABLE s (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000');
        {table("t", "text STRING", kafka.address, kafka.topic(), options)}
        INSERT INTO t SELECT REPEAT(CAST(n AS STRING), 100) FROM s""",
        env={**killer, "LD_PRELOAD": str(shim)},
    )
    running.wait_for_message("stalled")
    sizes = []

    def has_stopped_growing():
        pages = Path(f"/proc/{running.popen.pid}/statm").read_text().split()[1]
        sizes.append(int(pages) * resource.getpagesize())
        assert sizes[-1] - sizes[0] < 200 << 20
        return len(sizes) > 25 and sizes[-25] == sizes[-1]

    running.wait_until(has_stopped_growing, "the job waits for its checkpoint")
    running.kill()
