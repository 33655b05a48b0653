// The compilers that are programs: nvcc, clang, and ptxas for PTX that was made elsewhere.
#include "runner/compilers/cubin.hpp"
#include "runner/compilers/cuda_source.hpp"
#include "runner/system/locations.hpp"
#include "runner/system/process.hpp"

namespace isokern {
namespace {

/// The libraries that a program loads from outside the system's C and C++ runtime: clang's code is in them.
std::vector<fs::path> llvm_libraries(const fs::path& program) {
  std::vector<fs::path> libraries;
  for (const std::string& line : split(run_command({"ldd", program.string()}).output, '\n')) {
    const size_t arrow = line.find("=> /");
    const bool is_llvm = line.find("LLVM") < arrow || line.find("clang") < arrow;
    if (arrow != std::string::npos && is_llvm)
      libraries.emplace_back(line.substr(arrow + 3, line.rfind(" (") - arrow - 3));
  }
  return libraries;
}

class Nvcc : public Compiler {
 public:
  explicit Nvcc(std::string path) : path_(std::move(path)) {}

  std::optional<Installation> locate() override {
    const std::optional<fs::path> found = path_.empty() ? find_cuda_program("nvcc") : find_program({path_});
    if (!found) return std::nullopt;
    nvcc_ = fs::canonical(*found);
    const fs::path root = nvcc_.parent_path().parent_path();
    return Installation{version_line(nvcc_),
                        {nvcc_, root / "bin/ptxas", root / "nvvm/bin/cicc", root / "nvvm/libdevice"},
                        join(kCompilerVariables)};
  }

  Compiled compile(const CompileRequest& request) override {
    const TemporaryFolder folder;
    const std::string source = folder.path() / "port.cu";
    const std::string cubin = folder.path() / "out.cubin";
    write_file(source, with_constants(request.program, request.program.source));
    const std::string target =
        fmt::format("-gencode=arch=compute_{},code={}", request.arch.substr(3), request.arch);
    const CommandResult result =
        run_compiler(Names{nvcc_.string(), "-cubin", target, "-std=c++20", "-Xptxas=-v", "--keep",
                           "--keep-dir=" + folder.path().string(), source, "-o", cubin} +
                     include_options(request) + request.options);
    if (!result.succeeded) return compile_failure(result.output);
    const fs::path ptx = folder.path() / "port.ptx";
    return {{}, describe_cubin(read_file(cubin), fs::exists(ptx) ? read_file(ptx) : "", result.output)};
  }

 private:
  std::string path_;
  fs::path nvcc_;
};

/// nvcc, with CUTLASS's headers. They count as a part of the compiler, and not of each port.
class Cutlass : public Nvcc {
 public:
  explicit Cutlass(const std::string& checkout)
      : Nvcc(""),
        headers_((checkout.empty() ? languages_folder() / "cutlass" : fs::path(checkout)) / "include") {}

  std::optional<Installation> locate() override {
    std::optional<Installation> installation = Nvcc::locate();
    if (!installation || !fs::exists(headers_ / "cutlass/version.h")) return std::nullopt;
    Names numbers;
    for (const std::string& line : split(read_file(headers_ / "cutlass/version.h"), '\n')) {
      const Names words = split(trim(line), ' ');
      if (words.size() == 3 && contains(Names{"CUTLASS_MAJOR", "CUTLASS_MINOR", "CUTLASS_PATCH"}, words[1]))
        numbers.push_back(words[2]);
    }
    installation->version = fmt::format("CUTLASS {}, {}", join(numbers, "."), installation->version);
    installation->files.push_back(fs::canonical(headers_));
    return installation;
  }

  Compiled compile(const CompileRequest& request) override {
    CompileRequest own = request;
    // With its assertions, ptxas would run the tensor cores' instructions one at a time.
    own.options =
        Names{"-isystem", headers_.string(), "--expt-relaxed-constexpr", "-DNDEBUG"} + request.options;
    return Nvcc::compile(own);
  }

 private:
  fs::path headers_;
};

class Clang : public Compiler {
 public:
  explicit Clang(std::string path) : path_(std::move(path)) {}

  std::optional<Installation> locate() override {
    // CUDA 13's headers need clang 21 or later, and a plain clang++ is often older.
    const Names defaults{(resource_root() / ".deps/extras/clang/bin/clang++").string(), "clang++-23",
                         "clang++-22", "clang++-21"};
    std::optional<fs::path> found = find_program(path_.empty() ? defaults : Names{path_});
    if (!found && path_.empty()) found = recent_plain_clang();
    const std::optional<fs::path> ptxas = find_cuda_program("ptxas");
    if (!found || !ptxas) return std::nullopt;
    clang_ = *found;
    ptxas_ = fs::canonical(*ptxas);
    Installation installation{version_line(clang_), llvm_libraries(clang_), join(kCompilerVariables)};
    const fs::path resources(trim(run_command({clang_.string(), "-print-resource-dir"}).output));
    installation.files.insert(installation.files.end(),
                              {clang_, ptxas_, toolkit() / "nvvm/libdevice", resources / "include"});
    return installation;
  }

  Compiled compile(const CompileRequest& request) override {
    const TemporaryFolder folder;
    const std::string source = folder.path() / "port.cu";
    const std::string ptx = folder.path() / "port.ptx";
    write_file(source, with_constants(request.program, request.program.source));
    Names command{clang_.string(),
                  "-x",
                  "cuda",
                  "--cuda-device-only",
                  "--cuda-gpu-arch=" + request.arch,
                  "--cuda-path=" + toolkit().string(),
                  "-Wno-unknown-cuda-version",
                  "-std=c++20",
                  "-O3",
                  "-S",
                  source,
                  "-o",
                  ptx,
                  "-isystem",
                  (toolkit() / "include/cccl").string()};
    for (const std::string& option : request.options) {
      const bool fast = option == "--use_fast_math" || option == "-use_fast_math";
      command = command + (fast ? Names{"-ffast-math", "-fno-finite-math-only",
                                        "-fgpu-approx-transcendentals", "-fgpu-flush-denormals-to-zero"}
                                : Names{option});
    }
    const CommandResult result = run_compiler(command + include_options(request));
    if (!result.succeeded) return compile_failure(result.output);
    return assemble(ptxas_, read_file(ptx), "the PTX of " + request.program.file, request.arch);
  }

 private:
  static std::optional<fs::path> recent_plain_clang() {
    const std::optional<fs::path> plain = find_program({"clang++"});
    const bool recent = plain && std::strtol(run_command({plain->string(), "-dumpversion"}).output.c_str(),
                                             nullptr, 10) >= 21;
    return recent ? plain : std::nullopt;
  }

  fs::path toolkit() const { return ptxas_.parent_path().parent_path(); }

  std::string path_;
  fs::path clang_;
  fs::path ptxas_;
};

class Prebuilt : public Compiler {
 public:
  std::optional<Installation> locate() override {
    ptxas_ = find_cuda_program("ptxas");
    if (!ptxas_) return std::nullopt;
    return Installation{"ptxas: " + version_line(*ptxas_), {*ptxas_}};
  }

  Compiled compile(const CompileRequest& request) override {
    return assemble(*ptxas_, request.program.source, request.program.file, request.arch);
  }

 private:
  std::optional<fs::path> ptxas_;
};

}  // namespace

std::unique_ptr<Compiler> make_nvcc(const CompilerSpec& spec, Cache& /*cache*/) {
  return std::make_unique<Nvcc>(spec.path);
}
std::unique_ptr<Compiler> make_cutlass(const CompilerSpec& spec, Cache& /*cache*/) {
  return std::make_unique<Cutlass>(spec.path);
}
std::unique_ptr<Compiler> make_clang(const CompilerSpec& spec, Cache& /*cache*/) {
  return std::make_unique<Clang>(spec.path);
}
std::unique_ptr<Compiler> make_prebuilt(const CompilerSpec& /*spec*/, Cache& /*cache*/) {
  return std::make_unique<Prebuilt>();
}

}  // namespace isokern
