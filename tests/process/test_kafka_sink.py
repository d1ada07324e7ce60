"""Writing Kafka: what a row becomes, where it lands, and when readers see it."""

import json

import pytest

from support.kafka_client import Message, unique
from support.kafka_tables import EARLIEST, WHOLE, inserted, numbers, table
from support.waiting import wait_until


def exactly_once(prefix):
    return {"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": prefix}


def every(interval):
    return f"SET 'execution.checkpointing.interval' = '{interval}';\n"


def sequence(count):
    return f"""CREATE TABLE s (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
        'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{count}');"""


def copy(kafka, source, sink, *options):
    return (
        table("s", "n INT", kafka.address, source, EARLIEST)
        + table("t", "n INT", kafka.address, sink, *options)
        + "INSERT INTO t SELECT n FROM s;"
    )


def written(kafka, topic, committed=True):
    return [json.loads(value)["n"] for value in kafka.values(topic, committed)]


def test_a_new_topic_is_written_and_read_back_in_one_script(weir, kafka):
    topic = unique("topic")
    sql = table("t", "n INT", kafka.address, topic, EARLIEST)
    job = weir.start(sql + "INSERT INTO t VALUES (1), (2); SELECT n FROM t;")
    assert job.wait_for_rows(2) == inserted(1, 2)
    assert kafka.values(topic) == ['{"n":1}', '{"n":2}']


def test_keys_land_where_another_client_puts_them(weir, kafka):
    ours, theirs = kafka.topic(7), kafka.topic(7)
    options = {"key.format": "json", "key.fields": "n"}
    sink = table("t", "n INT", kafka.address, ours, options)
    weir.run(sequence(200) + sink + "INSERT INTO t SELECT n FROM s")
    kafka.produce(theirs, [Message("", f'{{"n":{n}}}') for n in range(1, 201)])

    def places(topic):
        return {record.key: record.partition for record in kafka.records(topic)}

    assert places(ours) == places(theirs)


def test_the_fixed_partitioner_writes_one_partition(weir, kafka):
    topic = kafka.topic(3)
    options = {"key.format": "json", "key.fields": "n", "sink.partitioner": "fixed"}
    sink = table("t", "n INT", kafka.address, topic, options)
    weir.run(sequence(50) + sink + "INSERT INTO t SELECT n FROM s")
    assert kafka.end_offsets(topic) == {0: 50, 1: 0, 2: 0}


def test_metadata_and_nulls_are_written(weir, kafka):
    topic = kafka.topic(config={"retention.ms": "-1"})
    columns = """k STRING, v STRING, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
        headers MAP<STRING, BYTES> METADATA, `offset` BIGINT METADATA VIRTUAL"""
    options = {
        "format": "raw",
        "key.format": "raw",
        "key.fields": "k",
        "value.fields-include": "EXCEPT_KEY",
    }
    weir.run(
        table("t", columns, kafka.address, topic, options)
        + """INSERT INTO t VALUES
        ('', '', TO_TIMESTAMP_LTZ(1234, 3), MAP['a', CAST('1' AS BYTES), 'b', CAST(NULL AS BYTES)]),
        (CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS TIMESTAMP_LTZ(3)),
         MAP['c', CAST('' AS BYTES)])"""
    )
    empty, null = kafka.records(topic)
    assert (empty.key, empty.value, empty.timestamp_ms) == (b"", b"", 1234)
    assert empty.headers == [("a", b"1"), ("b", None)]
    assert (null.key, null.value, null.headers) == (None, None, [("c", b"")])
    assert null.timestamp_ms > 1_700_000_000_000


def test_each_row_names_its_topic(weir, kafka):
    a, b = kafka.topic(), kafka.topic()
    sink = table("t", "n INT, `topic` STRING METADATA", kafka.address, f"{a};{b}")
    weir.run(sink + f"INSERT INTO t VALUES (1, '{a}'), (2, '{b}'), (3, '{a}')")
    assert (written(kafka, a), written(kafka, b)) == ([1, 3], [2])
    assert "'other'" in weir.run(sink + "INSERT INTO t VALUES (4, 'other')", status=1).stderr


@pytest.mark.parametrize("guarantee", ["none", "at-least-once", "exactly-once"])
def test_a_full_buffer_holds_the_job_back(weir, kafka, guarantee):
    topic = kafka.topic()
    options = {
        **exactly_once(unique("tx")),
        "sink.delivery-guarantee": guarantee,
        "properties.buffer.memory": 4096,
        "properties.linger.ms": 0,
        "properties.compression.type": "gzip",
    }
    sink = table("t", "n INT", kafka.address, topic, options)
    weir.run(every("20 ms") + sequence(10_000) + sink + "INSERT INTO t SELECT n FROM s")
    wait_until(lambda: written(kafka, topic) == list(range(1, 10_001)), "every row, in order")


def test_full_batches_do_not_linger(weir, kafka):
    source, sink = kafka.topic(), kafka.topic()
    kafka.produce(source, numbers(*range(3000)))
    options = {"properties.linger.ms": 900_000, "properties.batch.size": 1024}
    job = weir.start(every("1 h") + copy(kafka, source, sink, options))
    kafka.wait_for_records(sink, 2900)
    job.stop()
    assert written(kafka, sink) == list(range(3000))


def test_exactly_once_rows_stay_hidden_until_a_checkpoint_and_are_written_once(weir, kafka):
    source, sink = kafka.topic(), kafka.topic()
    kafka.produce(source, numbers(1, 2))
    sql = copy(kafka, source, sink, exactly_once(unique("tx")))
    job = weir.start(every("5 min") + sql)
    kafka.wait_for_records(sink, 2, committed=False)
    assert written(kafka, sink) == []
    job.kill()
    job = weir.start(every("100 ms") + sql)
    kafka.wait_for_records(sink, 2)
    job.stop()
    assert written(kafka, sink) == [1, 2]
    assert written(kafka, sink, committed=False) == [1, 2, 1, 2]


def test_exactly_once_sinks_share_a_transaction(weir, kafka):
    source, a, b = kafka.topic(), kafka.topic(), kafka.topic()
    kafka.produce(source, numbers(1, 2))
    weir.run(
        table("s", "n INT", kafka.address, source, WHOLE)
        + table("a", "n INT", kafka.address, a, exactly_once(unique("tx")))
        + table("b", "n INT", kafka.address, b, exactly_once(unique("tx")))
        + """EXECUTE STATEMENT SET BEGIN
            INSERT INTO a SELECT n FROM s; INSERT INTO b SELECT -n FROM s; END;"""
    )
    wait_until(lambda: (written(kafka, a), written(kafka, b)) == ([1, 2], [-1, -2]), "both topics")


def test_a_fenced_job_stops_for_good(weir, kafka):
    source, sink, prefix = kafka.topic(), kafka.topic(), unique("tx")
    kafka.produce(source, numbers(1))
    job = weir.start(every("100 ms") + copy(kafka, source, sink, exactly_once(prefix)))
    kafka.wait_for_records(sink, 1)
    rival = kafka.producer(transactional_id=f"{prefix}-weir")
    rival.init_transactions()
    rival.close()
    assert "fenced" in job.wait(status=1).stderr


def test_two_jobs_cannot_share_a_transactional_id(weir, kafka):
    topic = kafka.topic()
    first = table("t", "n INT", kafka.address, topic, exactly_once(topic))
    first += "INSERT INTO t VALUES (1);\n"
    refused = weir.run(first + "INSERT INTO t VALUES (2)", status=1)
    assert "two jobs cannot share" in refused.stderr
    assert kafka.values(topic) == []
    own_prefix = f"/*+ OPTIONS('sink.transactional-id-prefix' = '{topic}-2') */"
    weir.run(first + f"INSERT INTO t {own_prefix} VALUES (2)")
    assert sorted(kafka.values(topic)) == ['{"n":1}', '{"n":2}']


def test_exactly_once_without_checkpoints_is_refused(weir, kafka):
    sink = table("t", "n INT", kafka.address, "unused", exactly_once("unused"))
    refused = weir.run(every("0") + sink + "INSERT INTO t VALUES (1)", status=1)
    assert "needs checkpoints" in refused.stderr


def test_a_row_that_becomes_many_outgrows_the_buffer_while_a_checkpoint_is_written(weir, kafka):
    topic = kafka.topic()
    options = {**exactly_once(unique("tx")), "properties.buffer.memory": 65536}
    digits = ", ".join(map(str, range(100)))
    weir.run(
        every("10 ms")
        + sequence(50).replace("'1000000'", "'200'")
        + table("t", "n INT", kafka.address, topic, options)
        + f"""INSERT INTO t SELECT n * 1000 + a * 10 + b FROM s
        CROSS JOIN UNNEST(ARRAY[{digits}]) AS x (a) CROSS JOIN UNNEST(ARRAY[0, 1, 2, 3]) AS y (b)"""
    )
    expected = [n * 1000 + a * 10 + b for n in range(1, 51) for a in range(100) for b in range(4)]
    wait_until(lambda: written(kafka, topic) == expected, "every row once, in order")


def test_buffered_upserts_of_all_sinks_are_in_the_last_transaction(weir, kafka):
    topics = kafka.topic(), kafka.topic()
    sinks = "".join(
        f"""CREATE TABLE t{i} (n INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'upsert-kafka',
        'properties.bootstrap.servers' = '{kafka.address}', 'topic' = '{topic}',
        'key.format' = 'json', 'value.format' = 'json', 'sink.delivery-guarantee' = 'exactly-once',
        'sink.transactional-id-prefix' = '{topics[0]}',
        'sink.buffer-flush.max-rows' = '100', 'sink.buffer-flush.interval' = '1 h');"""
        for i, topic in enumerate(topics)
    )
    inserts = "INSERT INTO t0 SELECT n FROM s; INSERT INTO t1 SELECT n FROM s;"
    weir.run(f"{sequence(3)}{sinks} EXECUTE STATEMENT SET BEGIN {inserts} END")
    wait_until(lambda: [written(kafka, each) for each in topics] == [[1, 2, 3]] * 2, "all rows")


def test_records_without_a_key_are_spread_over_the_partitions(weir, kafka):
    topic = kafka.topic(3)
    sink = table("t", "n INT", kafka.address, topic, {"properties.batch.size": 1000})
    weir.run(sequence(3000) + sink + "INSERT INTO t SELECT n FROM s")
    assert sorted(written(kafka, topic)) == list(range(1, 3001))
    assert all(kafka.end_offsets(topic).values())


def test_added_partitions_are_written_too(weir, kafka):
    topic = kafka.topic(1)
    options = {"key.format": "json", "key.fields": "n", "properties.metadata.max.age.ms": 100}
    source = sequence(10**9).replace("'1000000'", "'200'")
    sink = table("t", "n INT", kafka.address, topic, options)
    job = weir.start(source + sink + "INSERT INTO t SELECT n FROM s")
    wait_until(lambda: kafka.end_offsets(topic)[0], "a first record")
    kafka.admin(lambda admin: admin.create_partitions({topic: 2}))
    wait_until(lambda: kafka.end_offsets(topic).get(1), "a record in the new partition")
    job.stop()
