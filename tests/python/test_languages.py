"""The optional languages, compiled with no GPU and, where there is one, gated."""

import re
import shutil

import harness
import pytest
from harness import ROOT, SCALE, needs

FIVE = {"bias_gelu", "neighbor_aggregation", "softmax", "layer_norm_backward", "transpose"}
PORTED = {
    **dict.fromkeys(["gluon", "tilelang", "cute", "helion"], FIVE | {"gemm_bf16", "attention"}),
    "rust": FIVE,
    "cutlass": {"gemm_bf16"},
}
BUILD = ("build", "--arch", "sm_90")
SMALL = SCALE | {"points": {"large": {"N": 4096}}}


@pytest.fixture(params=PORTED)
def language(request):
    needs(request.param)
    return request.param


def scaffold(project, language, name="mine"):
    made = project.run("new", "--corpus", "corpus", "scale", name, "--language", language)
    return project.folder / made.stdout.strip()


def test_its_ports_build_at_every_point(project, language):
    results = project.results(*BUILD, "--port", language)
    assert {one["pattern"] for one in results if one["status"] == "ok"} == PORTED[language]
    assert {one["compiler"] for one in results} == {language}
    # Helion cannot index a tensor of one element, as those of its ports say.
    others = [one for one in results if (language, one["point"]) != ("helion", "one")]
    assert [(one["pattern"], one["point"], one["reason"]) for one in others if one["status"] != "ok"] == []


@pytest.mark.parametrize("language", ["cute", "helion"])
def test_the_shapes_that_host_code_is_compiled_for_count_as_fixed(project, language):
    needs(language)
    project.run(*BUILD, "softmax", "--point", "context_1k", "--port", language, "--name", "built")
    assert project.results("export", "built")[0]["fixed_sizes"] == ["M", "N"]


def test_its_ports_pass_the_gate(project, language, gpu):
    results = project.results("check", "--device", gpu, "--port", language)
    assert {one["pattern"] for one in results if one["status"] == "ok"} == PORTED[language]


def test_its_machine_code_is_shown_and_has_wide_accesses(project, language):
    needs("nvdisasm")
    pattern, point, wanted = ("softmax", "context_1k", r"LDG\S*\.128")
    if language == "cutlass":
        pattern, point, wanted = ("gemm_bf16", "n4096", "UTMALDG")
    shown = project.run("show", pattern, "--point", point, "--port", language, "--sass", "--arch", "sm_90")
    assert re.search(wanted, shown.stdout)


def test_a_new_port_builds_and_a_fault_is_told_with_its_line(project, language):
    good = scaffold(project.add("scale", SMALL), language)
    lines = good.read_text().splitlines()
    number = next(number for number, line in enumerate(lines) if "Write " in line)
    indent = re.match(" *", lines[number])[0]
    lines.insert(number, indent + "undefined_name()" + ("" if good.suffix == ".py" else ";"))
    good.with_stem("broken").write_text("\n".join(lines))
    results = project.by_port(*BUILD, "--point", "large", code=1)
    assert (results["mine"]["compiler"], results["mine"]["status"]) == (language, "ok")
    assert results["broken"]["status"] == "compile_error"
    assert re.search(
        rf"broken{good.suffix}[:(]{number + 1}\b.*undefined_name", results["broken"]["reason"], re.S
    )


def test_the_cache_serves_a_machine_without_it_which_is_told_how_to_get_it(project, language, monkeypatch):
    good = scaffold(project.add("scale", SMALL), language)
    arguments = (*BUILD, "--point", "large", "--port", "mine")
    built = project.by_port(*arguments)["mine"]

    bare = project.folder / "bare"
    (bare / "bin").mkdir(parents=True)
    for folder in ("corpus", "python"):
        (bare / folder).symlink_to(ROOT / folder)
    monkeypatch.setattr(harness, "ISOKERN", shutil.copy(harness.ISOKERN, bare / "bin"))
    project.environment |= {"XDG_DATA_HOME": str(bare), "ISOKERN_PYTHON": "/nonexistent", "PATH": str(bare)}
    assert project.by_port(*arguments)["mine"]["kernels"] == built["kernels"]
    good.write_text(good.read_text().replace("tune(", "tune(64, "))
    missing = project.by_port(*arguments, code=2)["mine"]
    assert missing["status"] == "unsupported"
    assert f"isokern setup {language}" in missing["reason"]


def test_it_is_unsupported_on_the_host(project, language):
    results = project.results("check", min(PORTED[language]), "--device", "host", "--port", language, code=2)
    assert {one["status"] for one in results} == {"unsupported"}


OWN_DESCRIPTORS = """#@ compiler(triton)
#@ launch(k, grid=N // 1024, args=[x, y], constants=dict(ROWS=N // 64))
import triton
import triton.language as tl


@triton.jit
def k(x, y, ROWS: tl.constexpr):
    source = tl.make_tensor_descriptor(x, [ROWS, 64], [64, 1], [16, 64])
    target = tl.make_tensor_descriptor(y, [ROWS, 64], [64, 1], [16, 64])
    target.store([16 * tl.program_id(0), 0], 3 * source.load([16 * tl.program_id(0), 0]))
"""


def test_a_triton_kernel_may_make_its_own_descriptors(project, gpu):
    project.add("scale", SCALE | {"checks": {"small": {"N": 4096}}}, **{"own.py": OWN_DESCRIPTORS})
    assert project.by_port("check", "--device", gpu, "--point", "small")["own"]["status"] == "ok"


def test_rust_keeps_within_the_registers_of_its_block(project):
    needs("rust")
    arguments = ("layer_norm_backward", "neighbor_aggregation", "--port", "rust")
    results = {one["point"]: one["kernels"][0] for one in project.results(*BUILD, *arguments)}
    assert results["opt_13b"]["registers"] <= 65536 // 512
    assert results["degree_16"]["local_bytes"] == 0


def test_an_edit_to_a_rust_module_is_compiled(project):
    needs("rust")
    port = scaffold(project.add("scale", SMALL), "rust")
    written = "unsafe { *y.add(i) = _factor::FACTOR * *x.add(i) };"
    source = port.read_text().replace("mod gpu;", "mod gpu;\nmod _factor;")
    port.write_text(source.replace("// Write *y.add(i) here.", written))
    for factor, bits in (("3.0", "0f40400000"), ("5.0", "0f40A00000")):
        port.with_stem("_factor").write_text(f"pub const FACTOR: f32 = {factor};")
        assert bits in project.run("show", "scale", "--port", "mine", "--ptx", "--arch", "sm_90").stdout
