// The generic kernels from which every reference is built, and the gate's own. They are slow next to a
// port and simple next to one, and the same source runs on every device.
#include "common_maps.cuh"
#include "contraction.cuh"
#include "fill.cuh"
#include "gate.cuh"
#include "index.cuh"
#include "lines.cuh"
#include "reduce.cuh"
#include "regions.cuh"
#include "sort.cuh"
