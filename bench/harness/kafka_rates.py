"""Rows per CPU second through Kafka, beside the other engines and beside librdkafka alone."""

from functools import partial

from harness.engines import Cost, Weir, cheapest
from harness.kafka_jobs import CHECKPOINT_MS, KafkaJobs, load
from harness.kafka_topics import BROKER_SETTINGS, Topics
from harness.parts import Bench, conclude, heading, report
from harness.tables import require_same
from harness.workloads import Workload, header
from toolbox.kafka import Broker

JOBS = ["main-job", "exactly-once", "upsert-write", "upsert-read"]
GOAL_AGAINST_CLINK = 2
# What bench/programs/kafka_ceiling.c does in a job's place. The last of them is compared with it.
CEILINGS = {"main-job": ["read"], "exactly-once": ["write", "copy"]}
CEILING_RUNS = 3


class Ceiling(Weir):
    def command(self) -> list[str]:
        return [str(self.binary.parent / "bench/kafka_ceiling")]


def _engine_costs(bench: Bench, jobs: KafkaJobs, workload: Workload, rows: int) -> dict[str, Cost]:
    costs, results = {}, {}
    for engine in bench.engines:
        costs[engine.name] = engine.cost(partial(jobs.script, workload), rows)
        results[engine.name] = jobs.last_result(workload)
    for clink in (rival for rival in bench.rivals if rival.name == "clink"):
        if cost := jobs.clink_cost(clink, workload, rows):
            costs[clink.name], results[clink.name] = cost, jobs.last_result(workload)
    require_same(workload.name, results)
    return costs


def _ceiling_cost(bench: Bench, jobs: KafkaJobs, topics: Topics, mode: str, rows: int) -> Cost:
    arguments = [mode, topics.address, str(rows), jobs.input("auctions", rows)]
    if mode != "read":
        topics.create(jobs.new_output())
        arguments.append(jobs.output)
    program = Ceiling(bench.scratch, bench.weir.binary)
    return cheapest(program.process_cost(*arguments) for _ in range(CEILING_RUNS))


def _compare(workload: Workload, costs: dict[str, Cost], bare: dict[str, Cost]) -> None:
    goal = header(workload.query).get("goal")
    for name, wanted in (("flink", goal), ("clink", goal and GOAL_AGAINST_CLINK)):
        if name in costs:
            ratio = f"{costs[name].cpu_s / costs['weir'].cpu_s:11.1f}x"
            conclude(workload, f"to {name}", f"{ratio}   goal {wanted}x" if wanted else ratio)
    if bare:
        *_, ceiling = bare.values()
        conclude(workload, "of ceiling", f"{ceiling.cpu_s / costs['weir'].cpu_s:.0%}")


def kafka(bench: Bench) -> None:
    heading(f"Through Kafka, with a checkpoint every {CHECKPOINT_MS} ms")
    with Broker(bench.scratch.folder / "kafka-rates", BROKER_SETTINGS) as broker:
        topics = Topics(broker)
        jobs = KafkaJobs(bench.weir, topics)
        for workload in map(load, JOBS):
            rows = workload.rows(bench.events)
            costs = _engine_costs(bench, jobs, workload, rows)
            bare = {
                f"bare {mode}": _ceiling_cost(bench, jobs, topics, mode, rows)
                for mode in CEILINGS.get(workload.name, [])
            }
            report(workload, rows, costs | bare)
            if "weir" in costs:
                _compare(workload, costs, bare)
