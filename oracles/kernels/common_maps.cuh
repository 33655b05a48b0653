// Most nodes are one of these. With the operator known, and that a port works in f32, the compiler drops most
// of the code.
#pragma once
#include "map.cuh"

namespace isokern::oracle {

extern "C" __global__ void __launch_bounds__(kBlockThreads, 4)
    isokern_move(const __grid_constant__ MapArgs args) {
  map_elements(args, Op::identity, DType::f32);
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, 4)
    isokern_choose(const __grid_constant__ MapArgs args) {
  map_elements(args, Op::where, DType::f32);
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, 4)
    isokern_add(const __grid_constant__ MapArgs args) {
  map_elements(args, Op::add, DType::f32);
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, 4)
    isokern_subtract(const __grid_constant__ MapArgs args) {
  map_elements(args, Op::sub, DType::f32);
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, 4)
    isokern_multiply(const __grid_constant__ MapArgs args) {
  map_elements(args, Op::mul, DType::f32);
}

}  // namespace isokern::oracle
