"""The faults. Each is a context: it strikes on entry, and is lifted on exit."""

import os
import random
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from soak.rig import Rig

MOST_PARTITIONS = 8
LONGEST_S = 16  # Beyond the 10 s after which a job gives up on its broker, and starts again.


@contextmanager
def _paused(*pids: int) -> Iterator[None]:
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            with suppress(ProcessLookupError):  # A second fault has killed it.
                os.kill(pid, signal.SIGCONT)


@contextmanager
def broker_killed(rig: Rig) -> Iterator[None]:
    rig.feeding = False
    rig.broker.kill()
    yield
    rig.broker.start()


@contextmanager
def broker_stopped(rig: Rig) -> Iterator[None]:
    rig.feeding = False
    rig.broker.stop()
    yield
    rig.broker.start()


@contextmanager
def broker_frozen(rig: Rig) -> Iterator[None]:
    rig.feeding = False
    with _paused(rig.broker.pid):
        yield


@contextmanager
def connections_cut(rig: Rig) -> Iterator[None]:
    for _ in range(20):
        rig.relay.cut()
        rig.run_for(0.1)
    yield


@contextmanager
def jobs_frozen(rig: Rig) -> Iterator[None]:
    with _paused(*(job.process.popen.pid for job in rig.jobs if job.process.running)):
        yield


@contextmanager
def job_killed(rig: Rig) -> Iterator[None]:
    rig.mortal.process.kill()
    yield


@contextmanager
def job_stopped(rig: Rig) -> Iterator[None]:
    rig.mortal.process.popen.terminate()
    yield


@contextmanager
def folder_failing(rig: Rig) -> Iterator[None]:
    """A file takes its place, since permissions would not stop root."""
    folder = rig.mortal.weir.state_dir
    moved = folder.rename(folder.with_suffix(".moved"))
    folder.touch()
    yield
    folder.unlink()
    moved.rename(folder)


OF_THE_BROKER = [broker_killed, broker_stopped, broker_frozen, broker_frozen]
OF_THE_MORTAL_JOB = [job_killed, job_killed, job_stopped, folder_failing]
OF_CLIENTS = [OF_THE_MORTAL_JOB, [connections_cut], [jobs_frozen]]


def strike(rig: Rig, chance: random.Random, spare_broker: bool) -> str:
    """Lets one fault, or two that overlap, come and go. Returns their names."""
    if rig.partitions < MOST_PARTITIONS and chance.random() < 0.15:
        rig.add_partition()
        return "partition_added"
    kinds = chance.sample(OF_CLIENTS, chance.randint(1, 2))
    if not spare_broker and chance.random() < 0.6:
        kinds[chance.randrange(len(kinds))] = OF_THE_BROKER
    faults = [chance.choice(kind) for kind in kinds]
    with ExitStack() as stack:
        for fault in faults:
            stack.enter_context(fault(rig))
            rig.run_for(chance.uniform(0, LONGEST_S / len(faults)))
    rig.feeding = True
    if job_stopped in faults:
        # Its last checkpoint may fail only if the broker was out of reach.
        status = rig.mortal.process.wait(status=None if len(faults) > 1 else 0).status
        assert status in (0, 1), rig.mortal.process.stderr
    if folder_failing in faults:
        rig.run_for(2)  # A job that has met the fault may still be on its way out.
        assert rig.mortal.process.popen.poll() in (None, 1), rig.mortal.process.stderr
    if not rig.mortal.process.running and set(faults) & set(OF_THE_MORTAL_JOB):
        rig.mortal.start()
    return " + ".join(fault.__name__ for fault in faults)
