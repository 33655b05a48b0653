"""The corpus that isokern comes with."""

import json
import re

import corpus_page
import pytest
from harness import ROOT, needs

PATTERNS = ROOT / "corpus/patterns"
CUDA_PORTS = {
    (path.parent.name, path.stem): path.read_text()
    for path in PATTERNS.glob("*/*.cu")
    if path.stem != "cutlass"
}
EVERY_CUDA_PORT = [word for port in {port for _, port in CUDA_PORTS} for word in ("--port", port)]


def failures(results):
    failed = [one for one in results if one["status"] not in ("ok", "unsupported")]
    return [" ".join(one[key] for key in ("pattern", "point", "port", "reason")) for one in failed]


def passing(results):
    return {(one["pattern"], one["port"]) for one in results if one["status"] == "ok"}


def test_every_pattern_has_the_standard_ports_and_its_line_in_the_manual(project):
    patterns = project.json("list")["patterns"]
    lacking = {one["name"]: set(corpus_page.STANDARD_PORTS) - set(one["ports"]) for one in patterns}
    assert {name: ports for name, ports in lacking.items() if ports} == {
        "decoder_layer": {"triton", "cutile"}
    }
    assert len([one for one in patterns if one["family"] not in ("matmul", "decode")]) >= 60
    assert (ROOT / "docs/corpus.md").read_text() == corpus_page.page(), "run 'make docs'"


def test_every_cuda_port_compiles_for_hopper_at_every_point_without_spills(project):
    built = project.results("build", "--arch", "sm_90", *EVERY_CUDA_PORT)
    assert (failures(built), passing(built)) == ([], set(CUDA_PORTS))
    points = {
        path.parent.name: json.loads(path.read_text())["points"] for path in PATTERNS.glob("*/pattern.json")
    }
    # A check is not timed on a GPU, and a large tile may well spill for a product of one element.
    timed = [one for one in built if one["point"] in points[one["pattern"]]]
    # One launch holds only a small model's weights.
    assert {(one["port"], one["point"]) for one in timed if one["status"] != "ok"} == {
        ("persistent", "llama_8b_1k"),
        ("persistent", "llama_8b_8k"),
    }
    assert [one for one in timed if any(kernel["spill_bytes"] for kernel in one["kernels"])] == []


def test_the_cuda_ports_compile_for_turing_or_say_what_they_need(project):
    built = project.results("build", "--arch", "sm_75", "--point", "ragged", *EVERY_CUDA_PORT)
    assert failures(built) == []
    assert {one["reason"] for one in built if one["status"] != "ok"} <= {
        "requires ARCH >= 80",
        "requires ARCH >= 90",
        "requires sm_90a, and the device is sm_75",
    }


@pytest.mark.parametrize("arch", ["sm_80", "sm_120"])
def test_every_tuned_port_builds_beyond_hopper_at_every_point(project, arch):
    built = project.results("build", "--arch", arch, "--port", "tuned")
    assert [(one["pattern"], one["point"], one["reason"]) for one in built if one["status"] != "ok"] == []


@pytest.mark.parametrize("arch", ["sm_75", "sm_120"])
@pytest.mark.parametrize(
    ("pattern", "point"), [("cross_entropy", "gpt2"), ("residual_chain_sums", "past_a_tile")]
)
def test_a_plan_keeps_within_the_devices_clusters_and_shared_memory(project, pattern, point, arch):
    (built,) = project.results("build", pattern, "--arch", arch, "--point", point, "--port", "tuned")
    assert built["status"] == "ok"


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("histogram", {"T": "i32", "N": 30011, "BINS": 120_001}),
        ("batch_norm_relu_nhwc", {"B": 2, "C": 1621, "H": 3, "W": 1}),
    ],
)
def test_tuned_takes_what_is_too_wide_for_one_block(project, device, name, sizes):
    pattern = json.loads((PATTERNS / name / "pattern.json").read_text()) | {"checks": {"wide": sizes}}
    project.add(name, pattern, tuned=(PATTERNS / name / "tuned.cu").read_text())
    (result,) = project.results("check", "--device", device, "--port", "tuned", "--point", "wide")
    assert result["status"] == "ok"


@pytest.mark.parametrize("compiler", ["nvcc", "clang"])
def test_the_tuned_ports_compile_with_the_other_compilers(project, compiler):
    needs(compiler)
    listed = project.json("list")["patterns"]
    points = [word for pattern in listed for word in ("--point", pattern["points"][-1])]
    built = project.results("build", "--arch", "sm_90", "--port", f"tuned@{compiler}", *points)
    assert {one["status"] for one in built} == {"ok"}
    assert len(passing(built)) == len(listed)


@pytest.mark.parametrize(
    ("pattern", "point"), [("gemm_bf16", "n4096"), ("cross_entropy", "gpt2"), ("cdist", "sift_kmeans")]
)
def test_clang_keeps_the_large_helpers_arrays_in_registers(project, pattern, point):
    needs("clang")
    ptx = project.run(
        "show", pattern, "--point", point, "--port", "tuned@clang", "--ptx", "--arch", "sm_90"
    ).stdout
    assert (".entry" in ptx, "call.uni" in ptx, "local_depot" in ptx) == (True, False, False)


def test_every_cuda_port_passes_the_gate(project, device):
    devices = "host,host" if device == "host" else device
    done = project.results("check", "--device", devices, "--seed", 1, "--port", "generic", *EVERY_CUDA_PORT)
    needs_hopper = {
        port for port, source in CUDA_PORTS.items() if re.search(r"//@ (gpu_only|arch)\(", source)
    }
    generic = {(pattern, "generic") for pattern, _ in CUDA_PORTS}
    assert failures(done) == []
    assert passing(done) == generic | set(CUDA_PORTS) - (needs_hopper if device == "host" else set())


def test_python_ports_are_unsupported_on_the_host(project):
    done = project.results(
        "check", "softmax", "--device", "host", "--port", "triton", "--port", "cutile", "--torch", code=2
    )
    assert {(result["status"], result["reason"]) for result in done} == {
        ("unsupported", "runs only on a GPU")
    }
