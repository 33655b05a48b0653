// For rows that no cluster of the device can hold in registers. A block reads its row twice, the second time
// mostly from L2.
//@ BLOCK = 1024
//@ constants(T, M, N, BLOCK)
//@ launch(log_softmax, grid=M, block=BLOCK, args=[x, y])
#include <isokern/logits.cuh>

using namespace isokern;

constexpr int WIDTH = pack_width<T>(N);
constexpr int PACKS_IN_FLIGHT = 2;

extern "C" __global__ void __launch_bounds__(BLOCK) log_softmax(const T* x, T* y) {
  const ExpSum total = Logits<T, M, N, BLOCK, BLOCK, PACKS_IN_FLIGHT>(x).exp_sum();
  const long long start = blockIdx.x * (long long)N;
#pragma unroll 4
  for (int column = WIDTH * threadIdx.x; column < N; column += WIDTH * BLOCK) {
    const auto pack = load_once<WIDTH>(x + start + column);
    store_pack<WIDTH>(y + start + column, [&](int i) { return total.log_probability(pack[i]); });
  }
}
