"""Builds from a git URL, by CMake's FetchContent and by pip."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.packages import (
    CLIENT,
    CMAKE_FLAGS,
    build_with_cmake,
    check_main_job,
    pip_install,
    run,
)
from toolbox.cache import ROOT


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    git = ("git", f"--git-dir={folder}", f"--work-tree={ROOT}")
    run("git", "init", "--bare", "--initial-branch=main", folder)
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=All")
    return folder.as_uri()


def test_fetch_content(weir, kafka, url, tmp_path):
    build = tmp_path / "build"
    # Its makefiles compile in the subproject's folder, as a build of the checkout does.
    flags = ["-GUnix Makefiles", f"-DFETCH={url}", "-DCMAKE_BUILD_TYPE=Release", *CMAKE_FLAGS]
    build_with_cmake(build, *flags)
    for name in ("shared", "static"):
        check_main_job(weir, build / name, kafka)


def test_a_subproject_forces_nothing_on_its_parent(url, tmp_path):
    run(
        "cmake", "-S", CLIENT, "-B", tmp_path, f"-DFETCH={url}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=1"
    )
    assert "\nCMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "CMakeCache.txt").read_text()
    for entry in json.loads((tmp_path / "compile_commands.json").read_text()):
        options = {word[:2] for word in entry["command"].split() if word.startswith("-")}
        if entry["file"] == str(CLIENT / "main.c"):
            assert options == {"-I", "-o", "-c"}
        else:
            assert "-Werror" not in entry["command"]
            assert not re.search("/weir/(tests|examples|bench|src/cli)/", entry["file"])


def test_pip(weir, kafka, url, tmp_path):
    program = pip_install(
        f"git+{url}",
        tmp_path / "venv",
        "--config-settings=build-dir=build",
        f"--config-settings=cmake.args={';'.join(CMAKE_FLAGS)}",
        CC="cc",
        TMPDIR=str(tmp_path),
        CCACHE_BASEDIR=str(tmp_path),
    )
    check_main_job(weir, program, kafka)


def test_pip_names_the_packages_of_missing_libraries(url, tmp_path):
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
        for file in Path(folder).glob("*.pc"):
            if file.stem not in ("rdkafka", "jansson"):
                shutil.copy(file, tmp_path)
    with pytest.raises(AssertionError, match="apt-get install libjansson-dev librdkafka-dev\n"):
        pip_install(f"git+{url}", tmp_path / "venv", PKG_CONFIG_LIBDIR=str(tmp_path))
