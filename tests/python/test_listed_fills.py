"""The fills lengths(), routes() and file(), and the bytes that follow them."""

import json
import struct
import tarfile
from collections import Counter

import pytest

torch = pytest.importorskip("torch")

import dumped  # noqa: E402

STORED = {
    "BOOL": torch.bool,
    "U8": torch.uint8,
    "I16": torch.int16,
    "I64": torch.int64,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F64": torch.float64,
}


def safetensors(values, stored="I64"):
    data = bytes(torch.tensor(values, dtype=STORED[stored]).flatten().view(torch.uint8).tolist())
    shape = list(torch.tensor(values).shape)
    entry = {"dtype": stored, "shape": shape, "data_offsets": [3, 3 + len(data)]}
    before = {"dtype": "U8", "shape": [3], "data_offsets": [0, 3]}
    header = json.dumps({"__metadata__": {"format": "pt"}, "before": before, "ids": entry}).encode()
    return struct.pack("<Q", len(header)) + header + b"abc" + data


def filled(project, fill, shape, dtype="i32", data=None, strides=None, **more):
    given = {"dtype": dtype, "shape": shape, "fill": fill} | ({"strides": strides} if strides else {})
    described = {
        "inputs": {"given": given, "x": {"dtype": "f32", "shape": shape}},
        "reference": ["y = x * given"],
        "points": {"real": {"RECORDED": 1}},
        "checks": {"first": {"RECORDED": 1}, "second": {"RECORDED": 0}},
    }
    project.add("case", described | more)
    if data is not None:
        (project.corpus / "case/data.safetensors").write_bytes(data)
    return project


def drawn(dump_reference, project):
    return [dumped.inputs_of(json.loads(line))["given"] for line in dump_reference(project.corpus)]


def checked(project):
    return project.results("check", "--device", "host", "--port", "generic")


def test_lengths_are_the_stated_shares_in_a_drawn_order(project, dump_reference):
    first, _ = drawn(dump_reference, filled(project, "lengths(9000, skew=2)", [300]))
    expected = [max(1, int(9000 * (i / 300) ** 2 + 0.5)) for i in range(1, 301)]
    assert sorted(first.tolist()) == expected != first.tolist()


@pytest.mark.parametrize(("skew", "least", "most"), [(0, 1, 1.5), (1, 4, 16)])
def test_routes_differ_in_each_row_and_favour_some_experts(project, dump_reference, skew, least, most):
    routes, _ = drawn(dump_reference, filled(project, f"routes(64, {skew})", [1000, 4], strides=[1, 1000]))
    assert all(len(set(row)) == 4 for row in routes.tolist())
    loads = Counter(routes.flatten().tolist())
    assert set(loads) == set(range(64))
    assert least < max(loads.values()) / (4000 / 64) < most


@pytest.mark.parametrize(
    ("fill", "formula", "count"),
    [
        ("lengths(9, 3)", "total(given)", lambda given: given.sum()),
        ("routes(200)", "count_distinct(given)", lambda given: len(given.unique())),
    ],
)
def test_the_bytes_follow_what_any_seed_draws(project, dump_reference, fill, formula, count):
    filled(project, fill, [20, 3], bytes_read=f"{formula} * 2")
    counts = {2 * int(count(given)) for given in drawn(dump_reference, project)}
    assert {one["bytes_read"] for one in checked(project)} == counts and len(counts) == 1


CAPPED = """//@ launch(count, grid=1, block=1, args=[routes, x, y])
extern "C" __global__ void count(const int* routes, const float* x, float* y) {
  int tokens[16] = {};
  for (int e = 0; e < 16; ++e) y[e] = 0;
  for (int i = 0; i < 128; ++i) {
    if (tokens[routes[i]]++ < CAPACITY) y[routes[i]] += x[i];
  }
}
"""


def test_a_port_that_caps_an_experts_tokens_is_refused(project, device):
    described = {
        "inputs": {
            "routes": {"dtype": "i32", "shape": [64, 2], "fill": "routes(16, skew=0)"},
            "x": {"dtype": "f32", "shape": [128]},
        },
        "reference": ["y = index_add(zeros([16], dtype=f32), 0, flatten(routes), x)"],
        "points": {"real": {}},
        "checks": {"check": {}},
    }
    ports = {"roomy": CAPPED.replace("CAPACITY", "64"), "capped": CAPPED.replace("CAPACITY", "32")}
    results = project.add("experts", described, **ports).by_port(
        "check", "--device", device, "--point", "check", code=1
    )
    assert (results["roomy"]["status"], results["capped"]["status"]) == ("ok", "wrong")
    assert "with every row of routes alike" in results["capped"]["reason"]


@pytest.mark.parametrize("stored", STORED)
def test_a_file_gives_its_values_where_the_point_asks_for_it(project, dump_reference, stored):
    values = [[(7 * i + j) % 101 for j in range(3)] for i in range(100)]
    if "F" in stored:
        values[0] = [-1.5, 2**-20, float("inf")]
    fill = "file('data.safetensors', 'ids') if RECORDED else constant(7)"
    filled(project, fill, [100, 3], "f32", safetensors(values, stored), strides=[1, 100])
    recorded, other = drawn(dump_reference, project)
    assert recorded.tolist() == torch.tensor(values, dtype=STORED[stored]).float().tolist()
    assert other.unique().tolist() == [7]


def test_a_files_values_are_part_of_its_points_and_travel_with_them(project):
    def hashes(values):
        filled(
            project,
            "file('data.safetensors', 'ids') if RECORDED else index(5)",
            [3],
            data=safetensors(values),
        )
        return {one["point"]: one["pattern_hash"] for one in checked(project)}

    before, after = hashes([1, 2, 3]), hashes([1, 2, 4])
    assert before["first"] != after["first"] and before["second"] == after["second"]
    archive = project.corpus.parent / "bundle.tar.gz"
    project.run("bundle", "--corpus", project.corpus, "--arch", "host", "--port", "generic", "--out", archive)
    with tarfile.open(archive) as bundle:
        assert bundle.extractfile("isokern-bundle/patterns/case/data.safetensors").read() == safetensors(
            [1, 2, 4]
        )


FILE = "file('data.safetensors', 'ids')"


@pytest.mark.parametrize(
    ("fill", "shape", "data", "message"),
    [
        ("lengths(0)", [4], None, "0 is too small"),
        ("lengths(2**31)", [4], None, "does not fit i32"),
        ("lengths(9, -1)", [4], None, "a skew lies from 0 to 16"),
        ("lengths(9)", [2**21], None, "at most 1048576 elements"),
        ("routes(3)", [5, 4], None, "rows of at most 3 choices"),
        (FILE, [2], None, "data.safetensors"),
        ("file('../data.safetensors', 'ids')", [2], None, "a file beside pattern.json"),
        ("file('data.safetensors', 'idz')", [2], safetensors([1, 2]), "no tensor 'idz'"),
        (FILE, [3], safetensors([1, 2]), "has the shape [2], and the input [3]"),
        (FILE, [2], safetensors([1, 2**40]), "does not fit i32"),
        (FILE, [2], safetensors([1, 2**60]), "exceeds 2^53"),
        (FILE, [2], safetensors([1, 2.5], "F64"), "2.5 does not fit i32"),
        (FILE, [2], safetensors([1, 2])[:-1], "cut short"),
        (FILE, [2], b"PK\x03\x04 what torch.save writes", "no safetensors file"),
        (FILE, [2], struct.pack("<Q", 10) + b'{"ids": 1}', "no safetensors file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_fill_is_refused_with_its_cause(project, fill, shape, data, message):
    assert message in filled(project, fill, shape, data=data).run("show", "case", "--graph", code=2).stderr


@pytest.mark.parametrize(
    ("formula", "message"),
    [("total(x)", "'x' is not so"), ("total(given)", "changes with the seed"), ("total(2)", "tensor")],
)
def test_bytes_cannot_follow_what_the_seed_changes(project, formula, message):
    filled(project, "routes(9)", [4, 2], bytes_read=formula)
    assert message in project.run("show", "case", "--graph", code=2).stderr
