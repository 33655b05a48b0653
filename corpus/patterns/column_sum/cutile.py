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
#@        options=dict(num_worker_warps=WARPS))
#@ launch(sum_rows, grid=cdiv(N, 16), args=[partial, view(y, [1, N])], when=PARTS > 1,
#@        constants=dict(M=PARTS, STEPS=1, ROWS=next_pow2(PARTS), COLUMNS=16),
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, load, store


@ct.kernel
def sum_rows(
    x: Matrix, sums: Matrix, STEPS: ct.Constant[int], ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]
):
    across, part = ct.bid(0), ct.bid(1)
    total = ct.zeros((ROWS, COLUMNS), ct.float32)
    for down in range(part * STEPS, ct.minimum((part + 1) * STEPS, ct.cdiv(x.shape[0], ROWS))):
        total += load(x, (down, across), (ROWS, COLUMNS))
    store(sums, (part, across), ct.sum(total, 0, keepdims=True))
