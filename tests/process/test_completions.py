"""Completions, tried with the Tab key in each shell."""

import re

import pytest

SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source <(weir completions bash)"),
    "zsh": (["zsh", "-f"], "autoload compinit; compinit -uD; source <(weir completions zsh)"),
    "fish": (["fish", "--no-config"], "weir completions fish | source"),
}
COMPLETIONS = {
    "weir ex": "weir explain",
    "weir --quiet ex": "weir --quiet explain",
    "weir state in": "weir state inspect",
    "weir help fu": "weir help functions",
    "weir run only": "weir run only-job.sql",
    "weir state save only": "weir state save only-job.sql",
    "weir run -D a=b only": "weir run -D a=b only-job.sql",
    "weir run --output cs": "weir run --output csv",
    "weir run --output=js": "weir run --output=json",
    "weir run only-job.sql --fr": "weir run only-job.sql --fresh",
    "weir offsets --ex": "weir offsets --execute",
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes(terminals, weir, name):
    (weir.folder / "only-job.sql").touch()
    command, load = SHELLS[name]
    shell = terminals.program(*command, size=(160, 24))
    shell.type(f"{load}; echo load'ed'\n")
    shell.wait_for("^loaded$")
    for typed, completed in COMPLETIONS.items():
        shell.type(f"\x15{typed}\t")
        shell.wait_for(re.escape(completed) + "$")
    shell.type("\x15weir explain --ex\t@")
    shell.wait_for("weir explain --ex@$")


@pytest.mark.parametrize("name", SHELLS)
def test_every_flag_of_the_usage_is_completed(weir, name):
    script = weir.command("completions", name).stdout
    flags = re.findall(r"^  (?:-\w, )?--([\w-]+)", weir.command("help").stdout, re.MULTILINE)
    assert "log-format" in flags
    assert [flag for flag in flags if flag not in script] == []
