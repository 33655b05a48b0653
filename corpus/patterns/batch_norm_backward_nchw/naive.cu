// One block for each channel, which it reads twice: for the two sums, and for the input's gradient.
//@ constants(T)
//@ launch(backward, grid=C, block=1024,
//@        args=[grad, x, mean, rstd, weight, grad_x, grad_weight, grad_bias, i32(B), i32(H * W)])

__device__ float block_sum(float value) {
  __shared__ float sums[1024];
  __syncthreads();
  sums[threadIdx.x] = value;
  for (int half = 512; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

extern "C" __global__ void backward(const T* grad, const T* x, const float* mean, const float* rstd,
                                    const float* weight, T* grad_x, float* grad_weight, float* grad_bias,
                                    int images, int pixels) {
  const int channel = blockIdx.x, channels = gridDim.x, count = images * pixels;
  const auto place = [&](int i) {
    return ((long long)(i / pixels) * channels + channel) * pixels + i % pixels;
  };
  const auto normal = [&](long long at) { return (float(x[at]) - mean[channel]) * rstd[channel]; };

  float sum = 0.0f, dot = 0.0f;
  for (int i = threadIdx.x; i < count; i += 1024) {
    sum += float(grad[place(i)]);
    dot += float(grad[place(i)]) * normal(place(i));
  }
  sum = block_sum(sum);
  dot = block_sum(dot);
  if (threadIdx.x == 0) {
    grad_weight[channel] = dot;
    grad_bias[channel] = sum;
  }

  for (int i = threadIdx.x; i < count; i += 1024) {
    const long long at = place(i);
    grad_x[at] = T((float(grad[at]) - (sum + normal(at) * dot) / count) * rstd[channel] * weight[channel]);
  }
}
