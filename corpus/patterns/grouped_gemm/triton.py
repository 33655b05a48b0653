# A block for each tile that the groups could have. A first launch finds the group of each row of tiles.
#@ require(K % 8 == 0)
#@ FEW_ROWS = M <= 32 * E
#@ ROWS = tune(64 if FEW_ROWS else 128, 16, 64, 128)
#@ COLUMNS = tune(256 if not FEW_ROWS and K > 1024 else 128, 64, 128, 256)
#@ STAGES = tune(3 if ROWS + COLUMNS == 256 else 4, 3, 4)
#@ SLOTS = next_pow2(E)
#@ constants(E, SLOTS, N, K, ROWS, COLUMNS, STAGES, GATED=0)
#@ DOWN = min(M, M // ROWS + E)
#@ groups = scratch(i32, [DOWN, 4])
#@ launch(find_groups, grid=DOWN, args=[offsets, groups], options=dict(num_warps=4))
#@ launch(grouped_linear, grid=DOWN * cdiv(N, COLUMNS),
#@        args=[tma(x, box=[ROWS, 64]), tma(w, box=[1, COLUMNS, 64]), groups, y],
#@        options=dict(num_warps=8 if ROWS * COLUMNS >= 128 * 128 else 4))
from isokern.triton_grouped import find_groups, grouped_linear  # noqa: F401
