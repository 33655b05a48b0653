"""Fills what stands between <!-- figures NAME --> and <!-- end --> in the manual, from its sweeps."""

import argparse
import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import language_figures
import new_size_figures
import real_figures
import serving_figures
from corpus_page import FAMILIES
from study import FASTEST_PYTORCH, LARGE_MEGABYTES, PYTORCH, Point, Study, is_large
from sweep_files import DOCS, read_sweep, split_new_export
from tables import geomean, pytorch_winners, ratio_cells, side_name, table, worst

PAGES = [
    DOCS.parent / "README.md",
    *(DOCS / f"{name}.md" for name in ("results", "matmul", "attention", "serving")),
]
BLOCK = re.compile(r"(<!-- figures (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

TROUBLE_SPOTS = {
    "Split reductions with several outputs": r"(layer_norm|rmsnorm|batch_norm)_backward",
    "Channels last, not a power of two": r"layer_norm_channels_last",
    "Tiny work on huge grids": r"slice_mask",
    "Long residual chains": r"residual_chain_sums",
}


def is_fusion(point: Point) -> bool:
    return point.family not in ("matmul", "decode", "attention", "serving")


def conditions(study: Study) -> str:
    statuses = Counter(row["status"] for row in study.rows)
    flags = Counter(flag["name"] for row in study.rows for flag in json.loads(row["flags"] or "[]"))
    versions = {
        f"{row['compiler']}: {row['compiler_version']}" for row in study.rows if row["compiler_version"]
    }
    cards = {row["device_uuid"]: row["device"] for row in study.rows}
    patterns = len({point.pattern for point in study.points})
    facts = {
        "Cards": ", ".join(f"{count} x {name}" for name, count in Counter(cards.values()).items()),
        "Compilers": "<br>".join(sorted(versions)),
        "Measured": f"{patterns} patterns at {len(study.points)} points",
        "Results": ", ".join(f"{count:,} `{status}`" for status, count in statuses.most_common()),
        "Flagged": ", ".join(f"{count} `{flag}`" for flag, count in flags.most_common()) or "none",
    }
    return table(["", ""], facts.items(), 2)


def pairs_table(study: Study, pairs: Iterable[tuple[str, str]]) -> str:
    rows = []
    for base, other in pairs:
        found = study.ask("compare", base, other)
        counts = " / ".join(str(found[outcome]) for outcome in ("faster", "tied", "slower"))
        audited = study.ask("audit", base, other)["pairs"]
        rules = Counter(finding["rule"] for pair in audited for finding in pair["findings"])
        commonest = ", ".join(f"{count} `{rule}`" for rule, count in rules.most_common(2))
        fair = f"{found['fair_points']} of {found['comparable']}"
        rows.append([side_name(other), side_name(base), *ratio_cells(found), counts, commonest, fair])
    header = [
        "geomean",
        "95% interval",
        "median",
        "faster / tied / slower",
        "commonest findings",
        "fair pairs",
    ]
    return table(["time of", "over", *header], rows, 2)


def series(study: Study) -> str:
    against_pytorch = [(FASTEST_PYTORCH, other) for other in ("tuned", "triton", "cutile")]
    within_pytorch = [("eager", "compile"), ("compile", "compile_tuned")]
    bases = (*PYTORCH, "triton", "cutile", "naive", "generic")
    return pairs_table(study, [*against_pytorch, *within_pytorch, *((base, "tuned") for base in bases)])


def mirrors(study: Study) -> str:
    return pairs_table(study, [("triton", "cutile")])


def compilers(study: Study) -> str:
    return pairs_table(study, [("tuned", "tuned@nvcc"), ("tuned", "tuned@clang")])


def clang_gaps(study: Study) -> str:
    ratios: dict[str, list[float]] = defaultdict(list)
    for point in study.having("tuned", "tuned@clang"):
        ratios[point.pattern].append(point.ratio("tuned", "tuned@clang"))
    ranked = sorted(ratios.items(), key=lambda entry: -max(entry[1]))
    rows = [[f"`{name}`", f"{min(own):.2f}", f"{max(own):.2f}"] for name, own in ranked if max(own) > 1.25]
    return table(["clang over NVRTC, where a point passes 1.25", "best point", "worst point"], rows)


def without_a_time(study: Study) -> str:
    found = Counter(
        (row["status"], row["port"], row["pattern"]) for row in study.rows if row["status"] != "ok"
    )
    rows = [[*(f"`{word}`" for word in key), count] for key, count in sorted(found.items(), reverse=True)]
    return table(["status", "series", "pattern", "points"], rows, 3)


def fusion(study: Study) -> str:
    def far_from_floor(point: Point) -> bool:
        return "floor" in point.us and point.ratio("floor", FASTEST_PYTORCH) > 1.5

    choices: list[tuple[str, str, Callable[[Point], bool]]] = [
        ("floor", f"of {LARGE_MEGABYTES} MB and more", is_large),
        (FASTEST_PYTORCH, "all", lambda _: True),
        (FASTEST_PYTORCH, "where it takes over 1.5x the floor", far_from_floor),
        ("triton", "all", lambda _: True),
    ]
    rows = []
    for base, words, chosen in choices:
        points = [point for point in study.having(base, "tuned", where=is_fusion) if chosen(point)]
        rows.append([side_name(base), words, len(points), geomean(points, base), worst(points, base)])
    return table(["`tuned` over", "points", "count", "geomean", "worst"], rows, 2)


def points_table(points: Iterable[Point]) -> str:
    rows = [
        [
            point.pattern,
            point.name,
            f"`{point.fastest(FASTEST_PYTORCH)}`",
            f"{point.megabytes:.0f}",
            f"{point.us['tuned']:.1f}",
            worst([point], "floor"),
            worst([point], FASTEST_PYTORCH),
        ]
        for point in points
    ]
    header = ["pattern", "point", "PyTorch's fastest", "MB", "`tuned`, µs", "over `floor`", "over PyTorch"]
    return table(header, rows, 3)


def exceptions(study: Study) -> str:
    def stands_out(point: Point) -> bool:
        is_far_from_floor = is_large(point) and point.ratio("floor", "tuned") > 1.5
        return is_far_from_floor or point.ratio(FASTEST_PYTORCH, "tuned") > 1.03

    return points_table(filter(stands_out, study.having("floor", FASTEST_PYTORCH, "tuned", where=is_fusion)))


def families(study: Study) -> str:
    pairs = [("floor", "tuned"), (FASTEST_PYTORCH, "tuned"), ("triton", "tuned"), ("triton", "cutile")]
    rows = []
    measured = {point.family for point in study.points}
    for family in (family for family in FAMILIES if family in measured):
        own = [[point for point in study.having(*pair) if point.family == family] for pair in pairs]
        own[0] = [point for point in own[0] if is_large(point) and family != "matmul"]
        rows.append(
            [f"`{family}`", *(geomean(points, *pair) for points, pair in zip(own, pairs, strict=True))]
        )
    return table(["family", *(f"{side_name(other)} / {side_name(base)}" for base, other in pairs)], rows)


def trouble_spots(study: Study) -> str:
    pair = ("triton", "cutile")
    found = study.having(*pair)
    groups = {
        words: [point for point in found if re.match(names, point.pattern)]
        for words, names in TROUBLE_SPOTS.items()
    }
    groups["Everything but matrix products"] = [point for point in found if point.family != "matmul"]
    groups["Matrix products"] = [point for point in found if point.family == "matmul"]
    rows = [
        [words, len(points), geomean(points, *pair), worst(points, *pair)] for words, points in groups.items()
    ]
    return table(["`cutile` over `triton`", "points", "geomean", "worst"], rows)


def decode(study: Study) -> str:
    large = study.having("floor", FASTEST_PYTORCH, "tuned", where=is_large)
    return points_table(point for point in large if re.match("gemv|decode", point.pattern))


def products(study: Study) -> str:
    def cells(point: Point) -> list[str]:
        shares = [f"{100 * point.ratio(port, 'cublas'):.0f}%" for port in ("tuned", "triton", "cutile")]
        return [f"{point.teraflops('cublas'):.1f}", *shares]

    found = study.having("cublas", "tuned", "triton", "cutile")
    f32, bf16 = ([point for point in found if point.pattern == name] for name in ("gemm_f32", "gemm_bf16"))
    halves = [{point.name: cells(point) for point in points} for points in (f32, bf16)]
    rows = [
        [f"`{name}`", *(cell for half in halves for cell in half.get(name, [""] * 4))]
        for name in halves[0] | halves[1]
    ]
    last = ["geomean from `n1024` on"]
    for points in (f32, bf16):
        large = [point for point in points if point.flops >= 2 * 1024**3]
        last += [
            "",
            *(
                f"{100 * float(geomean(large, port, 'cublas')):.0f}%"
                for port in ("tuned", "triton", "cutile")
            ),
        ]
    ports = ["`tuned`", "`triton`", "`cutile`"]
    return table(["point", "f32: cuBLAS, TFLOP/s", *ports, "bf16: cuBLAS, TFLOP/s", *ports], [*rows, last])


def headline(study: Study) -> str:
    def ratio(base: str, other: str, name: str) -> str:
        found = study.ask("compare", base, other)
        low, high = found["geomean_ci"]
        return (
            f"{found['geomean']:.2f}x the time of {name} by geomean "
            f"(95% interval {low:.2f} to {high:.2f}; median {found['median']:.2f})"
        )

    def share(pattern: str) -> str:
        (point,) = (one for one in study.points if (one.pattern, one.name) == (pattern, "n4096"))
        return f"{100 * point.ratio('tuned', 'cublas'):.0f}%"

    return (
        f"- The `tuned` ports take {ratio(FASTEST_PYTORCH, 'tuned', side_name(FASTEST_PYTORCH))}.\n"
        f"- With the launches mirrored, cuTile takes {ratio('triton', 'cutile', 'Triton')}.\n"
        f"- The same CUDA through clang takes {ratio('tuned', 'tuned@clang', 'NVRTC')}.\n"
        f"- At n = 4096 the matrix products reach {share('gemm_f32')} of cuBLAS's speed in f32, "
        f"and {share('gemm_bf16')} in bf16.\n"
    )


BLOCKS = {
    make.__name__: make
    for make in (
        *(conditions, without_a_time, series, pytorch_winners, families, fusion, exceptions),
        *(decode, products, mirrors, trouble_spots, compilers, clang_gaps, headline),
    )
}


def all_blocks(
    study: Study, real: real_figures.RealSweep, serving: Study, languages: Study, new_sizes: Study
) -> dict[str, str]:
    of_study = {name: make(study) for name, make in BLOCKS.items()}
    of_real = {name: make(real) for name, make in real_figures.BLOCKS.items()}
    of_serving = {name: make(serving) for name, make in serving_figures.BLOCKS.items()}
    of_languages = {name: make(languages) for name, make in language_figures.BLOCKS.items()}
    of_new_sizes = {name: make(new_sizes) for name, make in new_size_figures.BLOCKS.items()}
    return of_study | of_real | of_serving | of_languages | of_new_sizes


def filled(page: Path, blocks: dict[str, str]) -> str:
    return BLOCK.sub(lambda block: block[1] + blocks[block[2]] + block[3], page.read_text())


if __name__ == "__main__":
    import plots

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("isokern", type=Path)
    isokern = parser.parse_args().isokern
    split_new_export()
    with tempfile.TemporaryDirectory() as scratch:
        measured = Study(isokern, Path(scratch), read_sweep())
        serving_sweep = Study(isokern, Path(scratch), serving_figures.read_serving())
        languages_sweep = Study(isokern, Path(scratch), language_figures.read_languages())
        real_sweep = real_figures.RealSweep(isokern, Path(scratch))
        new_sizes_sweep = Study(isokern, Path(scratch), new_size_figures.read_new_sizes())
        figures = all_blocks(measured, real_sweep, serving_sweep, languages_sweep, new_sizes_sweep)
        for each in PAGES:
            each.write_text(filled(each, figures))
        plots.draw_all(measured, serving_sweep)
