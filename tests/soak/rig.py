"""A broker of the soak's own, a steady feed into it, and two jobs that read it through a relay."""

import json
import random
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from soak import gauges
from soak.relay import Relay
from soak.workload import BAD_RECORDS, OUTPUTS, Workload, script
from support.kafka_client import Kafka
from support.process import Weir
from support.waiting import wait_until
from toolbox.kafka import Broker

TICK_S = 0.1
RECOVERY_LIMIT_S = 180
FIRST_PARTITIONS = 3
BAD_SHARE = 0.002


class Job:
    def __init__(self, name: str, rig: "Rig", weir: Weir) -> None:
        self.name = name
        self.weir = weir
        self.sinks = {sink: rig.kafka.topic(2, name=f"{name}-{sink}") for sink in OUTPUTS}
        self.sql = script(name, rig.relay.address, rig.topic, self.sinks)
        self.samples: list[dict[str, int]] = []
        self.start()

    def start(self) -> None:
        self.process = self.weir.start(self.sql)

    def assert_running(self) -> None:
        assert self.process.running, (
            f"the {self.name} job ended with status {self.process.popen.returncode}:\n"
            + self.process.stderr[-3000:]
        )


def _relayed_broker(folder: Path) -> tuple[Broker, Relay]:
    """A client that comes through the relay is told to keep to it. Others connect directly."""
    broker = Broker(folder)
    relay = Relay(broker.port("RELAYED"))
    listeners = {name: broker.listener(name) for name in ("PLAINTEXT", "RELAYED", "CONTROLLER")}
    advertised = listeners | {"RELAYED": relay.address}
    broker.settings = {
        "listeners": ",".join(map("://".join, listeners.items())),
        "advertised.listeners": ",".join(map("://".join, advertised.items())),
        "listener.security.protocol.map": ",".join(f"{name}:PLAINTEXT" for name in listeners),
    }
    return broker, relay


class Rig:
    """The `lasting` job is one process from start to end, so that no restart hides a leak."""

    def __init__(self, stack: ExitStack, folder: Path, engine: Path, workload: Workload) -> None:
        self.workload = workload
        self.broker, self.relay = _relayed_broker(folder / "broker")
        stack.enter_context(self.broker)
        self.kafka = Kafka(self.broker.address)
        self.topic = self.kafka.topic(FIRST_PARTITIONS, name="events")
        self.partitions = FIRST_PARTITIONS  # Those that get orders.
        self.feeding = True
        self._producer = self.kafka.producer(linger_ms=1000, metadata_max_age_ms=2000)
        stack.callback(self._producer.close, timeout=0)
        self.lasting, self.mortal = self.jobs = [
            Job(name, self, stack.enter_context(closing(Weir(folder / name, engine))))
            for name in ("lasting", "mortal")
        ]
        self._chance = random.Random(0)
        self._ends: dict[int, int] = {}
        self._rejects: Counter[tuple[object, ...]] = Counter()
        self._began = time.monotonic()

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._began

    def send(self, records: list[tuple[int, bytes]]) -> None:
        """Returns once the broker has them, so that no fault makes the feed itself uncertain."""
        receipts = [self._producer.send(self.topic, value, partition=p) for p, value in records]
        self._producer.flush()
        for (partition, value), receipt in zip(records, receipts, strict=True):
            offset = receipt.get().offset
            self._ends[partition] = offset + 1
            if value in BAD_RECORDS:
                self._rejects[partition, offset] += 1

    def add_partition(self) -> None:
        """It gets a bad record at once, but no order until the jobs know it: that could be late."""
        new = self.partitions
        self.kafka.admin(lambda admin: admin.create_partitions({self.topic: new + 1}))
        wait_until(lambda: new in self._producer.partitions_for(self.topic), "the new partition")
        self.send([(new, BAD_RECORDS[0])])
        self.await_recovery()
        self.partitions += 1

    def _feed(self) -> None:
        """After an outage, catches up by a second's worth at a time."""
        due = int(self.elapsed_s * self.workload.rate) - self.workload.orders
        records = []
        for _ in range(min(due, self.workload.rate)):
            partition = self.workload.orders % self.partitions
            records += [(partition, value) for value in self.workload.next_records()]
            if self._chance.random() < BAD_SHARE:
                records.append((partition, self._chance.choice(BAD_RECORDS)))
        self.send(records)

    def run_for(self, seconds: float) -> None:
        until = self.elapsed_s + seconds
        while self.elapsed_s < until:
            time.sleep(TICK_S)
            self.lasting.assert_running()
            if self.feeding:
                self._feed()

    def _lagging(self, ends: dict[int, int]) -> list[str]:
        def lags(job: Job) -> bool:
            job.assert_running()
            committed = self.kafka.committed(job.name, self.topic)
            return any(committed.get(partition, 0) < end for partition, end in ends.items())

        return [job.name for job in self.jobs if lags(job)]

    def await_recovery(self) -> float:
        """Feeds on until both jobs have committed all that was sent before. Gives the time."""
        began, ends = self.elapsed_s, dict(self._ends)
        while lagging := self._lagging(ends):
            assert self.elapsed_s - began < RECOVERY_LIMIT_S, f"no progress in {lagging}"
            self.run_for(1)
        return self.elapsed_s - began

    def sample(self) -> list[dict[str, int]]:
        for job in self.jobs:
            job.assert_running()
        now = [gauges.measure(job.process.popen.pid, job.weir.state_dir) for job in self.jobs]
        if self.elapsed_s > gauges.WARM_UP_S:
            for job, sample in zip(self.jobs, now, strict=True):
                job.samples.append(sample)
        return now

    def finish(self) -> None:
        """Closes every window, and stops the jobs."""
        self.send([(0, payment) for payment in self.workload.open_payments()])
        self.feeding = False
        # The watermark follows on its timer, so only a later checkpoint is sure to hold its rows.
        for _ in range(2):
            self.send([(p, self.workload.closing_record()) for p in range(self.partitions)])
            self.await_recovery()
        for job in self.jobs:
            job.process.stop()

    def expected(self) -> dict[str, Counter[tuple[object, ...]]]:
        return self.workload.expected() | {"rejects": self._rejects}

    def written(self, job: Job, sink: str) -> Counter[tuple[object, ...]]:
        records = self.kafka.records(job.sinks[sink])
        return Counter(tuple(json.loads(record.value).values()) for record in records)
