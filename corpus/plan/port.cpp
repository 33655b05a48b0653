#include "corpus/plan/port.hpp"

#include <utility>

#include "corpus/plan/languages.hpp"
#include "corpus/support/files.hpp"
#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

struct FileKind {
  std::string name;  ///< the extension
  Names comments;
};

const std::vector<FileKind>& file_kinds() {
  static const std::vector<FileKind> kKinds{
      {".cu", {"//"}}, {".py", {"#"}}, {".rs", {"//"}}, {".ptx", {"//"}}, {".plan", {"//", "#"}}};
  return kKinds;
}

/// The text after the marker, if this is a plan line.
std::optional<std::string_view> plan_text(std::string_view line, const FileKind& kind) {
  line = trim(line);
  for (const std::string& comment : kind.comments) {
    if (!line.starts_with(comment)) continue;
    const std::string_view rest = line.substr(comment.size());
    if (rest.starts_with('@') || rest.starts_with(" @")) return rest.substr(rest.find('@') + 1);
    return std::nullopt;
  }
  // A file that holds only a plan needs no markers.
  return kind.name == ".plan" ? std::optional(line) : std::nullopt;
}

std::vector<Statement> parse_plan(const std::string& file, const std::string& source, const FileKind& kind) {
  std::vector<Statement> plan;
  std::string pending;
  Location start{file};
  int number = 0;
  int open = 0;
  for (const std::string& line : split(source, '\n')) {
    ++number;
    const std::string_view text = trim(plan_text(line, kind).value_or(""));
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

/// The first word of the plan's `directive(word)`, with or without quotes, and where it stands.
std::optional<std::pair<std::string, Location>> declared(const Port& port, std::string_view directive,
                                                         size_t most_operands = 1) {
  for (const Statement& statement : port.plan) {
    const Expr& call = statement.value;
    if (call.kind != Expr::Kind::call || call.name != directive) continue;
    if (call.operands.empty() || call.operands.size() > most_operands)
      fail_at(statement.where, "write {}(NAME), with one name", directive);
    std::string word = to_text(call.operands[0]);
    std::erase(word, '\'');
    return std::pair(word, statement.where);
  }
  return std::nullopt;
}

std::string find_compiler(const Port& port, const std::string& extension) {
  Names fitting;
  Names defaults;
  for (const Language& language : languages()) {
    if (language.extension != extension) continue;
    fitting.insert(fitting.end(), language.compilers.begin(), language.compilers.end());
    defaults.push_back(language.compilers.front());
  }
  // Any file may hold only the plan of a binary that lies beside it.
  if (!contains(fitting, "binary")) fitting.emplace_back("binary");
  if (const auto named = declared(port, "compiler")) {
    const auto& [name, where] = *named;
    if (contains(fitting, name)) return name;
    fail_at(where, "'{}' is no compiler for a {} file{}", name, extension, suggestion(name, fitting));
  }
  if (extension != ".py") return fitting.front();
  // A solution to a problem of KernelBench has no plan.
  if (port.plan.empty() && port.source.find("class ModelNew") != std::string::npos) return "torch";
  for (const std::string& name : defaults) {
    if (language_of(name)->is_built_for_each_launch() && port.name.starts_with(name)) return name;
  }
  fail_at({port.file}, "name its compiler with a line such as '#@ compiler(triton)'; there are {}",
          join(defaults));
}

}  // namespace

Port parse_port(const std::string& file, const std::string& source) {
  const fs::path path(file);
  const FileKind* kind = find_named(file_kinds(), path.extension().string());
  if (!kind) fail_at({file}, "a port or its plan ends in one of {}", join(names_of(file_kinds())));
  Port port{path.stem().string(), file, source};
  if (port.name.find_first_of("@:") != std::string::npos) {
    fail_at({file}, "'@' and ':' have a meaning in the name of a series; rename the file");
  }
  port.plan = parse_plan(file, source, *kind);
  port.compiler = find_compiler(port, kind->name);
  if (const auto mirrored = declared(port, "mirrors")) port.mirrored = mirrored->first;
  if (const auto deferred = declared(port, "defer_to", 2)) port.deferred = deferred->first;
  return port;
}

}  // namespace isokern
