// The Thomas algorithm, with one thread for each system: eliminate downwards, then substitute upwards.
//@ ratios = scratch(f32, [B, N])
//@ launch(thomas, grid=cdiv(B, 64), block=64, args=[lower, diagonal, upper, rhs, ratios, x, i32(B), i32(N)])

extern "C" __global__ void thomas(const float* lower, const float* diagonal, const float* upper,
                                  const float* rhs, float* ratios, float* x, int systems, int length) {
  const long long system = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (system >= systems) return;
  const long long first = system * length, last = first + length - 1;

  float ratio = 0.0f, value = 0.0f;
  for (long long i = first; i <= last; ++i) {
    const float pivot = diagonal[i] - lower[i] * ratio;
    ratios[i] = ratio = upper[i] / pivot;
    x[i] = value = (rhs[i] - lower[i] * value) / pivot;
  }
  for (long long i = last - 1; i >= first; --i) x[i] = value = x[i] - ratios[i] * value;
}
