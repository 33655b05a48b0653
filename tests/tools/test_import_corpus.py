"""`import-corpus`, on small checkouts of the tests' own."""

import json
import re

import pytest
from checkouts import DEVICE, DOUBLE, DOUBLE_INPUTS, NORM, TOKEN_INPUTS, TOKENS, add_region, norm_inputs
from harness import QUICK

IMPORT = ("import-corpus", "checkout", "--out", "corpus")


@pytest.fixture
def checkout(project):
    return project.folder / "checkout"


def imported(project, name):
    return json.loads((project.corpus / name / "pattern.json").read_text())


def at(pattern, point, formula):
    values = (pattern["points"] | pattern.get("checks", {}))[point]
    return (
        [at(pattern, point, item) for item in formula]
        if isinstance(formula, list)
        else eval(str(formula), dict(values))
    )


def statuses(project, *flags, code=0):
    return {one["name"]: one["status"] for one in project.json(*IMPORT, *flags, code=code)["patterns"]}


def test_points_keep_their_names_layouts_and_models(project, checkout):
    add_region(checkout, "norm", NORM, norm_inputs(32, 48, 14), norm_inputs(64, 80, 7))
    assert statuses(project) == {"norm": "written"}
    pattern = imported(project, "norm")
    image = pattern["inputs"]["arg0_1"]
    assert [at(pattern, "p0", image[key]) for key in ("shape", "strides")] == [
        [32, 48, 14, 14],
        [9408, 1, 672, 48],
    ]
    assert [at(pattern, "p1", image[key]) for key in ("shape", "strides")] == [
        [64, 80, 7, 7],
        [3920, 1, 560, 80],
    ]
    assert pattern["models"] == {"p0": {"net": 1}, "p1": {"net": 2}}
    assert pattern["outputs"] == ["convert", "permute", "copy_"]
    (listed,) = project.json("list")["patterns"]
    assert (listed["family"], listed["points"], listed["checks"]) == ("reduction", ["p0", "p1"], ["small"])


def test_only_what_meets_a_root_is_made_positive(project, checkout):
    add_region(checkout, "norm", NORM, norm_inputs(32, 48, 14))
    project.run(*IMPORT)
    fills = {name: spec.get("fill") for name, spec in imported(project, "norm")["inputs"].items()}
    assert fills == {"arg0_1": None, "arg1_1": "uniform(0.5, 1.5)", "arg2_1": None}


def test_a_check_is_small_and_the_gate_bites_there(project, checkout):
    add_region(checkout, "norm", NORM, norm_inputs(32, 48, 14))
    add_region(checkout, "tokens", TOKENS, TOKEN_INPUTS)
    project.run(*IMPORT)
    results = project.results("sweep", "--device", "host", "--port", "generic", "--seed", 1, *QUICK)
    assert [(one["point"], one["status"], one["flags"]) for one in results] == [("small", "ok", [])] * 2
    assert all(one["bytes_written"] < 200_000 for one in results)


def test_a_gather_reads_only_its_rows_and_drawn_seeds_become_an_input(project, checkout):
    add_region(checkout, "tokens", TOKENS, TOKEN_INPUTS)
    project.run(*IMPORT)
    pattern = imported(project, "tokens")
    assert at(pattern, "p0", pattern["bytes_read"]) == 512 * 96 * 4 + 512 * 8 + 3 * 8
    assert pattern["inputs"]["inductor_seeds"]["shape"] == [3]
    bound = re.fullmatch(r"index\((.*)\)", pattern["inputs"]["arg1_1"]["fill"])[1]
    assert at(pattern, "p0", bound) == 5000
    assert at(pattern, "small", bound) == at(pattern, "small", pattern["inputs"]["arg0_1"]["shape"][0]) < 100


def test_rank_and_dtype_may_change_from_point_to_point(project, checkout):
    add_region(checkout, "double", DOUBLE, DOUBLE_INPUTS, [[[3, 4, 5], "bf16"], ["S", [6, 10]]])
    project.run(*IMPORT)
    pattern = imported(project, "double")
    spec = pattern["inputs"]["arg0_1"]
    assert [at(pattern, "p1", spec[key]) for key in ("dtype", "shape")] == ["bf16", [3, 4, 5]]


def test_inputs_that_share_a_storage_get_no_check(project, checkout):
    forward = "\ndef forward(self, a, b):\n    add = torch.ops.aten.add.Tensor(a, b)\n    return add\n"
    halves = [[[9, 7], "f32", {"st": [14, 1], "off": offset, "alias": 0}] for offset in (0, 7)]
    add_region(checkout, "halves", forward, halves)
    project.run(*IMPORT)
    pattern = imported(project, "halves")
    assert "checks" not in pattern
    assert (pattern["inputs"]["b"]["offset"], pattern["inputs"]["b"]["storage"]) == (
        7,
        pattern["inputs"]["a"]["storage"],
    )
    assert project.json("list")["patterns"][0]["checks"] == []


def test_an_output_that_is_constant_by_its_nature_is_ok(project, checkout):
    line = f"full = torch.ops.aten.full.default(size, 0, {DEVICE})"
    forward = f"\ndef forward(self, size):\n    {line}\n    return full\n"
    add_region(checkout, "zeros", forward, [["S", [64, 100]]])
    project.run(*IMPORT)
    (result,) = project.results("check", "--device", "host", "--port", "generic")
    assert (result["status"], result["flags"]) == ("ok", [])


@pytest.mark.parametrize(
    ("old", "new", "inputs", "reason"),
    [
        ("aten.mul.Tensor", "aten.lgamma.default", DOUBLE_INPUTS, r"repro.py:5: unknown function 'lgamma'"),
        (
            "aten.mul.Tensor",
            "prims.div.default",
            DOUBLE_INPUTS,
            r"repro.py:5: torch.ops.prims.div.default is no operator",
        ),
        (
            "(arg0_1, 2)",
            "(arg0_1, os.system('true'))",
            DOUBLE_INPUTS,
            r"repro.py:5: os.system is no operator",
        ),
        (
            'mul: "f32',
            'mul: "f16',
            DOUBLE_INPUTS,
            r"PyTorch made 'mul' f16\[40, 50\], but the reference makes it f32",
        ),
        ("return view", "return None", DOUBLE_INPUTS, r"repro.py:7: forward\(\) returns None"),
        ("def forward", "def backward", DOUBLE_INPUTS, "there is no 'def forward"),
        (
            "aten.mul.Tensor(arg0_1, 2)",
            "prims.convert_element_type.default(arg0_1, torch.complex64)",
            DOUBLE_INPUTS,
            "can only be an output",
        ),
        (
            "",
            "",
            [[[40, 50], "f32"], ["S", [2001]]],
            r"repro.py:6: .*cannot hold 2000 elements \(at point 'p1'\)",
        ),
        ("", "", [[[40, 50], "f32"]], r"shapes.json:\d+: the point has 1 input, but forward\(\) takes 2"),
        ("", "", [[[40, "s0"], "f32"], ["S", [-1]]], "'s0' is symbolic"),
        ("", "", [[[40, 50], "f8e5m2"], ["S", [-1]]], "nothing is computed in f8e5m2"),
        ("", "", [[[40, 50], "c64"], ["S", [-1]]], "cannot have the dtype 'c64'"),
        ("", "", [[[40, 50], "i64", {"gen": ["perm", 50]}], ["S", [-1]]], "permutes each row"),
        ("", "", [[], ["S", [-1]]], "needs at least 1 item"),
    ],
)
def test_what_cannot_be_converted_is_listed_and_not_written(project, checkout, old, new, inputs, reason):
    add_region(checkout, "bad", DOUBLE.replace(old, new), DOUBLE_INPUTS, inputs)
    add_region(checkout, "good", DOUBLE, DOUBLE_INPUTS)
    assert re.search(f"^bad +.*{reason}", project.run(*IMPORT, code=1).stdout, re.MULTILINE)
    assert [folder.name for folder in project.corpus.iterdir()] == ["good"]


def test_an_edited_pattern_is_kept_unless_forced(project, checkout):
    add_region(checkout, "double", DOUBLE, DOUBLE_INPUTS)
    assert [statuses(project), statuses(project)] == [{"double": "written"}, {"double": "unchanged"}]
    file = project.corpus / "double/pattern.json"
    original, edited = file.read_text(), file.read_text().replace("reduction", "mine")
    file.write_text(edited)
    assert "--force replaces it" in project.run(*IMPORT, code=2).stdout
    assert file.read_text() == edited
    project.run(*IMPORT, "--force")
    assert file.read_text() == original


def test_a_models_name_stays_text(project, checkout):
    file, name = add_region(checkout, "double", DOUBLE, DOUBLE_INPUTS) / "shapes.json", 'a"},\n"b\\'
    file.write_text(file.read_text().replace('"net"', json.dumps(name)))
    project.run(*IMPORT)
    assert imported(project, "double")["models"] == {"p0": {name: 1}}


def test_a_wrong_checkout_or_name_is_an_error(project, checkout):
    assert "there is no repros/canonical, KernelBench, definitions" in project.run(*IMPORT, code=2).stderr
    add_region(checkout, "double", DOUBLE, DOUBLE_INPUTS)
    add_region(checkout, "other", DOUBLE, DOUBLE_INPUTS)
    assert "matches 'triple'" in project.run(*IMPORT, "triple", code=2).stderr
    assert statuses(project, "d*") == {"double": "written"}


def test_an_oracle_becomes_a_port_that_changes_with_the_checkout(project, checkout):
    folder = add_region(checkout, "double", DOUBLE, DOUBLE_INPUTS, oracle="BLOCK = 64\n")
    (checkout / "repros_cutile/canonical/double").mkdir(parents=True)
    (checkout / "repros_cutile/canonical/double/oracle.py").write_text("")
    project.run(*IMPORT, "--with-ports")
    assert project.json("list")["patterns"][0]["ports"] == ["cutile", "triton"]

    def source_hash():
        (result,) = project.results("check", "--device", "host", "--port", "triton", code=2)
        return result["source_hash"]

    before = source_hash()
    (folder / "oracle.py").write_text("BLOCK = 128\n")
    assert source_hash() != before
