"""Jobs that are killed, databases that go away, and TLS.

WEIR_DATABASE_CRASHES sets how often the upsert job is killed (5 unless set).
"""

import os
import random
import signal
import socket
import subprocess
import time
from collections import defaultdict

import pytest

from support.databases import SERVERS, Database, file_table, jdbc_table, unique_name
from support.kafka_client import Message
from support.kafka_tables import EARLIEST
from support.kafka_tables import table as kafka_table
from support.secure_broker import STORE_PASSWORD, Certificates
from support.waiting import TIME_LIMIT_S
from toolbox.server import HOST

CRASHES = int(os.environ.get("WEIR_DATABASE_CRASHES", "5"))
ROWS = 30_000
OFTEN = ("-D", "execution.checkpointing.interval=50ms")
TLS = {
    "postgres": {"ssl": "on", "ssl_cert_file": "broker.pem", "ssl_key_file": "broker.key"},
    "mysql": {"ssl_cert": "broker.pem", "ssl_key": "broker.key", "ssl_ca": "ca.pem"},
}


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("tls") / "certificates")


@pytest.fixture(scope="module", params=SERVERS)
def own_server(private_database, certificates, request):
    files = [certificates / name for name in ("broker.pem", "broker.key", "ca.pem")]
    return private_database(request.param, TLS[request.param], files)


@pytest.fixture
def own(own_server):
    own_server.start()
    return Database(own_server.address)


def test_an_upsert_job_is_killed_and_its_database_restarted(weir, kafka, own_server, own):
    chance, totals = random.Random(4), defaultdict(int)
    topic, table = kafka.topic(partitions=3), own.create("k int PRIMARY KEY, total bigint")
    script = kafka_table("events", "k INT, n INT", kafka.address, topic, EARLIEST)
    columns = "k INT PRIMARY KEY NOT ENFORCED, total BIGINT"
    script += own.declare("t", columns, table, {"sink.buffer-flush.interval": "20 ms"})
    script += "INSERT INTO t SELECT k, SUM(n) FROM events GROUP BY k HAVING MOD(SUM(n), 3) > 0;"

    def feed():
        events = [{"k": chance.randrange(2000), "n": chance.randrange(9)} for _ in range(500)]
        kafka.produce(topic, [Message(event, partition=event["k"] % 3) for event in events])
        for event in events:
            totals[event["k"]] += event["n"]

    def wait_for_news(job, before):
        job.wait_until(lambda: own.rows(table) != before, "the table changed")

    for crash in range(CRASHES):
        before = own.rows(table)
        job = weir.start(script, *OFTEN)
        feed()
        if chance.random() < 0.7:
            wait_for_news(job, before)
        if crash % 10 == 2:
            (own_server.kill if crash % 20 == 2 else own_server.stop)()
            feed()
            job.wait_for_message("trying again")
            own_server.start()
        feed()
        time.sleep(chance.uniform(0, 0.1))
        assert job.running, job.stderr
        job.kill()
    job = weir.start(script, *OFTEN)
    feed()
    expected = sorted((k, total) for k, total in totals.items() if total % 3)
    job.wait_until(lambda: own.rows(table) == expected, "the table was right")
    job.stop()
    assert own.rows(table) == expected


def test_a_database_that_is_down_is_waited_for(weir, own_server, own):
    table = own.create("n int")
    script = own.declare("t", "n INT", table, {"sink.max-retries": 0}) + "INSERT INTO t VALUES (1);"
    own_server.stop()
    patient, stopped = weir.start(script), weir.start(script)
    for job in (patient, stopped):
        job.wait_for_message("cannot connect to")
    stopped.stop()
    own_server.start()
    patient.wait()
    assert own.rows(table) == [(1,)]


def test_a_lookup_outlives_its_database(weir, kafka, own_server, own):
    topic = kafka.topic()
    script = kafka_table("f", "k INT, p AS PROCTIME()", kafka.address, topic, EARLIEST)
    script += own.declare("t", "k INT, v INT", own.create("k int, v int", (1, 2)))
    job = weir.start(script + "SELECT v FROM f JOIN t FOR SYSTEM_TIME AS OF f.p ON t.k = f.k;")
    kafka.produce(topic, [{"k": 1}])
    job.wait_for_rows(1)
    own_server.stop()
    kafka.produce(topic, [{"k": 1}])
    job.wait_for_message("trying again")
    own_server.start()
    assert job.wait_for_rows(2) == ["+I[2]", "+I[2]"]
    job.stop()


def test_a_job_that_is_stopped_while_it_waits_loses_nothing(weir, kafka, own_server, own):
    topic, table = kafka.topic(), own.create("n int PRIMARY KEY")
    script = kafka_table("k", "n INT", kafka.address, topic, EARLIEST)
    script += own.declare("t", "n INT PRIMARY KEY NOT ENFORCED", table)
    script += "INSERT INTO t SELECT n FROM k;"
    job = weir.start(script, *OFTEN)
    kafka.produce(topic, [{"n": 1}])
    job.wait_until(lambda: own.rows(table), "the first row arrived")
    own_server.stop()
    kafka.produce(topic, [{"n": 2}])
    job.wait_for_message("trying again")
    assert "stopped without a new checkpoint" in job.stop().stderr
    own_server.start()
    job = weir.start(script, *OFTEN)
    job.wait_until(lambda: own.rows(table) == [(1,), (2,)], "the second row arrived")
    job.stop()


def test_a_server_that_does_not_answer_times_out(weir, own_server, own):
    declared = own.declare(
        "t", "n INT", own.create("n int"), {"connection.max-retry-timeout": "1s"}
    )
    os.kill(own_server.pid, signal.SIGSTOP)
    try:
        job = weir.start(declared + "SELECT * FROM t;")
        job.wait_for_message("no answer for 1.")
    finally:
        os.kill(own_server.pid, signal.SIGCONT)
    assert job.wait().rows == []


def copied(weir):
    parts = (weir.folder / "out").glob("part-*")
    return sorted(int(line) for part in parts for line in part.read_text().split())


def cut_off_scan(weir, database, key):
    """Copies a table to files until a value that does not fit stops the job, which has taken a
    checkpoint after each batch. Returns the table and the script."""
    table = database.create(f"a varchar(9), n int, v bigint{key}")
    database.fill(table, 5000, "MOD(seq, 7), seq, CASE seq WHEN 4003 THEN 3000000000 ELSE 0 END")
    script = "SET 'weir.rehearse-restore' = 'true';" + database.declare("t", "n INT, v INT", table)
    script += file_table("o", "n INT", "out") + "INSERT INTO o SELECT n + v FROM t;"
    assert "3000000000" in weir.run(script, *OFTEN, status=1).stderr
    database.run(f"UPDATE {table} SET v = 0 WHERE n = 4003")
    return table, script


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (a, n)"], ids=["no key", "key"])
def test_a_scan_goes_on_from_its_checkpoint(weir, database, key):
    table, script = cut_off_scan(weir, database, key)
    if key:
        database.run(f"DELETE FROM {table} WHERE n = 7")
    weir.run(script, *OFTEN)
    assert copied(weir) == list(range(1, 5001))


def test_a_scan_without_a_key_does_not_go_on_in_a_table_that_changed(weir, database):
    table, script = cut_off_scan(weir, database, "")
    database.run(f"DELETE FROM {table} WHERE n = 7")
    assert "cannot go on after row " in weir.run(script, *OFTEN, status=1).stderr


def test_a_scan_outlives_its_database(weir, own_server, own):
    table = own.create("n int, pad text")
    own.fill(table, ROWS, "seq, REPEAT('x', 1000)")
    script = own.declare("t", "n INT, pad STRING", table) + "SELECT n, CHAR_LENGTH(pad) FROM t;"
    # The job stalls in the middle, until its output is read.
    job = weir.start(script, stdout=subprocess.PIPE, pipesize=4096)
    with job.popen.stdout as output:
        rows = [output.readline()]
        own_server.kill()
        own_server.start()
        rows += output.readlines()
    assert "trying again" in job.wait().stderr
    assert rows == [b"+I[%d, 1000]\n" % n for n in range(1, ROWS + 1)]


def connect_with(weir, database, parameters, host=HOST, status=0):
    """Whether the connection is encrypted, or why it failed."""
    query = """SELECT variable_value <> '' AS tls FROM information_schema.session_status
               WHERE variable_name = 'Ssl_cipher'"""
    if database.is_postgres:
        query = "SELECT ssl AS tls FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    view = unique_name()
    database.run(f"CREATE VIEW {view} AS {query}")
    declared = database.declare("t", "tls BOOLEAN", view, parameters=parameters).replace(HOST, host)
    result = weir.run(declared + "SELECT * FROM t;", status=status)
    return result.stderr if status else result.rows == ["+I[true]"]


def test_tls_modes(weir, own, certificates):
    modes = ["sslMode=DISABLED", "sslMode=REQUIRED", "sslMode=VERIFY_CA", "sslMode=VERIFY_IDENTITY"]
    authority = "serverSslCert"
    if own.is_postgres:
        modes = ["sslmode=disable", "sslmode=require", "sslmode=verify-ca", "ssl=true"]
        authority = "sslrootcert"
    off, on, chain, full = modes
    right, wrong = (f"{authority}={certificates / name}" for name in ("ca.pem", "client.pem"))
    assert not connect_with(weir, own, off)
    for parameters in ("", on, f"{full}&{right}"):
        assert connect_with(weir, own, parameters)
    assert connect_with(weir, own, f"{chain}&{right}", host="localhost")
    assert "cannot connect" in connect_with(weir, own, f"{full}&{right}", "localhost", status=1)
    for parameters in (f"{chain}&{wrong}", f"{full}&{wrong}", chain, full):
        assert "certificate" in connect_with(weir, own, parameters, status=1)


def test_tls_that_is_asked_for_is_never_done_without(weir, database):
    asking = ["sslmode=require"] if database.is_postgres else ["sslMode=REQUIRED", "useSSL=true"]
    for parameters in asking:
        assert "cannot connect" in connect_with(weir, database, parameters, status=1)


def test_mysql_gets_no_login_before_it_offers_tls(weir, mysql):
    declared = mysql.declare("t", "n INT", "t", {"password": "wrong"}, "sslMode=REQUIRED")
    assert "does not offer" in weir.run(declared + "SELECT * FROM t", status=1).stderr


@pytest.mark.parametrize("own_server", ["mysql"], indirect=True)
def test_mysql_takes_the_stores_of_java(weir, own, certificates):
    table = own.create("n int", (1,))
    user = own.add_user("pw", "SELECT", table)
    own.run(f"ALTER USER {user} REQUIRE X509")

    def read(stores, status):
        parameters = "sslMode=VERIFY_IDENTITY"
        for role, file in stores.items():
            parameters += f"&{role}CertificateKeyStoreUrl=file:{certificates / file}"
            parameters += f"&{role}CertificateKeyStorePassword={STORE_PASSWORD}"
        declared = own.declare(
            "t", "n INT", table, {"username": user, "password": "pw"}, parameters
        )
        return weir.run(declared + "SELECT * FROM t;", status=status)

    assert "Access denied" in read({"trust": "truststore.p12"}, 1).stderr
    assert read({"trust": "truststore.p12", "client": "client.p12"}, 0).rows == ["+I[1]"]


def test_a_mysql_server_cannot_ask_for_a_file(weir):
    """A stand-in lets weir log in, then answers its first statement as it would LOAD DATA LOCAL."""
    private = weir.folder / "private.txt"
    private.write_text("not for the server")
    greeting = b"\x0a8.0.0\0" + bytes(4) + b"saltsalt\0" + b"\xff\xf7\x2d\2\0\x08\0\x15" + bytes(10)
    greeting += b"saltsaltsalt\0mysql_native_password\0"
    with socket.create_server((HOST, 0)) as listener:
        listener.settimeout(TIME_LIMIT_S)
        url = f"jdbc:mysql://{HOST}:{listener.getsockname()[1]}/db?allowLoadLocalInfile=true"
        job = weir.start(
            jdbc_table("t", "n INT", {"url": url, "table-name": "t"}) + "SELECT * FROM t;"
        )
        with listener.accept()[0] as peer, peer.makefile("rb") as incoming:

            def exchange(number, payload):
                peer.sendall(len(payload).to_bytes(3, "little") + bytes([number]) + payload)
                return incoming.read(int.from_bytes(incoming.read(4)[:3], "little"))

            exchange(0, greeting)
            assert b"SET NAMES" in exchange(2, b"\0\0\0\2\0\0\0")
            assert exchange(1, b"\xfb" + bytes(private)) == b""
            job.kill()
