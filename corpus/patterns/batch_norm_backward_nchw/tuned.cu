// One launch that reads each tensor once. A cluster of up to 16 blocks keeps a whole channel in its registers
// and shared memory while it agrees on the two sums. Several blocks share a multiprocessor, so that some load
// while others wait or store.
//
// A channel is PACKS packs. They divide a plane if that leaves them 8 bytes, and otherwise reach past its
// ends. `n & -n` is the greatest power of two that divides n.
//@ PLANE = H * W
//@ DIVIDING = min(16 // itemsize(T), PLANE & -PLANE)
//@ REACHING = min(16 // itemsize(T), numel(x) & -numel(x))
//@ WIDTH = DIVIDING if DIVIDING * itemsize(T) >= 8 or PLANE < 16 else REACHING
//@ PACKS = B * cdiv(PLANE + WIDTH - min(DIVIDING, WIDTH), WIDTH)
//
// A cluster splits it into parts of at least SHARE packs. Their number is rounded down to a power of two.
// Clipping packs to their planes takes registers, which only small blocks have to spare.
//@ CLIPS = PLANE % WIDTH != 0 and PACKS <= 2048 * MAX_CLUSTER
//@ BLOCK = tune(128 if PACKS <= 768 or CLIPS else 256 if PACKS <= 1280 else 512, 512, 256)
//@ SHARE = tune(1024 if CLIPS else 3072, 3072, 1536)
//@ WANTED = split_parts(PACKS, C, 32 * SMS, min_k=0, min_part=SHARE)
//@ PARTS = min(MAX_CLUSTER, next_pow2(WANTED + 1) // 2)
//@ CHUNK = split_chunk(PACKS, PARTS, 8)
//
// In each step a thread takes a pack of both tensors. It keeps HELD steps in registers and STASHED in shared
// memory, and reads any others twice.
//@ STEPS = cdiv(CHUNK, BLOCK)
//@ HELD = min(5 if BLOCK == 256 else 3, cdiv(STEPS, 2))
//@ ROOM_FOR_SUMS = 4096
//@ MOST_STASHED_PACKS = min(2048, (MAX_SHARED - ROOM_FOR_SUMS) // (2 * 16))
//@ STASHED = min(STEPS - HELD, MOST_STASHED_PACKS // BLOCK)
//
// Make both passes.
//@ require(B * C * H * W < 2**31)
//@ constants(T, B, C, BLOCK, WIDTH, PACKS, PARTS, CHUNK, STEPS, HELD, STASHED, PLANE)
//@ launch(backward, grid=C * PARTS, block=BLOCK, cluster=PARTS,
//@        shared=2 * STASHED * BLOCK * WIDTH * itemsize(T),
//@        args=[grad, x, mean, rstd, weight, grad_x, grad_weight, grad_bias])
#include <isokern/cluster_reduce.cuh>
#include <isokern/planes.cuh>
#include <isokern/two_passes.cuh>

using namespace isokern;
using Place = PlanePack<C, PLANE, WIDTH, int>;

/// The blocks that must fit on a multiprocessor, which bounds their registers.
constexpr int RESIDENT = BLOCK == 128 ? 4 : BLOCK == 256 ? 3 : 2;

/// Keeps the passes to the channel's own elements.
struct PlaneEnds {
  __device__ static Place place(int step) {
    return Place(blockIdx.x / PARTS, blockIdx.x % PARTS * CHUNK + step * BLOCK + threadIdx.x);
  }

  __device__ Pack<T, WIDTH> clipped(int step, const Pack<T, WIDTH>& pack) const {
    if (!Place::RAGGED) return pack;
    const Place own = place(step);
    return gather_pack<T, WIDTH>([&](int i) { return own.has(i) ? pack.items[i] : T(); });
  }

  __device__ void write(int step, T* to, const Pack<T, WIDTH>& pack) const {
    const int column = Place::RAGGED ? place(step).column : 0;
    write_within<PLANE>(to - column, column, pack);
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT)
    backward(const T* grad, const T* x, const float* mean, const float* rstd, const float* weight, T* grad_x,
             float* grad_weight, float* grad_bias) {
  const int channel = blockIdx.x / PARTS;
  const int part = blockIdx.x % PARTS;
  // The offset of the thread's pack in a step, or -1.
  const auto where = [&](int step) {
    const unsigned pack = part * CHUNK + step * BLOCK + threadIdx.x;
    const Place place(channel, pack);
    return pack < min((part + 1) * CHUNK, PACKS) && place.exists() ? place.offset : -1;
  };
  const float centre = __ldg(mean + channel);
  const float scale = __ldg(rstd + channel);
  const float w = __ldg(weight + channel);
  if (PARTS > 1) prepare_cluster_reductions();

  // The first pass makes the two sums, which are the parameters' gradients too.
  TwoPasses<T, WIDTH, BLOCK, STEPS, HELD, STASHED> passes(grad, x);
  Floats<2> sums = {};
  const auto add = [&](const Pack<T, WIDTH>& dy, const Pack<T, WIDTH>& h) {
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      sums[0] += dy[i] * (h[i] - centre);
      sums[1] += dy[i];
    }
  };
  passes.first(where, add, PlaneEnds{});
  sums = PARTS > 1 ? cluster_reduce<BLOCK, PARTS>(sums, Sum{}) : group_reduce<BLOCK>(sums, Sum{});
  if (part == 0 && threadIdx.x == 0) {
    grad_weight[channel] = sums[0] * scale;
    grad_bias[channel] = sums[1];
  }

  // The second writes the input's gradient, which is a plane in dy and x.
  const float gain = scale * w;
  const float share = gain * (1.0f / (B * PLANE));
  const float slope = sums[0] * scale * scale * share;
  const float shift = centre * slope - sums[1] * share;
  passes.second(
      grad_x, where, [&](int, float dy, float h) { return fmaf(dy, gain, fmaf(h, -slope, shift)); },
      PlaneEnds{});
}
