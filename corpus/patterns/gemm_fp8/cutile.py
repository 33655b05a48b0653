# A block takes a tile of c through K, one block of scales at a time, and scales each product as it adds it in
# f32. Low tiles let several blocks share a multiprocessor, so that one multiplies while another adds.
#@ ROWS = tune(64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ STAGES = tune(4, 3, 6)
#@ require(N % 8 == 0)
#@ constants(M, N, K, ROWS, STAGES)
#@ launch(gemm, grid=cdiv(M, ROWS) * cdiv(N, 128), options=dict(num_worker_warps=WARPS),
#@        args=[tma(a, box=[ROWS, 128]), tma(w, box=[128, 128]), a_scales, w_scales, tma(c, box=[ROWS, 128])])
import cuda.tile as ct

from isokern.cutile_matmul import load_tile, place_of
from isokern.cutile_tiles import Matrix, load


@ct.kernel
def gemm(
    a: Matrix,
    w: Matrix,
    a_scales: Matrix,
    w_scales: Matrix,
    c: Matrix,
    M: ct.Constant[int],
    N: ct.Constant[int],
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
):
    down, across = place_of(ct.bid(0), ct.cdiv(M, ROWS), ct.cdiv(N, 128))
    sums = ct.zeros((ROWS, 128), ct.float32)
    for step in range(K // 128):
        scales = load(a_scales, (step, down), (1, ROWS)).reshape((ROWS, 1)) * load(
            w_scales, (across, step), (1, 1)
        )
        from_a, from_w = load_tile(a, (down, step), (ROWS, 128)), load_tile(w, (across, step), (128, 128))
        sums += ct.mma(from_a, ct.transpose(from_w), ct.zeros((ROWS, 128), ct.float32)) * scales
    ct.store(c, (down, across), sums.astype(c.dtype))
