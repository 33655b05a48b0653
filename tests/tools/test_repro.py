"""`export --repro`: the program is built and run, against a stand-in for the driver or on a GPU."""

import os
import re
import subprocess

import pytest
from harness import ROOT, SCALE, needs, scale_port

TOOLKIT = subprocess.check_output([ROOT / "tools/setup/cuda.sh"], text=True).strip()
UNIFORM = SCALE | {"inputs": {"x": {"dtype": "f32", "shape": ["N"], "offset": 3, "fill": "uniform(1, 3)"}}}
RAGGED = ("--pattern", "scale", "--port", "a", "--point", "ragged")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    source = ROOT / "tests/support/stand_ins/launches.c"
    subprocess.run(
        ["gcc", "-shared", "-fPIC", f"-I{TOOLKIT}/include", source, "-o", folder / "libcuda.so.1"], check=True
    )
    return folder


def run_repro(folder, driver=None):
    libraries = {"LD_LIBRARY_PATH": str(driver), "LDFLAGS": f"-L{driver}"} if driver else {}
    command = ["make", "--silent", "run", f"CUDA={TOOLKIT}"]
    return subprocess.check_output(command, cwd=folder, env=os.environ | libraries, text=True)


def sum_of(name, printed):
    return float(re.search(rf"^{name}:.* sum (\S+),", printed, re.MULTILINE)[1])


def export(project, *arguments, code=0):
    corpus = ["--corpus", "corpus"] if project.corpus.exists() else []
    return project.run("export", *arguments, "--repro", "bug", *corpus, code=code)


def test_it_launches_the_port_on_inputs_of_the_patterns_fill(project, driver):
    project.add(
        "scale",
        UNIFORM,
        a=scale_port(before='#include "own.cuh"'),
        **{"own.cuh": "#include <isokern/math.cuh>"},
    )
    export(project, *RAGGED, "--arch", "sm_90")
    printed = run_repro(project.folder / "bug", driver)
    assert "launch k 8 x 128" in printed and printed.endswith("250.00 us\n")
    assert sum_of("y", printed) == pytest.approx(3 * 2 * 1001, rel=0.03)
    sources = {
        str(path.relative_to(project.folder / "bug/source"))
        for path in project.folder.glob("bug/source/**/*.*")
    }
    assert sources == {"port.cu", "own.cuh", "isokern/math.cuh"}


def test_it_runs_on_a_gpu(project, gpu):
    export(project.add("scale", UNIFORM, a=scale_port()), *RAGGED)
    assert sum_of("y", run_repro(project.folder / "bug")) == pytest.approx(3 * 2 * 1001, rel=0.03)


def test_every_dtype_and_fill_is_drawn_as_the_pattern_says(project, driver):
    sums = {
        ("bf16", "constant(-2.5)"): -250,
        ("f16", "constant(0.375)"): 37.5,
        ("f64", "constant(1e300)"): 1e302,
        ("i8", "constant(-3)"): -300,
        ("u8", "constant(200)"): 20000,
        ("bool", "bernoulli(1)"): 100,
        ("i64", "permutation()"): 4950,
        ("i32", "index(1)"): 0,
        ("i16", "lengths(200)"): 10100,
    }
    inputs = {f"x{i}": {"dtype": dtype, "shape": [100], "fill": fill} for i, (dtype, fill) in enumerate(sums)}
    outputs = [f"y{i}" for i in range(len(sums))]
    copies = "".join(f"//@ copy(y{i}, x{i})\n" for i in range(len(sums)))
    source = f'{copies}//@ launch(nothing, grid=1, block=32)\nextern "C" __global__ void nothing() {{}}'
    pattern = SCALE | {
        "inputs": inputs,
        "reference": [f"y{i} = clone(x{i})" for i in range(len(sums))],
        "outputs": outputs,
    }
    export(project.add("scale", pattern, a=source), *RAGGED, "--arch", "sm_90")
    printed = run_repro(project.folder / "bug", driver)
    assert [sum_of(name, printed) for name in outputs] == pytest.approx(list(sums.values()))


def test_a_product_gets_its_tensor_maps(project, driver):
    export(project, "--pattern", "gemm_bf16", "--port", "tuned", "--point", "n1024", "--arch", "sm_90")
    assert "map 1024 x 1024, 2048 bytes apart, box " in run_repro(project.folder / "bug", driver)


def test_its_source_compiles_without_isokern(project):
    needs("nvcc")
    export(project, "--pattern", "softmax", "--port", "auto_cuda", "--arch", "sm_90")
    (command,) = re.findall(r"^    (nvcc .*)", (project.folder / "bug/README.md").read_text(), re.MULTILINE)
    (project.folder / "bug/kernel1.cubin").unlink()
    path = os.pathsep.join([f"{TOOLKIT}/bin", f"{ROOT}/.deps/extras/cuda/bin", os.environ["PATH"]])
    subprocess.run(command.split(), cwd=project.folder / "bug", env=os.environ | {"PATH": path}, check=True)
    assert (project.folder / "bug/kernel1.cubin").exists()


def test_with_a_run_it_is_the_binary_of_that_run_or_nothing(project):
    project.add("scale", SCALE, a=scale_port()).run("build", "--arch", "sm_80", "--name", "before")
    project.add("scale", SCALE, a=scale_port("y[i] = x[i];"))
    assert "no longer compiles to the binary of 'before'" in export(project, "before", *RAGGED, code=2).stderr
    export(project.add("scale", SCALE, a=scale_port()), "before", *RAGGED)
    assert "Compiled for sm_80" in (project.folder / "bug/README.md").read_text()
    assert "is not empty" in export(project, "before", *RAGGED, code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--pattern", "softmax"], "takes one --port"),
        (["--port", "tuned", "--pattern", "gelu*"], "takes one pattern"),
    ],
)
def test_it_is_of_one_port_at_one_point(project, arguments, message):
    assert message in export(project, *arguments, code=2).stderr
    assert not (project.folder / "bug").exists()
