"""Three processes share a job through faults. WEIR_FAULTS sets how many, and WEIR_SEED which."""

import os
import random
import signal
import time

import pytest

from support.distributed_job import QUICK_BROKER, SHARDS, JoinJob, Machines, shards_of

FAULTS = int(os.environ.get("WEIR_FAULTS", "5"))
SEED = int(os.environ.get("WEIR_SEED", "1"))


EAGERLY_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.ms": "500",
    "min.cleanable.dirty.ratio": "0.01",
    "delete.retention.ms": "500",
}


class Faults:
    """Each strikes while rows are on their way, and leaves the job to mend itself."""

    def __init__(self, broker, job: JoinJob, machines: Machines) -> None:
        self.broker, self.job, self.machines = broker, job, machines
        self.random = random.Random(SEED)

    def stir(self) -> None:
        self.job.feed(4)
        time.sleep(self.random.uniform(0, 0.3))  # Spreads the faults over the steps of a commit.

    def victim(self) -> int:
        return self.random.choice(sorted(self.machines.processes))

    def kill_and_wipe(self) -> None:
        victim = self.victim()
        self.machines.destroy(victim)
        self.job.feed(4)
        self.machines.start(victim)

    def pause_past_the_session(self) -> None:
        self.machines.wait_for_balance()
        self.job.feed(20)
        self.machines.wait_until(self.job.has_caught_up, "every shard to run")
        self.stir()
        paused = self.machines.processes[self.victim()]
        others = [process for process in self.machines.processes.values() if process is not paused]
        paused.popen.send_signal(signal.SIGSTOP)
        self.machines.wait_until(
            lambda: len(set().union(*map(shards_of, others))) == SHARDS, "the others to take over"
        )
        self.stir()
        if self.random.random() < 0.5:
            self.machines.wait_until(self.job.has_caught_up, "the others to catch up")
            self.stir()
        heard = [len(process.stderr) for process in [paused, *others]]
        paused.popen.send_signal(signal.SIGCONT)
        self.machines.wait_until(
            lambda: "this process has 0 of" in paused.stderr[heard[0] :], "it to hear of its loss"
        )
        for process, before in zip(others, heard[1:], strict=True):
            assert "has used the transactional id" not in process.stderr[before:]

    def add_process(self) -> None:
        if len(self.machines.processes) == SHARDS:
            self.machines.stop(self.victim())
        self.machines.start(min(set(range(SHARDS)) - self.machines.processes.keys()))

    def remove_process(self) -> None:
        if len(self.machines.processes) == 2:
            self.add_process()
        self.machines.wait_for_balance()
        self.stir()
        self.machines.stop(self.victim())

    def restart_broker(self) -> None:
        self.machines.wait_for_balance()  # A process that starts without a broker gives up.
        self.stir()
        self.random.choice([self.broker.stop, self.broker.kill])()
        self.broker.start()

    def strike(self, count: int) -> None:
        kinds = [
            self.kill_and_wipe,
            self.pause_past_the_session,
            self.add_process,
            self.remove_process,
            self.restart_broker,
        ]
        for number in range(count):
            if number % len(kinds) == 0:
                self.random.shuffle(kinds)
            self.stir()
            kinds[number % len(kinds)]()
            if self.random.random() < 0.5:
                self.machines.wait_until(self.job.has_caught_up, "the job to catch up")


@pytest.mark.timeout(150 + 30 * FAULTS)
def test_a_reader_sees_the_rows_of_one_undisturbed_process(weir, private_broker):
    broker, kafka = private_broker({**QUICK_BROKER, "log.cleaner.backoff.ms": "200"})
    job = JoinJob(kafka, SEED)
    kafka.topic(SHARDS, EAGERLY_COMPACTED, f"weir-{job.name}-state")
    machines = Machines(weir, job.sql())
    for machine in range(3):
        machines.start(machine)
    machines.wait_for_balance()
    job.feed(20)
    machines.wait_until(job.has_caught_up, "the first windows")

    Faults(broker, job, machines).strike(FAULTS)

    job.close_windows()
    machines.wait_until(job.is_complete, "the last windows")
    machines.wait_for_balance()
    machines.stop_all()
    shared = job.written()
    assert shared == job.expected()

    job.output = kafka.topic()
    alone = weir.start(job.sql())
    alone.wait_until(job.is_complete, "the rows of one process")
    alone.stop()
    assert shared == job.written()
