"""A real Apache Kafka broker of one node, and Kafka's own command-line tools."""

import base64
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from toolbox.java import QUICK_JVM, class_path
from toolbox.server import HOST, Server

VERSION = "4.1.1"
ARTIFACTS = [
    f"org.apache.kafka:kafka_2.13:{VERSION}",
    f"org.apache.kafka:kafka-tools:{VERSION}",
    "org.slf4j:slf4j-simple:1.7.36",
]

# By the names of the kafka-NAME.sh scripts in Kafka's distribution.
TOOLS = {
    "acls": "org.apache.kafka.tools.AclCommand",
    "configs": "kafka.admin.ConfigCommand",
    "console-consumer": "org.apache.kafka.tools.consumer.ConsoleConsumer",
    "console-producer": "org.apache.kafka.tools.ConsoleProducer",
    "consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
    "delete-records": "org.apache.kafka.tools.DeleteRecordsCommand",
    "get-offsets": "org.apache.kafka.tools.GetOffsetShell",
    "storage": "kafka.tools.StorageTool",
    "topics": "org.apache.kafka.tools.TopicCommand",
    "transactions": "org.apache.kafka.tools.TransactionsCommand",
}

ONE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "true",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
    "group.initial.rebalance.delay.ms": "0",
    "log.cleaner.dedupe.buffer.size": str(8 << 20),
    "log.index.size.max.bytes": str(1 << 20),
    # Tests write records with old timestamps, which retention by time would remove.
    "log.retention.ms": "-1",
}


@cache
def _java(log_level: str) -> tuple[str, ...]:
    logging = f"-Dorg.slf4j.simpleLogger.defaultLogLevel={log_level}"
    return (
        "java",
        *QUICK_JVM,
        "-Xmx1g",
        "-Dfile.encoding=UTF-8",
        logging,
        "-cp",
        class_path("kafka", ARTIFACTS),
    )


def tool_command(name: str, *arguments: str) -> list[str]:
    return [*_java("error"), TOOLS[name], *arguments]


def run_tool(name: str, *arguments: str) -> str:
    """Runs one of TOOLS to its end and returns what it printed."""
    done = subprocess.run(
        tool_command(name, *arguments), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"Kafka's {name} tool failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Broker(Server):
    """`address` is a plaintext listener; `listener(PROTOCOL)` is each of `protocols`.

    `settings` are added to server.properties. `scram_users` maps names to passwords.
    """

    ready_message = "Kafka Server started"

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, str] | None = None,
        protocols: Sequence[str] = (),
        scram_users: Mapping[str, str] | None = None,
        cluster_id: str = "",
    ) -> None:
        super().__init__(folder)
        self.cluster_id = cluster_id
        self.settings = dict(settings or {})
        self.protocols = protocols
        self.scram_users = scram_users or {}

    def listener(self, protocol: str) -> str:
        return self.address if protocol == "PLAINTEXT" else f"{HOST}:{self.port(protocol)}"

    def prepare(self) -> list[str]:
        config = self.folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in self._properties().items()))
        if not (self.folder / "data/meta.properties").exists():
            self._format(config)
        return [*_java("info"), "kafka.Kafka", str(config)]

    def _properties(self) -> dict[str, str]:
        protocols = {name: name for name in ("PLAINTEXT", *self.protocols)}
        protocols["CONTROLLER"] = "PLAINTEXT"
        return {
            **ONE_NODE,
            "log.dirs": str(self.folder / "data"),
            "controller.quorum.voters": f"1@{self.listener('CONTROLLER')}",
            "listeners": ",".join(f"{name}://{self.listener(name)}" for name in protocols),
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            **self.settings,
        }

    def _format(self, config: Path) -> None:
        random_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        cluster_id = self.cluster_id or random_id
        users = [
            f"--add-scram=SCRAM-SHA-{bits}=[name={name},password={password}]"
            for name, password in self.scram_users.items()
            for bits in (256, 512)
        ]
        run_tool("storage", "format", f"--config={config}", f"--cluster-id={cluster_id}", *users)
