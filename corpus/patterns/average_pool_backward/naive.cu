// One thread for each element of the image, which gathers from every window that covers it.
//@ constants(N, H, W, C, K, S, P, OH=size(dy, 1), OW=size(dy, 2))
//@ launch(spread, grid=cdiv(N * H * W * C, 256), block=256, args=[dy, dx])
#include <cuda_bf16.h>

extern "C" __global__ void spread(const __nv_bfloat16* dy, __nv_bfloat16* dx) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  const long long image = i / C / W / H;
  if (image >= N) return;
  const int channel = i % C, column = i / C % W + P, row = i / C / W % H + P;

  float sum = 0.0f;
  for (int down = min(row / S, OH - 1); down >= 0 && down * S + K > row; --down) {
    for (int across = min(column / S, OW - 1); across >= 0 && across * S + K > column; --across)
      sum += __bfloat162float(dy[((image * OH + down) * OW + across) * C + channel]);
  }
  dx[i] = __float2bfloat16(sum / (K * K));
}
