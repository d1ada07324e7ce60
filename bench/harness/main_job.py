"""The main job on a real broker. Topics are filled and read by Kafka's own tools."""

from pathlib import Path

from harness import tables
from harness.kafka_topics import FROM_THE_START, TO_THE_END, Topics
from harness.workloads import BENCH, Scratch, Workload
from toolbox.kafka import Broker, run_tool, tool_command


class MainJob:
    def __init__(self, scratch: Scratch, broker: Broker) -> None:
        self.workload = Workload.load(BENCH / "main-job.sql")
        self._scratch = scratch
        self._topics = Topics(broker)
        self._inputs: set[str] = set()
        self._runs = 0

    def script(self, rows: int) -> Path:
        """Reads a topic of that many events to its end, and writes to a topic of its own."""
        self._runs += 1
        source = f"{self._connector(self._input(rows))}, {FROM_THE_START}, {TO_THE_END}"
        sink = f"{self._connector(self._output)}, 'format' = '{self.workload.sink}'"
        return self._scratch.script(self.workload, source, sink)

    def last_result(self) -> tables.Table:
        """What the run of the latest script wrote."""
        ends = run_tool("get-offsets", *self._about(self._output)).split()
        count = sum(int(end.rpartition(":")[2]) for end in ends)
        if not count:
            return tables.Table()
        whole = ["--from-beginning", f"--max-messages={count}"]
        consumer = tool_command("console-consumer", *self._about(self._output), *whole)
        return tables.of_lines(tables.output_of(consumer))

    @property
    def _output(self) -> str:
        return f"results-{self._runs}"

    def _input(self, rows: int) -> str:
        topic = f"events-{rows}"
        if topic not in self._inputs:
            self._inputs.add(topic)
            self._topics.create(topic)
            self._topics.append(topic, self._scratch.data(self.workload.input, rows))
        return topic

    def _about(self, topic: str) -> list[str]:
        return self._topics.arguments(topic)

    def _connector(self, topic: str) -> str:
        return f"'connector' = 'kafka', {self._topics.options(topic)}"
