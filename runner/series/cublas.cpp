// `cublas`: a pattern that is one matrix product, handed to the library.
#include <library_types.h>

#include "runner/compilers/variables.hpp"
#include "runner/series/build.hpp"
#include "runner/system/library.hpp"
#include "runner/system/locations.hpp"

namespace isokern {
namespace {

// cuBLAS's headers come only with a library of half a gigabyte, so the few calls are declared here. Each
// returns 0 for success.
struct Cublas {
  int (*create)(void** handle);
  int (*destroy)(void* handle);
  int (*property)(libraryPropertyType which, int* value);
  const char* (*explain)(int status);
  int (*set_stream)(void* handle, void* stream);
  int (*set_workspace)(void* handle, Address workspace, size_t bytes);
  int (*set_math_mode)(void* handle, int mode);
  int (*gemm)(void* handle, int transpose_a, int transpose_b, int m, int n, int k, const void* alpha,
              Address a, cudaDataType a_type, int lda, Address b, cudaDataType b_type, int ldb,
              const void* beta, Address c, cudaDataType c_type, int ldc, int compute_type, int algorithm);
  int (*batched_gemm)(void* handle, int transpose_a, int transpose_b, int m, int n, int k, const void* alpha,
                      Address a, cudaDataType a_type, int lda, long long a_stride, Address b,
                      cudaDataType b_type, int ldb, long long b_stride, const void* beta, Address c,
                      cudaDataType c_type, int ldc, long long c_stride, int batch, int compute_type,
                      int algorithm);
};

constexpr int kCompute32 = 68;
constexpr int kCompute64 = 70;
constexpr int kComputeTf32 = 77;
constexpr int kDefaultAlgorithm = -1;
constexpr int kNoReducedPrecisionReduction = 16;
constexpr int64_t kWorkspaceBytes = 32 << 20;  // What its manual recommends for Hopper and later.

const Cublas& cublas() {
  static const Cublas kApi = [] {
    // In PyTorch's process its copy is taken: a second one would be bound to the first one's cuBLASLt.
    const fs::path path = find_cuda_library("cublas").value();
    const Library library =
        Library(Library::is_loaded(path.filename()) ? path.filename() : path).keep_loaded();
    Cublas api{};
    library.find(api.create, "cublasCreate_v2");
    library.find(api.destroy, "cublasDestroy_v2");
    library.find(api.property, "cublasGetProperty");
    library.find(api.explain, "cublasGetStatusString");
    library.find(api.set_stream, "cublasSetStream_v2");
    library.find(api.set_workspace, "cublasSetWorkspace_v2");
    library.find(api.set_math_mode, "cublasSetMathMode");
    library.find(api.gemm, "cublasGemmEx");
    library.find(api.batched_gemm, "cublasGemmStridedBatchedEx");
    return api;
  }();
  return kApi;
}

const std::map<DType, cudaDataType>& cuda_types() {
  static const std::map<DType, cudaDataType> kTypes{{DType::f64, CUDA_R_64F},
                                                    {DType::f32, CUDA_R_32F},
                                                    {DType::f16, CUDA_R_16F},
                                                    {DType::bf16, CUDA_R_16BF}};
  return kTypes;
}

void check_cublas(int status) {
  constexpr int kArchMismatch = 8;
  constexpr int kNotSupported = 15;
  if (status == 0) return;
  throw DeviceFault(
      fmt::format("cuBLAS: {}", cublas().explain(status)),
      status == kArchMismatch || status == kNotSupported ? Status::unsupported : Status::crashed);
}

struct MatrixProduct {
  View left;
  View right;
  View out;
  bool tf32 = false;
};

/// The graph, if all that it does is to multiply two inputs into its output.
std::optional<MatrixProduct> product_in(const Graph& graph) {
  if (graph.nodes.size() != 1 || graph.outputs.size() != 1) return std::nullopt;
  const Node& node = graph.nodes[0];
  const auto* product = std::get_if<step::Product>(&node.step);
  const auto is_input = [&](const Tensor& factor) { return graph.is_input(factor); };
  if (!product || !std::ranges::all_of(node.operands, is_input) ||
      node.operands[0].dtype() != node.results[0].dtype() ||
      graph.outputs[0].storage != node.results[0].storage)
    return std::nullopt;
  return MatrixProduct{.left = {"", node.operands[0].storage, node.operands[0].layout},
                       .right = {"", node.operands[1].storage, node.operands[1].layout},
                       .out = {"", graph.signature.outputs[0].buffer, node.results[0].layout},
                       .tf32 = product->precision == Precision::tf32};
}

/// A row-major matrix as cuBLAS sees it, which is its transpose in column-major order.
struct Matrix {
  int transposed;
  int leading;
  int64_t batch_stride;
};

std::optional<Matrix> as_matrix(const Layout& layout) {
  const int down = layout.rank() - 2;
  const int64_t batch_stride = down > 0 && layout.shape[0] > 1 ? layout.strides[0] : 0;
  for (const int transposed : {0, 1}) {
    const int outer = down + transposed;
    const int inner = down + 1 - transposed;
    const int64_t leading = layout.shape[outer] > 1 ? layout.strides[outer] : layout.shape[inner];
    const bool dense = layout.strides[inner] == 1 || layout.shape[inner] == 1;
    if (dense && leading >= layout.shape[inner] && leading <= INT32_MAX &&
        std::ranges::max(layout.shape) <= INT32_MAX)
      return Matrix{transposed, static_cast<int>(leading), batch_stride};
  }
  return std::nullopt;
}

/// Queues C' = B' A', which is C = A B.
void multiply(void* handle, const MatrixProduct& product, const std::vector<Address>& addresses) {
  constexpr std::array kDoubles{1.0, 0.0};
  constexpr std::array kFloats{1.0F, 0.0F};
  const auto address = [&](const View& view) {
    return addresses.at(view.buffer) + view.layout.offset_bytes();
  };
  const Layout& out = product.out.layout;
  const bool wide = out.dtype == DType::f64;
  const void* one = wide ? static_cast<const void*>(kDoubles.data()) : kFloats.data();
  const void* zero = wide ? static_cast<const void*>(&kDoubles[1]) : &kFloats[1];
  const cudaDataType type = cuda_types().at(out.dtype);
  const int compute = wide ? kCompute64 : product.tf32 ? kComputeTf32 : kCompute32;
  const Matrix a = as_matrix(product.left.layout).value();
  const Matrix b = as_matrix(product.right.layout).value();
  const auto m = static_cast<int>(out.shape[out.rank() - 2]);
  const auto n = static_cast<int>(out.shape.back());
  const auto k = static_cast<int>(product.left.layout.shape.back());
  if (out.rank() == 2) {
    check_cublas(cublas().gemm(handle, b.transposed, a.transposed, n, m, k, one, address(product.right), type,
                               b.leading, address(product.left), type, a.leading, zero, address(product.out),
                               type, n, compute, kDefaultAlgorithm));
  } else {
    check_cublas(cublas().batched_gemm(
        handle, b.transposed, a.transposed, n, m, k, one, address(product.right), type, b.leading,
        b.batch_stride, address(product.left), type, a.leading, a.batch_stride, zero, address(product.out),
        type, n, out.strides[0], static_cast<int>(out.shape[0]), compute, kDefaultAlgorithm));
  }
}

std::string why_unfit(const Graph& graph, const Target& target) {
  if (!target.backend().runs_ptx) return kOnlyOnGpu;
  const std::optional<MatrixProduct> product = product_in(graph);
  if (!product) return "the pattern is not one matrix product of its inputs";
  const Layout& out = product->out.layout;
  if (!cuda_types().contains(out.dtype) || out.rank() > 3)
    return "cuBLAS is given floats, with at most one batch dimension";
  if (!as_matrix(product->left.layout) || !as_matrix(product->right.layout))
    return "cuBLAS takes matrices whose rows or columns are dense, with sizes below 2^31";
  return find_cuda_library("cublas")
             ? ""
             : "cuBLAS was not found; install the CUDA toolkit, or name its folder in LD_LIBRARY_PATH";
}

PlannedPort plan_cublas(const Series& /*series*/, const Graph& graph, const Target& target) {
  const std::string unfit = why_unfit(graph, target);
  return {{unfit.empty() ? Status::ok : Status::unsupported, unfit}};
}

std::string cublas_version() {
  Names parts;
  for (const libraryPropertyType which : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int value = 0;
    check_cublas(cublas().property(which, &value));
    parts.push_back(std::to_string(value));
  }
  return "cuBLAS " + join(parts, ".");
}

/// Captures the library's launches for the product, in the declared precision.
Resident load_cublas(const BuiltSeries& /*series*/, const Workspace& workspace, AskPython /*python*/) {
  Device& device = workspace.device();
  const Graph& graph = workspace.graph();
  Resident resident{
      .addresses = workspace.addresses(),
      .stage = port_stage(workspace.reference(), graph.signature.buffers, workspace.guard_bytes()),
      .version = cublas_version()};
  void* handle = nullptr;
  check_cublas(cublas().create(&handle));
  resident.memory.emplace_back(handle, cublas().destroy);
  check_cublas(cublas().set_stream(handle, device.queue()));
  const Address scratch = workspace.allocate(kWorkspaceBytes, false, resident.memory);
  check_cublas(cublas().set_workspace(handle, scratch, kWorkspaceBytes));
  check_cublas(cublas().set_math_mode(handle, kNoReducedPrecisionReduction));

  const auto queue_product = [&] { multiply(handle, product_in(graph).value(), workspace.addresses()); };
  queue_product();  // The first call loads kernels, which cannot be captured.
  device.synchronize();
  resident.executable = device.capture(queue_product);
  for (LaunchRecord& launch : resident.executable.launches) launch.own = launch.kind != "kernel";
  return resident;
}

}  // namespace

SeriesKind cublas_kind() {
  return {
      .name = "cublas",
      .compiler = "cublas",
      .offer = SeriesKind::Offer::by_default,
      .accepts = [](const Graph& graph) { return product_in(graph).has_value(); },
      .plan = plan_cublas,
      .options =
          [](const BuildRequest& request) { return with_tf32(code_variables("cublas"), request.pattern); },
      .build = [](const BuildRequest&, Built&) { return Verdict{}; },
      .load = load_cublas};
}

}  // namespace isokern
