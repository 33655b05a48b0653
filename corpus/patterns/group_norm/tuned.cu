// A group is one long row, of up to half a megabyte. A cluster of blocks reads it once, into registers, where
// the usual two kernels would read it twice.
//@ M = B * G
//@ N = C // G * H * W
//@ PER_THREAD = tune(96, 48, 192)
//@ SIZE = tune(256 if M < SMS else 128, 128, 256, 512)
//@ THREADS = next_pow2(cdiv(N, PER_THREAD))
//@ BLOCK = max(SIZE, THREADS // min(8, MAX_CLUSTER))
//@ defer_to(read_twice, when=BLOCK > 1024)
//@ constants(T, C, G, M, N, THREADS, BLOCK, PIXELS=H * W)
//@ launch(group_norm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK, cluster=cdiv(THREADS, BLOCK),
//@        args=[x, weight, bias, y])
#include <isokern/row.cuh>

using namespace isokern;

// A pack lies within one channel.
constexpr int WIDTH = pack_width<T>(PIXELS);

extern "C" __global__ void __launch_bounds__(BLOCK)
    group_norm(const T* x, const T* weight, const T* bias, T* y) {
  Row<T, M, N, THREADS, BLOCK, 2ll * M * N * sizeof(T), WIDTH> row(x);
  prefetch_share(weight, C);
  prefetch_share(bias, C);
  const auto standard = row.standardising(1e-5f);
  row.each_pack([&](int k, int column) {
    const unsigned channel = unsigned(row.index()) % G * (C / G) + unsigned(column) / PIXELS;
    const float scale = standard.scale * load_reused<1>(weight + channel)[0],
                shift = load_reused<1>(bias + channel)[0];
    store_pack<WIDTH>(y + row.start() + column,
                      [&](int i) { return fmaf(row[k][i] - standard.mean, scale, shift); });
  });
}
