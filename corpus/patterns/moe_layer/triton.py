# A block for each expert counts its choices into order, and the tokens are copied to their rows. Two grouped
# products follow, the first with SwiGLU, and a last launch adds up each token's results.
#@ require(D % 8 == 0 and F % 8 == 0)
#@ CHOICES = T * TOP
#@ SPAN = min(8192, max(128, next_pow2(CHOICES)))
#@ WIDTH = min(2048, next_pow2(D))
#@ FEW_ROWS = CHOICES <= 32 * E
#@ ROWS = tune(64 if FEW_ROWS else 128, 16, 64, 128)
#@ HIDDEN_COLUMNS = tune(64 if FEW_ROWS else 128, 64, 128)
#@ RESULT_COLUMNS = tune(256 if not FEW_ROWS and F > 1024 else 128, 128, 256)
#@ DOWN = min(CHOICES, CHOICES // ROWS + E)
#@ WARPS = 8 if ROWS == 128 else 4
#@ SLOTS = next_pow2(E)
#@ constants(TOP, E, D, CHOICES, SPAN, WIDTH, ROWS, SLOTS)
#@ places = scratch(i32, [CHOICES])
#@ offsets = scratch(i32, [E + 1])
#@ groups = scratch(i32, [DOWN, 4])
#@ rows = scratch(bf16, [CHOICES, D])
#@ hidden = scratch(bf16, [CHOICES, F])
#@ results = scratch(bf16, [CHOICES, D])
#@ launch(route, grid=E, args=[view(experts, [CHOICES]), places, offsets], options=dict(num_warps=8))
#@ launch(find_groups, grid=DOWN, args=[offsets, groups], options=dict(num_warps=4))
#@ launch(gather, grid=[T, cdiv(D, WIDTH)], args=[x, places, rows], options=dict(num_warps=8))
#@ launch(grouped_linear, grid=DOWN * cdiv(F, HIDDEN_COLUMNS), options=dict(num_warps=WARPS),
#@        args=[tma(rows, box=[ROWS, 64]), tma(view(w_gate_up, [2 * E, F, D]), box=[1, HIDDEN_COLUMNS, 64]),
#@              groups, hidden],
#@        constants=dict(N=F, K=D, COLUMNS=HIDDEN_COLUMNS, STAGES=4, GATED=1))
#@ launch(grouped_linear, grid=DOWN * cdiv(D, RESULT_COLUMNS), options=dict(num_warps=WARPS),
#@        args=[tma(hidden, box=[ROWS, 64]), tma(w_down, box=[1, RESULT_COLUMNS, 64]), groups, results],
#@        constants=dict(N=D, K=F, COLUMNS=RESULT_COLUMNS,
#@                       STAGES=3 if ROWS + RESULT_COLUMNS == 256 else 4, GATED=0))
#@ launch(combine, grid=[T, cdiv(D, WIDTH)], args=[results, places, view(weights, [CHOICES]), y],
#@        options=dict(num_warps=8))
import triton
import triton.language as tl

from isokern.triton_grouped import find_groups, grouped_linear  # noqa: F401
from isokern.triton_tiles import load_once, span


@triton.jit
def route(experts, places, offsets, E: tl.constexpr, CHOICES: tl.constexpr, SPAN: tl.constexpr):
    """An expert's rows start after those of all lesser ones."""
    expert, lesser = tl.program_id(0), tl.zeros([SPAN], tl.int32)
    for step in range(tl.cdiv(CHOICES, SPAN)):
        choices, inside = span(step, SPAN, CHOICES)
        lesser += tl.load(experts + choices, inside, E) < expert
    end = tl.sum(lesser)
    if expert == 0:
        tl.store(offsets, 0)
    for step in range(tl.cdiv(CHOICES, SPAN)):
        choices, inside = span(step, SPAN, CHOICES)
        own = (tl.load(experts + choices, inside, E) == expert).to(tl.int32)
        tl.store(places + choices, end + tl.cumsum(own, 0) - 1, own == 1)
        end += tl.sum(own)
    tl.store(offsets + expert + 1, end)


@triton.jit
def gather(x, places, rows, TOP: tl.constexpr, D: tl.constexpr, WIDTH: tl.constexpr):
    token = tl.program_id(0).to(tl.int64)
    columns, inside = span(tl.program_id(1), WIDTH, D)
    own = tl.load(x + token * D + columns, inside)
    for i in tl.static_range(TOP):
        tl.store(rows + tl.load(places + token * TOP + i).to(tl.int64) * D + columns, own, inside)


@triton.jit
def combine(results, places, weights, y, TOP: tl.constexpr, D: tl.constexpr, WIDTH: tl.constexpr):
    token = tl.program_id(0).to(tl.int64)
    columns, inside = span(tl.program_id(1), WIDTH, D)
    sums = tl.zeros([WIDTH], tl.float32)
    for i in tl.static_range(TOP):
        row = tl.load(places + token * TOP + i).to(tl.int64)
        sums += load_once(results + row * D + columns, inside) * tl.load(weights + token * TOP + i)
    tl.store(y + token * D + columns, sums, inside)
