#include <CLI/CLI.hpp>
#include <iostream>

#include "corpus/support/error.hpp"
#include "corpus/support/log.hpp"
#include "corpus/support/version.hpp"
#include "tools/command.hpp"

namespace isokern {
namespace {

Names& stored_arguments() {
  static Names words;
  return words;
}

CLI::Option* add_target(CLI::App& app, const Option& option, bool* target) {
  return app.add_flag(option.name, *target, option.help);
}

CLI::Option* add_target(CLI::App& app, const Option& option, Names* target) {
  // A repeatable flag takes one value each time, so that a positional argument can follow it.
  return app.add_option(option.name, *target, option.help)->allow_extra_args(!option.name.starts_with('-'));
}

template <typename Scalar>
CLI::Option* add_target(CLI::App& app, const Option& option, Scalar* target) {
  CLI::Option* added = app.add_option(option.name, *target, option.help);
  return *target == Scalar{} ? added : added->capture_default_str();
}

CLI::Validator within(double least, double greatest) {
  const auto check = [=](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    const bool fits = !text.empty() && *end == '\0' && value >= least && value <= greatest;
    return fits ? "" : fmt::format("'{}' is not a number from {} to {}", text, least, greatest);
  };
  return {check, ""};
}

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added =
      std::visit([&](auto* target) { return add_target(app, option, target); }, option.target);
  if (!std::holds_alternative<bool*>(option.target)) added->type_name(option.placeholder);
  if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
  if (option.range) added->check(within(option.range->first, option.range->second));
  added->required(option.required);
}

}  // namespace

const std::string& invocation() {
  static const std::string kText = [] {
    Names words{"isokern"};
    for (const std::string& word : stored_arguments()) words.push_back(shell_quoted(word));
    return join(words, " ");
  }();
  return kText;
}

Names arguments_without(const Names& flags, const Options& options) {
  const Names& words = stored_arguments();
  Names kept;
  for (auto word = words.begin() + 1; word != words.end();) {
    const std::string flag = word->substr(0, word->find('='));
    const Option* option = flag.starts_with('-') ? find_named(options, flag) : nullptr;
    const bool value_follows = option && flag == *word && !std::holds_alternative<bool*>(option->target);
    const auto next = *word == "--" ? words.end() : word + (value_follows ? 2 : 1);
    if (!contains(flags, flag)) kept.insert(kept.end(), word, next);
    word = next;
  }
  return kept;
}

ExitCode run_command_line(int argc, char** argv, const std::vector<Command>& commands) {
  stored_arguments().assign(argv + 1, argv + argc);

  CLI::App app("Is this kernel, or this compiler, really faster? Checks, times and compares GPU kernels.",
               "isokern");
  app.set_version_flag("--version", fmt::format("isokern {}", version()));
  app.require_subcommand(1);
  bool verbose = false;
  bool quiet = false;
  Names visible;
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    parser->group(command.summary.empty() ? "" : "Commands");
    if (!command.summary.empty()) visible.push_back(command.name);
    parser->footer("Examples:\n  " + join(command.examples, "\n  "));
    for (const Option& option : command.options) add_option(*parser, option);
    parser->add_flag("-v,--verbose", verbose, "Log each step");
    parser->add_flag("-q,--quiet", quiet, "Log only warnings and errors");
  }

  if (const Names& words = stored_arguments(); words.empty() || words[0] == "help") {
    const bool names_command = words.size() > 1 && contains(visible, words[1]);
    (words.empty() ? std::cerr : std::cout)
        << (names_command ? app.get_subcommand(words[1])->help("isokern") : app.help());
    return words.empty() ? kExitCannotRun : kExitOk;
  }
  if (argc > 1 && argv[1][0] != '-' && !find_named(commands, argv[1])) {
    fail("unknown command '{}'{}", argv[1], suggestion(argv[1], visible));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitOk : kExitCannotRun;
  }
  log::set_threshold(verbose ? log::Level::debug : quiet ? log::Level::warning : log::Level::info);
  return find_named(commands, app.get_subcommands().front()->get_name())->run();
}

}  // namespace isokern
