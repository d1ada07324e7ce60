"""TLS and SASL, configured with Java's properties."""

import subprocess

import pytest

from support.kafka_client import Kafka, unique
from support.kafka_tables import WHOLE, inserted, select_numbers, table
from support.secure_broker import (
    PASSWORD,
    PLAIN_LOGIN,
    SCRAM_LOGIN,
    STORE_PASSWORD,
    USER,
    Certificates,
)


def login(protocol, mechanism="PLAIN", password=PASSWORD):
    module = PLAIN_LOGIN if mechanism == "PLAIN" else SCRAM_LOGIN
    return {
        "properties.security.protocol": protocol,
        "properties.sasl.mechanism": mechanism,
        "properties.sasl.jaas.config": f"org.apache.flink.kafka.shaded.{module} required "
        f'username="{USER}" password="{password}";',
    }


def store(kind, path, password=None):
    return {f"properties.ssl.{kind}.location": path, f"properties.ssl.{kind}.password": password}


def round_trip(weir, broker, protocol, *options, status=0):
    topic = unique("topic")
    protocol_option = {"properties.security.protocol": protocol}
    result = weir.run(
        "SET 'table.dml-sync' = 'true';"
        + table("t", "n INT", broker.listener(protocol), topic, WHOLE, protocol_option, *options)
        + "INSERT INTO t VALUES (1); SELECT n FROM t",
        status=status,
    )
    assert "secret" not in result.stderr
    if result.status == 0:
        assert result.rows == inserted(1)
        assert Kafka(broker.address).values(topic) == ['{"n":1}']
    return result


def test_plain(weir, secure_broker):
    round_trip(weir, secure_broker, "SASL_PLAINTEXT", login("SASL_PLAINTEXT"))


def test_a_wrong_password(weir, secure_broker):
    wrong = login("SASL_PLAINTEXT", password="other-secret")
    said = round_trip(weir, secure_broker, "SASL_PLAINTEXT", wrong, status=1).stderr
    assert "refused the login" in said


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram_works_or_the_library_is_blamed(weir, secure_broker, mechanism):
    trust = store("truststore", secure_broker.certificates / "ca.pem")
    options = login("SASL_SSL", mechanism)
    result = round_trip(weir, secure_broker, "SASL_SSL", trust, options, status=None)
    if result.status:
        blamed = result.stderr.partition("hint: librdkafka ")[2].partition(" cannot do SCRAM")[0]
        assert blamed, result.stderr
        assert [int(part) for part in blamed.split(".")] < [2, 6, 1]


def test_the_size_of_a_store_is_limited(weir, secure_broker):
    pem, padded = (secure_broker.certificates / "ca.pem").read_bytes(), weir.folder / "padded.pem"
    options = store("truststore", padded), login("SASL_SSL")
    padded.write_bytes(pem.ljust(4 << 20, b"\n"))
    round_trip(weir, secure_broker, "SASL_SSL", *options)
    padded.write_bytes(pem.ljust((4 << 20) + 1, b"\n"))
    result = round_trip(weir, secure_broker, "SASL_SSL", *options, status=1)
    assert "larger than 4 MiB" in result.stderr


def test_pkcs12_stores(weir, secure_broker):
    files = secure_broker.certificates
    trust = store("truststore", files / "truststore.p12", STORE_PASSWORD)
    round_trip(
        weir, secure_broker, "SSL", trust, store("keystore", files / "client.p12", STORE_PASSWORD)
    )


def test_pem_stores_in_files_and_inline(weir, secure_broker, tmp_path):
    files = secure_broker.certificates
    ca, certificate, key = ((files / n).read_text() for n in ("ca.pem", "client.pem", "client.key"))
    (tmp_path / "both.pem").write_text(key + certificate)
    trust = store("truststore", files / "ca.pem")
    round_trip(weir, secure_broker, "SSL", trust, store("keystore", "both.pem"))
    inline = {
        "properties.ssl.truststore.certificates": ca.replace("\n", " "),
        "properties.ssl.keystore.certificate.chain": certificate,
        "properties.ssl.keystore.key": key.replace("\n", "\n    "),
    }
    round_trip(weir, secure_broker, "SSL", inline)


def test_an_untrusted_broker_is_refused(weir, secure_broker, tmp_path):
    stranger = store("truststore", Certificates(tmp_path / "other") / "ca.pem")
    result = round_trip(weir, secure_broker, "SASL_SSL", stranger, login("SASL_SSL"), status=1)
    assert "TLS with Kafka failed" in result.stderr


def test_the_host_name_is_checked_unless_the_script_says_otherwise(weir, secure_broker):
    by_name = secure_broker.listener("SASL_SSL").replace("127.0.0.1", "localhost")
    options = {
        **login("SASL_SSL"),
        **store("truststore", secure_broker.certificates / "ca.pem"),
        "properties.bootstrap.servers": by_name,
    }
    said = round_trip(weir, secure_broker, "SASL_SSL", options, status=1).stderr
    assert "TLS with Kafka failed" in said
    unchecked = {"properties.ssl.endpoint.identification.algorithm": ""}
    round_trip(weir, secure_broker, "SASL_SSL", options, unchecked)


def test_a_wrong_store_password(weir, secure_broker):
    trust = store("truststore", secure_broker.certificates / "truststore.p12", "other-secret")
    assert "does not open" in round_trip(weir, secure_broker, "SSL", trust, status=1).stderr


def test_a_jks_store_is_refused_with_a_command_that_converts_it(weir, secure_broker, tmp_path):
    def keytool(*arguments):
        subprocess.run(["keytool", *arguments], cwd=tmp_path, check=True, capture_output=True)

    keytool(
        *("-importcert", "-noprompt", "-file", secure_broker.certificates / "ca.pem"),
        *("-keystore", "trust.jks", "-storetype", "JKS", "-storepass", STORE_PASSWORD),
    )
    options = {**login("SASL_SSL"), **store("truststore", "trust.jks", STORE_PASSWORD)}
    sql = select_numbers(secure_broker.listener("SASL_SSL"), "t", WHOLE, options)
    command = weir.run(sql, status=1).stderr.partition("keytool ")[2].splitlines()[0].split()
    keytool(*command, "-srcstorepass", STORE_PASSWORD, "-deststorepass", STORE_PASSWORD)
    converted = store("truststore", "trust.jks.p12", STORE_PASSWORD)
    round_trip(weir, secure_broker, "SASL_SSL", options, converted)
