"""The results as a chart: a row for each workload, with a mark for weir's ratio to each engine."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from harness.results import MINI_BATCH, Result

# Shapes tell the engines apart as well as colours do.
MARKS = {
    "flink": ("Flink", '<circle r="4.5" fill="#0072b2"/>'),
    MINI_BATCH: (
        "with mini-batch",
        '<circle r="4" fill="none" stroke="#0072b2" stroke-width="1.5"/>',
    ),
    "duckdb": ("DuckDB", '<rect x="-4" y="-4" width="8" height="8" fill="#d55e00"/>'),
    "clink": ("clink", '<path d="M0-5 5 4H-5Z" fill="#009e73"/>'),
}
FONT = 'font-family="sans-serif" font-size="12"'
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 150, 730, 84, 17


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" {style}>{escape(words)}</text>'


def _mark(engine: str, x: float, y: float) -> str:
    return f'<g transform="translate({x:.0f} {y:.0f})">{MARKS[engine][1]}</g>'


def _line(path: str, colour: str) -> str:
    return f'<path d="{path}" stroke="{colour}"/>'


def _ticks(least: float, most: float) -> list[float]:
    """Ones, twos and fives that span the range."""
    ticks = [digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5)]
    first = max(tick for tick in ticks if tick <= least)
    last = min(tick for tick in ticks if tick > most)
    return [tick for tick in ticks if first <= tick <= last]


def _shapes(results: Sequence[Result], bottom: int) -> Iterator[str]:
    ratios = [1.0, *(ratio for each in results for name in MARKS if (ratio := each.ratio(name)))]
    ticks = _ticks(min(ratios), max(ratios))

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ratio / ticks[0], ticks[-1] / ticks[0])

    title = "weir's rows per CPU second over each engine's. Left of 1x, weir is slower."
    yield _text(LEFT, 16, title, 'font-weight="bold"')
    for place, (engine, (label, _)) in enumerate(MARKS.items()):
        yield _mark(engine, LEFT + 5 + place * 140, 40) + _text(LEFT + 16 + place * 140, 40, label)
    for tick in ticks:
        yield _line(f"M{x_of(tick):.0f} {TOP - 10}V{bottom}", "#555" if tick == 1 else "#ddd")
        for y in (TOP - 20, bottom + 10):
            yield _text(x_of(tick), y, f"{tick:g}x", 'text-anchor="middle"')
    for place, result in enumerate(results):
        y = TOP + place * ROW
        yield _text(LEFT - 12, y, result.workload, 'text-anchor="end"')
        yield _line(f"M{LEFT} {y}H{RIGHT}", "#eee")
        yield from (_mark(name, x_of(ratio), y) for name in MARKS if (ratio := result.ratio(name)))


def svg(results: Sequence[Result]) -> str:
    bottom = TOP + len(results) * ROW
    size = f'width="{WIDTH}" height="{bottom + 26}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} {FONT}>',
            f'<rect {size} fill="#fff"/>',
            *_shapes(results, bottom),
            "</svg>\n",
        ]
    )
