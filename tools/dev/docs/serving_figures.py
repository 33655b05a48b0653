"""The manual's tables on attention and serving, from docs/serving.csv.xz. To replace that file:

isokern export RUN | python3 tools/dev/docs/serving_figures.py
"""

import sys
from collections.abc import Callable

from study import Point, Study
from sweep_files import DOCS, Row, read_packed, read_rows, write_packed
from tables import geomean, ratio_cells, table

FILE = DOCS / "serving.csv.xz"
RUNGS = [
    *("naive", "online_softmax", "mma", "tma_wgmma", "warp_specialised"),
    *("pipelined", "persistent", "ping_pong", "tuned"),
]
PORTS = ("tuned", "triton", "cutile")

# What each pattern's time is held against.
RIVALS = {
    "paged_attention": "floor",
    "gemm_fp8": "vendor",
    "grouped_gemm": "vendor",
    "moe_layer": "vendor",
    "gemm_int4": "floor",
    "gemv_fp4": "floor",
    "quantize_fp8": "floor",
    "top_p_sampling": "compile",
}


def read_serving() -> list[Row]:
    return read_packed(FILE)


def points_of(study: Study, pattern: str, *series: str) -> list[Point]:
    return study.having(*series, where=lambda point: point.pattern == pattern)


def attention_rungs(study: Study) -> str:
    shown = ("llama_8b_1k", "llama_8b_4k", "full_4k", "llama_1b_4k")
    points = {point.name: point for point in points_of(study, "attention")}
    rows = [
        [f"`{rung}`", *(f"{points[name].teraflops(rung):.0f}" for name in shown)]
        for rung in [*RUNGS, "vendor"]
    ]
    return table(["TFLOP/s", *(f"`{name}`" for name in shown)], rows)


def attention_speeds(study: Study) -> str:
    rows = []
    for pattern in ("attention", "attention_backward"):
        points = points_of(study, pattern, "vendor", *PORTS)
        for point in points:
            shares = [f"{100 * point.ratio(port, 'vendor'):.0f}%" for port in PORTS]
            rows.append([f"`{pattern}`", f"`{point.name}`", f"{point.teraflops('vendor'):.0f}", *shares])
        if len(points) > 1:
            shares = [f"{100 * float(geomean(points, port, 'vendor')):.0f}%" for port in PORTS]
            rows.append([f"`{pattern}`", "geomean", "", *shares])
    return table(["pattern", "point", "cuDNN, TFLOP/s", *(f"`{port}`" for port in PORTS)], rows, 2)


def ratios_table(study: Study, patterns: list[str]) -> str:
    rows = []
    for pattern in patterns:
        rival = RIVALS[pattern]
        points = points_of(study, pattern, rival, *PORTS)
        for point in points:
            ratios = [f"{point.ratio(rival, port):.2f}" for port in PORTS]
            sizes = [f"{point.megabytes:.0f}", f"{point.us['tuned']:.1f}"]
            rows.append([f"`{pattern}`", f"`{point.name}`", f"`{rival}`", *sizes, *ratios])
        rows.append(
            [
                f"`{pattern}`",
                "geomean",
                f"`{rival}`",
                "",
                "",
                *(f"{float(geomean(points, rival, port)):.2f}" for port in PORTS),
            ]
        )
    return table(["pattern", "point", "over", "MB", "`tuned`, µs", *(f"`{port}`" for port in PORTS)], rows, 3)


def paged_ratios(study: Study) -> str:
    return ratios_table(study, ["paged_attention"])


def serving_ratios(study: Study) -> str:
    return ratios_table(study, [pattern for pattern in RIVALS if pattern != "paged_attention"])


def serving_mirrors(study: Study) -> str:
    found = study.ask("compare", "triton", "cutile")
    row = ["`cutile` over `triton`", *ratio_cells(found), found["comparable"], found["fair_points"]]
    return table(["", "geomean", "95% interval", "median", "points", "fair pairs"], [row])


BLOCKS: dict[str, Callable[[Study], str]] = {
    make.__name__: make
    for make in (attention_rungs, attention_speeds, paged_ratios, serving_ratios, serving_mirrors)
}

if __name__ == "__main__":
    write_packed(FILE, read_rows(sys.stdin), [])
