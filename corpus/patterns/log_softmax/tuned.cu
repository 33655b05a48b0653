// Reads each row once, into registers. A vocabulary is spread over a cluster of small blocks, so that a
// multiprocessor has several, and one loads while another computes.
//@ PER_THREAD = tune(8 if N <= 64 else 32 if N <= 4096 else 64, 32, 64)
//@ SIZE = tune(128, 256)
//@ THREADS = next_pow2(cdiv(N, PER_THREAD))
//@ BLOCK = max(SIZE, THREADS // min(8, MAX_CLUSTER))
//@ defer_to(read_twice, when=BLOCK > 1024)
//@ constants(T, M, N, THREADS, BLOCK)
//@ launch(log_softmax, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, cluster=cdiv(THREADS, BLOCK),
//@        args=[x, y])
#include <isokern/logits.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK) log_softmax(const T* x, T* y) {
  Logits<T, M, N, THREADS, BLOCK> row(x);
  const ExpSum total = row.exp_sum();
  row.store(y, [&](float v) { return total.log_probability(v); });
}
