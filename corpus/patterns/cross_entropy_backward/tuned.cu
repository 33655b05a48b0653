// Reads each row once, in aligned packs though its length is odd, into the registers of a cluster of small
// blocks. A multiprocessor has several, so one loads while another computes.
//@ PER_THREAD = tune(8 if N <= 64 else 64, 32, 64)
//@ SIZE = tune(128, 256, 512)
//@ THREADS = next_pow2(cdiv(N, PER_THREAD))
//@ BLOCK = max(SIZE, THREADS // min(8, MAX_CLUSTER))
//@ require(BLOCK <= 1024)
//@ constants(M, N, THREADS, BLOCK)
//@ launch(cross_entropy_backward, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, cluster=cdiv(THREADS, BLOCK),
//@        args=[logits, target, dloss, dlogits])
#include <isokern/logits.cuh>

using namespace isokern;

extern "C" __global__ void __launch_bounds__(BLOCK)
    cross_entropy_backward(const __nv_bfloat16* logits, const long long* target, const float* dloss,
                           __nv_bfloat16* dlogits) {
  using Token = Logits<__nv_bfloat16, M, N, THREADS, BLOCK>;
  const int wanted = Token::load_scalar(target);
  const float gradient = Token::load_scalar(dloss);
  Token(logits).store_softmax(dlogits, gradient, wanted);
}
