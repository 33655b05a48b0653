# A block takes the largest tile that still leaves enough of them for the device, and K is split where even
# small tiles are too few. There is no bias, so any vector stands in its place.
#@ ROWS = 32 if M <= 32 else 128 if M * N > 512 * 1024 else 64
#@ COLUMNS = tune(256 if M * N >= 4096 * 4096 else 128 if M * N >= 2048 * 2048 else 64, 256, 128, 64)
#@ TILES = cdiv(M, ROWS) * cdiv(N, COLUMNS)
#@ CHUNK = split_chunk(K, split_parts(K, TILES, 2 * SMS - 8, 2048, 512) if TILES < SMS // 2 else 1, 64)
#@ PARTS = cdiv(K, CHUNK)
#@ constants(M, N, K, ROWS, COLUMNS, CHUNK, PARTS, EPILOGUE=0)
#@ parts = scratch(f32, [PARTS, M, N], when=PARTS > 1)
#@ sums = parts if PARTS > 1 else view(c, [1, M, N])
#@ launch(linear, grid=[TILES, PARTS],
#@        args=[tma(a, box=[ROWS, 64]), tma(w, box=[COLUMNS, 64]), view(w, [N * K]),
#@              tma(sums, box=[1, ROWS, COLUMNS])],
#@        options=dict(num_worker_warps=8 if ROWS * COLUMNS >= 128 * 128 else 4))
#@ launch(add_parts, grid=[cdiv(M, 4), cdiv(N, 128)], args=[parts, view(w, [N * K]), c], when=PARTS > 1,
#@        options=dict(num_worker_warps=4))
from isokern.cutile_matmul import add_parts, linear  # noqa: F401
