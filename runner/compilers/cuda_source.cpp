#include "runner/compilers/cuda_source.hpp"

#include <bit>
#include <cmath>

#include "runner/compilers/cubin.hpp"
#include "runner/system/process.hpp"

namespace isokern {
namespace {

std::string float_literal(double number) {
  const auto value = static_cast<float>(number);
  if (!std::isfinite(value))
    return fmt::format("__builtin_bit_cast(float, {:#x}u)", std::bit_cast<uint32_t>(value));
  return fmt::format("{:.9e}f", value);
}

std::string definition(const std::string& name, const Value& value) {
  if (value.is<DType>()) {
    const DTypeInfo& dtype = info(value.as_dtype());
    const std::string header = dtype.cuda_header ? fmt::format("#include <{}>\n", dtype.cuda_header) : "";
    return fmt::format("{}using {} = {};\n", header, name, dtype.cuda_type);
  }
  if (value.is<double>())
    return fmt::format("constexpr float {} = {};\n", name, float_literal(value.as_float()));
  const int64_t number = value.as_int();
  const bool fits = number >= INT32_MIN && number <= INT32_MAX;
  return fmt::format("constexpr {} {} = {};\n", fits ? "int" : "long long", name, number);
}

/// NVIDIA's compilers write "file(12): error"; editors and the rest of isokern use "file:12: error".
std::string with_colon_location(std::string line) {
  const size_t close = line.find("): ");
  const size_t open = line.rfind('(', close);
  if (close == std::string::npos || open == std::string::npos ||
      line.find_first_not_of("0123456789", open + 1) != close)
    return line;
  return line.erase(close, 1).replace(open, 1, ":");
}

}  // namespace

std::string string_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text)
    literal += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c == '\n' ? ' ' : c};
  return literal + '"';
}

std::string with_constants(const Program& program, const std::string& source) {
  std::string text;
  for (const auto& [name, value] : program.constants) text += definition(name, value);
  return fmt::format("{}#line 1 {}\n{}\n", text, string_literal(program.file), source);
}

Names include_options(const CompileRequest& request) {
  Names options;
  for (const fs::path& folder : request.include_folders) options.push_back("-I" + folder.string());
  return options;
}

Compiled compile_failure(const std::string& log) {
  constexpr size_t kMostErrors = 3;
  constexpr size_t kLongestLine = 600;
  Names errors;
  for (const std::string& line : split(log, '\n')) {
    const std::string lowered = lower_case(line);
    const auto has = [&](const char* word) { return lowered.find(word) != std::string::npos; };
    const bool is_error =
        has("error:") || has("error  ") || has("error #") || has("fatal") || has("undefined reference");
    if (is_error && errors.size() < kMostErrors)
      errors.push_back(with_colon_location(line.substr(0, kLongestLine)));
  }
  return {{Status::compile_error,
           errors.empty() ? std::string(trim(log).substr(0, kLongestLine)) : join(errors, "\n")}};
}

std::string replaced(std::string log, const std::string& name, const std::string& by) {
  for (size_t at = 0; (at = log.find(name, at)) != std::string::npos; at += by.size())
    log.replace(at, name.size(), by);
  return log;
}

CommandResult run_compiler(const Names& command) { return run_isolated(command, kCompilerVariables); }

Compiled assemble(const fs::path& ptxas, std::string ptx, const std::string& shown_as,
                  const std::string& arch) {
  const TemporaryFolder folder;
  const std::string input = folder.path() / "port.ptx";
  const std::string output = folder.path() / "port.cubin";
  write_file(input, ptx);
  const CommandResult result =
      run_compiler({ptxas.string(), "-v", "--gpu-name=" + arch, input, "-o", output});
  if (result.succeeded) return {{}, describe_cubin(read_file(output), std::move(ptx), result.output)};
  return compile_failure(replaced(result.output, input, shown_as));
}

std::string version_line(const fs::path& tool) {
  for (const std::string& line : split(run_command({tool.string(), "--version"}).output, '\n')) {
    const size_t dot = line.find('.');
    if (dot != std::string::npos && std::isdigit(static_cast<unsigned char>(line[dot + 1]))) return line;
  }
  return "unknown version";
}

}  // namespace isokern
