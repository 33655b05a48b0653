# A block takes a tile of c through K, one block of scales at a time, and scales each product as it adds it in
# f32. Low tiles let several blocks share a multiprocessor, so that one multiplies while another adds.
#@ ROWS = tune(64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ STAGES = tune(4, 3, 6)
#@ require(N % 8 == 0)
#@ constants(M, N, K, ROWS, STAGES)
#@ launch(gemm, grid=cdiv(M, ROWS) * cdiv(N, 128), options=dict(num_warps=WARPS),
#@        args=[tma(a, box=[ROWS, 128]), tma(w, box=[128, 128]), a_scales, w_scales, tma(c, box=[ROWS, 128])])
import triton
import triton.language as tl

from isokern.triton_matmul import place_of
from isokern.triton_tiles import span


@triton.jit
def gemm(
    a,
    w,
    a_scales,
    w_scales,
    c,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    STAGES: tl.constexpr,
):
    down, across = place_of(tl.program_id(0), tl.cdiv(M, ROWS), tl.cdiv(N, 128))
    rows, inside = span(down, ROWS, M)
    sums = tl.zeros([ROWS, 128], tl.float32)
    for step in tl.range(K // 128, num_stages=STAGES):
        scales = tl.load(a_scales + step * M + rows, inside, 0.0) * tl.load(
            w_scales + across * (K // 128) + step
        )
        sums += (
            tl.dot(a.load([down * ROWS, step * 128]), w.load([across * 128, step * 128]).T) * scales[:, None]
        )
    c.store([down * ROWS, across * 128], sums.to(c.dtype))
