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
#@ launch(route, grid=E, args=[view(experts, [CHOICES]), places, offsets], options=dict(num_worker_warps=8))
#@ launch(find_groups, grid=DOWN, args=[offsets, groups], options=dict(num_worker_warps=4))
#@ launch(gather, grid=[T, cdiv(D, WIDTH)], args=[x, places, rows], options=dict(num_worker_warps=8))
#@ launch(grouped_linear, grid=DOWN * cdiv(F, HIDDEN_COLUMNS), options=dict(num_worker_warps=WARPS),
#@        args=[tma(rows, box=[ROWS, 64]), tma(view(w_gate_up, [2 * E, F, D]), box=[1, HIDDEN_COLUMNS, 64]),
#@              groups, hidden],
#@        constants=dict(N=F, K=D, COLUMNS=HIDDEN_COLUMNS, STAGES=4, GATED=1))
#@ launch(grouped_linear, grid=DOWN * cdiv(D, RESULT_COLUMNS), options=dict(num_worker_warps=WARPS),
#@        args=[tma(hidden, box=[ROWS, 64]), tma(w_down, box=[1, RESULT_COLUMNS, 64]), groups, results],
#@        constants=dict(N=D, K=F, COLUMNS=RESULT_COLUMNS,
#@                       STAGES=3 if ROWS + RESULT_COLUMNS == 256 else 4, GATED=0))
#@ launch(combine, grid=[T, cdiv(D, WIDTH)], args=[results, places, view(weights, [CHOICES]), y],
#@        options=dict(num_worker_warps=8))
import cuda.tile as ct

from isokern.cutile_grouped import find_groups, grouped_linear  # noqa: F401
from isokern.cutile_tiles import Matrix, Vector, load, store


@ct.kernel
def route(
    experts: Vector, places: Vector, offsets: Vector, CHOICES: ct.Constant[int], SPAN: ct.Constant[int]
):
    """An expert's rows start after those of all lesser ones."""
    expert, lesser = ct.bid(0), ct.zeros((SPAN,), ct.int32)
    for step in range(ct.cdiv(CHOICES, SPAN)):
        choices = step * SPAN + ct.arange(SPAN, dtype=ct.int32)
        lesser += (
            (ct.load(experts, (step,), (SPAN,), allow_tma=False) < expert) & (choices < CHOICES)
        ).astype(ct.int32)
    end = ct.sum(lesser)
    if expert == 0:
        ct.scatter(offsets, 0, 0)
    for step in range(ct.cdiv(CHOICES, SPAN)):
        choices = step * SPAN + ct.arange(SPAN, dtype=ct.int32)
        own = ((ct.load(experts, (step,), (SPAN,), allow_tma=False) == expert) & (choices < CHOICES)).astype(
            ct.int32
        )
        ct.scatter(places, choices, end + ct.cumsum(own, 0) - 1, mask=own == 1)
        end += ct.sum(own)
    ct.scatter(offsets, expert + 1, end)


@ct.kernel
def gather(x: Matrix, places: Vector, rows: Matrix, TOP: ct.Constant[int], WIDTH: ct.Constant[int]):
    token, across = ct.bid(0), ct.bid(1)
    own = ct.load(x, (token, across), (1, WIDTH), allow_tma=False)
    for i in ct.static_iter(range(TOP)):
        store(rows, (ct.load(places, (token * TOP + i,), ()), across), own)


@ct.kernel
def combine(
    results: Matrix,
    places: Vector,
    weights: Vector,
    y: Matrix,
    TOP: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    token, across = ct.bid(0), ct.bid(1)
    sums = ct.zeros((1, WIDTH), ct.float32)
    for i in ct.static_iter(range(TOP)):
        row = ct.load(places, (token * TOP + i,), ())
        sums += load(results, (row, across), (1, WIDTH)) * ct.load(weights, (token * TOP + i,), ())
    store(y, (token, across), sums)
