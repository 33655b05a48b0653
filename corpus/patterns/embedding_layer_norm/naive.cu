// One block for each token. It reads both embeddings three times: for the mean, for the variance, and to
// normalise their sum.
//@ constants(T)
//@ launch(embedding_layer_norm, grid=B * S, block=256,
//@        args=[ids, words, positions, weight, bias, y, i32(S), i32(N)])

__device__ float block_sum(float value) {
  __shared__ float sums[256];
  __syncthreads();
  sums[threadIdx.x] = value;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

extern "C" __global__ void embedding_layer_norm(const long long* ids, const T* words, const T* positions,
                                                const T* weight, const T* bias, T* y, int length,
                                                int columns) {
  words += ids[blockIdx.x] * columns;
  positions += blockIdx.x % length * (long long)columns;
  y += blockIdx.x * (long long)columns;
  const auto h = [&](int i) { return float(words[i]) + float(positions[i]); };

  float sum = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) sum += h(i);
  const float mean = block_sum(sum) / columns;

  float squares = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 256) squares += (h(i) - mean) * (h(i) - mean);
  const float scale = rsqrtf(block_sum(squares) / columns + 1e-5f);

  for (int i = threadIdx.x; i < columns; i += 256) {
    y[i] = T((h(i) - mean) * scale * float(weight[i]) + float(bias[i]));
  }
}
