// Reads each row once, into registers, in aligned packs even where its length is odd. A row of 32,768
// elements is spread over a cluster of blocks.
//@ PER_THREAD = tune(8 if N <= 64 else 16 if N <= 1024 else 64, 16, 32, 64)
//@ SIZE = tune(128, 256, 512)
//@ THREADS = next_pow2(cdiv(N, PER_THREAD))
//@ BLOCK = max(SIZE, THREADS // min(8, MAX_CLUSTER))
//@ require(BLOCK <= 1024)
//@ constants(M, N, THREADS, BLOCK)
//@ launch(softmax, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, cluster=cdiv(THREADS, BLOCK),
//@        args=[x, y])
#include <isokern/logits.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK) softmax(const __nv_bfloat16* x, __nv_bfloat16* y) {
  Logits<__nv_bfloat16, M, N, THREADS, BLOCK> row(x);
  row.store_softmax(y);
}
