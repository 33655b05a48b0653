// A token's row is read once, into registers. Its position's row, the weight and the bias do not depend on
// the token, and are asked for while its id is on the way.
//@ M = B * S
//
// Narrow packs are many loads, which more threads share where the rows are few, or the packs single elements.
//@ NARROW = N * itemsize(T) % 16 != 0
//@ PER_THREAD = tune(8 if NARROW and M * N <= 8192 * SMS else 16 if N % 2 == 1 else 32, 8, 16, 32)
//@ NEEDED = min(1024, cdiv(N, PER_THREAD))
//@ THREADS = min(next_pow2(NEEDED), 32 * cdiv(NEEDED, 32))
//@ BLOCK = THREADS * max(1, 128 // THREADS)
//@ require(N <= 32 * 1024)
//@ constants(T, S, M, N, THREADS, BLOCK)
//@ launch(embedding_layer_norm, grid=cdiv(M * THREADS, BLOCK), block=BLOCK,
//@        args=[ids, words, positions, weight, bias, y])
#include <isokern/row.cuh>

// The tables' rows are aligned unlike the result's, so packs must divide a row.
using Token = isokern::Row<T, M, N, THREADS, BLOCK, 2LL * M * N * sizeof(T), isokern::pack_width<T>(N)>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    embedding_layer_norm(const long long* ids, const T* words, const T* positions, const T* weight,
                         const T* bias, T* y) {
  const long long id = Token::load_scalar(ids);
  const Token position = Token::hold(positions + unsigned(Token::index()) % S * (long long)N);
  const auto weights = Token::fetch<false>(weight), biases = Token::fetch<false>(bias);
  isokern::issue_loads();
  Token h = Token::hold(words + id * N).map<T>([](float v, float p) { return v + p; }, position);
  const auto standard = h.standardising(1e-5f);
  h.store(y, [&](float v, float w, float b) { return fmaf(standard(v), w, b); }, weights, biases);
}
