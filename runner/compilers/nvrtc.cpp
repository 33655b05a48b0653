#include <nvrtc.h>

#include "runner/compilers/binary_archive.hpp"
#include "runner/compilers/cubin.hpp"
#include "runner/compilers/cuda_source.hpp"
#include "runner/compilers/helper_pool.hpp"
#include "runner/system/library.hpp"
#include "runner/system/locations.hpp"

namespace isokern {

struct NvrtcQuestion {
  std::string source;  ///< empty asks for the version, which comes back as the log
  Names options;
};

struct NvrtcAnswer {
  std::string log;
  std::string cubin;
  std::string ptx;
};

ISOKERN_MEMBERS(NvrtcQuestion, source, options)
ISOKERN_MEMBERS(NvrtcAnswer, log, cubin, ptx)

namespace {

// clang-format off
#define ISOKERN_NVRTC_FUNCTIONS(X)                                                         \
  X(nvrtcVersion) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram)      \
  X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)    \
  X(nvrtcGetPTXSize) X(nvrtcGetPTX)
// clang-format on

struct NvrtcApi {
  ISOKERN_NVRTC_FUNCTIONS(ISOKERN_DECLARE_FUNCTION)
};

// nvcc and clang have these without any #include.
constexpr const char* kPrelude =
    "#define INFINITY __builtin_bit_cast(float, 0x7f800000)\n#define NAN __builtin_bit_cast(float, "
    "0x7fc00000)\n";

const Names kOptions{"--std=c++20", "--ptxas-options=-v"};

std::string_view standard_header() { return runner_files().at("runner/compilers/nvrtc_standard.h"); }

NvrtcAnswer answer(const NvrtcApi& api, const NvrtcQuestion& question) {
  if (question.source.empty()) {
    int major = 0;
    int minor = 0;
    api.nvrtcVersion(&major, &minor);
    return {fmt::format("NVRTC {}.{}", major, minor)};
  }
  const std::vector<const char*> names{"stdint.h", "cstdint", "stddef.h", "cstddef",  "math.h",
                                       "cmath",    "float.h", "cfloat",   "limits.h", "climits",
                                       "stdio.h",  "cstdio",  "assert.h", "cassert"};
  const std::vector<const char*> headers(names.size(), standard_header().data());
  nvrtcProgram program = nullptr;
  if (api.nvrtcCreateProgram(&program, question.source.c_str(), "constants", static_cast<int>(names.size()),
                             headers.data(), names.data()) != NVRTC_SUCCESS) {
    return {"error: NVRTC could not create a program"};
  }
  std::vector<const char*> options;
  for (const std::string& option : question.options) options.push_back(option.c_str());
  const bool compiled =
      api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) == NVRTC_SUCCESS;
  const auto fetch = [&](auto get_size, auto get, size_t terminator) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) get(program, bytes.data());
    return bytes.substr(0, size - std::min(size, terminator));
  };
  NvrtcAnswer result{fetch(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog, 1)};
  if (compiled) {
    result.cubin = fetch(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN, 0);
    result.ptx = fetch(api.nvrtcGetPTXSize, api.nvrtcGetPTX, 1);
  }
  api.nvrtcDestroyProgram(&program);
  return result;
}

class Nvrtc : public Compiler {
 public:
  explicit Nvrtc(const CompilerSpec& spec)
      : library_(spec.path.empty() ? find_cuda_library("nvrtc").value_or("") : fs::absolute(spec.path)) {}

  std::optional<Installation> locate() override {
    if (!fs::is_regular_file(library_)) return std::nullopt;
    const fs::path folder = fs::canonical(library_).parent_path();
    headers_ = folder.parent_path() / "include";
    if (!fs::exists(headers_ / "cuda_bf16.h"))
      headers_ = find_in_cuda({"include/cuda_bf16.h"}).value_or(headers_ / "").parent_path();
    // NVRTC opens its builtins by name, and they lie beside it.
    const char* inherited = std::getenv("LD_LIBRARY_PATH");
    helpers_.emplace(
        Names{executable_path().string(), "serve-nvrtc", library_.string()},
        Environment{{"LD_LIBRARY_PATH", folder.string() + (inherited ? std::string(":") + inherited : "")}});
    return Installation{ask({}).log,
                        {library_, headers_ / "cuda_bf16.hpp", headers_ / "cuda_fp16.hpp"},
                        kPrelude + join(kOptions) + std::string(standard_header())};
  }

  Compiled compile(const CompileRequest& request) override {
    const Names options = kOptions + Names{"--gpu-architecture=" + request.arch};
    const Names toolkit{"-I" + headers_.string(), "-I" + (headers_ / "cccl").string()};
    NvrtcAnswer result = ask({kPrelude + with_constants(request.program, request.program.source),
                              options + include_options(request) + toolkit + request.options});
    if (result.cubin.empty()) return compile_failure(result.log);
    return {{}, describe_cubin(std::move(result.cubin), std::move(result.ptx), result.log)};
  }

 private:
  NvrtcAnswer ask(const NvrtcQuestion& question) {
    return from_bytes<NvrtcAnswer>(helpers_->ask(to_bytes(question)));
  }

  fs::path library_;
  fs::path headers_;
  std::optional<HelperPool> helpers_;
};

}  // namespace

std::unique_ptr<Compiler> make_nvrtc(const CompilerSpec& spec, Cache& /*cache*/) {
  return std::make_unique<Nvrtc>(spec);
}

void serve_nvrtc(const std::string& path) {
  Channel parent = connect_to_parent();
  const Library library = Library(path).keep_loaded();
  NvrtcApi api;
  ISOKERN_NVRTC_FUNCTIONS(ISOKERN_FIND_FUNCTION)
  while (const std::optional<std::string> question = parent.receive()) {
    parent.send(to_bytes(answer(api, from_bytes<NvrtcQuestion>(*question))));
  }
}

}  // namespace isokern
