// For GPUs other than Hopper. A step of the product is one block of scales deep, and its part is scaled as it
// is added to the sums.
//@ require(ARCH >= 80)
//@ require(N % 2 == 0)
//@ TILE_M = 64
//@ SIDE = 128
//@ constants(M, N, K, TILE_M, SIDE)
//@ launch(gemm, grid=cdiv(M, TILE_M) * cdiv(N, SIDE), block=128, shared=3 * (TILE_M + SIDE) * 128,
//@        args=[a, w, a_scales, w_scales, c])
#include <isokern/portable_gemm.cuh>

using namespace isokern;
using Tile = PortableTile<TILE_M, SIDE, K>;

extern "C" __global__ void __launch_bounds__(128)
    gemm(const char* a, const char* w, const float* a_scales, const float* w_scales, bf16* c) {
  const Corner corner = corner_of<M, N, TILE_M, SIDE, kPortableBand>(blockIdx.x);
  w_scales += corner.column / SIDE * (K / SIDE);
  Tile whole;
  Tile::each_step(rows_of<K>(a, corner.row, M), rows_of<K>(w, corner.column, N),
                  [&](int step, const Tile::Stage& stage) {
                    Tile part;
                    part.add</*FP8=*/true>(stage);
#pragma unroll
                    for (int down = 0; down < Tile::DOWN; ++down) {
#pragma unroll
                      for (int i = 0; i < 4; ++i) {
                        const float scale =
                            w_scales[step] * a_scales[step * M + min(corner.row + Tile::row(down, i), M - 1)];
#pragma unroll
                        for (int j = 0; j < Tile::ACROSS; ++j)
                          whole.sums[down][j][i] += scale * part.sums[down][j][i];
                      }
                    }
                  });
  whole.store<N>(c + corner.row * (long long)N + corner.column, M - corner.row, N - corner.column);
}
