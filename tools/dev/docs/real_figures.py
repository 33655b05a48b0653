"""The manual's tables on the generated mirrors, from docs/real-corpus.csv.xz."""

import json
from collections import Counter, defaultdict
from pathlib import Path

from real_corpus import read_real_corpus
from study import Point, Study
from tables import geomean, ratio_cells, table, worst

CUDA, TRITON, CUTILE = MIRRORS = ("auto_cuda", "auto_triton", "auto_cutile")
BEHIND = 1.25

TRAITS = {
    "several_reductions": "Several reductions",
    "channels_last": "Channels last, not a power of two",
    "tiny_work": "Tiny work on huge grids",
    "residual_chain": "Long residual chains",
    "random": "Random numbers",
}

# cuTile over Triton as better-benchmark measured it on a B200, at each region's worst point.
WORST_OF_THE_STUDY = {
    "sum_sum_sum_127fc8edd5da": 380,
    "sum_sum_sum_d0b0dff4e37d": 338,
    "sum_sum_sum_65c3d9f36fd9": 231,
    "sum_sum_sum_cb474de4ede0": 112,
    "pointwise_b43af69d4124": 100,
    "sum_sum_sum_c0d30ef6f9c5": 90,
    "sum_sum_sum_4ce9013c6e0d": 84,
    "sum_sum_d283dea24dab": 73,
    "var_mean_c003cf6c87f4": 66,
    "sum_sum_sum_0e08b9d50286": 64,
}


class RealSweep:
    """The file's three populations. Only shipped patterns have `tuned`, and only the sample has `compile`."""

    def __init__(self, isokern: Path, scratch: Path) -> None:
        rows = read_real_corpus()
        shipped = {row["pattern"] for row in rows if row["port"] == "tuned"}
        sampled = {row["pattern"] for row in rows if row["port"] == "compile"}
        self.shipped = Study(isokern, scratch, [row for row in rows if row["pattern"] in shipped])
        self.sample = Study(isokern, scratch, [row for row in rows if row["pattern"] in sampled])
        self.regions = Study(isokern, scratch, [row for row in rows if row["pattern"] not in shipped])


def real_statuses(real: RealSweep) -> str:
    rows = []
    for series in (*MIRRORS, "compile"):
        found = Counter(row["status"] for row in real.regions.rows if row["port"] == series)
        rows.append(
            [f"`{series}`", ", ".join(f"{count:,} `{status}`" for status, count in found.most_common())]
        )
    rows.append(["All three mirrors", f"{len(real.regions.having(*MIRRORS)):,} `ok`"])
    return table(["series", "regions"], rows, 2)


def real_ratios(real: RealSweep) -> str:
    def row(words: str, study: Study, base: str, other: str) -> list[object]:
        found = study.ask("compare", base, other)
        behind = sum(point.ratio(base, other) > BEHIND for point in study.having(base, other))
        fair = found["fair_points"] if base in MIRRORS else ""
        return [words, f"`{other}`", f"`{base}`", *ratio_cells(found), found["comparable"], behind, fair]

    rows = [
        *(row("The sample", real.sample, TRITON, other) for other in (CUTILE, CUDA)),
        *(row("The sample", real.sample, "compile", other) for other in MIRRORS),
        row("The sample", real.sample, "floor", CUDA),
        *(row("All measured regions", real.regions, TRITON, other) for other in (CUTILE, CUDA)),
        row("The shipped corpus", real.shipped, "tuned", CUDA),
    ]
    header = ["geomean", "95% interval", "median", "points", f"above {BEHIND}", "fair pairs"]
    return table(["on", "time of", "over", *header], rows, 3)


def groups_table(title: str, groups: dict[str, list[Point]]) -> str:
    rows = [
        [
            words,
            len(points),
            geomean(points, TRITON, CUTILE),
            worst(points, TRITON, CUTILE),
            sum(point.ratio(TRITON, CUTILE) >= 2 for point in points),
            sum(point.ratio(CUTILE, TRITON) >= 2 for point in points),
        ]
        for words, points in groups.items()
    ]
    return table(
        [title, "points", "cuTile over Triton", "worst", "cuTile loses by 2x", "Triton loses by 2x"], rows
    )


def real_kinds(real: RealSweep) -> str:
    def kind_of(launches: str) -> str:
        longest = max(json.loads(launches), key=lambda launch: launch["time_us"])
        name: str = longest["kernel"].rstrip("_0123456789")
        return "Several in one launch" if "_and_" in name.replace("rows_and_columns", "") else f"`{name}`"

    launches = {row["pattern"]: row["launches"] for row in real.regions.rows if row["port"] == TRITON}
    groups = defaultdict(list)
    for point in real.regions.having(TRITON, CUTILE):
        groups[kind_of(launches[point.pattern])].append(point)
    return groups_table("the longest launch", dict(sorted(groups.items(), key=lambda group: -len(group[1]))))


def real_trouble_spots(real: RealSweep) -> str:
    traits = {row["pattern"]: row["traits"].split() for row in real.regions.rows}
    points = real.regions.having(TRITON, CUTILE)
    groups = {
        words: [one for one in points if trait in traits[one.pattern]] for trait, words in TRAITS.items()
    }
    groups["No random numbers"] = [one for one in points if "random" not in traits[one.pattern]]
    return groups_table("regions with", groups)


def real_worst(real: RealSweep) -> str:
    points = {point.pattern: point for point in real.regions.having(TRITON, CUTILE)}
    rows = [
        [f"`{name}`", published, worst([points[name]], TRITON, CUTILE) if name in points else "no time"]
        for name, published in WORST_OF_THE_STUDY.items()
    ]
    return table(["cuTile over Triton", "the study, on a B200", "generated mirrors, on an H200"], rows)


BLOCKS = {
    make.__name__: make for make in (real_statuses, real_ratios, real_kinds, real_trouble_spots, real_worst)
}
