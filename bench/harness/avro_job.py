"""The main job, with its events in Confluent's Avro."""

from dataclasses import replace
from pathlib import Path

from harness.engines import Engine
from harness.main_job import MainJob
from harness.parts import Bench, conclude, heading, report, report_ratio
from harness.tables import require_same
from harness.workloads import Scratch
from toolbox.kafka import Broker
from toolbox.schema_registry import SchemaRegistry

GOAL = 6


class AvroJob(MainJob):
    """`filler` converts the JSON events, so the topic is Flink's work whenever Flink takes part."""

    def __init__(self, scratch: Scratch, broker: Broker, registry_url: str, filler: Engine) -> None:
        super().__init__(scratch, broker)
        self.workload = replace(self.workload, name="avro-job")
        self._format = f"'format' = 'avro-confluent', 'avro-confluent.url' = '{registry_url}'"
        self._filler = filler

    def script(self, rows: int) -> Path:
        path = super().script(rows)
        path.write_text(path.read_text().replace("'format' = 'json'", self._format, 1))
        return path

    def _input(self, rows: int) -> str:
        topic = f"events-{rows}"
        if topic not in self._inputs:
            self._inputs.add(topic)
            self._topics.create(topic)
            events = self._scratch.data(self.workload.input, rows)
            self._filler.process_cost(
                self._scratch.script(
                    replace(self.workload, query="SELECT * FROM events"),
                    f"'connector' = 'filesystem', 'path' = '{events}'",
                    f"{self._connector(topic)}, {self._format}",
                )
            )
        return topic


def avro(bench: Bench) -> None:
    heading("Avro from Kafka")
    with Broker(bench.scratch.folder / "avro-kafka") as broker, SchemaRegistry() as registry:
        job = AvroJob(bench.scratch, broker, registry.url, bench.engines[0])
        costs, results = {}, {}
        for engine in bench.engines:
            costs[engine.name] = engine.cost(job.script, bench.events)
            results[engine.name] = job.last_result()
    report(job.workload, bench.events, costs)
    if len(costs) > 1:
        require_same(job.workload.name, results)
        report_ratio(job.workload, costs)
        conclude(job.workload, "goal", f"{GOAL:.1f}x")
