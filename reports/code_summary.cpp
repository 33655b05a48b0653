#include "reports/code_summary.hpp"

#include <cctype>
#include <cstdlib>

#include "corpus/support/strings.hpp"

namespace isokern {
namespace {

/// An instruction's name and its dotted suffixes, after any predicate. Empty for what is no instruction.
Names mnemonic_of(std::string_view statement) {
  statement = trim(statement);
  while (statement.starts_with('{')) statement = trim(statement.substr(1));
  if (statement.starts_with('@'))
    statement = trim(statement.substr(std::min(statement.find_first_of(" \t"), statement.size())));
  const std::string_view word = statement.substr(0, statement.find_first_of(" \t;"));
  if (word.empty() || !std::isalpha(static_cast<unsigned char>(word[0])) || word.ends_with(':') ||
      word.ends_with(','))
    return {};
  return split(word, '.');
}

/// The number in "128", "U16", "b32" or "v4"; 0 if it is not of that form.
int number_in(const std::string& suffix) {
  const size_t digits = suffix.find_first_of("0123456789");
  const bool plain = digits <= 1 && suffix.find_first_not_of("0123456789", digits) == std::string::npos &&
                     !suffix.starts_with('L');
  return plain ? static_cast<int>(std::strtol(&suffix[digits], nullptr, 10)) : 0;
}

}  // namespace

CodeSummary summarise_ptx(const std::string& ptx) {
  CodeSummary summary;
  for (const std::string& line : split(ptx, '\n')) {
    const Names parts = mnemonic_of(line.substr(0, line.find("//")));
    if (parts.empty() || (parts.size() == 1 && !contains(line, ';'))) continue;
    ++summary.opcodes[parts[0]];
    if ((parts[0] != "ld" && parts[0] != "st") || contains(parts, "param")) continue;
    std::string space = "generic";
    int bits = 1;
    for (const std::string& part : parts) {
      if (part == "global" || part == "local" || part == "const" || part.starts_with("shared"))
        space = part.substr(0, part.find(':'));
      bits *= std::max(number_in(part), 1);
    }
    ++summary.accesses[space + (parts[0] == "ld" ? " loads" : " stores")][bits];
  }
  return summary;
}

CodeSummary summarise_sass(const std::string& sass) {
  static const std::map<std::string, std::string> kAccesses{
      {"LDG", "global loads"},  {"STG", "global stores"}, {"LDS", "shared loads"},
      {"STS", "shared stores"}, {"LDL", "local loads"},   {"STL", "local stores"},
      {"LD", "generic loads"},  {"ST", "generic stores"}, {"LDGSTS", "asynchronous copies"}};
  CodeSummary summary;
  for (const std::string& line : split(sass, '\n')) {
    // Each instruction stands behind its address, as in /*00a0*/.
    const Names parts =
        trim(line).starts_with("/*") ? mnemonic_of(line.substr(line.find("*/") + 2)) : Names{};
    if (parts.empty() || parts[0] == "NOP") continue;
    ++summary.opcodes[parts[0]];
    const auto access = kAccesses.find(parts[0]);
    if (access == kAccesses.end()) continue;
    int bits = 32;
    for (const std::string& part : parts) bits = number_in(part) > 0 ? number_in(part) : bits;
    ++summary.accesses[access->second][bits];
  }
  return summary;
}

std::string summary_text(const CodeSummary& summary) {
  constexpr size_t kMostShown = 12;
  std::string text;
  for (const auto& [kind, widths] : summary.accesses) {
    Names counts;
    for (auto width = widths.rbegin(); width != widths.rend(); ++width)
      counts.push_back(fmt::format("{} x {}-bit", width->second, width->first));
    text += fmt::format("// {}: {}\n", kind, join(counts));
  }
  std::vector<std::pair<std::string, int>> mix(summary.opcodes.begin(), summary.opcodes.end());
  std::ranges::stable_sort(mix, std::greater(), [](const auto& entry) { return entry.second; });
  int total = 0;
  Names counts;
  for (const auto& [opcode, count] : mix) {
    total += count;
    if (counts.size() < kMostShown) counts.push_back(fmt::format("{} {}", opcode, count));
  }
  return text + fmt::format("// instruction mix, of {}: {}\n", total, join(counts));
}

}  // namespace isokern
