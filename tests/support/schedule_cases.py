"""For each kind of schedule, a small pattern that gets it, and the names of its kernels."""


def case(reference, *kernels, outputs=("y",), **inputs):
    """An input is its shape, in f32, or its whole description."""
    described = {name: one if isinstance(one, dict) else tensor(one) for name, one in inputs.items()}
    pattern = {
        "inputs": described,
        "reference": reference.split("; "),
        "outputs": list(outputs),
        "points": {"real": {"SIZE": 1}},
        "checks": {"check": {"SIZE": 0}},
    }
    return pattern, list(kernels)


def tensor(shape, dtype="f32", **more):
    return {"dtype": dtype, "shape": shape, **more}


SEEDS = tensor([1], "i64", fill="index(1000000000000)")
VARIANCE = "v, m = var_mean(x, {}, correction=0, keepdim=True); y = (x - m) * rsqrt(v + 1e-5)"

CASES = {
    "flat": case("y = gelu(x) * (rand([1003], seeds[0]) > 0.1)", "pointwise", x=[1003], seeds=SEEDS),
    "integers": case("y = (randint(-9, 9, [70], seeds[0]) * 1000003) // 7 % -5", "pointwise", seeds=SEEDS),
    "bias": case("y = relu(x + b)", "pointwise", x=tensor([19, 96], "bf16"), b=tensor([96], "bf16")),
    "joined": case("y = constant_pad_nd(cat([x, -z], 1), [8, 3], 2.0)", "pointwise", x=[5, 16], z=[5, 8]),
    "joined_draws": case(
        "y = cat([x * rand([5, 16], seeds[0]), z + randint(0, 9, [5, 8], seeds[0])], 1)",
        "pointwise",
        x=[5, 16],
        z=[5, 8],
        seeds=SEEDS,
    ),
    "window": case(
        "y, at = max_pool2d_with_indices(x, [3, 3], [2, 2], [1, 1])",
        "pointwise",
        outputs=("y", "at"),
        x=tensor([2, 8, 7, 6], "f16", strides=[336, 1, 48, 8]),
    ),
    "turned_load": case("y = contiguous(x + t(z))", "transposing", x=[72, 40], z=tensor([40, 72], "bf16")),
    "turned_store": case("y = contiguous(t(x + z))", "transposing", x=[67, 35], z=[67, 35]),
    "scatter": case(
        "y = index_add(x, 0, rows, z)",
        "pointwise",
        "scattering",
        x=[7, 12],
        rows=tensor([20], "i64", fill="index(7)"),
        z=[20, 12],
    ),
    "crowded_scatter": case(
        "y = index_add(x, 0, rows, z)",
        "pointwise",
        "scattering",
        "held_columns",
        x=tensor([2, 8], "bf16"),
        rows=tensor([4100], "i64", fill="index(2)"),
        z=tensor([4100, 8], "bf16"),
    ),
    "histogram": case(
        "y = bincount(x, minlength=40)",
        "pointwise",
        "scattering",
        "held_columns",
        x=tensor([33_000], "u8", fill="index(40)"),
    ),
    "pieces": case(
        "c = cat([x * a, z, w - 1], 1); y = relu(c); v = c * 2",
        "pointwise",
        outputs=("y", "v"),
        x=[5, 16],
        a=[16],
        z=[5, 24],
        w=[5, 16],
    ),
    "scaled_window": case(
        "y = avg_pool2d(x * a, [3, 3], [2, 2], [1, 1])", "pointwise", x=[2, 3, 7, 6], a=[3, 1, 1]
    ),
    "turned_for_its_store": case(
        "y = contiguous(t(x)); w = sum(x, [1])", "held_columns", outputs=("y", "w"), x=[72, 136]
    ),
    "turned_in_a_walk": case(
        "y = contiguous(t(x)); w = sum(x, [1])",
        "split_columns",
        "held_columns",
        outputs=("y", "w"),
        x=[16, 2500],
    ),
    "rows_with_a_turned_load": case("y = softmax(x + t(z), 1)", "held_rows", x=[2120, 40], z=[40, 2120]),
    "held_rows": case("y = softmax(x, -1)", "held_rows", x=tensor([9, 200], "bf16")),
    "held_by_warps": case(VARIANCE.format([1]), "held_rows", x=[3, 2050]),
    "held_columns": case("y = argmax(x, 0)", "held_columns", x=[300, 20]),
    "loss": case(
        "y = -gather(log_softmax(x, -1), 1, unsqueeze(target, 1))",
        "held_rows",
        x=[6, 50],
        target=tensor([6], "i64", fill="index(50)"),
    ),
    "scan": case("y = cumsum(x, 1)", "held_rows", x=[3, 700]),
    "long_scan": case("y = cumsum(x, 1)", "walked_rows", x=[2, 17_000]),
    "walked_rows": case("y = softmax(x, -1)", "walked_rows", x=[2, 9001]),
    "walked_columns": case(VARIANCE.format([0]), "walked_columns", x=[1100, 9]),
    "split_rows": case("y = softmax(x, -1)", "split_rows", "held_rows", "pointwise", x=[1, 20_001]),
    "split_search": case("y = argmin(x)", "split_rows", "held_rows", x=[20_001]),
    "split_columns": case(VARIANCE.format([0]), "split_columns", "held_columns", "pointwise", x=[2500, 16]),
    "both_ways": case(
        "y = x - mean(x * z, [1], True); w = sum(x * z, [0])",
        "rows_and_columns",
        "held_columns",
        outputs=("y", "w"),
        x=[150, 72],
        z=[150, 72],
    ),
    "side_by_side": case(
        "y = sum(x, [1]); w = z * 2", "pointwise_and_held_rows", outputs=("y", "w"), x=[30, 40], z=[333]
    ),
    "in_place": case("y = x + z; copy_(x, x * 0.9 + z)", "pointwise", x=[500], z=[500]),
    "overlapping_update": case(
        "y = z * 2; copy_(x, flip(x, [0]))", "pointwise", "pointwise_2", x=[5000], z=[9]
    ),
    "stored_for_later": case(
        "s = cast(a + b + c, bf16); y = sum(s, [1]); w = amax(t(s), [0, 1])",
        "held_rows",
        "held_rows_2",
        outputs=("y", "w"),
        **{name: [40, 50] for name in "abc"},
    ),
}
