// One thread for each element.
//@ launch(bias_gelu, grid=cdiv(M * N, 256), block=256, args=[x, bias, y, i64(M * N), i32(N)])

extern "C" __global__ void bias_gelu(const float* x, const float* bias, float* y, long long count,
                                     int columns) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float v = x[i] + bias[i % columns];
  y[i] = 0.5f * v * (1.0f + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)));
}
