# The product of gemm_bf16, with the bias and GELU applied to the sums before they leave the registers.
#@ ROWS = 128 if M > 64 and M * N > 512 * 1024 else 64
#@ COLUMNS = tune(128 if M * N >= 1024 * 2048 else 64, 256, 128, 64)
#@ WARPS = tune(4, 8)
#@ CHUNK = 64 * cdiv(K, 64)
#@ constants(M, N, K, ROWS, COLUMNS, CHUNK, EPILOGUE=2)
#@ out = view(y, [1, M, N])
#@ launch(linear, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS),
#@        args=[tma(x, box=[ROWS, 64]), tma(w, box=[COLUMNS, 64]), bias, tma(out, box=[1, ROWS, COLUMNS])],
#@        options=dict(num_worker_warps=WARPS))
from isokern.cutile_matmul import linear  # noqa: F401
