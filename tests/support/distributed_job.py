"""A windowed join and aggregate over two Kafka topics, and the processes that share it."""

import json
import random
import re
import shutil
from collections import Counter

from support.kafka_client import Kafka, Message, unique
from support.process import Process, Weir
from support.waiting import wait_until

PARTITIONS = 3
WINDOW_S = 2
DELAY_S = 3
SHARDS = 4
# With these, a test need not wait long for a process to be missed.
QUICK_BROKER = {"group.min.session.timeout.ms": "100"}


def settings(name: str, shards: int = SHARDS) -> str:
    return f"""
        SET 'pipeline.name' = '{name}';
        SET 'weir.distributed.shards' = '{shards}';
        SET 'weir.distributed.commit-interval' = '100 ms';
        SET 'weir.distributed.session-timeout' = '2 s';
        SET 'pipeline.auto-watermark-interval' = '20 ms';
        SET 'table.local-time-zone' = 'UTC';
    """


def on_topic(kafka: Kafka, topic: str, connector: str = "kafka") -> str:
    """The options of a JSON table that is read from its start."""
    options = f"""'connector' = '{connector}', 'topic' = '{topic}',
        'properties.bootstrap.servers' = '{kafka.address}', 'value.format' = 'json'"""
    if connector == "kafka":
        return f"{options}, 'scan.startup.mode' = 'earliest-offset'"
    return f"{options}, 'key.format' = 'json'"


def rows_in(kafka: Kafka, topic: str) -> list[tuple]:
    return sorted(tuple(json.loads(value).values()) for value in kafka.values(topic))


def shards_of(process: Process) -> set[int]:
    """Those that the process last said it has."""
    said = re.findall(r"this process has \d+ of the \d+ shards?:?(.*)", process.stderr)
    return {int(number) for number in re.findall(r"\d+", said[-1])} if said else set()


class Machines:
    """Runs a script as distributed processes, each with a disk of its own."""

    def __init__(self, weir: Weir, sql: str) -> None:
        self.weir = weir
        self.sql = sql
        self.processes: dict[int, Process] = {}

    def disk(self, machine: int):
        return self.weir.folder / f"disk-{machine}"

    def start(self, machine: int, *flags: str) -> Process:
        environment = {"WEIR_STATE_DIR": str(self.disk(machine))}
        self.processes[machine] = self.weir.start(
            self.sql, "--distributed", *flags, env=environment
        )
        return self.processes[machine]

    def destroy(self, machine: int) -> None:
        process = self.processes.pop(machine)
        assert process.running, process.stderr
        process.kill()
        shutil.rmtree(self.disk(machine), ignore_errors=True)

    def stop(self, machine: int) -> None:
        self.processes.pop(machine).stop()

    def stop_all(self) -> None:
        for machine in list(self.processes):
            self.stop(machine)

    def wait_until(self, probe, what: str) -> None:
        """Fails at once if a process ends."""

        def all_run() -> bool:
            return all(process.running for process in self.processes.values())

        def said() -> str:
            return "\n".join(f"machine {m}:\n{p.stderr[-3000:]}" for m, p in self.processes.items())

        try:
            wait_until(lambda: not all_run() or probe(), what)
        except AssertionError as late:
            raise AssertionError(f"{late}\n{said()}") from None
        assert all_run(), said()

    def wait_for_balance(self, shards: int = SHARDS) -> None:
        def balanced() -> bool:
            held = [shards_of(process) for process in self.processes.values()]
            return all(held) and sorted(s for some in held for s in some) == list(range(shards))

        self.wait_until(balanced, "every process to have its shards")


class JoinJob:
    """Joins orders with payments by order and window, then sums them by shop: three shuffles."""

    def __init__(self, kafka: Kafka, seed: int = 1) -> None:
        self.kafka = kafka
        self.name = unique("job")
        self.orders, self.payments = kafka.topic(PARTITIONS), kafka.topic(PARTITIONS)
        self.output = kafka.topic(2)
        self._random = random.Random(seed)
        self._clock_s = 1_700_000_000
        self._next_id = 0
        self._counts: Counter[tuple[str, int]] = Counter()
        self._sums: Counter[tuple[str, int]] = Counter()

    def sql(self, where: str = "TRUE", total: str = "SUM(amount)") -> str:
        timed = f"""at_s BIGINT, ts AS TO_TIMESTAMP_LTZ(at_s, 0),
            WATERMARK FOR ts AS ts - INTERVAL '{DELAY_S}' SECOND"""
        window = f"DESCRIPTOR(ts), INTERVAL '{WINDOW_S}' SECOND"
        return f"""
            {settings(self.name)}
            CREATE TABLE orders (id BIGINT, shop STRING, {timed})
            WITH ({on_topic(self.kafka, self.orders)}, 'properties.group.id' = '{self.name}');
            CREATE TABLE payments (id BIGINT, amount INT, {timed})
            WITH ({on_topic(self.kafka, self.payments)}, 'properties.group.id' = '{self.name}');
            CREATE TABLE totals (shop STRING, start_s BIGINT, paid BIGINT, total INT)
            WITH ({on_topic(self.kafka, self.output)});
            CREATE VIEW kept AS SELECT * FROM payments WHERE {where};
            CREATE VIEW paid AS
            SELECT o.shop, p.amount, o.window_time AS ts
            FROM TABLE(TUMBLE(TABLE orders, {window})) o
            JOIN TABLE(TUMBLE(TABLE kept, {window})) p
              ON o.id = p.id AND o.window_start = p.window_start AND o.window_end = p.window_end;
            INSERT INTO totals
            SELECT shop, UNIX_TIMESTAMP(CAST(window_start AS STRING)), COUNT(*), {total}
            FROM TABLE(TUMBLE(TABLE paid, {window}))
            GROUP BY shop, window_start, window_end;
        """

    def feed(self, seconds: int = 10) -> None:
        """Sends so many seconds of events, out of order but never late."""
        orders, payments = [], []
        draw = self._random.randrange
        for _ in range(seconds):
            self._clock_s += 1
            for index in range(30):
                self._next_id += 1
                shop, amount = f"shop{draw(12)}", draw(100)
                ordered_s, paid_s = self._clock_s - draw(DELAY_S), self._clock_s - draw(DELAY_S)
                order = {"id": self._next_id, "shop": shop, "at_s": ordered_s}
                payment = {"id": self._next_id, "amount": amount, "at_s": paid_s}
                orders.append(Message(order, partition=index % PARTITIONS))
                payments.append(Message(payment, partition=draw(PARTITIONS)))
                if ordered_s // WINDOW_S == paid_s // WINDOW_S:
                    self._counts[shop, paid_s - paid_s % WINDOW_S] += 1
                    self._sums[shop, paid_s - paid_s % WINDOW_S] += amount
        self.kafka.produce(self.orders, orders)
        self.kafka.produce(self.payments, payments)

    def close_windows(self) -> None:
        """Moves every partition past all that was fed, with events in a window that stays open."""
        last = {"id": 0, "shop": "last", "amount": 0, "at_s": self._clock_s + 1000}
        for topic in (self.orders, self.payments):
            self.kafka.produce(topic, [Message(last, partition=p) for p in range(PARTITIONS)])

    def is_read_to_the_end(self) -> bool:
        return all(
            self.kafka.committed(self.name, topic) == self.kafka.end_offsets(topic)
            for topic in (self.orders, self.payments)
        )

    def has_caught_up(self) -> bool:
        """Whether the windows that the input so far closes are all written."""
        closed_s = self._clock_s - 2 * DELAY_S - 2 * WINDOW_S
        return {row for row in self.expected() if row[1] < closed_s} <= set(self.written())

    def is_complete(self) -> bool:
        return set(self.expected()) <= set(self.written())

    def expected(self) -> list[tuple]:
        return sorted((*group, count, self._sums[group]) for group, count in self._counts.items())

    def written(self) -> list[tuple]:
        return rows_in(self.kafka, self.output)
