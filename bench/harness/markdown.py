"""The results as the tables of docs/performance.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from harness.results import BEST_FLINK, MINI_BATCH, Result, summary

TITLES = {
    "weir": "weir",
    "flink": "Flink",
    MINI_BATCH: "Flink with mini-batch",
    BEST_FLINK: "The better Flink",
    "duckdb": "DuckDB",
    "clink": "clink",
}
OTHERS = ["flink", MINI_BATCH, "duckdb", "clink"]


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(titles) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [titles, rule, *rows])


def _rate(rate: float) -> str:
    """In three digits, but for whole numbers of more."""
    thousands = rate * 1000
    return f"{thousands:,.{0 if thousands >= 100 else 1 if thousands >= 10 else 2}f}"


def _cell(result: Result, engine: str) -> str:
    if engine not in result.timings:
        return "\\*" if engine in result.notes else ""
    rate, ratio = _rate(result.timings[engine].rate), result.ratio(engine)
    return f"{rate} ({ratio:.1f}x)" if ratio and engine != "weir" else rate


def _workloads(results: Sequence[Result]) -> str:
    engines = ["weir", *(name for name in OTHERS if any(_cell(each, name) for each in results))]
    rows = [
        [
            each.workload,
            f"{each.timings['weir'].rows:,}",
            *(_cell(each, engine) for engine in engines),
            f"{each.timings['weir'].cost.peak_mb:.0f}",
        ]
        for each in results
    ]
    return _table(["Workload", "Rows", *map(TITLES.__getitem__, engines), "weir's peak MB"], rows)


def _notes(results: Sequence[Result]) -> Iterator[str]:
    workloads = defaultdict(list)
    for result in results:
        for engine, note in result.notes.items():
            workloads[f"{TITLES[engine]} {note}"].append(result.workload)
    if workloads:
        yield "\\* " + " ".join(f"{note} ({', '.join(of)})." for note, of in workloads.items())


def _means(results: Sequence[Result]) -> str:
    rows = [
        [
            TITLES[engine],
            str(of.count),
            f"**{of.mean:.1f}x**",
            f"{of.worst:.1f}x, {of.worst_workload}",
        ]
        for engine in ("flink", BEST_FLINK, "duckdb", "clink")
        if (of := summary(results, engine))
    ]
    return _table(["weir against", "Workloads", "Geometric mean", "Worst"], rows)


def _paragraphs(results: Sequence[Result], chart: str) -> Iterator[str]:
    plain = [each for each in results if not each.checkpoints]
    yield _means(plain)
    yield f"![weir's ratio to each engine on each workload]({chart})"
    seeds = " and ".join(map(str, sorted({each.seed for each in results})))
    yield (
        "Below are thousands of input rows per CPU second, with weir's ratio to each in brackets."
        f" The seed was {seeds}."
    )
    groups = defaultdict(list)
    for each in results:
        title = f"`bench/workloads/{each.group}`"
        if each.checkpoints:
            title = f"With a checkpoint every {each.checkpoints}"
        groups[title].append(each)
    for title, group in groups.items():
        flink = summary(group, "flink")
        yield f"{title}: a geometric mean of **{flink.mean:.1f}x** Flink." if flink else f"{title}:"
        yield _workloads(group)
        yield from _notes(group)


def markdown(results: Sequence[Result], chart: str) -> str:
    return "\n\n".join(_paragraphs(results, chart))
