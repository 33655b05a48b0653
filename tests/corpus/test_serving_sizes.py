"""The attention and serving ports at sizes too large for the host, and unlike their points."""

import json
import shutil

import pytest
from harness import ROOT

# In the order of each pattern's names.
SIZES = {
    "attention": {
        "many_short": [40, 6, 2, 100, 64, 0],
        "several_sections": [75, 3, 3, 333, 128, 1],
    },
    "attention_backward": {"ragged_groups": [3, 6, 2, 333, 64, 1], "full": [5, 3, 3, 200, 128, 0]},
    "paged_attention": {"many_short": [300, 3, 5, 128, 200, 16, 1], "one_long": [1, 1, 3, 64, 50001, 128, 2]},
    "gemm_fp8": {"wide": [2100, 4104, 384], "split": [60, 520, 4096]},
    "grouped_gemm": {"mostly_empty": [5000, 300, 200, 136, 3], "two_bands": [4500, 2, 520, 64, 0]},
    "moe_layer": {"ragged": [301, 3, 5, 264, 200]},
    "gemm_int4": {"ragged": [13, 6008, 1152], "split": [50, 136, 2304], "two_waves": [3, 60000, 256]},
    "gemv_fp4": {"long_rows": [70, 17440], "many_rows": [17003, 96]},
    "top_p_sampling": {"odd": ["f32", 3, 50257], "many": ["bf16", 150, 5003]},
}


@pytest.mark.parametrize("name", SIZES)
def test_tuned_and_triton_pass(project, gpu, name):
    file = shutil.copytree(ROOT / "corpus/patterns" / name, project.corpus / name) / "pattern.json"
    pattern = json.loads(file.read_text())
    names = next(iter(pattern["points"].values()))
    points = {f"{point}_point": dict(zip(names, sizes, strict=True)) for point, sizes in SIZES[name].items()}
    file.write_text(json.dumps(pattern | {"points": points}))
    results = project.results(
        "check", "--device", gpu, "--point", "*_point", "--port", "tuned", "--port", "triton"
    )
    assert [one["status"] for one in results] == ["ok"] * 2 * len(points)
