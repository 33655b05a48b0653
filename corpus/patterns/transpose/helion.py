# A block loads a tile by rows and stores it by columns.
#@ mirrors(triton)
#@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ COLUMNS = 64
#@ launch(transpose, args=[x, y],
#@        options=dict(block_sizes=[ROWS, COLUMNS], loop_orders=[[1, 0]], num_warps=WARPS))
import helion
import helion.language as hl


@helion.kernel(static_shapes=True)
def transpose(x, y):
    for rows, columns in hl.tile(x.shape):
        y[columns, rows] = x[rows, columns].T
