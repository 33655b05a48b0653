// Rust, through rustc's target nvptx64-nvidia-cuda and then ptxas. That target needs unstable features, and
// comes with no built core library, so this builds one from the compiler's own source.
#include "runner/compilers/rust.hpp"

#include <bit>
#include <mutex>

#include "corpus/support/error.hpp"
#include "corpus/support/hash.hpp"
#include "runner/compilers/cache.hpp"
#include "runner/compilers/cuda_source.hpp"
#include "runner/compilers/dependencies.hpp"
#include "runner/system/locations.hpp"
#include "runner/system/process.hpp"

namespace isokern {
namespace {

/// A panic, such as an index out of bounds, is a trap, and so needs nothing that would have to be linked.
const Names& target_options() {
  static const Names kOptions{"--edition=2024", "--crate-type=rlib",  "--target=nvptx64-nvidia-cuda",
                              "-Copt-level=3",  "-Zunstable-options", "-Cpanic=immediate-abort"};
  return kOptions;
}

std::string definition(const std::string& name, const Value& value) {
  if (value.is<DType>()) return fmt::format("type {} = {};", name, rust_type(value.as_dtype()));
  if (value.is<double>()) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value.as_float()));
    return fmt::format("const {}: f32 = f32::from_bits({:#x});", name, bits);
  }
  return fmt::format("const {}: {} = {};", name, value.as_int() < 0 ? "isize" : "usize", value.as_int());
}

/// The constants come last, where they move no line, and do not stand before the crate's attributes.
std::string source_with_constants(const Program& program) {
  std::string text = program.source + '\n';
  for (const auto& [name, value] : program.constants) text += definition(name, value) + '\n';
  return text;
}

/// Without its bound, ptxas may give a kernel more registers than a block of the plan's size can have.
std::string with_launch_bounds(std::string ptx, const Program& program) {
  for (const std::string& kernel : program.kernels) {
    const size_t entry = ptx.find(fmt::format(".entry {}(", kernel));
    if (entry == std::string::npos) continue;  // Linking names the kernel that is missing.
    ptx.insert(ptx.find('{', entry),
               fmt::format(".maxntid {}\n", program.options.at(kernel + ".maxntid").as_int()));
  }
  return ptx;
}

class Rustc : public Compiler {
 public:
  Rustc(std::string path, Cache& cache) : path_(std::move(path)), cache_(cache) {}

  std::optional<Installation> locate() override {
    const Names defaults{(languages_folder() / "rust/bin/rustc").string(), "rustc"};
    const std::optional<fs::path> found = find_program(path_.empty() ? defaults : Names{path_});
    const std::optional<fs::path> ptxas = find_cuda_program("ptxas");
    if (!found || !ptxas) return std::nullopt;
    // What is found may be rustup's, which chooses a compiler anew in each folder.
    const fs::path root(trim(run_command({found->string(), "--print=sysroot"}).output));
    rustc_ = root / "bin/rustc";
    core_source_ = root / "lib/rustlib/src/rust/library/core/src/lib.rs";
    ptxas_ = fs::canonical(*ptxas);
    if (!root.is_absolute() || !fs::exists(core_source_)) return std::nullopt;
    Installation installation{version_line(rustc_), {rustc_, ptxas_}, join(target_options())};
    for (const fs::directory_entry& entry : fs::directory_iterator(root / "lib")) {
      const std::string name = entry.path().filename();
      if (name.starts_with("librustc_driver") || name.starts_with("libLLVM.so"))
        installation.files.push_back(entry.path());
    }
    std::ranges::sort(installation.files);
    installation_ = installation;
    return installation;
  }

  Compiled compile(const CompileRequest& request) override {
    std::call_once(has_core_, [&] {
      fetch_core();
      stub_builtins();
    });
    const TemporaryFolder folder;
    const Program& program = request.program;
    std::map<std::string, std::string> shown{{folder.path() / "_port.rs", program.file}};
    write_file(folder.path() / "_port.rs", source_with_constants(program));
    // rustc looks for a module only beside the file that names it. The first that was found counts.
    for (const Inclusion& module :
         SourceHasher().inclusions(program.file, program.source, request.include_folders)) {
      const fs::path copy = folder.path() / module.path.filename();
      if (shown.emplace(copy, module.path).second) write_file(copy, read_file(module.path));
    }
    const std::string ptx = folder.path() / "port.ptx";
    CommandResult result =
        run(folder, Names{"--crate-name=port", "-Ctarget-cpu=" + request.arch, "-Ccodegen-units=1",
                          "--emit=asm=" + ptx, folder.path() / "_port.rs"} +
                        request.options);
    if (result.succeeded)
      return assemble(ptxas_, with_launch_bounds(read_file(ptx), program), "the PTX of " + program.file,
                      request.arch);
    for (const auto& [copy, file] : shown) result.output = replaced(result.output, copy, file);
    return compile_failure(replaced(result.output, "error[", "error: ["));
  }

 private:
  /// rustc writes its intermediate files to `--out-dir`, under names that are the same for every port.
  CommandResult run(const TemporaryFolder& folder, const Names& arguments) const {
    return run_compiler(Names{"env", "RUSTC_BOOTSTRAP=1", rustc_, "--error-format=short", "--cap-lints=allow",
                              "-L", libraries_.path(), "--out-dir", folder.path()} +
                        target_options() + arguments);
  }

  /// All of a library that a kernel needs is in its metadata, from which it is inlined.
  void fetch_core() {
    const fs::path file = libraries_.path() / "libcore.rmeta";
    const std::string key =
        Hasher().add("core").add(cache_.fingerprint(installation_.files)).add(installation_.extra).hex();
    if (const std::optional<std::string> cached = cache_.load(key)) return write_file(file, *cached);
    const CommandResult result =
        run(libraries_, {"--crate-name=core", "-Zforce-unstable-if-unmarked", "-Zalways-encode-mir",
                         "--emit=metadata=" + file.string(), core_source_});
    if (!result.succeeded) {
      fail("{} cannot build its core library for a GPU, which needs Rust 1.92 or later: {}",
           installation_.version, compile_failure(result.output).verdict.reason);
    }
    cache_.save(key, read_file(file));
  }

  /// Every crate links this one, though a kernel calls nothing of it.
  void stub_builtins() {
    const fs::path empty = libraries_.path() / "empty.rs";
    write_file(empty, "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n");
    const CommandResult result =
        run(libraries_, {"--crate-name=compiler_builtins", "--emit=metadata", empty});
    if (!result.succeeded) fail("{}", compile_failure(result.output).verdict.reason);
  }

  std::string path_;
  Cache& cache_;
  fs::path rustc_;
  fs::path core_source_;
  fs::path ptxas_;
  Installation installation_;
  TemporaryFolder libraries_;
  std::once_flag has_core_;
};

}  // namespace

std::string rust_type(DType dtype) {
  return std::string(dtype == DType::bf16 ? "gpu::Bf16" : is_quantized(dtype) ? "u8" : name_of(dtype));
}

std::unique_ptr<Compiler> make_rustc(const CompilerSpec& spec, Cache& cache) {
  return std::make_unique<Rustc>(spec.path, cache);
}

}  // namespace isokern
