// For GPUs other than Hopper: the steps of `tuned`, with the products of grouped_gemm's `mma`.
//@ require(ARCH >= 80)
//@ require(D % 8 == 0 and F % 8 == 0)
//@ CHOICES = T * TOP
//@ ROUTE_BLOCK = min(1024, max(32, next_pow2(CHOICES)))
//@ ROW_BLOCK = min(256, 32 * cdiv(D, 256))
//@ TILE_M = tune(32 if CHOICES <= 32 * E else 128, 32, 64, 128)
//@ TILE_N = 128
//@ constants(TOP, E, D, F, CHOICES, ROUTE_BLOCK, ROW_BLOCK, TILE_M, TILE_N)
//
// Give each choice its row, and copy the token there.
//@ places = scratch(i32, [CHOICES])
//@ offsets = scratch(i32, [E + 1])
//@ rows = scratch(bf16, [CHOICES, D])
//@ launch(route, grid=E, block=ROUTE_BLOCK, args=[experts, places, offsets])
//@ launch(gather, grid=[T, cdiv(D, 8 * ROW_BLOCK)], block=ROW_BLOCK, args=[x, places, rows])
//
// The experts' two products.
//@ TILES_DOWN = CHOICES // TILE_M + E
//@ SHARED = 3 * (TILE_M + TILE_N) * 128
//@ hidden = scratch(bf16, [CHOICES, F])
//@ results = scratch(bf16, [CHOICES, D])
//@ launch(gate_up, grid=TILES_DOWN * cdiv(F, TILE_N // 2), block=128, shared=SHARED,
//@        args=[rows, w_gate_up, offsets, hidden])
//@ launch(down, grid=TILES_DOWN * cdiv(D, TILE_N), block=128, shared=SHARED,
//@        args=[hidden, w_down, offsets, results])
//
// Add up each token's results.
//@ launch(combine, grid=[T, cdiv(D, 8 * ROW_BLOCK)], block=ROW_BLOCK, args=[results, places, weights, y])
#include <isokern/activation.cuh>
#include <isokern/portable_gemm.cuh>

#include "_routing.cuh"

extern "C" __global__ void __launch_bounds__(ROUTE_BLOCK)
    route(const int* experts, int* places, int* offsets) {
  route_choices(experts, places, offsets);
}

/// The tile's columns are 8 gates, their 8 values, and so on. So a lane has each gate beside its value, and
/// their products make a tile half as wide.
extern "C" __global__ void __launch_bounds__(128)
    gate_up(const bf16* rows, const bf16* w, const int* offsets, bf16* hidden) {
  const GroupTile own = own_group_tile<E, CHOICES, F, TILE_M, TILE_N / 2>(offsets);
  if (own.is_empty()) return;
  PortableTile<TILE_M, TILE_N, D * sizeof(bf16)> both;
  both.multiply(rows_of<D>(rows, own.top, own.end), [&](int i) {
    return w + ((2ll * own.group + i / 8 % 2) * F + min(own.left + i / 16 * 8 + i % 8, F - 1)) * D;
  });

  PortableTile<TILE_M, TILE_N / 2, D * sizeof(bf16)> gated;
#pragma unroll
  for (int down = 0; down < gated.DOWN; ++down) {
#pragma unroll
    for (int i = 0; i < 4 * gated.ACROSS; ++i) {
      const float gate = both.sums[down][i / 4 * 2][i % 4];
      gated.sums[down][i / 4][i % 4] = gate * sigmoid(gate) * both.sums[down][i / 4 * 2 + 1][i % 4];
    }
  }
  gated.store<F>(hidden + own.top * (long long)F + own.left, own.end - own.top, F - own.left);
}

extern "C" __global__ void __launch_bounds__(128)
    down(const bf16* hidden, const bf16* w, const int* offsets, bf16* results) {
  portable_grouped<E, CHOICES, D, F, TILE_M, TILE_N>(hidden, w, offsets, results);
}
