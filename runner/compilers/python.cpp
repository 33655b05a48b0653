// The languages that live in Python, compiled ahead of time in long-lived processes. PyTorch is only located
// here: what it makes cannot leave its process, so a worker hosts it.
#include "corpus/support/error.hpp"
#include "runner/compilers/cache.hpp"
#include "runner/compilers/compiler.hpp"
#include "runner/compilers/cubin.hpp"
#include "runner/compilers/elf.hpp"
#include "runner/compilers/helper_pool.hpp"
#include "runner/compilers/python_bridge.hpp"
#include "runner/system/locations.hpp"

namespace isokern {
namespace {

std::string from_hex(const std::string& digits) {
  const auto nibble = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10; };
  std::string bytes;
  for (size_t i = 0; i + 1 < digits.size(); i += 2)
    bytes += static_cast<char>(nibble(digits[i]) << 4 | nibble(digits[i + 1]));
  return bytes;
}

/// cuTile gives out no PTX, but its cubin carries the lines for a debugger, each ended by a zero.
std::string embedded_ptx(const std::string& cubin) {
  const Elf elf = read_elf(cubin);
  const ElfSection* section = find_named(elf.sections, ".nv_debug_ptx_txt");
  std::string ptx;
  for (const std::string& line : split(section ? section->contents : "", '\0')) {
    if (!line.empty()) ptx += line + '\n';
  }
  return ptx;
}

Json compile_question(const std::string& kind, const CompileRequest& request) {
  const Program& program = request.program;
  Json arguments = Json::array();
  for (const auto& [layout, scalar, box] : program.hints) {
    arguments.push_back(to_bridge(layout));
    if (scalar) arguments.back()["value"] = to_bridge(*scalar);
    if (!box.empty()) arguments.back()["box"] = box;
  }
  return {{"ask", "compile"},
          {"compiler", kind},
          {"file", program.file},
          {"source", program.source},
          {"folders", Names(request.include_folders.begin(), request.include_folders.end())},
          {"kernel", program.kernels.at(0)},
          {"arch", request.arch},
          {"constants", to_bridge(program.constants)},
          {"options", to_bridge(program.options)},
          {"extra_options", request.options},
          {"arguments", arguments}};
}

Convention::Slot read_slot(const Json& given) {
  if (given.is_number()) return {.argument = given};
  if (given.is_string()) return {.bytes = from_hex(given)};
  Convention::Slot slot{.bytes = from_hex(given.value("bytes", "")),
                        .scratch_bytes = given.value("scratch_bytes", int64_t{0})};
  for (const Json& place : given.value("places", Json::array())) {
    slot.places.push_back({place.at("position"), place.at("argument"), place.at("offset_bytes"),
                           place.value("box", Shape{}), place.value("shape", Shape{}),
                           place.value("strides", Shape{}), place.value("swizzle_bytes", int64_t{0})});
  }
  return slot;
}

Convention read_convention(const Json& answer) {
  Convention convention{std::nullopt, answer.at("block"), answer.at("cluster"), answer.at("shared_bytes")};
  if (answer.contains("grid")) convention.grid = answer.at("grid").get<Dim3>();
  for (const Json& slot : answer.at("slots")) convention.slots.push_back(read_slot(slot));
  return convention;
}

class PythonCompiler : public Compiler {
 public:
  PythonCompiler(CompilerSpec spec, fs::path cache) : spec_(std::move(spec)), cache_(std::move(cache)) {}

  std::optional<Installation> locate() override {
    const std::optional<fs::path> python = spec_.path.empty() ? find_python() : find_program({spec_.path});
    if (!python) return std::nullopt;
    helpers_.emplace(bridge_command(*python, {"serve"}), bridge_environment(cache_));
    const Json found = ask({{"ask", "locate"}, {"compiler", spec_.kind}});
    if (!bridge_verdict(found).ok()) return std::nullopt;
    const Names files = found.at("files");
    return Installation{found.at("version"), {files.begin(), files.end()}, found.at("extra")};
  }

  Compiled compile(const CompileRequest& request) override {
    const Json answer = ask(compile_question(spec_.kind, request));
    Compiled compiled{bridge_verdict(answer)};
    if (!compiled.verdict.ok()) return compiled;
    const std::string cubin = from_hex(answer.at("cubin"));
    const std::string ptx = answer.at("ptx");
    compiled.binary = describe_cubin(cubin, ptx.empty() ? embedded_ptx(cubin) : ptx, "");
    if (compiled.binary.kernels.size() != 1)
      fail("{} made {} kernels, not one", spec_.kind, compiled.binary.kernels.size());
    compiled.binary.convention = read_convention(answer);
    return compiled;
  }

 private:
  Json ask(const Json& question) { return Json::parse(helpers_->ask(json_text(question))); }

  CompilerSpec spec_;
  fs::path cache_;
  std::optional<HelperPool> helpers_;
};

}  // namespace

std::unique_ptr<Compiler> make_python_compiler(const CompilerSpec& spec, Cache& cache) {
  return std::make_unique<PythonCompiler>(spec, cache.folder());
}

}  // namespace isokern
