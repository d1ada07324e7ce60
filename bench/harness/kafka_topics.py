"""Topics on the benchmark's broker. Kafka's own tools make and fill them."""

import subprocess
from pathlib import Path

from toolbox.kafka import Broker, run_tool, tool_command

PARTITIONS = 4
FROM_THE_START = "'scan.startup.mode' = 'earliest-offset'"
TO_THE_END = "'scan.bounded.mode' = 'latest-offset'"
# Topics that a job creates by writing to them get as many partitions as the others.
BROKER_SETTINGS = {"num.partitions": str(PARTITIONS)}


class Topics:
    def __init__(self, broker: Broker) -> None:
        self.address = broker.address

    def arguments(self, topic: str) -> list[str]:
        return ["--bootstrap-server", self.address, "--topic", topic]

    def options(self, topic: str) -> str:
        return f"'topic' = '{topic}', 'properties.bootstrap.servers' = '{self.address}'"

    def clink_options(self, topic: str) -> str:
        return (
            f"connector = 'kafka', format = 'json', brokers = '{self.address}', topic = '{topic}'"
        )

    def create(self, topic: str) -> None:
        run_tool("topics", *self.arguments(topic), "--create", f"--partitions={PARTITIONS}")

    def append(self, topic: str, lines: Path, *more: str) -> None:
        producer = tool_command("console-producer", *self.arguments(topic), *more)
        with lines.open("rb") as records:
            subprocess.run(producer, stdin=records, stdout=subprocess.DEVNULL, check=True)
