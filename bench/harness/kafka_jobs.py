"""The jobs of bench/workloads/kafka, in Flink's SQL and in clink's.

A job declares the table `results`, on the topic ${TOPIC}, and fills it with one INSERT.
"""

from dataclasses import replace
from itertools import count
from pathlib import Path
from string import Template

from harness import tables
from harness.engines import Cost, Engine, Weir
from harness.kafka_topics import FROM_THE_START, PARTITIONS, TO_THE_END, Topics
from harness.running import QUIET_S, running
from harness.workloads import BENCH, Workload, header

CHECKPOINT_MS = 1000
LATE_EVENT = '{"kind":0,"ts":4000000000000}'


def load(name: str) -> Workload:
    workload = Workload.load(BENCH / f"workloads/kafka/{name}.sql")
    main_job = (BENCH / "main-job.sql").read_text()
    return replace(workload, query=workload.query.replace("${MAIN_JOB}", main_job))


class KafkaJobs:
    def __init__(self, weir: Weir, topics: Topics) -> None:
        self._weir = weir
        self._scratch = weir.scratch
        self._topics = topics
        self._inputs: dict[tuple[str, int], str] = {}
        self._numbers = count()
        self.checkpoints = self._scratch.folder / "state/checkpoints"
        self.output = ""  # The topic that the latest script writes to.

    def input(self, kind: str, rows: int) -> str:
        if (kind, rows) not in self._inputs:
            self._inputs[kind, rows] = self._filled(kind, rows)
        return self._inputs[kind, rows]

    def _filled(self, kind: str, rows: int) -> str:
        if kind == "totals":
            self._weir.process_cost(self.script(load("upsert-write"), rows))
            return self.output
        topic = f"{kind}-{rows}"
        self._topics.create(topic)
        self._topics.append(topic, self._scratch.data(kind, rows))
        if kind == "auctions-millis":
            # clink reads for ever. Late events, under keys for every partition, end its windows.
            ends = "".join(f"{key}\t{LATE_EVENT}\n" for key in range(8 * PARTITIONS))
            self._topics.append(
                topic, self._scratch.saved("ends", ends), "--property=parse.key=true"
            )
        return topic

    def new_output(self) -> str:
        self.output = f"results-{next(self._numbers)}"
        return self.output

    def _text(self, workload: Workload, source: str, sink: str) -> str:
        if workload.input != "totals":
            source = f"'connector' = 'kafka', {source}, {FROM_THE_START}"
        job = Template(workload.query).substitute(TOPIC=sink, NAME=self.output)
        return f"{workload.tables(f'{source}, {TO_THE_END}')}{job};\n"

    def script(self, workload: Workload, rows: int) -> Path:
        """Reads a topic of that many records to its end, and writes to a new one."""
        source = self._topics.options(self.input(workload.input, rows))
        workload = workload.with_settings(
            {
                "execution.checkpointing.interval": f"{CHECKPOINT_MS} ms",
                "execution.checkpointing.dir": self.checkpoints.as_uri(),
            }
        )
        text = self._text(workload, source, self._topics.options(self.new_output()))
        return self._scratch.saved(workload.name, text)

    def last_result(self, workload: Workload) -> tables.Table:
        """What the latest script committed, as weir prints it: engines spell JSON differently."""
        topic = self._topics.options(self.output)
        whole = f"{topic}, 'properties.isolation.level' = 'read_committed', {TO_THE_END}"
        if "upsert-kafka" not in workload.query:
            whole += f", {FROM_THE_START}"
        declarations = self._text(workload, topic, whole).partition("INSERT INTO")[0]
        reader = self._scratch.saved("result", f"{declarations}SELECT * FROM results;")
        return self._weir.final_table(reader)

    def clink_cost(self, clink: Engine, workload: Workload, rows: int) -> Cost | None:
        """None if it cannot run the job. Its end is known by its falling quiet."""
        path = BENCH / f"rivals/clink-kafka/{workload.name}.sql"
        if not path.exists():
            return None
        text = path.read_text()
        source = self.input(header(text).get("reads", workload.input), rows)
        self._topics.create(self.new_output())
        text = Template(text).substitute(
            SOURCE=f"{self._topics.clink_options(source)}, group_id = '{self.output}'",
            SINK=self._topics.clink_options(self.output),
            NAME=self.output,
        )
        script = self._scratch.saved(workload.name, text)
        with running(clink, script, self.checkpoints, str(CHECKPOINT_MS)) as job:
            idle_cpu_s = job.await_quiet()
            peak_mb = job.memory_mb("VmHWM")
            cpu_s, wall_s = map(float, job.interrupt().split())
        return Cost(cpu_s - idle_cpu_s, wall_s - QUIET_S, peak_mb)
