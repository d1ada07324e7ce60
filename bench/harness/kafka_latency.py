"""What a job from topic to topic takes while it is idle, and how long it keeps a record."""

import subprocess
from pathlib import Path

from harness.engines import Engine
from harness.kafka_topics import FROM_THE_START, Topics
from harness.parts import Bench
from harness.running import running
from harness.workloads import FULL_EVENTS
from toolbox.kafka import Broker

RATE = 50_000
TRICKLE = 10
CHECKPOINT_S = 10  # weir's default.
WARM_UP_S = 10
MEASURED_S = 20
GOALS = "under 30 MB and 1% idle; under 10 ms added at p99"
COLUMNS = "id BIGINT, sent_us BIGINT, page"
QUERY = "INSERT INTO results SELECT * FROM events WHERE sent_us >= 0"


def _script(engine: Engine, topics: Topics, source: str, sink: str) -> list[str | Path]:
    """With the arguments that follow it."""
    checkpoints = engine.scratch.folder / "state/checkpoints"
    if engine.name == "clink":
        text = (
            f"CREATE TABLE events ({COLUMNS} TEXT) WITH ({topics.clink_options(source)});\n"
            f"CREATE TABLE results ({COLUMNS} TEXT) WITH ({topics.clink_options(sink)});\n{QUERY}"
        )
        return [engine.scratch.saved("relay", text), checkpoints, str(CHECKPOINT_S * 1000)]
    table = f"({COLUMNS} STRING) WITH ('connector' = 'kafka', 'format' = 'json'"
    text = (
        f"SET 'execution.checkpointing.interval' = '{CHECKPOINT_S} s';\n"
        f"SET 'execution.checkpointing.dir' = '{checkpoints.as_uri()}';\n"
        f"CREATE TABLE events {table}, {topics.options(source)}, {FROM_THE_START});\n"
        f"CREATE TABLE results {table}, {topics.options(sink)});\n{QUERY};"
    )
    return [*(["--quiet"] if engine.name == "weir" else []), engine.scratch.saved("relay", text)]


def kafka_latency(bench: Bench) -> None:
    warm_up_s, measured_s = (
        max(1, seconds * min(bench.events, FULL_EVENTS) // FULL_EVENTS)
        for seconds in (WARM_UP_S, MEASURED_S)
    )
    print(f"\nFrom topic to topic: idle, and then at {RATE:,} records a second")
    print(f"{'':14}idle MB  idle CPU   p50 ms   p99 ms  added at p99", flush=True)
    with Broker(bench.scratch.folder / "kafka-latency") as broker:
        topics = Topics(broker)

        def delays_ms(source: str, sink: str, *pace: int) -> list[float]:
            program = bench.weir.binary.parent / "bench/kafka_latency"
            command = [str(program), topics.address, source, sink, *map(str, pace)]
            return [float(word) for word in subprocess.check_output(command).split()]

        topics.create("alone")
        median, own_tail = delays_ms("alone", "alone", RATE, warm_up_s, measured_s)
        print(f"{'broker alone':31}{median:9.1f}{own_tail:9.1f}", flush=True)
        for engine in [*bench.engines, *(each for each in bench.rivals if each.name == "clink")]:
            source, sink = f"to-{engine.name}", f"from-{engine.name}"
            topics.create(source)
            topics.create(sink)
            with running(engine, *_script(engine, topics, source, sink)) as job:
                delays_ms(source, sink, TRICKLE, 0, 1)
                idle = f"{job.cpu_share(measured_s):10.1%}"
                idle = f"{job.memory_mb('VmRSS'):7.0f}{idle}"
                median, tail = delays_ms(source, sink, RATE, warm_up_s, measured_s)
            figures = f"{median:9.1f}{tail:9.1f}{tail - own_tail:14.1f}"
            print(f"{engine.name:14}{idle}{figures}", flush=True)
    print(f"goals: {GOALS}")
