// Windows over a batch of channels-last images. A thread takes a pack of channels, and neighbouring threads
// take neighbouring packs, so every access is coalesced whatever the window's size and stride.
#pragma once
#include "pack.cuh"

namespace isokern {

/// This thread's place, where each image is cut into DOWN x ACROSS pieces and its C channels into packs.
template <int DOWN, int ACROSS, int C, int WIDTH>
struct Place {
  int image, down, across, channel;

  __device__ Place() {
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, piece = thread / (C / WIDTH);
    image = piece / (DOWN * ACROSS);
    down = piece / ACROSS % DOWN;
    across = piece % ACROSS;
    channel = thread % (C / WIDTH) * WIDTH;
  }
};

/// One pack of channels of an H x W image, addressed from a corner that may lie in the padding.
template <typename T, int H, int W, int C, int WIDTH>
class Patch {
 public:
  template <typename Where>
  __device__ Patch(T* images, const Where& place, int top, int left)
      : corner_(images + ((place.image * (long long)H + top) * W + left) * C + place.channel),
        top_(top),
        left_(left) {
#ifndef ISOKERN_HOST
    // Hides where the address came from, or the compiler would work it out again for each guarded access.
    asm("" : "+l"(corner_));
    __builtin_assume(__isGlobal(corner_));
#endif
  }

  __device__ bool has(int row, int column) const {
    return unsigned(top_ + row) < H && unsigned(left_ + column) < W;
  }

  /// Fills `packs` from the start of a row. Those in the padding are left as they are.
  template <typename Packed, int COLUMNS>
  __device__ void load(int row, Packed (&packs)[COLUMNS]) const {
#pragma unroll
    for (int column = 0; column < COLUMNS; ++column) {
      if (has(row, column)) packs[column] = load_reused<WIDTH>(at(row, column));
    }
  }

  /// Stores `value(i)` for each channel of the pack, unless the pixel is outside the image.
  template <typename Value>
  __device__ void store(int row, int column, Value value) const {
    if (has(row, column)) store_pack<WIDTH>(at(row, column), value);
  }

 private:
  __device__ T* at(int row, int column) const { return corner_ + (row * W + column) * C; }

  T* corner_;
  int top_, left_;
};

/// `term(0) + term(1) + ...`, for the first `count` of at most MOST terms. It starts from minus zero, the one
/// value whose addition the compiler may leave out.
template <int MOST, typename Term>
__device__ inline float sum_of(Term term, int count = MOST) {
  float sum = -0.0f;
#pragma unroll
  for (int k = 0; k < MOST; ++k) {
    if (k < count) sum += term(k);
  }
  return sum;
}

}  // namespace isokern
