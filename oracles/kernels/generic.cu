// The `generic` series: the reference's own kernels, with each tensor in its declared dtype and no
// allowances.
#define ISOKERN_PLAIN
#include "contraction.cuh"
#include "index.cuh"
#include "lines.cuh"
#include "map.cuh"
#include "reduce.cuh"
#include "sort.cuh"
