#include "runner/compilers/variables.hpp"

#include <unistd.h>

#include "corpus/support/numbers.hpp"

namespace isokern {
namespace {

struct Family {
  Names readers;
  /// Globs of the variables that are known to change code, whatever their values.
  Names known;
  /// A compiler has hundreds of switches, and its developers add more. So any variable under this prefix
  /// counts if it holds a switch or a number, which no path, address or key is.
  std::string prefix;
  bool read_once = false;
};

const std::vector<Family>& families() {
  static const std::vector<Family> kFamilies{
      {.readers = {"cublas", "eager", "torch"},
       .known = {"NVIDIA_TF32_OVERRIDE", "CUBLAS_WORKSPACE_CONFIG", "CUBLAS_EMULATE_SINGLE_PRECISION",
                 "CUBLAS_EMULATE_DOUBLE_PRECISION", "CUBLAS_EMULATION_STRATEGY"},
       .read_once = true},
      {.readers = {"eager", "torch"},
       .known = {"TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "TORCH_BLAS_PREFER_CUBLASLT", "DISABLE_ADDMM_CUDA_LT",
                 "CUBLASLT_WORKSPACE_SIZE", "TORCH_CUBLASLT_UNIFIED_WORKSPACE",
                 "TORCH_LINALG_PREFER_CUSOLVER", "TORCH_LINEAR_FLATTEN_3D", "TORCH_CUDNN_V8_API_DISABLED",
                 "TORCH_CUDNN_USE_HEURISTIC_MODE_B", "TORCH_CUDNN_SDPA_DEPRIORITIZED",
                 "CUDNN_ERRATA_JSON_FILE", "PYTORCH_TUNABLEOP_ENABLED", "PYTORCH_TUNABLEOP_TUNING"},
       .read_once = true},
      {.readers = {"torch"},
       .known = {"TORCHDYNAMO_DISABLE", "TORCHDYNAMO_SUPPRESS_ERRORS", "TORCHDYNAMO_CAPTURE_SCALAR_OUTPUTS",
                 "TORCHDYNAMO_CAPTURE_DYNAMIC_OUTPUT_SHAPE_OPS", "TORCHDYNAMO_AUTO_FUNCTIONALIZED_V2",
                 "TORCH_DYNAMO_AUTOMATIC_DYNAMIC_SHAPES", "TORCH_COMPILE_DISABLE", "TORCH_COMPILE_*_SOURCES",
                 "TORCH_COMPILE_OVERRIDE_BACKENDS", "TORCH_COMPILE_OVERRIDE_INDUCTOR_CONFIGS",
                 "TORCH_BISECT_BACKEND", "TORCH_BISECT_SUBSYSTEM", "TORCH_BISECT_MAX"}},
      {.readers = {"torch"},
       .known = {"TORCHINDUCTOR_MAX_AUTOTUNE_*_BACKENDS", "TORCHINDUCTOR_MAX_AUTOTUNE_*_SEARCH_SPACE",
                 "TORCHINDUCTOR_AUTOTUNE_CHOICE_*_REGEX", "TORCHINDUCTOR_AUTOHEURISTIC_USE",
                 "TORCHINDUCTOR_CUTLASS_*LIST", "TORCHINDUCTOR_CUTLASS_ENABLED_OPS",
                 "TORCHINDUCTOR_CUTLASS_DYNAMIC_CLUSTER_*", "TORCHINDUCTOR_CUTLASS_DIR",
                 "TORCHINDUCTOR_DISABLED_PASSES", "TORCHINDUCTOR_DISTORT_BENCHMARKING_RESULT",
                 "TORCHINDUCTOR_MEMORY_POOL", "TORCHINDUCTOR_PATTERN_MATCH_BACKEND",
                 "ENABLE_PERSISTENT_TMA_MATMUL", "ENABLE_TEMPLATE_TMA_STORE", "CUTLASS_EPILOGUE_FUSION",
                 "CUTEDSL_ENABLE_AUTOTUNING"},
       .prefix = "TORCHINDUCTOR_"},
      {.readers = {"triton", "gluon", "helion", "torch"},
       .known = {"TRITON_DEBUG", "TRITON_F32_DEFAULT", "TRITON_INSTRUMENTATION_MODE", "TRITON_OVERRIDE_ARCH",
                 "TRITON_OVERRIDE_DIR", "TRITON_MOCK_PTX_VERSION", "TRITON_PTXAS*_PATH",
                 "TRITON_LIBDEVICE_PATH", "LLVM_PASS_PLUGIN_PATH", "PTXAS_OPTIONS", "DISABLE_PTXAS_OPT",
                 "DISABLE_LLVM_OPT", "DISABLE_MMA_V?", "ALLOW_LHS_TMEM_LAYOUT_CONVERSION"},
       .prefix = "TRITON_"},
      {.readers = {"cutile", "torch"},
       .known = {"CUDA_TILE_TESTING_DISABLE_*", "EXPERIMENTAL_CUDA_TILE_DEBUG_BUILD"},
       .prefix = "CUDA_TILE_"},
      {.readers = {"tilelang"}, .prefix = "TILELANG_"},
      {.readers = {"cute"}, .known = {"CUTE_DSL_COMPILER_OPT"}, .prefix = "CUTE_DSL_"},
      {.readers = {"helion"}, .known = {"HELION_BACKEND", "HELION_INDEX_DTYPE"}, .prefix = "HELION_"},
  };
  return kFamilies;
}

/// Whether a word of the name shows that the variable is about something else than the code.
bool is_about_other_things(const std::string& name) {
  static const std::vector<Names> kWords{
      {"CACHE", "CACHES", "ALWAYS", "STORE", "REDIS", "LOCK"},                       // what is kept
      {"THREADS", "WORKER", "POOL", "SUBPROC", "TIMEOUT", "INTERPRET", "BACKENDS"},  // how it compiles
      {"DEBUG", "DEBUGGING", "DUMP", "PRINT", "LOG", "LOGGING", "WARN", "WRITE", "SAVE", "REPORT",
       "DISPLAYED", "PROFILE", "LINE", "STACKTRACE", "NVTX"},           // what is shown
      {"SERVER", "PORT", "HTTP", "GRPC", "VERSION", "HIP"},             // other products
      {"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "AUTH", "PIN"},  // secrets
  };
  return std::ranges::any_of(split(name, '_'), [](const std::string& word) {
    return std::ranges::any_of(kWords, [&](const Names& words) { return contains(words, word); });
  });
}

bool is_switch_or_number(const std::string& value) {
  static const Names kSwitches{"", "true", "false", "on", "off", "yes", "no"};
  return contains(kSwitches, lower_case(value)) || parse_whole<int>(value);
}

bool belongs_to(const Family& family, const std::string& name, const std::string& value) {
  if (std::ranges::any_of(family.known, [&](const std::string& glob) { return glob_matches(glob, name); }))
    return true;
  return !family.prefix.empty() && name.starts_with(family.prefix) && is_switch_or_number(value) &&
         !is_about_other_things(name);
}

}  // namespace

Environment code_variables(std::string_view reader, const Environment& environment) {
  Environment heeded;
  for (const Family& family : families()) {
    if (!contains(family.readers, reader)) continue;
    for (const auto& [name, value] : environment) {
      if (belongs_to(family, name, value)) heeded[name] = value;
    }
  }
  return heeded;
}

Names code_variables(std::string_view reader) {
  Environment environment;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    if (const size_t equals = text.find('='); equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return assignments(code_variables(reader, environment));
}

Names variables_read_once() {
  Names names;
  for (const Family& family : families()) {
    if (family.read_once) names.insert(names.end(), family.known.begin(), family.known.end());
  }
  return names;
}

}  // namespace isokern
