// Reads each row once, into the registers of a warp or a few, with the weight beside it. A pack is four
// elements, so that a warp's loads of the f32 weight are dense too. Where each row has a multiprocessor to
// itself only latency counts, and a thread takes one pack of eight, with no cache hint.
//@ ALONE = M <= SMS and N <= 4096
//
// Packs that hang over a row's ends must shift those of the weights. Up to a middling length, NARROW packs
// that divide the row cost less, and where the rows are few or short, more threads share them.
//@ NARROW = N % 4 != 0 and 256 < N and N <= 5000
//@ OF_NARROW = 8 if M * N <= 12000 * SMS else 16 if N <= 512 else 32
//@ PER_THREAD = tune(OF_NARROW if NARROW else 8 if ALONE else 32, 8, 16, 32)
//@ WIDTH = 2 - N % 2 if NARROW else 8 if ALONE and N % 8 == 0 else 4
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 64 * 1024)
//@ constants(M, N, THREADS, BLOCK, WIDTH, ALONE=int(ALONE))
//@ launch(rmsnorm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, args=[x, weight, y])
#include <isokern/row.cuh>

using namespace isokern;

constexpr long long kBytes = ALONE ? kShortStreamBytes + 1 : 4ll * M * N;

extern "C" __global__ void __launch_bounds__(BLOCK)
    rmsnorm(const __nv_bfloat16* x, const float* weight, __nv_bfloat16* y) {
  Row<__nv_bfloat16, M, N, THREADS, BLOCK, kBytes, WIDTH> row(x);
  const auto weights = row.fetch<(N <= 16384)>(weight);
  if (!ALONE) issue_loads();
  const float scale = rsqrtf(row.sum([](float v) { return v * v; }) * (1.0f / N) + 1e-6f);
  row.store(y, [&](float v, float w) { return v * scale * w; }, weights);
}
