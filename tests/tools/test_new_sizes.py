"""The benchmark that draws new sizes."""

import json
import random

import new_sizes
from harness import ISOKERN, ROOT

PATTERNS = ROOT / "corpus/patterns"


def drawn(name):
    pattern = json.loads((PATTERNS / name / "pattern.json").read_text())
    return [new_sizes.draw_point(pattern, random.Random(seed)) for seed in range(100)]


def test_sizes_are_new_and_keep_what_the_pattern_demands():
    assert drawn("softmax") == drawn("softmax")
    assert {point["N"] % 2 for point in drawn("softmax")} == {0, 1}
    assert len({point["K"] for point in drawn("gemm_bf16")}) > 50
    assert {point["K"] % 8 for point in drawn("gemm_bf16")} == {0}
    assert {point["D"] for point in drawn("decode_attention")} == {64, 128}


def test_it_lists_the_points_that_are_behind(project, capsys):
    bench = new_sizes.Bench(ISOKERN, project.folder)
    for name in ("group_norm", "softmax"):
        bench.add(PATTERNS / name, seed=1)
    times = {"group_norm": (10, 12, 15), "softmax": (10, 5, 5.2)}
    rows = [
        f"{name},drawn,{port},{us},ok"
        for name in times
        for port, us in zip(("eager", "compile", "tuned"), times[name], strict=True)
    ]
    (project.folder / "times.csv").write_text("\n".join(["pattern,point,port,kernel_us,status", *rows]))
    project.run("import", "times.csv")
    bench.list_cliffs("PyTorch", {"eager", "compile"})
    assert capsys.readouterr().out.splitlines() == [
        "Over PyTorch: geomean 1.25, median 1.27.",
        f"  1.50x eager: group_norm ({bench.sizes_of('group_norm')})",
    ]


def test_a_quick_run_keeps_one_check_and_every_written_port(project):
    bench = new_sizes.Bench(ISOKERN, project.folder, is_quick=True)
    bench.add(PATTERNS / "gemm_f32", seed=1)
    assert len(json.loads((bench.corpus / "gemm_f32/pattern.json").read_text())["checks"]) == 1
    chosen = set(bench.series_and_timing())
    assert {"tuned", "warp_tiles", "cutile", "cublas", "compile_tuned"} <= chosen
    assert not {"_rungs", "pattern", "auto_cuda"} & chosen
