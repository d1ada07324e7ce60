"""The benchmark's own tools: its figures count only if its checks can fail."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from toolbox.cache import ROOT

BENCH = ROOT / "bench"


@pytest.fixture(scope="module")
def checksum(tmp_path_factory):
    program = tmp_path_factory.mktemp("bench") / "checksum"
    subprocess.run(["cc", "-o", program, BENCH / "checksum.c"], check=True)

    def run(form, text):
        count, digest = subprocess.check_output([program, form], input=text, text=True).split()
        return int(count), digest

    return run


def test_the_checksum_is_of_the_final_table(checksum):
    table = checksum("changelog", "+I[a, 2]\n+I[two\nlines, 1]\n")
    changes = "+I[two\nlines, 1]\n+I[a, 1]\n+I[b, 1]\n-U[a, 1]\n+U[a, 2]\n-D[b, 1]\n"
    assert table[0] == 2
    assert checksum("changelog", changes) == table
    assert checksum("changelog", changes.replace("a, 2", "a, 3")) != table


def test_the_checksum_keeps_the_lines_of_a_row_together(checksum):
    table = checksum("csv", '1,"a\nb"\n2,"c\nd"\n')
    assert table[0] == 2
    assert checksum("csv", '2,"c\nd"\n1,"a\nb"\n') == table
    assert checksum("csv", '1,"a\nd"\n2,"c\nb"\n') != table


def test_results_are_rendered_with_their_losses(tmp_path):
    def result(workload, notes, **cpu_s):
        timings = {
            engine: {"rows": 1000, "cost": {"cpu_s": seconds, "wall_s": 1, "peak_mb": 30}}
            for engine, seconds in cpu_s.items()
        }
        fields = {"workload": workload, "group": "basic", "seed": 1, "checkpoints": ""}
        return json.dumps(fields | {"timings": timings, "notes": notes}) + "\n"

    figures, page = tmp_path / "figures.jsonl", tmp_path / "page.md"
    figures.write_text(
        result("won", {"duckdb": "cannot"}, weir=1, flink=32, **{"mini-batch": 8})
        + result("lost", {}, weir=1, flink=2, duckdb=0.5)
    )
    page.write_text("above\n<!-- bench/render: begin -->\nstale\n<!-- bench/render: end -->\nbelow")
    subprocess.run([sys.executable, BENCH / "render", figures, "--page", page], check=True)
    text = page.read_text()
    assert text.startswith("above") and text.endswith("below") and "stale" not in text
    assert "| Flink | 2 | **8.0x** | 2.0x, lost |" in text
    assert "| The better Flink | 2 | **4.0x** | 2.0x, lost |" in text
    assert "| DuckDB | 1 | **0.5x** | 0.5x, lost |" in text
    assert "DuckDB cannot (won)." in text
    assert {"won", "lost", "0.5x"} <= set(
        ElementTree.parse(tmp_path / "page.svg").getroot().itertext()
    )
