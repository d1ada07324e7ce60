"""The soak's script, the records that it is fed, and the rows that it must therefore write.

Shops and orders come and go, so whatever a job keeps of an old key shows as growth.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from support.kafka_tables import EARLIEST, table

TTL_S = 45
DISORDER_MS = 3000
WINDOW_MS = 20_000
SLIDE_MS = 10_000
PAYMENT_MS = 8000
START_MS = 1_700_000_000_000
SHOPS = 40
BAD_RECORDS = [b'{"kind":"order","id":', b"\xff\xfe", b'{"kind":"order","at_ms":"soon"}']
OUTPUTS = {
    "totals": "shop STRING, start_s BIGINT, orders BIGINT, amount INT, amounts BIGINT",
    "paid": "id BIGINT, after_ms BIGINT",
    "rejects": "source_partition INT, source_position BIGINT",
}


def script(name: str, address: str, source: str, sinks: Mapping[str, str]) -> str:
    columns = f"""kind STRING, id BIGINT, shop STRING, amount INT, at_ms BIGINT,
        seen AS PROCTIME(), ts AS TO_TIMESTAMP_LTZ(at_ms, 3),
        WATERMARK FOR ts AS ts - INTERVAL '{DISORDER_MS // 1000}' SECOND"""
    reading = {
        "properties.group.id": name,
        "scan.topic-partition-discovery.interval": "2 s",
        "errors.table": "rejects",
    }
    once = {"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": name}
    return f"""
        SET 'pipeline.name' = '{name}';
        SET 'execution.checkpointing.interval' = '1 s';
        SET 'table.exec.state.ttl' = '{TTL_S} s';
        {"".join(table(sink, OUTPUTS[sink], address, sinks[sink], once) for sink in OUTPUTS)}
        {table("events", columns, address, source, EARLIEST, reading)}
        CREATE VIEW orders AS SELECT id, shop, amount, at_ms, ts FROM (
          SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY seen) AS copy
          FROM events WHERE kind = 'order') WHERE copy = 1;
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO totals
          SELECT shop, UNIX_TIMESTAMP(CAST(window_start AS STRING)), COUNT(*), SUM(amount),
                 COUNT(DISTINCT amount)
          FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '{SLIDE_MS // 1000}' SECOND,
                   INTERVAL '{WINDOW_MS // 1000}' SECOND)
          GROUP BY shop, window_start, window_end;
          INSERT INTO paid
          SELECT o.id, p.at_ms - o.at_ms FROM orders o JOIN events p ON o.id = p.id
          WHERE p.kind = 'payment'
            AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '{PAYMENT_MS // 1000}' SECOND;
        END;
    """


def _record(kind: str, at_ms: int, number: int = 0, shop: str = "", amount: int = 0) -> bytes:
    fields = f'"kind":"{kind}","id":{number},"shop":"{shop}","amount":{amount},"at_ms":{at_ms}'
    return f"{{{fields}}}".encode()


class Workload:
    """Event time moves with the count of orders, so the records depend on the seed alone."""

    def __init__(self, seed: int, rate: int) -> None:
        self.rate = rate
        self.orders = 0
        self._chance = random.Random(seed)
        self._payments: dict[int, list[bytes]] = defaultdict(list)  # By the order they follow.
        self._amounts: dict[tuple[str, int], bytearray] = defaultdict(bytearray)  # By slide.
        self._paid: list[tuple[int, int]] = []

    @property
    def _now_ms(self) -> int:
        return START_MS + self.orders * 1000 // self.rate

    def next_records(self) -> Iterator[bytes]:
        """An order, perhaps twice, and the payments that are due. None is late."""
        chance = self._chance.random
        self.orders += 1
        at_ms = self._now_ms - int(chance() * DISORDER_MS)
        shop, amount = f"shop-{at_ms // 5000 + int(chance() * SHOPS)}", int(chance() * 256)
        self._amounts[shop, at_ms - at_ms % SLIDE_MS].append(amount)
        yield from [_record("order", at_ms, self.orders, shop, amount)] * (1 + (chance() < 0.05))
        if chance() < 0.05:
            self._pay_later(at_ms, int(chance() * PAYMENT_MS * 1.5))
        yield from self._payments.pop(self.orders, ())

    def _pay_later(self, at_ms: int, after_ms: int) -> None:
        payment = _record("payment", at_ms + after_ms, self.orders)
        self._payments[self.orders + after_ms * self.rate // 1000].append(payment)
        if after_ms <= PAYMENT_MS:
            self._paid.append((self.orders, after_ms))

    def open_payments(self) -> list[bytes]:
        return [payment for due in sorted(self._payments) for payment in self._payments[due]]

    def closing_record(self) -> bytes:
        """Takes its partition's watermark past every window."""
        return _record("closing", self._now_ms + 10 * WINDOW_MS)

    def expected(self) -> dict[str, Counter[tuple[object, ...]]]:
        windows: dict[tuple[str, int], bytearray] = defaultdict(bytearray)
        for (shop, slide_ms), amounts in self._amounts.items():
            for start_ms in range(slide_ms, slide_ms - WINDOW_MS, -SLIDE_MS):
                windows[shop, start_ms // 1000] += amounts
        totals = ((*key, len(each), sum(each), len(set(each))) for key, each in windows.items())
        return {"totals": Counter(totals), "paid": Counter(self._paid)}
