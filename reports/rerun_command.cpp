#include "reports/rerun_command.hpp"

namespace isokern {
namespace {

/// The flags of a sweep that decide what is built and how it is timed. Each takes a value.
const Names kCarriedFlags = split(
    "--corpus --compiler --option --include --sms --timeout --timer --cache-state "
    "--estimator --warmup --rep --rounds --precision --time-limit --turn-limit",
    ' ');

/// Undoes `shell_quoted` for each word of a command.
Names words_of(std::string_view command) {
  Names words(1);
  bool quoted = false;
  for (size_t i = 0; i < command.size(); ++i) {
    if (command[i] == '\'') {
      quoted = !quoted;
    } else if (command[i] == ' ' && !quoted) {
      words.emplace_back();
    } else {
      const bool escape = command[i] == '\\' && !quoted && i + 1 < command.size();
      words.back() += command[escape ? ++i : i];
    }
  }
  return words;
}

void carry_flags(const Run& run, Names& words) {
  const Names original = words_of(run.command);
  for (size_t i = 0; i < original.size(); ++i) {
    if (!contains(kCarriedFlags, original[i].substr(0, original[i].find('=')))) continue;
    words.push_back(original[i]);
    if (!contains(original[i], '=') && i + 1 < original.size()) words.push_back(original[++i]);
  }
}

const Run* sweep_of(const Result* result, const std::vector<Run>& runs) {
  const Run* run = result ? find_named(runs, result->run) : nullptr;
  return run && !run->settings.contains("imported") ? run : nullptr;
}

}  // namespace

std::string rerun_command(const Pair& pair, const std::vector<Run>& runs) {
  Names ports;
  const Result* last = nullptr;
  for (const Result* result : {pair.base.result, pair.other.result}) {
    if (!sweep_of(result, runs)) continue;
    last = result;
    if (!contains(ports, result->port)) ports.push_back(result->port);
  }
  if (!last) return "";

  Names words{"isokern", "sweep", last->pattern, "--point", last->point};
  for (const std::string& port : ports) words.insert(words.end(), {"--port", port});
  if (last->conditions.device == "host") words.insert(words.end(), {"--device", "host"});
  carry_flags(*sweep_of(last, runs), words);
  for (std::string& word : words) word = shell_quoted(word);
  return join(words, " ");
}

}  // namespace isokern
