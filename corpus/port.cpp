#include "corpus/port.hpp"

#include <utility>

#include "corpus/limits.hpp"
#include "corpus/support/files.hpp"

namespace isokern {
namespace {

struct Language {
  std::string name;  ///< the file's extension
  Names comments;
  Names compilers;  ///< those that can build it, the default first
};

const std::vector<Language>& languages() {
  static const std::vector<Language> kLanguages{{".cu", {"//"}, {"nvrtc", "nvcc", "clang", "binary"}},
                                                {".py", {"#"}, {"triton", "cutile", "torch", "binary"}},
                                                {".ptx", {"//"}, {"binary"}},
                                                {".plan", {"//", "#"}, {"binary"}}};
  return kLanguages;
}

/// The text after the marker, if this is a plan line.
std::optional<std::string_view> plan_text(std::string_view line, const Language& language) {
  line = trim(line);
  for (const std::string& comment : language.comments) {
    if (!line.starts_with(comment)) continue;
    const std::string_view rest = line.substr(comment.size());
    if (rest.starts_with('@') || rest.starts_with(" @")) return rest.substr(rest.find('@') + 1);
    return std::nullopt;
  }
  // A file that holds only a plan needs no markers.
  return language.name == ".plan" ? std::optional(line) : std::nullopt;
}

std::vector<Statement> parse_plan(const std::string& file, const std::string& source,
                                  const Language& language) {
  std::vector<Statement> plan;
  std::string pending;
  Location start{file};
  int number = 0;
  int open = 0;
  for (const std::string& line : split(source, '\n')) {
    ++number;
    const std::string_view text = trim(plan_text(line, language).value_or(""));
    if (text.empty() || text.starts_with('#')) continue;
    if (pending.empty()) start.line = number;
    pending.append(text) += '\n';
    open += locating({file, number}, [&] { return open_brackets(text); });
    if (open > 0) continue;
    if (plan.size() == limits::kStatements)
      fail_at(start, "the plan is too long; the limit is {} lines", plan.size());
    plan.push_back(parse_statement(std::exchange(pending, {}), start));
  }
  if (!pending.empty()) fail_at(start, "a bracket opened here is not closed on any later plan line");
  return plan;
}

std::string find_compiler(const Port& port, const Language& language) {
  for (const Statement& statement : port.plan) {
    const Expr& call = statement.value;
    if (call.kind != Expr::Kind::call || call.name != "compiler") continue;
    const std::string name = call.operands.size() == 1 ? to_text(call.operands[0]) : "";
    for (const std::string& known : language.compilers) {
      if (name == known || name == "'" + known + "'") return known;
    }
    fail_at(statement.where, "'{}' is no compiler for a {} file{}", name, language.name,
            suggestion(name, language.compilers));
  }
  if (language.name != ".py") return language.compilers.front();
  for (const char* name : {"triton", "cutile"}) {
    if (port.name.starts_with(name)) return name;
  }
  fail_at({port.file}, "name its compiler with a line such as '#@ compiler(triton)' (or cutile, or torch)");
}

}  // namespace

const Names& reserved_port_names() {
  static const Names kNames{"floor", "eager", "compile", "cublas", "generic"};
  return kNames;
}

Port parse_port(const std::string& file, const std::string& source) {
  const fs::path path(file);
  const Language* language = find_named(languages(), path.extension().string());
  if (!language) fail_at({file}, "a port or its plan ends in one of {}", join(names_of(languages())));
  Port port{path.stem().string(), file, source};
  if (contains(reserved_port_names(), port.name)) {
    fail_at({file}, "'{}' is a series that isokern makes itself; rename the file", port.name);
  }
  if (port.name.find_first_of("@:") != std::string::npos) {
    fail_at({file}, "'@' and ':' have a meaning in the name of a series; rename the file");
  }
  port.plan = parse_plan(file, source, *language);
  port.compiler = find_compiler(port, *language);
  return port;
}

}  // namespace isokern
