"""Small checkouts in better-benchmark's format."""

import json
import textwrap

DEVICE = "layout = torch.strided, device = device(type='cuda', index=0), pin_memory = False"

# A batch norm at inference, on channels-last images, and its running mean updated in place.
NORM = """
def forward(self, arg0_1: "bf16[32, 48, 14, 14]", arg1_1: "f32[48]", arg2_1: "f32[48]", _shape_param_0):
    # No stacktrace found for following nodes
    add: "f32[48]" = torch.ops.aten.add.Tensor(arg1_1, 1e-05);  arg1_1 = None
    rsqrt: "f32[48]" = torch.ops.aten.rsqrt.default(add);  add = None
    view: "f32[48, 1, 1]" = torch.ops.aten.view.default(rsqrt, _shape_param_0);  _shape_param_0 = None
    mul: "f32[32, 48, 14, 14]" = torch.ops.aten.mul.Tensor(arg0_1, view);  view = None
    var_mean = torch.ops.aten.var_mean.correction(mul, [0, 2, 3], correction = 0)
    getitem: "f32[48]" = var_mean[1];  var_mean = None
    convert: "bf16[32, 48, 14, 14]" = torch.ops.prims.convert_element_type.default(mul, torch.bfloat16)
    permute: "bf16[32, 14, 14, 48]" = torch.ops.aten.permute.default(convert, [0, 2, 3, 1])
    copy_: "f32[48]" = torch.ops.aten.copy_.default(arg2_1, getitem);  arg2_1 = getitem = None
    return (convert, permute, copy_)
"""


def norm_inputs(batch, channels, side):
    strides = [side * side * channels, 1, side * channels, channels]
    image = [[batch, channels, side, side], "bf16", {"st": strides}]
    return [image, [[channels], "f32"], [[channels], "f32"], ["S", [channels, 1, 1]]]


# Rows of a table, with positions, split into heads, dropped out, and made complex.
TOKENS = f"""
def forward(self, arg0_1: "f32[5000, 96]", arg1_1: "i64[8, 64]", _shape_param_0, _shape_param_1):
    embedding: "f32[8, 64, 96]" = torch.ops.aten.embedding.default(arg0_1, arg1_1, 0)
    iota: "i64[96]" = torch.ops.prims.iota.default(96, start = 0, step = 1, dtype = torch.int64, {DEVICE})
    add: "f32[8, 64, 96]" = torch.ops.aten.add.Tensor(embedding, iota)
    view: "f32[512, 6, 16]" = torch.ops.aten.view.default(add, _shape_param_0)
    inductor_seeds: "i64[3]" = torch.ops.prims.inductor_seeds.default(3, device(type='cuda', index=0))
    seed: "i64[]" = torch.ops.prims.inductor_lookup_seed.default(inductor_seeds, 2)
    random: "f32[512, 6, 16]" = torch.ops.prims.inductor_random.default(_shape_param_1, seed, 'rand')
    gt: "b8[512, 6, 16]" = torch.ops.aten.gt.Scalar(random, 0.1)
    mul: "f32[512, 6, 16]" = torch.ops.aten.mul.Tensor(gt, view)
    wide: "c64[512, 6, 16]" = torch.ops.prims.convert_element_type.default(mul, torch.complex64)
    return (inductor_seeds, gt, wide)
"""
TOKEN_INPUTS = [
    [[5000, 96], "f32"],
    [[8, 64], "i64", {"gen": ["index", 0, 5000]}],
    ["S", [512, 6, 16]],
    ["S", [512, 6, 16]],
]

DOUBLE = """
def forward(self, arg0_1: "f32[40, 50]", _shape_param_0):
    mul: "f32[40, 50]" = torch.ops.aten.mul.Tensor(arg0_1, 2)
    view: "f32[2000]" = torch.ops.aten.view.default(mul, _shape_param_0)
    return view
"""
DOUBLE_INPUTS = [[[40, 50], "f32"], ["S", [2000]]]


def add_region(checkout, name, forward, *inputs, oracle=None):
    """The points are called p0, p1 and so on. Point i is run i + 1 times by the model `net`."""
    folder = checkout / "repros/canonical" / name
    folder.mkdir(parents=True, exist_ok=True)
    opening = 'raise SystemExit("a repro must never be executed")\n\nclass Repro(torch.nn.Module):'
    (folder / "repro.py").write_text(
        opening + textwrap.indent(forward, "    ") + "\nprint(Repro().forward)\n"
    )
    points = [
        {"shape_hash": f"p{i}", "models": {"net": {"occurrences": i + 1}}, "inputs": entries}
        for i, entries in enumerate(inputs)
    ]
    (folder / "shapes.json").write_text(json.dumps({"points": points}, indent=1))
    (folder / "meta.json").write_text(json.dumps({"kind": "reduction"}))
    if oracle:
        (folder / "oracle.py").write_text(oracle)
    return folder
