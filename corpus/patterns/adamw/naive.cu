// One thread for each parameter. The corrections for the bias of the first steps are worked out beforehand.
//@ RATE = 0.001 / (1 - 0.9**STEP)
//@ UNBIAS = rsqrt(1 - 0.999**STEP)
//@ launch(adamw, grid=cdiv(M * N, 256), block=256,
//@        args=[param, grad, moment, variance, i64(M * N), f32(RATE), f32(UNBIAS)])

extern "C" __global__ void adamw(float* param, const float* grad, float* moment, float* variance,
                                 long long count, float rate, float unbias) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float g = grad[i];
  const float m = moment[i] + 0.1f * (g - moment[i]);
  const float v = 0.999f * variance[i] + 0.001f * g * g;
  param[i] = 0.9999f * param[i] - rate * m / (sqrtf(v) * unbias + 1e-8f);
  moment[i] = m;
  variance[i] = v;
}
