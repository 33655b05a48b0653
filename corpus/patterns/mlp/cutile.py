# Two products of gemm_bf16, each with its epilogue. The second is narrow and deep, so for a small batch it
# splits its depth, and a third launch adds the parts.
#@ H = 4 * D
#@ ROWS = 32 if M <= 32 else 128 if M * D > 512 * 1024 else 64
#@ UP = tune(128 if M > 64 else 64 if D > 1024 else 32, 256 if M > 64 else 64)
#@ DOWN = tune(256 if M * D >= 2048 * 2048 else 128 if ROWS != 64 else 64, 64, 128)
#@ TILES = cdiv(M, ROWS) * cdiv(D, DOWN)
#@ CHUNK = split_chunk(H, split_parts(H, TILES, SMS, 1024, 256) if TILES < SMS // 2 else 1, 64)
#@ PARTS = cdiv(H, CHUNK)
#@ constants(M, ROWS, PARTS)
#@ hidden = scratch(bf16, [M, H])
#@ parts = scratch(f32, [PARTS, M, D], when=PARTS > 1)
#@ raised = view(hidden, [1, M, H])
#@ sums = parts if PARTS > 1 else view(y, [1, M, D])
#@ launch(linear, grid=cdiv(M, ROWS) * cdiv(H, UP),
#@        args=[tma(x, box=[ROWS, 64]), tma(w_up, box=[UP, 64]), bias_up, tma(raised, box=[1, ROWS, UP])],
#@        constants=dict(N=H, K=D, COLUMNS=UP, CHUNK=64 * cdiv(D, 64), EPILOGUE=2),
#@        options=dict(num_worker_warps=8 if ROWS * UP >= 128 * 128 else 4))
#@ launch(linear, grid=[TILES, PARTS],
#@        args=[tma(hidden, box=[ROWS, 64]), tma(w_down, box=[DOWN, 64]), bias_down,
#@              tma(sums, box=[1, ROWS, DOWN])],
#@        constants=dict(N=D, K=H, COLUMNS=DOWN, CHUNK=CHUNK, EPILOGUE=1),
#@        options=dict(num_worker_warps=8 if ROWS * DOWN >= 128 * 128 else 4))
#@ launch(add_parts, grid=[cdiv(M, 4), cdiv(D, 128)], args=[parts, bias_down, y], when=PARTS > 1,
#@        constants=dict(N=D, EPILOGUE=1), options=dict(num_worker_warps=4))
from isokern.cutile_matmul import add_parts, linear  # noqa: F401
