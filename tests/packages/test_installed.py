"""The .deb and `make install`. Each goes under a root of the test's own."""

import os
import re

import pytest

from support.packages import (
    CLIENT,
    build_with_cmake,
    build_with_pkg_config,
    check_main_job,
    loaded_by,
    package,
    pkg_config,
    run,
)
from toolbox.cache import ROOT


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    run("dpkg-deb", "--extract", package("*.deb"), root)
    return root / "usr"


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}


def test_the_deb_depends_on_the_package_of_each_library(prefix):
    depends = run("dpkg-deb", "--field", package("*.deb"), "Depends")
    named = {entry.split()[0] for entry in depends.split(",")}
    paths = loaded_by(prefix / "bin/weir")
    needed = re.findall(
        r"NEEDED +(lib\S+)", run("objdump", "--private-headers", prefix / "bin/weir")
    )
    owners = run("dpkg-query", "--search", *(f"*/{paths[name].name}" for name in needed))
    owned = [line for line in owners.splitlines() if re.search(r": (/usr)?/lib/[^/]+/[^/]+$", line)]
    assert {line.partition(":")[0] for line in owned} == named
    run("apt-get", "--simulate", "install", package("*.deb"))


def test_make_install_gives_the_same_files_as_the_deb(prefix, tmp_path):
    build = os.environ.get("BUILD", "build")
    run("make", "-C", ROOT, "--old-file=installable", "install", f"BUILD={build}",
        "PREFIX=/opt/weir", f"DESTDIR={tmp_path}")  # fmt: skip
    assert files_under(tmp_path / "opt/weir") == files_under(prefix)


def test_both_libraries_give_the_functions_of_the_headers_and_nothing_else(prefix):
    headers = "".join(path.read_text() for path in prefix.glob("include/weir/*.h"))
    declared = set(re.findall(r"WEIR_API[^;#]*?(weir_\w+)\(", headers))
    names = ("nm", "--defined-only", "--extern-only", "--format=just-symbols")
    assert set(run(*names, "--dynamic", prefix / "lib/libweir.so").split()) == declared
    assert set(run(*names, prefix / "lib/libweir.a").split()) == declared


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c11"), ("c++", "-xc++")])
def test_each_header_stands_alone(prefix, compiler):
    headers = list(prefix.glob("include/weir/*.h"))
    assert headers
    run(*compiler, "-fsyntax-only", "-Wall", "-Werror", *pkg_config(prefix, "--cflags"), *headers)


def test_the_manual_page_has_every_word_of_the_help(prefix):
    page = run("man", "--local-file", prefix / "share/man/man1/weir.1.gz", MANWIDTH="200")
    shown = iter(re.findall(r"[\w-]+", page.lower()))
    words = re.findall(r"[\w-]+", run(prefix / "bin/weir", "help").lower())
    assert [word for word in words if word not in shown] == []


def test_completions(prefix):
    for shell, place in [
        ("bash", "bash-completion/completions/weir"),
        ("zsh", "zsh/vendor-completions/_weir"),
        ("fish", "fish/vendor_completions.d/weir.fish"),
    ]:
        script = (prefix / "share" / place).read_text()
        assert script == run(prefix / "bin/weir", "completions", shell)


def test_the_command(weir, kafka, prefix):
    check_main_job(weir, prefix / "bin/weir", kafka)


def test_pkg_config(weir, kafka, prefix, tmp_path):
    program = build_with_pkg_config(prefix, tmp_path / "shared")
    assert loaded_by(program)["libweir.so.0"].is_relative_to(prefix)
    check_main_job(weir, program, kafka)


def test_pkg_config_for_the_static_library(weir, kafka, prefix, tmp_path):
    program, flags = tmp_path / "static", pkg_config(prefix, "--cflags", "--libs", "--static")
    run("cc", CLIENT / "main.c", "-l:libweir.a", "-Wl,--as-needed", *flags, "-o", program)
    assert "libweir" not in run("ldd", program)
    check_main_job(weir, program, kafka)


def test_find_package(weir, kafka, prefix, tmp_path):
    build_with_cmake(tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    for name in ("shared", "static"):
        check_main_job(weir, tmp_path / "build" / name, kafka)
