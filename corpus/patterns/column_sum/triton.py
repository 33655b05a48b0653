# Splits the rows just enough to fill the device. A block adds whole tiles, and sums down their columns only
# once, at its end. The same kernel then adds the few partial sums, all in one tile.
#@ ROWS = tune(64, 32, 128)
#@ WARPS = tune(16 if N % 4 != 0 else 8 if M * N < 2**22 else 4, 4, 8, 16)
#@ WAVES = tune(2 if M * N < 2**22 else 4, 1, 2, 4)
#@ COLUMNS = min(128, next_pow2(N))
#@ CHUNK = split_chunk(M, split_parts(M, cdiv(N, COLUMNS), WAVES * SMS, 256, 128), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ constants(N)
#@ partial = scratch(f32, [PARTS, N], when=PARTS > 1)
#@ launch(sum_rows, grid=[cdiv(N, COLUMNS), PARTS], args=[x, partial if PARTS > 1 else view(y, [1, N])],
#@        constants=dict(M=M, STEPS=CHUNK // ROWS, ROWS=ROWS, COLUMNS=COLUMNS),
#@        options=dict(num_warps=WARPS))
#@ launch(sum_rows, grid=cdiv(N, 16), args=[partial, view(y, [1, N])], when=PARTS > 1,
#@        constants=dict(M=PARTS, STEPS=1, ROWS=next_pow2(PARTS), COLUMNS=16),
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_tiles import load_once, locate


@triton.jit
def sum_rows(
    x, sums, M: tl.constexpr, N: tl.constexpr, STEPS: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    across, part = tl.program_id(0), tl.program_id(1)
    total = tl.zeros([ROWS, COLUMNS], tl.float32)
    for down in range(part * STEPS, tl.minimum((part + 1) * STEPS, tl.cdiv(M, ROWS))):
        offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
        total += load_once(x + offsets, inside)
    offsets, inside = locate(0, across, 1, N, 1, COLUMNS)
    tl.store(sums + part * N + offsets, tl.sum(total, 0, keep_dims=True), inside)
