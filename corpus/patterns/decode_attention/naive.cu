// Three steps, with the scores in global memory: a thread for each score, a block for each softmax, and a
// warp for each element of the result. Every query head reads its keys and values for itself.
//@ HEADS = B * KV * G
//@ scores = scratch(f32, [HEADS, L])
//@ launch(score, grid=[cdiv(L, 128), HEADS], block=128, args=[q, k, scores, i32(G), i32(L), i32(D)])
//@ launch(softmax, grid=HEADS, block=256, args=[scores, i32(L)])
//@ launch(weigh, grid=[D, HEADS], block=32, args=[scores, v, y, i32(G), i32(L), i32(D)])
#include <cuda_bf16.h>

extern "C" __global__ void score(const __nv_bfloat16* q, const __nv_bfloat16* k, float* scores, int group,
                                 int length, int width) {
  const long long key = blockIdx.x * blockDim.x + threadIdx.x, head = blockIdx.y;
  if (key >= length) return;
  float sum = 0.0f;
  for (int i = 0; i < width; ++i)
    sum += float(q[head * width + i]) * float(k[(head / group * length + key) * width + i]);
  scores[head * length + key] = sum / sqrtf(width);
}

extern "C" __global__ void softmax(float* scores, int length) {
  __shared__ float tops[256], sums[256];
  const int t = threadIdx.x;
  scores += blockIdx.x * (long long)length;

  float top = -INFINITY;
  for (int i = t; i < length; i += 256) top = fmaxf(top, scores[i]);
  tops[t] = top;
  __syncthreads();
  for (float other : tops) top = fmaxf(top, other);

  float own = 0.0f, total = 0.0f;
  for (int i = t; i < length; i += 256) own += expf(scores[i] - top);
  sums[t] = own;
  __syncthreads();
  for (float other : sums) total += other;
  for (int i = t; i < length; i += 256) scores[i] = expf(scores[i] - top) / total;
}

extern "C" __global__ void weigh(const float* weights, const __nv_bfloat16* v, __nv_bfloat16* y, int group,
                                 int length, int width) {
  const long long column = blockIdx.x, head = blockIdx.y;
  float sum = 0.0f;
  for (int key = threadIdx.x; key < length; key += 32)
    sum += weights[head * length + key] * float(v[(head / group * length + key) * width + column]);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x == 0) y[head * width + column] = __float2bfloat16(sum);
}
