"""The manual's plots, from docs/results.csv."""

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from study import DOCS, Study

# Text stays text, and the same figures give the same file.
rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "isokern", "font.size": 9})
rcParams.update({"axes.spines.top": False, "axes.spines.right": False})


def draw_ladder(axes: Axes, study: Study, pattern: str) -> None:
    squares = [point for point in study.points if point.pattern == pattern and point.name[1:].isdigit()]
    sizes = [int(point.name[1:]) for point in squares]
    ports = set(squares[-1].us) - {"floor", "eager", "compile", "generic"}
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


def draw_ratios(axes: Axes, study: Study, base: str, other: str) -> None:
    points = study.having(base, other)
    axes.scatter(
        [point.us[base] for point in points], [point.ratio(base, other) for point in points], s=9, alpha=0.7
    )
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(
        xscale="log", yscale="log", title=f"{other} / {base}", xlabel=f"{base}, µs", ylabel="ratio of times"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" if f"{value:.0e}"[0] in "25" else "")


def draw_all(study: Study) -> None:
    ladders, ratios = (Figure(figsize=(10, 4), layout="constrained") for _ in range(2))
    for i, pattern in enumerate(("gemm_f32", "gemm_bf16")):
        draw_ladder(ladders.add_subplot(1, 2, i + 1), study, pattern)
    for i, (base, other) in enumerate((("compile", "tuned"), ("triton", "cutile"))):
        draw_ratios(ratios.add_subplot(1, 2, i + 1), study, base, other)
    for name, figure in (("matmul", ladders), ("results", ratios)):
        figure.savefig(DOCS / f"{name}.svg", metadata={"Date": None, "Creator": None})
