"""The corpus that isokern comes with."""

from harness import ROOT, components


def files(suffix):
    return {(path.parent.name, path.stem) for path in ROOT.glob(f"corpus/patterns/*/*{suffix}")}


def test_every_cuda_port_compiles_for_hopper_without_spills(project):
    ports = [word for port in {port for _, port in files(".cu")} for word in ("--port", port)]
    compilers = [name for name in ("nvrtc", "nvcc", "clang") if components()[name]]
    points = [
        word for pattern in project.json("list")["patterns"] for word in ("--point", pattern["points"][0])
    ]
    built = project.results("build", "--arch", "sm_90", *ports)
    assert {(result["pattern"], result["port"]) for result in built} == files(".cu")
    built += project.results("build", "--arch", "sm_90", *ports, *points, "--compiler", ",".join(compilers))
    assert {result["status"] for result in built} == {"ok"}
    assert {kernel["spill_bytes"] for result in built for kernel in result["kernels"]} == {0}


def test_every_cuda_port_passes_the_gate(project, device):
    ports = [word for port in {port for _, port in files(".cu")} for word in ("--port", port)]
    done = project.results("check", "--device", device, "--seed", 1, *ports)
    assert {result["status"] for result in done} == {"ok"}
    assert {(result["pattern"], result["port"]) for result in done} == files(".cu")


def test_python_ports_are_unsupported_on_the_host(project):
    done = project.results("check", "--device", "host", "--port", "triton", "--port", "cutile", "--torch")
    assert {(result["status"], result["reason"]) for result in done} == {
        ("unsupported", "runs only on a GPU")
    }
