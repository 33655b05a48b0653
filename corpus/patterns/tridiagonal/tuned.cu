// Spreads a system over the lanes of a warp, so that it is read once, coalesced, and never leaves registers.
// Each lane runs Thomas's elimination on a few rows. That leaves one equation for each lane's last unknown,
// and parallel cyclic reduction solves those with shuffles.
//@ BLOCK = tune(128, 64, 256)
//@ LEAST = tune(4, 8)
//@ ROWS = max(LEAST, 4 * cdiv(N, 128))
//@ LANES = next_pow2(cdiv(N, ROWS))
//@ require(N <= 1024)
//@ constants(B, N, BLOCK, ROWS, LANES)
//@ launch(solve, grid=cdiv(B * LANES, BLOCK), block=BLOCK, args=[lower, diagonal, upper, rhs, x])
#include <isokern/math.cuh>
#include <isokern/pack.cuh>

using namespace isokern;

constexpr int WIDTH = pack_width<float>(N), PACKS = ROWS / WIDTH;
constexpr long long BYTES = 5LL * sizeof(float) * B * N;

/// An unknown is `value - left * (one before it) - right * (one after it)`.
struct Equation {
  float left, right, value;

  __device__ Equation over(float pivot) const {
    const float scale = fast_reciprocal(pivot);
    return {left * scale, right * scale, value * scale};
  }

  /// Beyond the system's ends it is some other lane's, which then meets a coefficient of zero.
  __device__ Equation of_lane(int distance) const {
    const auto get = [&](float own) { return __shfl_sync(~0u, own, threadIdx.x + distance, LANES); };
    return {get(left), get(right), get(value)};
  }
};

/// Each step substitutes a lane's two neighbours, and so doubles the distance to those that are left.
__device__ inline float solve_across_lanes(Equation own) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    const Equation before = own.of_lane(-distance), after = own.of_lane(distance);
    own = Equation{-own.left * before.left, -own.right * after.right,
                   own.value - own.left * before.value - own.right * after.value}
              .over(1 - own.left * before.right - own.right * after.left);
  }
  return own.value;
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    solve(const float* lower, const float* diagonal, const float* upper, const float* rhs, float* x) {
  const long long system = blockIdx.x * (long long)(BLOCK / LANES) + threadIdx.x / LANES;
  const int first = threadIdx.x % LANES * ROWS;
  const auto exists = [&](int row) { return system < B && first + row < N; };

  Pack<float, WIDTH> a[PACKS] = {}, b[PACKS] = {}, c[PACKS] = {}, d[PACKS] = {};
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    if (!exists(k * WIDTH)) continue;
    const long long at = system * N + first + k * WIDTH;
    a[k] = load_streamed<WIDTH, BYTES>(lower + at);
    b[k] = load_streamed<WIDTH, BYTES>(diagonal + at);
    c[k] = load_streamed<WIDTH, BYTES>(upper + at);
    d[k] = load_streamed<WIDTH, BYTES>(rhs + at);
  }

  // Downwards, until each row refers only to the previous lane's last unknown and to the row below.
  Equation rows[ROWS], last{-1, 0, 0};
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    const int k = row / WIDTH, i = row % WIDTH;
    const float left = first + row > 0 ? a[k][i] : 0, right = first + row < N - 1 ? c[k][i] : 0;
    rows[row] = last = Equation{-left * last.left, right, d[k][i] - left * last.value}.over(
        exists(row) ? b[k][i] - left * last.right : 1);
  }
  // Upwards, until the first row refers only to the last unknowns of this lane and of the previous one.
  Equation top{0, -1, 0};
#pragma unroll
  for (int row = ROWS - 2; row >= 0; --row) {
    const Equation& own = rows[row];
    top = {own.left - own.right * top.left, -own.right * top.right, own.value - own.right * top.value};
  }
  const Equation next = top.of_lane(1);
  float unknowns[ROWS];
  unknowns[ROWS - 1] = solve_across_lanes(
      Equation{last.left, -last.right * next.right, last.value - last.right * next.value}.over(
          1 - last.right * next.left));

  const float previous = __shfl_up_sync(~0u, unknowns[ROWS - 1], 1, LANES);
#pragma unroll
  for (int row = ROWS - 2; row >= 0; --row)
    unknowns[row] = rows[row].value - rows[row].left * previous - rows[row].right * unknowns[row + 1];
#pragma unroll
  for (int row = 0; row < ROWS; row += WIDTH) {
    if (exists(row))
      store_pack<WIDTH>(x + system * N + first + row, [&](int i) { return unknowns[row + i]; });
  }
}
