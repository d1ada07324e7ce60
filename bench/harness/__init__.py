"""The benchmark behind bench/compare. docs/performance.md gives the method."""
