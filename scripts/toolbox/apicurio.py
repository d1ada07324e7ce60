"""A real schema registry: Apicurio's, which also speaks Confluent's protocol."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from toolbox.cache import CACHE, ROOT, locked, say
from toolbox.java import QUICK_JVM
from toolbox.server import HOST, Server

VERSION = "2.3.1.Final"
ARCHIVE = f"io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


def _runner() -> Path:
    subprocess.run([ROOT / "scripts/install", "java"], check=True)
    folder = CACHE / "jars" / f"apicurio-{VERSION}"
    with locked(folder):
        if not folder.exists():
            say(f"Installing with Maven into {folder}: {ARCHIVE}")
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                wanted = [f"-Dartifact={ARCHIVE}", f"-DoutputDirectory={scratch}"]
                maven = ["mvn", "--batch-mode", "--quiet", COPY, *wanted]
                subprocess.run(maven, cwd=scratch, stdout=sys.stderr, check=True)
                with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                    archive.extractall(Path(scratch, "app"))
                Path(scratch, "app").rename(folder)
    return next(folder.glob("*-runner.jar"))


class Apicurio(Server):
    """Keeps its schemas in memory."""

    ready_message = "Listening on"

    @property
    def url(self) -> str:
        return f"http://{self.address}/apis/ccompat/v6"

    def prepare(self) -> list[str]:
        listener = [f"-Dquarkus.http.host={HOST}", f"-Dquarkus.http.port={self.port()}"]
        return ["java", *QUICK_JVM, *listener, "-jar", str(_runner())]
