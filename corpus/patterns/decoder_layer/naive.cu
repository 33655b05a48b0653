// One launch for each step of the layer, and a warp for each sum.
//@ H = KV * G
//@ normed = scratch(f32, [E])
//@ qkv = scratch(f32, [H + 2 * KV, D])
//@ scores = scratch(f32, [H, L])
//@ gate = scratch(f32, [F])
//@ up = scratch(f32, [F])
//@ branch = scratch(f32, [E])
//@ launch(rmsnorm, grid=1, block=32, args=[x, attention_gain, normed, i32(E)])
//@ launch(gemv, grid=numel(qkv), block=32, args=[w_qkv, normed, qkv, i32(E)])
//@ launch(turn_and_append, grid=H + 2 * KV, block=D // 2,
//@        args=[qkv, b_qkv, cosines, sines, slot, k_cache, v_cache, i32(H), i32(KV), i32(L)])
//@ launch(score, grid=[L, H], block=32, args=[qkv, k_cache, scores, i32(G), i32(D)])
//@ launch(softmax, grid=H, block=32, args=[scores, i32(L)])
//@ launch(weigh, grid=[D, H], block=32, args=[scores, v_cache, attended, i32(G), i32(L)])
//@ launch(gemv, grid=E, block=32, args=[w_out, attended, branch, i32(H * D)])
//@ launch(add, grid=cdiv(E, 256), block=256, args=[x, branch, h, i32(E)])
//@ launch(rmsnorm, grid=1, block=32, args=[h, mlp_gain, normed, i32(E)])
//@ launch(gemv, grid=F, block=32, args=[w_gate, normed, gate, i32(E)])
//@ launch(gemv, grid=F, block=32, args=[w_up, normed, up, i32(E)])
//@ launch(swiglu, grid=cdiv(F, 256), block=256, args=[gate, up, activated, i32(F)])
//@ launch(gemv, grid=E, block=32, args=[w_down, activated, branch, i32(F)])
//@ launch(add, grid=cdiv(E, 256), block=256, args=[h, branch, y, i32(E)])
#include <cuda_bf16.h>

/// The sum of `term(i)` for each i below `count`, in every lane of the warp.
template <typename Term>
__device__ float warp_sum(int count, Term term) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < count; i += 32) sum += term(i);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  return sum;
}

extern "C" __global__ void rmsnorm(const float* x, const __nv_bfloat16* gain, float* y, int count) {
  const float scale = rsqrtf(warp_sum(count, [&](int i) { return x[i] * x[i]; }) / count + 1e-6f);
  for (int i = threadIdx.x; i < count; i += 32) y[i] = x[i] * scale * float(gain[i]);
}

extern "C" __global__ void gemv(const __nv_bfloat16* weight, const float* x, float* y, int columns) {
  const __nv_bfloat16* row = weight + blockIdx.x * (long long)columns;
  const float sum = warp_sum(columns, [&](int i) { return float(row[i]) * x[i]; });
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

extern "C" __global__ void turn_and_append(float* qkv, const __nv_bfloat16* bias, const float* cosines,
                                           const float* sines, const long long* slot, __nv_bfloat16* k_cache,
                                           __nv_bfloat16* v_cache, int heads, int cache_heads, int length) {
  const int head = blockIdx.x, i = threadIdx.x, half = blockDim.x, at = head * 2 * half + i;
  const bool is_value = head >= heads + cache_heads;
  const float first = qkv[at] + float(bias[at]), second = qkv[at + half] + float(bias[at + half]);
  qkv[at] = is_value ? first : first * cosines[i] - second * sines[i];
  qkv[at + half] = is_value ? second : second * cosines[i] + first * sines[i];
  if (head < heads) return;
  __nv_bfloat16* cached =
      (is_value ? v_cache : k_cache) + ((head - heads) % cache_heads * length + *slot) * 2 * half;
  cached[i] = __float2bfloat16(qkv[at]);
  cached[i + half] = __float2bfloat16(qkv[at + half]);
}

extern "C" __global__ void score(const float* q, const __nv_bfloat16* k, float* scores, int group,
                                 int width) {
  const long long key = blockIdx.x, head = blockIdx.y, length = gridDim.x;
  k += (head / group * length + key) * width;
  const float sum = warp_sum(width, [&](int i) { return q[head * width + i] * float(k[i]); });
  if (threadIdx.x == 0) scores[head * length + key] = sum / sqrtf(width);
}

extern "C" __global__ void softmax(float* scores, int length) {
  scores += blockIdx.x * (long long)length;
  float top = -INFINITY;
  for (int i = threadIdx.x; i < length; i += 32) top = fmaxf(top, scores[i]);
  for (int distance = 16; distance > 0; distance /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, distance));
  const float total = warp_sum(length, [&](int i) { return expf(scores[i] - top); });
  for (int i = threadIdx.x; i < length; i += 32) scores[i] = expf(scores[i] - top) / total;
}

extern "C" __global__ void weigh(const float* weights, const __nv_bfloat16* v, float* y, int group,
                                 int length) {
  const long long column = blockIdx.x, head = blockIdx.y, width = gridDim.x;
  v += head / group * length * width + column;
  const float sum =
      warp_sum(length, [&](int key) { return weights[head * length + key] * float(v[key * width]); });
  if (threadIdx.x == 0) y[head * width + column] = sum;
}

extern "C" __global__ void add(const float* a, const float* b, float* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = a[i] + b[i];
}

extern "C" __global__ void swiglu(const float* gate, const float* up, float* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = gate[i] / (1.0f + expf(-gate[i])) * up[i];
}
