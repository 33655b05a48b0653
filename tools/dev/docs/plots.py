"""The manual's plots, from its sweeps."""

import json

from corpus_page import PATTERNS
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from serving_figures import RUNGS, points_of
from study import FASTEST_PYTORCH, PYTORCH, Study
from sweep_files import DOCS
from tables import side_name

# Text stays text, and the same figures give the same file.
rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "isokern", "font.size": 9})
rcParams.update({"axes.spines.top": False, "axes.spines.right": False})

RATIOS = {
    "results": [(FASTEST_PYTORCH, "tuned"), ("compile", "compile_tuned")],
    "mirrors": [("triton", "cutile"), ("triton", "tuned")],
    "compilers": [("tuned", "tuned@nvcc"), ("tuned", "tuned@clang")],
}


def draw_ladder(axes: Axes, study: Study, pattern: str) -> None:
    squares = [point for point in study.points if point.pattern == pattern and point.name[1:].isdigit()]
    sizes = [int(point.name[1:]) for point in squares]
    ports = set(squares[-1].us) - {"floor", "generic", *PYTORCH} | {"cublas"}
    for port in sorted((port for port in ports if "@" not in port), key=lambda port: squares[-1].us[port]):
        rates = [point.teraflops(port) for point in squares]
        label = f"{port}  {rates[-1]:.{0 if rates[-1] >= 100 else 1}f}"
        if port == "cublas":
            axes.plot(sizes, rates, "k--", label=label, linewidth=1.2, zorder=3)
        else:
            style = ":" if port in ("triton", "cutile") else "-"
            axes.plot(sizes, rates, style, label=label, marker=".", linewidth=2.2 if port == "tuned" else 1.2)
    axes.set_xscale("log", base=2)
    axes.set_xticks(sizes, [str(size) for size in sizes])
    axes.set(title=pattern, xlabel="n", ylabel="TFLOP/s", ylim=0)
    axes.legend(frameon=False, fontsize=8, title=f"TFLOP/s at {sizes[-1]}", title_fontsize=8)


def draw_attention(axes: Axes, study: Study, causal: bool) -> None:
    sizes = json.loads((PATTERNS / "attention/pattern.json").read_text())["points"]
    tokens = {name: size["S"] for name, size in sizes.items() if (size["D"], size["CAUSAL"]) == (128, causal)}
    points = sorted(
        (point for point in points_of(study, "attention") if point.name in tokens),
        key=lambda point: tokens[point.name],
    )
    lengths = [tokens[point.name] for point in points]
    for rung in RUNGS:
        rates = [point.teraflops(rung) for point in points]
        axes.plot(lengths, rates, label=rung, marker=".", linewidth=2.2 if rung == "tuned" else 1.2)
    axes.plot(lengths, [point.teraflops("vendor") for point in points], "k--", label="cuDNN", linewidth=1.2)
    axes.set_xscale("log", base=2)
    axes.set_xticks(lengths, [str(length) for length in lengths])
    axes.set(
        title=f"{'causal' if causal else 'full'}, heads of 128",
        xlabel="tokens",
        ylabel="TFLOP/s",
        ylim=(0, 800),
    )


def draw_ratios(axes: Axes, study: Study, base: str, other: str) -> None:
    points = study.having(base, other)
    axes.scatter(
        [point.time(base) for point in points], [point.ratio(base, other) for point in points], s=9, alpha=0.7
    )
    axes.axhline(1, color="black", linewidth=0.8)
    name = side_name(base).strip("`")
    axes.set(
        xscale="log", yscale="log", title=f"{other} / {name}", xlabel=f"{name}, µs", ylabel="ratio of times"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    minor = "25" if axes.get_ylim()[1] > 10 * axes.get_ylim()[0] else "123456789"
    axes.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" if f"{value:.0e}"[0] in minor else "")


def draw_all(study: Study, serving: Study) -> None:
    figures = {
        name: Figure(figsize=(10, 4), layout="constrained") for name in ["matmul", "attention", *RATIOS]
    }
    for axes, causal in zip(figures["attention"].subplots(1, 2), (True, False), strict=True):
        draw_attention(axes, serving, causal)
    axes.legend(frameon=False, fontsize=8, reverse=True, loc="upper left", bbox_to_anchor=(1, 1))
    for i, pattern in enumerate(("gemm_f32", "gemm_bf16")):
        draw_ladder(figures["matmul"].add_subplot(1, 2, i + 1), study, pattern)
    for name, pairs in RATIOS.items():
        for axes, (base, other) in zip(figures[name].subplots(1, 2, sharey=True), pairs, strict=True):
            draw_ratios(axes, study, base, other)
    for name, figure in figures.items():
        figure.savefig(DOCS / f"{name}.svg", metadata={"Date": None, "Creator": None})
