// CUTLASS's stock kernel for Hopper: persistent, with one warpgroup that fetches and two that multiply. It
// takes all that it needs as one struct, which the plan builds in place of CUTLASS's host code.
//@ compiler(cutlass)
//@ arch(sm_90a)
//@ COLUMNS = tune(256 if M * N >= 2048 * 2048 else 128 if M * N > 1024 * 1024 else 64, 256, 128, 64)
//@ CLUSTER = tune(2 if M >= 2048 and COLUMNS == 256 else 1, 1, 2)
//@ DOWN, ACROSS = [cdiv(M, 128 * CLUSTER), cdiv(N, COLUMNS)]
//@ SHARED = 227 * 1024
//@ constants(COLUMNS, CLUSTER, DOWN, ACROSS, SHARED)
//
// A copy is its tensor map and one empty member. The blocks of a cluster each fetch a part of w's tile for
// all.
//@ from_a = struct(tma(view(a, [1, M, K]), box=[1, 128, 64], swizzle=128), pad(1))
//@ from_w = struct(tma(view(w, [1, N, K]), box=[1, COLUMNS // CLUSTER, 64], swizzle=128), pad(1))
//@ to_c = struct(tma(view(c, [1, M, N]), box=[1, 128, 32], swizzle=64), pad(1))
//@ A_BYTES, W_BYTES = [128 * 64 * 2, COLUMNS * 64 * 2]
//@ mainloop = struct(from_a, from_w, i32(A_BYTES + W_BYTES), i32(A_BYTES), i32(W_BYTES))
//@ epilogue = struct(pad(1), to_c, to_c, i32(0))
//@ mode, problem, unread = [i32(0), struct(i32(M), i32(N), i32(K), i32(1)), pad(64)]
//@ launch(linear, grid=CLUSTER * min(SMS // CLUSTER, DOWN * ACROSS), block=384, cluster=CLUSTER,
//@        shared=SHARED, args=[struct(mode, problem, mainloop, epilogue, unread)])
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;

/// Goes down each column of a band of tiles before it moves across, which keeps the operands in L2. CUTLASS's
/// own scheduler does the like, from divisors that its host code works out.
struct Bands : gemm::kernel::detail::PersistentTileSchedulerSm90 {
  using Stock = PersistentTileSchedulerSm90;
  struct Params {
    __device__ operator Stock::Params() const { return {}; }
  };
  static constexpr int kBand = 16 / CLUSTER;
  int tile = blockIdx.x / CLUSTER;

  __device__ explicit Bands(const Params& params) : Stock(params) {}

  __device__ WorkTileInfo current() const {
    if (tile >= DOWN * ACROSS) return WorkTileInfo::invalid_work_tile();
    const int top = tile / (kBand * ACROSS) * kBand;
    const int rest = tile % (kBand * ACROSS);
    const int height = min(kBand, DOWN - top);
    return {(top + rest % height) * CLUSTER + int(blockIdx.x % CLUSTER), rest / height, 0, true};
  }

  __device__ WorkTileInfo initial_work_tile_info(auto) const { return current(); }

  __device__ auto fetch_next_work(auto&&...) {
    tile += gridDim.x / CLUSTER;
    return cute::make_tuple(current(), true);
  }

  __device__ bool is_last_tile(auto&&...) const { return tile + gridDim.x / CLUSTER >= DOWN * ACROSS; }
};

template <typename Arch, typename Tile, typename Cluster, uint32_t kStages>
struct gemm::kernel::detail::TileSchedulerSelector<Bands, Arch, Tile, Cluster, kStages> {
  using Scheduler = Bands;
};

using Bf16 = cutlass::bfloat16_t;
using Tile = cute::Shape<cute::_128, cute::Int<COLUMNS>, cute::_64>;
using Cluster = cute::Shape<cute::Int<CLUSTER>, cute::_1, cute::_1>;
using ByRows = cutlass::layout::RowMajor;
constexpr int kPack = 8;

using Rounded =
    epilogue::fusion::Sm90EVT<epilogue::fusion::Sm90Compute<epilogue::thread::Identity, Bf16, float,
                                                            cutlass::FloatRoundStyle::round_to_nearest>,
                              epilogue::fusion::Sm90AccFetch>;
using Epilogue =
    epilogue::collective::CollectiveBuilder<cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile,
                                            Cluster, cute::Shape<cute::_128, cute::_32>, float, float, void,
                                            ByRows, kPack, Bf16, ByRows, kPack,
                                            epilogue::TmaWarpSpecializedCooperative, Rounded>::CollectiveOp;
using Mainloop = gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Bf16, ByRows, kPack, Bf16,
    cutlass::layout::ColumnMajor, kPack, float, Tile, Cluster,
    gemm::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Kernel = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue, Bands>;

static_assert(Kernel::SharedStorageSize <= SHARED);

extern "C" __global__ void __launch_bounds__(Kernel::MaxThreadsPerBlock, 1)
    linear(const __grid_constant__ Kernel::Params params) {
  extern __shared__ __align__(1024) char shared[];
  Kernel()(params, shared);
}
