"""Debian's PostgreSQL and MariaDB. Each has a database `weir`, and a user `weir` who may do
anything and needs no password. `address` is the JDBC URL for them."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from toolbox.cache import ROOT
from toolbox.server import HOST, Server

NAME = "weir"


def _run(command: Sequence[str | Path], folder: Path, stdin: str = "") -> None:
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"cannot set up the database:\n{done.stdout}{done.stderr}")


class DatabaseServer(Server):
    """`settings` are the server's own. `files`, such as its certificate, are copied beside its
    data, where settings can name them without a folder."""

    scheme: str

    def __init__(
        self, folder: Path, settings: Mapping[str, object] | None = None, files: Sequence[Path] = ()
    ) -> None:
        super().__init__(folder)
        self.settings = dict(settings or {})
        self.files = files
        self.data = folder / "data"

    @property
    def address(self) -> str:
        return f"jdbc:{self.scheme}://{HOST}:{self.port()}/{NAME}?user={NAME}"

    def _flags(self, defaults: Mapping[str, object]) -> list[str]:
        return [f"--{key}={value}" for key, value in {**defaults, **self.settings}.items()]


class Postgres(DatabaseServer):
    """It refuses to run as root. For root it runs as `nobody`, with its data in /tmp, since that
    user cannot enter root's folders."""

    scheme = "postgresql"
    ready_message = "database system is ready to accept connections"
    stop_signal = signal.SIGINT
    kill_signal = signal.SIGQUIT  # Like a crash, but it takes its child processes with it.

    @staticmethod
    def program(name: str) -> str:
        found = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
        return str(max(found, key=lambda path: float(path.parts[-3])))

    def _command(self, name: str) -> list[str]:
        as_nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        return [*(as_nobody if os.geteuid() == 0 else []), self.program(name)]

    def _create(self) -> None:
        if os.geteuid() == 0:
            self.data.symlink_to(tempfile.mkdtemp(prefix="weir-postgres-", dir="/tmp"))
            shutil.chown(self.data, "nobody")
        else:
            self.data.mkdir()
        data = self.data.resolve()
        flags = ["-U", NAME, "--encoding=UTF8", "--no-locale", "--no-sync"]
        _run([*self._command("initdb"), "-D", data, *flags], data)
        single = [*self._command("postgres"), "--single", "-F", "-D", str(data), "postgres"]
        _run(single, data, f"CREATE DATABASE {NAME} STRATEGY file_copy")
        rules = [f"host all {NAME} {HOST}/32 trust", f"host all all {HOST}/32 scram-sha-256"]
        (data / "pg_hba.conf").write_text("\n".join(rules))
        for file in self.files:
            shutil.chown(shutil.copy(file, data), data.owner())

    def prepare(self) -> list[str]:
        subprocess.run([ROOT / "scripts/install", "databases"], check=True)
        if not self.data.exists():
            self._create()
        defaults = {"listen_addresses": HOST, "port": self.port(), "unix_socket_directories": ""}
        return [*self._command("postgres"), "-D", str(self.data.resolve()), *self._flags(defaults)]

    def discard(self) -> None:
        self.kill()
        shutil.rmtree(self.data.resolve(), ignore_errors=True)
        super().discard()


class MariaDb(DatabaseServer):
    scheme = "mysql"
    ready_message = "ready for connections"

    def prepare(self) -> list[str]:
        subprocess.run([ROOT / "scripts/install", "databases"], check=True)
        common = ["--no-defaults", f"--datadir={self.data}", "--skip-name-resolve"]
        common += ["--innodb-log-file-size=16M", "--innodb-use-native-aio=0"]
        common += ["--user=root"] if os.geteuid() == 0 else []
        if not self.data.exists():
            quick = ["--skip-test-db", "--debug-no-sync", "--innodb-flush-log-at-trx-commit=0"]
            _run(["mariadb-install-db", *common, *quick], self.folder)
            for file in self.files:
                shutil.copy(file, self.data)
        setup = self.folder / "setup.sql"
        setup.write_text(
            f"CREATE DATABASE IF NOT EXISTS {NAME} CHARACTER SET utf8mb4;\n"
            f"CREATE USER IF NOT EXISTS {NAME}@'{HOST}';\n"
            f"GRANT ALL ON *.* TO {NAME}@'{HOST}' WITH GRANT OPTION;\n"
        )
        defaults = {"bind-address": HOST, "port": self.port(), "socket": "socket"}
        return ["/usr/sbin/mariadbd", *common, f"--init-file={setup}", *self._flags(defaults)]
