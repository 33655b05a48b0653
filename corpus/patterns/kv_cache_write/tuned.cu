// The time is one cache miss: a thread asks for its position, a pack of the key and a pack of the value at
// once.
//@ BLOCK = 64
//@ WIDTH = min(8, D & -D)
//@ COUNT = numel(k)
//@ require(COUNT < 2**31)
//@ constants(KV, D, L, COUNT, BLOCK, WIDTH)
//@ launch(append, grid=cdiv(COUNT, BLOCK * WIDTH), block=BLOCK, args=[k, v, positions, k_cache, v_cache])
#include <isokern/pack.cuh>

using namespace isokern;
using T = __nv_bfloat16;

extern "C" __global__ void __launch_bounds__(BLOCK)
    append(const T* k, const T* v, const long long* positions, T* k_cache, T* v_cache) {
  const unsigned at = (blockIdx.x * BLOCK + threadIdx.x) * WIDTH;
  if (at >= COUNT) return;
  const long long position = __ldg(positions + at / (KV * D));
  const auto key = load_once<WIDTH>(k + at), value = load_once<WIDTH>(v + at);
  const long long place = (at / D * (long long)L + position) * D + at % D;
  write_pack(k_cache + place, key);
  write_pack(v_cache + place, value);
}
