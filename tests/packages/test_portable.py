"""The tarball and the wheel, which carry their libraries."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support.kafka_client import Kafka, unique
from support.kafka_tables import table
from support.packages import (
    build_with_cmake,
    build_with_pkg_config,
    check_main_job,
    loaded_by,
    package,
    pip_install,
    run,
)
from support.redis_servers import redis_table
from support.secure_broker import PASSWORD, SCRAM_LOGIN, USER, Certificates

GLIBC = re.compile(r"lib(c|dl|m|pthread|resolv|rt)\.so")


class Bundle(NamedTuple):
    folder: Path
    program: Path

    def file(self, pattern):
        (found,) = self.folder.rglob(pattern)
        return found


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    run("tar", "--extract", "--file", package("*.tar.gz"), "--directory", folder)
    (unpacked,) = folder.iterdir()
    moved = unpacked.rename(folder / "moved here")
    (folder / "weir").symlink_to(moved / "bin/weir")
    return Bundle(moved, folder / "weir")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return Bundle(folder, pip_install(package("*-py3-none-manylinux*.whl"), folder, "--no-index"))


@pytest.fixture(params=["tarball", "wheel"])
def bundle(request, weir):
    chosen = request.getfixturevalue(request.param)
    weir.binary = chosen.program
    return chosen


def foreign(binary, bundle):
    """The libraries that it takes from the machine, but for glibc."""
    outside = (
        name for name, path in loaded_by(binary).items() if bundle.folder not in path.parents
    )
    return {name for name in outside if not GLIBC.match(name)}


def test_the_tarball_needs_only_glibc(tarball):
    assert foreign(tarball.folder / "bin/weir", tarball) == set()
    assert foreign(tarball.file("libweir.so"), tarball) == set()


def test_the_wheel_needs_only_what_manylinux_promises(wheel):
    assert foreign(wheel.file("libweir.so"), wheel) == {"libgcc_s.so.1", "libstdc++.so.6"}


def test_the_main_job(weir, kafka, bundle):
    check_main_job(weir, bundle.program, kafka)


def test_programs_build_on_the_tarball(weir, kafka, tarball, tmp_path):
    check_main_job(weir, build_with_pkg_config(tarball.folder, tmp_path / "program"), kafka)
    build_with_cmake(tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tarball.folder}")
    check_main_job(weir, tmp_path / "build/shared", kafka)


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram_on_kafka_4(weir, bundle, secure_broker, mechanism):
    topic = unique("topic")
    login = {
        "properties.security.protocol": "SASL_SSL",
        "properties.sasl.mechanism": mechanism,
        "properties.sasl.jaas.config": f'{SCRAM_LOGIN} required username="{USER}" '
        f'password="{PASSWORD}";',
    }
    sql = table("t", "n INT", secure_broker.listener("SASL_SSL"), topic, login)
    authorities = {"SSL_CERT_FILE": str(secure_broker.certificates / "ca.pem")}
    weir.run(f"{sql}INSERT INTO t VALUES (1)", env=authorities)
    assert Kafka(secure_broker.address).values(topic) == ['{"n":1}']


def test_redis_over_tls(weir, bundle, redis_servers, tmp_path):
    files, server = Certificates(tmp_path / "certificates"), redis_servers.new()
    settings = {
        "tls-port": server.port("tls"),
        "tls-cert-file": files / "broker.pem",
        "tls-key-file": files / "broker.key",
        "tls-auth-clients": "no",
    }
    redis = redis_servers.start(server, settings)
    tls = {"port": server.port("tls"), "ssl": "true"}
    sql = redis_table("t", "k STRING, n INT", "set", redis.options, tls)
    sql += "INSERT INTO t VALUES ('a', 1)"
    assert "is not trusted" in weir.run(sql, status=1).stderr
    weir.run(sql, env={"SSL_CERT_FILE": str(files / "ca.pem")})
    assert redis.get("a") == "1"


def ask(library, code):
    """What some Python prints, in a process of its own that has the library as `c`."""
    return run(sys.executable, "-c", f"from ctypes import *; c = CDLL('{library}')\n{code}").strip()


def test_authorities_are_looked_for_where_every_system_has_them(bundle):
    code = """
for place in c.X509_get_default_cert_dir, c.X509_get_default_cert_file:
    place.restype = c_char_p
    print(place().decode())"""
    places = ask(bundle.file("*[b-]crypto.so.3"), code).split()
    assert [Path(place) for place in places] == [Path("/etc/ssl/certs"), Path("/etc/ssl/cert.pem")]


def test_the_login_plugin_of_mysql_is_the_carried_one(bundle):
    code = """
c.mysql_init.restype = c_void_p
c.mysql_client_find_plugin(c_void_p(c.mysql_init(None)), b"caching_sha2_password", 2)
print(open("/proc/self/maps").read())"""
    mapped = ask(bundle.file("lib*mariadb.so.3"), code)
    assert str(bundle.file("caching_sha2_password.so")) in mapped


def test_licences(bundle):
    sources = bundle.file("SOURCES.txt")
    assert re.match(r"librdkafka 2\.14.*\nhiredis 1\.", sources.read_text())
    for name in ("librdkafka", "libhiredis", "libssl", "libcurl", "libgmp", "libxxhash"):
        assert "Copyright" in next(sources.parent.glob(f"{name}*.txt")).read_text()
    assert (sources.parent / "common-licenses/LGPL-3").exists()
