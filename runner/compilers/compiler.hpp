#pragma once

#include <memory>

#include "corpus/support/files.hpp"
#include "runner/compilers/binary.hpp"

namespace isokern {

class Cache;

/// A compiler as the user names it: KIND, LABEL=KIND, or LABEL=KIND:PATH.
struct CompilerSpec {
  std::string label;
  std::string kind;
  std::string path;  ///< empty for the one that is found by default
};

CompilerSpec parse_compiler_spec(const std::string& text);

/// A compiler that is on this machine.
struct Installation {
  std::string version;
  /// The compiler's own files and folders, which tell one build of it from another.
  std::vector<fs::path> files;
  /// Whatever else decides its output, such as isokern's own headers for it.
  std::string extra;
};

struct CompileRequest {
  const Program& program;
  std::string arch;
  Names options;
  std::vector<fs::path> include_folders;
};

/// Its functions may be called from several threads at once.
class Compiler {
 public:
  virtual ~Compiler() = default;

  /// Nothing if the compiler is not here. It is called once, before any `compile`.
  virtual std::optional<Installation> locate() = 0;
  virtual Compiled compile(const CompileRequest& request) = 0;
};

struct CompilerKind {
  std::string name;
  bool takes_cuda;      ///< whether it builds .cu ports
  std::string install;  ///< how to get it
  std::unique_ptr<Compiler> (*make)(const CompilerSpec&, Cache&);
};

const std::vector<CompilerKind>& compiler_kinds();

std::unique_ptr<Compiler> make_nvrtc(const CompilerSpec& spec, Cache& cache);
std::unique_ptr<Compiler> make_nvcc(const CompilerSpec& spec, Cache& cache);
std::unique_ptr<Compiler> make_clang(const CompilerSpec& spec, Cache& cache);
std::unique_ptr<Compiler> make_cutlass(const CompilerSpec& spec, Cache& cache);
std::unique_ptr<Compiler> make_rustc(const CompilerSpec& spec, Cache& cache);
std::unique_ptr<Compiler> make_prebuilt(const CompilerSpec& spec, Cache& cache);
std::unique_ptr<Compiler> make_python_compiler(const CompilerSpec& spec, Cache& cache);
std::unique_ptr<Compiler> make_host_compiler(const CompilerSpec& spec, Cache& cache);

/// The body of the process in which NVRTC runs, so that it runs in parallel and cannot crash a sweep.
void serve_nvrtc(const std::string& path);

}  // namespace isokern
