"""CREATE TABLE statements for Kafka topics."""

from support.tables import Options, create_table

EARLIEST = {"scan.startup.mode": "earliest-offset"}
BOUNDED = {"scan.bounded.mode": "latest-offset"}
WHOLE = {**EARLIEST, **BOUNDED}


def table(name: str, columns: str, address: str, topic: str | None, *options: Options) -> str:
    """A JSON table."""
    kafka = {"connector": "kafka", "properties.bootstrap.servers": address}
    return create_table(name, columns, kafka, {"topic": topic, "format": "json"}, *options)


def select_numbers(address: str, topic: str | None, *options: Options) -> str:
    """Reads a topic of records such as {"n": 1}."""
    return table("t", "n INT", address, topic, *options) + "SELECT n FROM t;"


def inserted(*numbers: int) -> list[str]:
    """What that query prints."""
    return [f"+I[{n}]" for n in numbers]


def numbers(*values: int) -> list[dict[str, int]]:
    return [{"n": n} for n in values]


def upsert_table(name: str, columns: str, address: str, topic: str | None, *more: Options) -> str:
    """An upsert-kafka table in JSON, whose primary key is its first column."""
    key = f"PRIMARY KEY ({columns.split()[0]}) NOT ENFORCED"
    formats = {"format": None, "key.format": "json", "value.format": "json"}
    options = {"connector": "upsert-kafka", **formats}
    return table(name, f"{columns}, {key}", address, topic, options, *more)
