"""One-pass variances, where an element that the pivot is taken from is far from all the others."""

import json
import shutil
import struct

import pytest
from harness import ROOT

HEIGHT = 1023


def lone_values(shape, places):
    data = bytearray(4 * shape[1] * shape[2] * shape[3])
    for place, value in zip(places, (1234.567, -77.7), strict=True):
        struct.pack_into("<f", data, 4 * place, value)
    header = json.dumps({"x": {"dtype": "F32", "shape": shape, "data_offsets": [0, len(data)]}}).encode()
    return struct.pack("<Q", len(header)) + header + data


@pytest.mark.parametrize(("layout", "width"), [("nchw", 256), ("nchw", 255), ("nhwc", 256)])
def test_a_lone_value_does_not_cancel_a_channels_variance(project, layout, width):
    name = f"batch_norm_stats_{layout}"
    folder = shutil.copytree(ROOT / "corpus/patterns" / name, project.folder / "sparse" / name)
    pixels = HEIGHT * width
    if layout == "nchw":
        stored = lone_values([1, 2, HEIGHT, width], [0, pixels])
    else:
        stored = lone_values([1, HEIGHT, width, 2], [pixels // 8 * 2, pixels // 8 * 2 + 1])
    (folder / "x.safetensors").write_bytes(stored)
    pattern = json.loads((folder / "pattern.json").read_text())
    pattern["inputs"]["x"] |= {"fill": "file('x.safetensors', 'x')", "stress": False}
    sizes = {"B": 1, "C": 2, "H": HEIGHT, "W": width, "T": "f32"}
    pattern |= {"points": {"timed": sizes}, "checks": {"checked": sizes}}
    (folder / "pattern.json").write_text(json.dumps(pattern))
    chosen = ("--corpus", "sparse", "--port", "tuned", "--device", "host", "--sms", 1)
    assert [one["status"] for one in project.results("check", *chosen)] == ["ok"]
