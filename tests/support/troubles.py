"""Small jobs that go wrong in ordinary ways, and a check of what they say."""

import json
from collections.abc import Iterable

from support.kafka_client import Message
from support.process import Weir
from support.tables import Options, create_table

IMPATIENT = "SET 'weir.diagnosis.patience' = '300 ms';\n"
TIMED = "ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
WATCHED = {"source.monitor-interval": "10 ms"}
MINUTES = """SELECT window_start, COUNT(*)
  FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end;"""


def at(time: str, **more: object) -> dict[str, object]:
    """A record of 1 March 2024."""
    return {"ts": f"2024-03-01 {time}", **more}


def on(partition: int, *times: str) -> list[Message]:
    return [Message(at(time), partition=partition) for time in times]


def file_table(
    weir: Weir, name: str, columns: str, lines: Iterable[object], *options: Options
) -> str:
    """A JSON table on a folder, to which the lines are added as a file. Text goes in as it is."""
    folder = weir.folder / name
    folder.mkdir(exist_ok=True)
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    if text:
        (folder / ".draft").write_text(text)
        (folder / ".draft").rename(folder / str(len(list(folder.iterdir()))))
    on_files = {"connector": "filesystem", "path": name, "format": "json"}
    return create_table(name, columns, on_files, *options)


def assert_says(said: str, *facts: str) -> None:
    missing = [fact for fact in facts if fact not in said]
    assert not missing, f"{missing} is not in:\n{said}"
