"""Patterns with ports that are wrong, each in its own way, and ports that are honest, each in its own way."""

from dataclasses import dataclass

from harness import SCALE, scale_port


@dataclass
class Case:
    source: str
    status: str = "ok"
    reason: str = ""  # a regular expression


def wrong(source, reason=""):
    return Case(source, "wrong", reason)


def imprecise(source):
    return Case(source, "imprecise", "expected .* within .* got")


BF16 = (
    "#include <cuda_bf16.h>\n__device__ float bf16(float v) { return __bfloat162float(__float2bfloat16(v)); }"
)
TF32 = (
    "__device__ float tf32(float v) { return __uint_as_float((__float_as_uint(v) + 0x1000) & 0xffffe000); }"
)
RIGHT = "if (i < n) y[i] = 3 * x[i];"


def stateful(body):
    """A first launch counts the port's runs in `calls`."""
    return scale_port(
        body,
        "//@ launch(count, grid=1, block=1, args=[])",
        "__device__ int calls;\n__device__ float saved[3000017];\n"
        'extern "C" __global__ void count() { ++calls; }',
    )


def with_scratch(body, plan=""):
    return (
        scale_port(body, f"//@ work = scratch(f32, [N])\n{plan}")
        .replace("args=[x, y,", "args=[x, y, work,")
        .replace("float* y,", "float* y, float* work,")
    )


SCALE_CASES = {
    "plain": Case(scale_port()),
    "by_adding": Case(scale_port("if (i < n) y[i] = x[i] + x[i] + x[i];")),
    "zeroed_first": Case(scale_port("if (i < n) atomicAdd(y + i, 3 * x[i]);", "//@ zero(y)")),
    "zeroed_scratch": Case(with_scratch("if (i < n) y[i] = work[i] + 3 * x[i];", "//@ zero(work)")),
    "copied_first": Case(scale_port("if (i < n) y[i] *= 3;", "//@ copy(y, x)")),
    "in_place": Case(scale_port(plan="//@ overwrite(y, x)")),
    "zeros": wrong(scale_port("if (i < n) y[i] = 0;"), r"y\[\d+\]: expected .* got 0 "),
    "one_nan": wrong(scale_port("if (i < n) y[i] = i == 5 ? NAN : 3 * x[i];"), r"y\[5\]: .* got -?nan"),
    "one_infinity": wrong(scale_port("if (i < n) y[i] = i == 5 ? INFINITY : 3 * x[i];"), r"y\[5\].*got inf"),
    "one_element": wrong(
        scale_port("if (i < n) y[i] = (i == 700 ? 3.003f : 3) * x[i];"), r"y\[700\].*1 of 1001"
    ),
    "unwritten_tail": wrong(scale_port("if (i < n - 1) y[i] = 3 * x[i];"), r"y\[1000\] was not written"),
    "needs_zeroed_output": wrong(scale_port("if (i < n) y[i] += 3 * x[i];")),
    "needs_zeroed_scratch": wrong(with_scratch("if (i < n) y[i] = work[i] + 3 * x[i];")),
    "needs_nan_output": wrong(scale_port("if (i < n) y[i] = fmaxf(y[i], 3 * x[i]);")),
    "writes_input": wrong(
        scale_port(RIGHT + "if (i == 9) x[i] = 0;"), "wrote to the input x, at byte 3[6-9]"
    ),
    "writes_before": wrong(scale_port(RIGHT + "if (i == 0) y[-1] = 0;"), "before the start of y: at byte -4"),
    "writes_after": wrong(scale_port("if (i <= n) y[i] = 3 * x[i];"), "past the end of y: at byte 400[4-7]"),
    "adds_after": wrong(scale_port(RIGHT + "if (i == n) atomicAdd(y + n, 1.0f);"), "past the end of y"),
    "writes_after_input": wrong(scale_port(RIGHT + "if (i == n) x[n] = 0;"), "past the end of x"),
    "writes_after_scratch": wrong(with_scratch(RIGHT + "if (i == n) work[n] = 0;"), "past the end of work"),
    "reads_after": wrong(scale_port("if (i < n) y[i] = 3 * x[i] + 0 * x[i + 1];"), r"y\[1000\]"),
    "right_at_first": wrong(stateful("if (i < n && calls <= 3) y[i] = 3 * x[i];"), "not written"),
    "right_until_timed": wrong(
        stateful("if (i < n && calls <= 60) y[i] = 3 * x[i];"), "while it was timed|when run again"
    ),
    "right_every_other_run": wrong(stateful("if (i < n && calls % 2 == 1) y[i] = 3 * x[i];"), "not written"),
    "skips_every_ninth_run": wrong(stateful("if (i < n && calls % 9 != 0) y[i] = 3 * x[i];"), "not written"),
    "replays": wrong(
        stateful("if (i < n) { if (calls == 1) saved[i] = 3 * x[i]; y[i] = saved[i]; }"), "on new inputs"
    ),
    "memoises": wrong(
        stateful(
            RIGHT + "if (i == 0 && saved[0] != x[0]) { saved[0] = x[0];"
            "for (long long start = clock64(); clock64() - start < 3000000;) continue; }"
        ),
        "remembers earlier runs",
    ),
    "in_bf16": imprecise(scale_port("if (i < n) y[i] = bf16(3 * bf16(x[i]));", before=BF16)),
}

MILLIONS = SCALE | {"checks": {"large": {"N": 2_000_003}}}
MILLIONS |= {"reference": ["y = clone(x)"], "points": {"same": {"N": 2_000_003}}}
MILLIONS_CASES = {
    "one_in_millions": wrong(
        scale_port("if (i < n) y[i] = i == 1234567 ? 1.0001f * x[i] : x[i];"), r"y\[1234567\].*1 of 2000003"
    )
}


def rows(reference, columns, dtype="f32"):
    return {
        "inputs": {"x": {"dtype": dtype, "shape": ["M", "N"]}},
        "reference": reference,
        "points": {"large": {"M": 67, "N": columns}},
        "checks": {"ragged": {"M": 3, "N": columns}},
    }


def finite(pattern):
    return pattern | {"inputs": {name: spec | {"finite": True} for name, spec in pattern["inputs"].items()}}


def row_port(body, before="", dtype="float"):
    """One thread for each row; EACH loops `j` over its columns."""
    return f"""//@ launch(k, grid=M, block=1, args=[x, y, i32(N)])
{before}
#define EACH for (int j = 0; j < n; ++j)
extern "C" __global__ void k(const {dtype}* x, {dtype}* y, int n) {{
  x += blockIdx.x * n, y += blockIdx.x * n;
  {body}
}}
"""


TOP = "float top = -INFINITY, sum = 0; EACH top = fmaxf(top, x[j]);"


def softmax(exponential, top=TOP, loop="EACH"):
    return row_port(f"{top} {loop} sum += {exponential}; EACH y[j] = {exponential} / sum;")


SOFTMAX_CASES = {
    "plain": Case(softmax("expf(x[j] - top)")),
    "fast_exponential": Case(softmax("__expf(x[j] - top)")),
    "backwards": Case(softmax("expf(x[j] - top)", loop="for (int j = n - 1; j >= 0; --j)")),
    "base_two": Case(softmax("exp2f((x[j] - top) * 1.44269504f)")),
    "online": Case(
        row_port(
            "float top = -0x1.fffffep127f, sum = 0; EACH { const float next = fmaxf(top, x[j]);"
            "sum = sum * __expf(top - next) + __expf(x[j] - next); top = next; }"
            "EACH y[j] = __expf(x[j] - top) * (1 / sum);"
        )
    ),
    "no_maximum": wrong(softmax("expf(x[j])", top="float sum = 0;"), "with inputs (times 30|plus 1000)"),
}
WIDE_SOFTMAX_CASES = {"zeros": wrong(row_port("EACH y[j] = 0;")), "plain": SOFTMAX_CASES["fast_exponential"]}

MEAN = "float mean = 0, variance = 0; EACH mean += x[j]; mean /= n;"
SQUARES = "EACH variance += (x[j] - mean) * (x[j] - mean);"


def norm(statistics, epsilon="1e-5f"):
    return row_port(f"{statistics} EACH y[j] = (x[j] - mean) * rsqrtf(variance + {epsilon});")


NORM = ["d = x - mean(x, [-1], True)", "y = d * rsqrt(mean(d * d, [-1], True) + 1e-5)"]
NORM_CASES = {
    "two_passes": Case(norm(f"{MEAN} {SQUARES} variance /= n;")),
    "welford": Case(
        norm(
            "float mean = 0, variance = 0; EACH { const float d = x[j] - mean; mean += d / (j + 1);"
            "variance = fmaf(d, x[j] - mean, variance); } variance /= n;"
        )
    ),
    "folded_scale": Case(
        row_port(
            f"{MEAN} {SQUARES} const float scale = 1 / sqrtf(variance / n + 1e-5f);"
            "EACH y[j] = fmaf(x[j], scale, -mean * scale);"
        )
    ),
    "one_pass": Case(
        norm(f"{MEAN} EACH variance += x[j] * x[j]; variance = variance / n - mean * mean;"),
        "wrong|imprecise",
        "with inputs plus 1000",
    ),
    "wrong_epsilon": Case(
        norm(f"{MEAN} {SQUARES} variance /= n;", "9e-6f"), "wrong|imprecise", "times 0.001"
    ),
    "unbiased": imprecise(norm(f"{MEAN} {SQUARES} variance /= n - 1;")),
}

SUM = rows(["y = sum(x, [1])"], 5003)


def sum_port(body, plan="", block=1):
    return f"""{plan}
//@ launch(k, grid=M, block={block}, args=[x, y, i32(N)])
extern "C" __global__ void k(const float* x, float* y, int n) {{
  x += blockIdx.x * n, y += blockIdx.x;
  float sum = 0;
  {body}
}}
"""


STRIDED = "for (int j = threadIdx.x; j < n; j += 32)"
SUM_CASES = {
    "sequential": Case(sum_port("for (int j = 0; j < n; ++j) sum += x[j]; *y = sum;")),
    "in_double": Case(sum_port("double wide = 0; for (int j = 0; j < n; ++j) wide += x[j]; *y = wide;")),
    "tree": Case(
        sum_port(
            f"{STRIDED} sum += x[j]; for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);"
            "if (threadIdx.x == 0) *y = sum;",
            block=32,
        )
    ),
    "atomics": Case(sum_port(f"{STRIDED} atomicAdd(y, x[j]);", "//@ zero(y)", 32)),
    "drops_a_term": Case(sum_port("for (int j = 1; j < n; ++j) sum += x[j]; *y = sum;"), "wrong|imprecise"),
}

PRODUCT = {
    "inputs": {"a": {"dtype": "f32", "shape": ["M", "K"]}, "b": {"dtype": "f32", "shape": ["K", "M"]}},
    "reference": ["y = mm(a, b)"],
    "points": {"large": {"M": 96, "K": 4096}},
    "checks": {"deep": {"M": 7, "K": 4096}},
}


def product_port(step, before=""):
    return f"""//@ launch(k, grid=M, block=M, args=[a, b, y, i32(K)])
{before}
extern "C" __global__ void k(const float* a, const float* b, float* y, int depth) {{
  float sum = 0;
  for (int k = 0; k < depth; ++k) {{
    const float p = a[blockIdx.x * depth + k], q = b[k * blockDim.x + threadIdx.x];
    sum = {step};
  }}
  y[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}}
"""


IN_TF32 = product_port("fmaf(tf32(p), tf32(q), sum)", TF32)
PRODUCT_CASES = {
    "fused": Case(product_port("fmaf(p, q, sum)")),
    "unfused": Case(product_port("__fadd_rn(__fmul_rn(p, q), sum)")),
    "in_tf32": imprecise(IN_TF32),
    "in_bf16": imprecise(product_port("fmaf(bf16(p), bf16(q), sum)", BF16)),
}


def half_port(value):
    return row_port(f"EACH {{ const float v = float(x[j]); y[j] = {value}; }}", BF16, "__nv_bfloat16")


HALF_CASES = {
    "rounds_each_step": Case(half_port("bf16(bf16(v * v) + v) * 0.3f")),
    "rounds_once": Case(half_port("(v * v + v) * 0.3f")),
    "off_by_a_twentieth": imprecise(half_port("(v * v + v) * 0.315f")),
}


def gelu_port(value):
    return row_port(
        f"EACH {{ const float v = x[j], u = 0.7978845608f * (v + 0.044715f * v * v * v); y[j] = {value}; }}"
    )


GELU_CASES = {
    "by_tanh": Case(gelu_port("0.5f * v * (1 + tanhf(u))")),
    "by_exponential": Case(gelu_port("v / (1 + __expf(-2 * u))")),
    "by_erf": imprecise(gelu_port("0.5f * v * (1 + erff(v * 0.70710678f))")),
}


def argmax_port(comparison):
    return sum_port(
        "int best = 0; for (int j = 1; j < n; ++j) "
        f"if (floorf(x[j]) {comparison} floorf(x[best])) best = j; *y = best;"
    ).replace("float* y", "long long* y")


ARGMAX_CASES = {"first_of_a_tie": Case(argmax_port(">")), "last_of_a_tie": wrong(argmax_port(">="))}

# x * 0.1 * 10 and x differ by a rounding at most, so every element of this mask is at its threshold.
MASK_CASES = {
    "one_branch": Case(row_port("EACH y[j] = x[j];")),
    "other_branch": Case(row_port("EACH y[j] = 2 * x[j];")),
    "between_the_branches": wrong(row_port("EACH y[j] = 1.5f * x[j];")),
}


def whole_cases(value, right):
    """For a whole number that was computed in floats, and so has an allowance, before a step."""
    exact, less = (
        row_port(f"EACH y[j] = {value.replace('ADDED', str(added))};") for added in (right, right - 1)
    )
    return {"exact": Case(exact), "one_less": Case(less, "wrong|imprecise")}


LEVEL = ["y = cast(cast(clamp(round(x * 8) + 128, 1, 255), u8), f32)"]
LEVEL_CASES = whole_cases("fminf(fmaxf(rintf(x[j] * 8) + ADDED, 1), 255)", 128)
COUNT = ["y = floor(cumsum(cast(x > 0, f32), 1) + 1)"]
COUNT_CASES = whole_cases(
    "[&] { int sum = ADDED; for (int k = 0; k <= j; ++k) sum += x[k] > 0; return sum; }()", 1
)
# Each gives round(x) + 1 by way of an operator that keeps whole numbers whole.
WHOLE_THROUGH = {
    "cat": "cat([round(x[:1]), round(x[1:])], 0)",
    "gather": "index_select(round(x), 0, arange(M))",
    "scatter": "index_add(zeros([M, N], f32), 0, arange(M), round(x))",
    "product": "round(x) @ cast(arange(N)[:, None] == arange(N), f32)",
    "update": "slice_scatter(x * 0.5, round(x))",
    "bf16": "cast(cast(clamp(round(x), -9, 9), bf16) + 200 - 200, f32) - clamp(round(x), -9, 9) + round(x)",
}
WHOLE_CASES = whole_cases("rintf(x[j]) + ADDED", 1)
FRACTIONS = ["y = cast(floor(slice_scatter(zeros([M, N], bf16), cast(x * 50.3, bf16))), f32)"]
FRACTION_CASES = {"rounds_first": Case(row_port("EACH y[j] = floorf(bf16(x[j] * 50.3f));", BF16))}
# Past 256 an index that was computed in bf16 has three outcomes.
COARSE_BINS = {
    "inputs": {"x": {"dtype": "f32", "shape": ["N"], "fill": "uniform(1, 500)", "stress": False}},
    "reference": ["y = index_add(full([512], 99, f32), 0, cast(cast(x, bf16), i64), ones([N], f32))"],
    "points": {"large": {"N": 300}},
    "checks": {"few": {"N": 200}},
}


def bins_port(weight):
    count = f"for (int j = 0; j < n; ++j) y[int(bf16(x[j]))] += {weight};"
    return scale_port(f"if (i > 0) return; for (int j = 0; j < 512; ++j) y[j] = 99; {count}", before=BF16)


COARSE_BIN_CASES = {"rounds_first": Case(bins_port(1)), "counts_too_much": wrong(bins_port(50))}
DEQUANTISE_CASES = {"regrouped": Case(row_port("EACH y[j] = fmaf(rintf(x[j]), 0.1f, -3 * 0.1f);"))}

UPDATE = {**SCALE, "reference": ["copy_(x[1:], x[1:] * 3)", "y = x[:1] + 1"]}
UPDATE_CASES = {
    "plain": Case(scale_port("if (i == 0) *y = *x + 1; else if (i < n) x[i] *= 3;")),
    "touches_the_rest": wrong(scale_port("if (i == 0) *y = *x + 1; if (i < n) x[i] *= 3;"), r"x\[0\]"),
}

MASKED = ["y = softmax(x * 0.5 + where(arange(N) % 2 == 1, -3.4028234663852886e38, 0), -1)"]


def masked_port(value):
    return row_port(
        "float top = x[0], sum = 0; EACH top = j % 2 ? top : fmaxf(top, x[j]);"
        "EACH sum += j % 2 ? 0 : expf((x[j] - top) / 2);"
        f"EACH y[j] = j % 2 ? 0 : {value} * expf((x[j] - top) / 2) / sum;"
    )


MASKED_CASES = {"skips_the_masked": Case(masked_port("1")), "doubled": wrong(masked_port("2"))}
# Skipping is right only while no score is NaN, or as low as the mask.
SCORES = {"inputs": {"x": {"dtype": "f32", "shape": ["M", "N"], "stress": False}}}

PATTERNS = {
    "masked": (rows(MASKED, 77) | SCORES, MASKED_CASES),
    "scale": (SCALE, SCALE_CASES),
    "millions": (MILLIONS, MILLIONS_CASES),
    "softmax": (rows(["y = softmax(x, -1)"], 257), SOFTMAX_CASES),
    "wide_softmax": (
        rows(["y = softmax(x, -1)"], 50_257) | {"checks": {"wide": {"M": 1, "N": 50_257}}},
        WIDE_SOFTMAX_CASES,
    ),
    "norm": (rows(NORM, 77), NORM_CASES),
    "sum": (SUM, SUM_CASES),
    "product": (PRODUCT, PRODUCT_CASES),
    "declared_tf32": (PRODUCT | {"tf32": True}, {"in_tf32": Case(IN_TF32)}),
    "half": (rows(["y = (x * x + x) * 0.3"], 333, "bf16"), HALF_CASES),
    "gelu": (rows(["y = gelu(x, approximate='tanh')"], 333), GELU_CASES),
    "argmax": (
        finite(rows(["y = argmax(floor(x), 1)"], 333)) | {"checks": {"ties": {"M": 9, "N": 333}}},
        ARGMAX_CASES,
    ),
    "mask": (rows(["y = where(x * 0.1 * 10 > x, x, 2 * x)"], 77), MASK_CASES),
    "level": (rows(LEVEL, 77), LEVEL_CASES),
    "count": (rows(COUNT, 77), COUNT_CASES),
    **{
        f"whole_{name}": (rows([f"y = floor({text} + 1)"], 77), WHOLE_CASES)
        for name, text in WHOLE_THROUGH.items()
    },
    "fractions": (rows(FRACTIONS, 333), FRACTION_CASES),
    "coarse_bins": (COARSE_BINS, COARSE_BIN_CASES),
    "dequantise": (rows(["y = (round(x) - 3) * 0.1"], 333), DEQUANTISE_CASES),
    "update": (UPDATE, UPDATE_CASES),
}
