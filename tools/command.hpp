#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "corpus/support/strings.hpp"

// A subcommand as plain data. Only command_line.cpp sees CLI11, which takes seconds to compile per file.
namespace isokern {

enum ExitCode { kExitOk = 0, kExitPortFailed = 1, kExitCannotRun = 2, kExitInterrupted = 130 };

struct Option {
  /// "--rounds" for a flag, or "PATTERN" for a positional argument.
  std::string name;
  std::string help;
  /// Where the value goes; what it holds beforehand is the default. A list makes a flag repeatable.
  std::variant<bool*, int*, double*, std::string*, Names*> target;
  std::string placeholder;
  Names choices;
  /// For numbers, the least and the greatest value allowed.
  std::optional<std::pair<double, double>> range;
  bool required = false;
};

using Options = std::vector<Option>;

inline Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Command {
  std::string name;
  std::string summary;  ///< empty hides the command from --help
  Names examples;
  Options options;
  /// Owns what the options point to.
  std::function<ExitCode()> run;
};

Command list_command();
Command build_command();
Command check_command();
Command sweep_command();
Command tune_command();
Command show_command();
Command diff_command();
Command profile_command();
Command selftest_command();
Command doctor_command();
Command new_command();
Command import_corpus_command();
Command capture_command();
Command compare_command();
Command audit_command();
Command report_command();
Command runs_command();
Command export_command();
Command import_command();
Command bundle_command();
Command merge_command();
Command setup_command();
Command completion_command();

// Hidden: what the completion scripts ask, and isokern's own child processes.
Command complete_command();
Command worker_command();
Command nvrtc_command();
Command python_command();

std::vector<Command> all_commands();

/// Parses the arguments and runs the command that they name.
ExitCode run_command_line(int argc, char** argv, const std::vector<Command>& commands);

/// The arguments that this process was started with, quoted for a shell.
const std::string& invocation();

/// Those after the command's name, without these options of the command and their values.
Names arguments_without(const Names& flags, const Options& options);

}  // namespace isokern
