"""The same job as SQL, with callbacks in the batch form, and with callbacks in the row form."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import startup, tables
from harness.engines import Cost, Weir
from harness.kafka_topics import Topics
from harness.parts import Bench
from harness.workloads import ROWS_PER_EVENT
from toolbox.kafka import Broker

JOBS = ("rows", "minutes")
RUNS = 5
TINY_RUNS = 5
GOALS = {"batch": 1.1, "row": 2.0}


@dataclass
class Readings:
    rows: int
    place: Path | str  # A file, or a topic.
    servers: str = ""


class Program(Weir):
    """bench/programs/sensors.c"""

    def command(self) -> list[str]:
        return [str(self.binary.parent / "bench/sensors")]

    def arguments(self, form: str, job: str, readings: Readings) -> list[str | Path]:
        servers = [readings.servers] if readings.servers else []
        return [form, job, readings.place, self.scratch.output, *servers]

    def whole_cost(self, form: str, job: str, readings: Readings) -> Cost:
        return self.process_cost(*self.arguments(form, job, readings))

    def cpu_s(self, form: str, job: str, readings: Readings) -> float:
        return self.whole_cost(form, job, readings).cpu_s


def _in_file(bench: Bench, rows: int) -> Readings:
    return Readings(rows, bench.scratch.data("sensors", rows))


def _in_topic(bench: Bench, broker: Broker, rows: int) -> Readings:
    topics = Topics(broker)
    topics.create("readings")
    topics.append("readings", bench.scratch.data("sensors", rows))
    return Readings(rows, "readings", broker.address)


def _time_forms(
    job: str, readings: Readings, programs: dict[str, Program], goals: dict[str, float]
) -> None:
    """Each form must write what the form "sql" writes."""
    runs: dict[str, list[float]] = {form: [] for form in programs}
    results = {}
    for turn in range(RUNS):  # By turns, so that a busy spell slows all.
        for form, program in programs.items():
            runs[form].append(program.cpu_s(form, job, readings))
            if turn == 0:
                results[form] = program.table_in(program.scratch.output.glob("part-*"), "csv")
    tables.require_same(job, results)
    label = f"{job}, {'Kafka' if readings.servers else 'file'}"
    for form in programs:
        seconds, goal = min(runs[form]), goals.get(form)
        ratio = f"{seconds / min(runs['sql']):8.2f}x (goal: {goal}x or less)" if goal else ""
        print(f"{label:18}{form:9}{readings.rows / seconds / 1e6:12.2f}{ratio}", flush=True)


def compare_forms(bench: Bench, programs: dict[str, Program], goals: dict[str, float]) -> None:
    print(f"{'job':18}{'form':9}M rows/CPU s   of SQL's CPU")
    file = _in_file(bench, bench.events * ROWS_PER_EVENT["sensors"])
    for job in JOBS:
        _time_forms(job, file, programs, goals)
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "kafka")) as broker:
        topic = _in_topic(bench, broker, bench.events)
        for job in JOBS:
            _time_forms(job, topic, programs, goals)
    print(f"A file of {startup.ROWS} lines, whole process")
    for form, program in programs.items():
        run = partial(program.whole_cost, form, "rows", _in_file(bench, startup.ROWS))
        startup.report_median(form, run, TINY_RUNS)


def library(bench: Bench) -> None:
    print("\nThe library in C, against SQL")
    programs = dict.fromkeys(["sql", *GOALS], Program(bench.scratch, bench.weir.binary))
    compare_forms(bench, programs, GOALS)
