"""Attention, scaled and grouped products: PyTorch's own kernels pass, and a kernel's usual slips do not."""

import json

import pytest

torch = pytest.importorskip("torch")

import dumped  # noqa: E402


def pattern(reference, point, check, **inputs):
    return {
        "inputs": {
            name: {"dtype": dtype, "shape": shape, **dict(more)}
            for name, (dtype, shape, *more) in inputs.items()
        },
        "reference": reference.split("; "),
        "points": {"real": point},
        "checks": {"check": check},
    }


def port(parameters, body):
    lines = "".join(f"    {line}\n" for line in body.split("; "))
    head = "#@ compiler(torch)\nimport torch\nimport torch.nn.functional as F\n"
    return f"{head}\ndef run({parameters}):\n{lines}"


ATTENTION = pattern(
    "y = scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)",
    {"H": 4, "S": 16384, "D": 128},
    {"H": 2, "S": 300, "D": 16},
    q=("bf16", [1, "H", "S", "D"], ("finite", True)),
    k=("bf16", [1, 1, "S", "D"], ("finite", True)),
    v=("bf16", [1, 1, "S", "D"], ("finite", True)),
)


def masked_attention(change):
    return port(
        "q, k, v",
        "at = torch.arange(q.size(2), device=q.device); query, key, last = at[:, None], at, len(at) - 1; "
        f"return F.scaled_dot_product_attention(q, k.expand_as(q), v.expand_as(q), (key <= query){change})",
    )


# The slips touch only the last rows, where one key counts least.
ATTENTION_PORTS = {
    "right": masked_attention(""),
    "drops_a_tile": masked_attention(" & ((key // 64 != 1) | (query < last - 63))"),
    "sees_one_too_many": masked_attention(" | ((key == query + 1) & (query > last * 0.9))"),
}

SCALED = pattern(
    "y = _scaled_mm(a, b, scale_a, scale_b, out_dtype=f32, use_fast_accum=FAST == 1)",
    {"M": 256, "K": 4096, "FAST": 0},
    {"M": 128, "K": 512, "FAST": 0},
    a=("f8e4m3", ["M", "K"]),
    b=("f8e4m3", ["K", "M"], ("strides", [1, "K"])),
    scale_a=("f32", [], ("fill", "uniform(0.5, 2)"), ("stress", False)),
    scale_b=("f32", [], ("fill", "uniform(0.5, 2)"), ("stress", False)),
)

BLOCKS = pattern(
    "y = _scaled_mm(a, b, scale_a, scale_b, out_dtype=bf16)",
    {"M": 256, "K": 7168},
    {"M": 130, "K": 300},
    a=("f8e4m3", ["M", "K"]),
    b=("f8e4m3", ["K", "M"], ("strides", [1, "K"])),
    scale_a=("f32", ["M", "cdiv(K, 128)"], ("fill", "uniform(0.5, 2)"), ("stress", False)),
    scale_b=("f32", ["cdiv(K, 128)", "cdiv(M, 128)"], ("fill", "uniform(0.5, 2)"), ("stress", False)),
)


def scaled_by_blocks(block):
    return port(
        "a, b, scale_a, scale_b",
        "depth = torch.arange(a.size(1), device=a.device) // 128; last = scale_a.size(1) - 1; "
        "across = torch.arange(b.size(1), device=a.device) // 128; "
        f"return ((a.float() * scale_a[:, {block}]) @ (b.float() * scale_b[depth][:, across])).bfloat16()",
    )


BLOCKS_PORTS = {
    "right": scaled_by_blocks("depth"),
    "wrong_last_block": scaled_by_blocks("depth.clamp(max=last - 1)"),
}

GROUPED = pattern(
    "y = _grouped_mm(x, w, ends[1:])",
    {"M": 4096, "G": 128, "K": 256},
    {"M": 150, "G": 7, "K": 24},
    x=("bf16", ["M", "K"]),
    w=("bf16", ["G", "K", 16]),
    ends=("i32", ["G + 1"], ("fill", "row_offsets(M, 1)")),
)


def by_experts(right):
    return port(
        "x, w, ends",
        f"expert = torch.searchsorted(ends[1:], torch.arange(len(x), device=x.device), right={right}); "
        "return (x.float()[:, None] @ w.float()[expert])[:, 0].bfloat16()",
    )


GROUPED_PORTS = {"right": by_experts(True), "first_rows_astray": by_experts(False)}

PAGED = pattern(
    "keys = flatten(k[table], 1, 2)[:, None]; values = flatten(v[table], 1, 2)[:, None]; "
    "y = scaled_dot_product_attention(q, keys, values, arange(16 * P) < lengths[:, None, None, None])",
    {"B": 2, "P": 4096},
    {"B": 2, "P": 5},
    q=("bf16", ["B", 1, 8, 16], ("fill", "normal(0, 2)")),
    k=("bf16", ["B * P", 16, 16]),
    v=("bf16", ["B * P", 16, 16]),
    table=("i32", ["B", "P"], ("fill", "distinct(B * P)")),
    lengths=("i32", ["B"], ("fill", "lengths(16 * P, 0)")),
)


def by_pages(change):
    return port(
        "q, k, v, table, lengths",
        f"pages = table.clone(); {change}; "
        "keys, values = (cache[pages].flatten(1, 2)[:, None].float() for cache in (k, v)); "
        "return F.scaled_dot_product_attention(q.float(), keys, values).bfloat16()",
    )


PAGED_PORTS = {"right": by_pages("pass"), "one_wrong_page": by_pages("pages[:, -1] = table[:, 0]")}

CASES = {
    "attention": (ATTENTION, ATTENTION_PORTS),
    "paged": (PAGED, PAGED_PORTS),
    "blocks": (BLOCKS, BLOCKS_PORTS),
    "grouped": (GROUPED, GROUPED_PORTS),
}


@pytest.mark.parametrize("name", CASES)
def test_only_the_right_port_is_within_the_allowance(project, dump_reference, name):
    described, ports = CASES[name]
    (check,) = map(json.loads, dump_reference(project.add(name, described).corpus))
    passing = set()
    for port_name, source in ports.items():
        scope = {}
        exec(source, scope)
        if not dumped.wrong_values(scope["run"](**dumped.inputs_of(check)), check["expected"][0]):
            passing.add(port_name)
    assert passing == {"right"}


def test_an_fp8_product_is_allowed_twice_as_much_on_edge_inputs(project, dump_reference):
    ones = {name: spec | {"fill": "constant(1)"} for name, spec in SCALED["inputs"].items()}
    corpus = project.add(
        "ones", SCALED | {"inputs": ones, "checks": {"check": {"M": 2, "K": 128, "FAST": 0}}}
    ).corpus
    (plain,) = map(json.loads, dump_reference(corpus))
    (edge,) = (
        one
        for one in map(json.loads, dump_reference("--edges", corpus))
        if "inputs of one value" in one["point"]
    )
    assert edge["expected"][0]["value"] == plain["expected"][0]["value"] == [128] * 4
    assert edge["expected"][0]["tolerance"][0] == pytest.approx(
        2 * plain["expected"][0]["tolerance"][0], rel=0.01
    )


def test_the_gate_tells_them_apart_at_a_real_size_alone(project, gpu):
    # No slip shows at these sizes, so each must be refused at the point.
    blind = {
        "attention": {"H": 1, "S": 1, "D": 16},
        "paged": {"B": 2, "P": 1},
        "blocks": {"M": 16, "K": 128},
        "grouped": {"M": 16, "G": 1, "K": 16},
    }
    for name, (described, ports) in CASES.items():
        unstressed = {key: spec | {"stress": False} for key, spec in described["inputs"].items()}
        alone = described | {"inputs": unstressed, "checks": {"blind": blind[name]}}
        project.add(name, alone, **{f"{port_name}.py": source for port_name, source in ports.items()})
    results = project.results("check", "--device", gpu, "--point", "real", code=1)
    found = {(one["pattern"], one["port"]): one["status"] for one in results if one["port"] != "floor"}
    assert {key for key, status in found.items() if status == "ok"} == {(name, "right") for name in CASES}
    assert set(found.values()) <= {"ok", "wrong", "imprecise"} and len(found) == 9
    assert not any("blind" in one["reason"] for one in results)


def test_pytorchs_kernels_pass_and_fast_accumulation_only_where_it_is_declared(project, gpu):
    fast = port(
        "a, b, scale_a, scale_b",
        "return torch._scaled_mm(a, b, scale_a, scale_b, out_dtype=torch.float32, use_fast_accum=True)",
    )
    declared = {
        key: {name: sizes | {"FAST": 1} for name, sizes in SCALED[key].items()}
        for key in ("points", "checks")
    }
    project.add("promoted", SCALED, **{"fast.py": fast}).add(
        "declared", SCALED | declared, **{"fast.py": fast}
    )
    project.add("attention", ATTENTION)
    results = project.results(
        "check", "--device", gpu, "--point", "real", "--port", "eager", "--port", "fast", code=1
    )
    assert {(one["pattern"], one["port"]): one["status"] for one in results if one["status"] != "ok"} == {
        ("promoted", "fast"): "imprecise"
    }
