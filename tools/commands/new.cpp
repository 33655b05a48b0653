#include <iostream>

#include "corpus/pattern/corpus.hpp"
#include "corpus/support/log.hpp"
#include "runner/system/locations.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/workflows/scaffold.hpp"

namespace isokern {
namespace {

struct NewArguments {
  std::string pattern;
  std::string port;
  std::string language;
  std::string corpus;
  std::string from;
  Names points;
  DeviceArguments device;
};

std::vector<fs::path> scaffold(const NewArguments& arguments) {
  if (arguments.corpus.empty() && !fs::exists(resource_root() / "CMakeLists.txt")) {
    fail(
        "isokern's installed patterns are not for editing; name a folder with --corpus. To port one of them, "
        "copy it there from {}",
        corpus_folder("").string());
  }
  if (arguments.from.empty() && !arguments.points.empty()) fail("--point is for --from");
  if (!arguments.from.empty() && !arguments.language.empty())
    fail("{} has its own language; leave --language out", arguments.from);
  fs::path corpus = corpus_folder(arguments.corpus);
  if (arguments.port.empty()) {
    if (!arguments.language.empty()) fail("--language is for a port; name one after the pattern");
    if (!arguments.from.empty()) fail("--from is for a port; name one after the pattern");
    // As when patterns are read, a corpus may keep them in a folder of that name.
    if (fs::is_directory(corpus / "patterns") && !fs::exists(corpus / "patterns/pattern.json"))
      corpus /= "patterns";
    return scaffold_pattern(corpus, arguments.pattern);
  }
  const std::vector<fs::path> folders = find_patterns(corpus, {arguments.pattern});
  if (folders.size() > 1)
    fail("'{}' matches {} patterns; a port is of one", arguments.pattern, folders.size());
  if (arguments.from.empty()) return scaffold_port(folders.front(), arguments.port, arguments.language);
  return scaffold_from_mirror(folders.front(), arguments.port, arguments.from, arguments.points,
                              arguments.device.target(""));
}

ExitCode run(const NewArguments& arguments) {
  for (const fs::path& file : scaffold(arguments)) std::cout << file.string() << '\n';
  log::info("Edit, and then: isokern check {}{}{}", shell_quoted(arguments.pattern),
            arguments.port.empty() ? "" : " --port " + arguments.port,
            arguments.corpus.empty() ? "" : " --corpus " + shell_quoted(arguments.corpus));
  return kExitOk;
}

}  // namespace

Command new_command() {
  const auto arguments = std::make_shared<NewArguments>();
  return {
      "new",
      "Start a pattern, or a port of one",
      {"isokern new my_kernel --corpus mine", "isokern new softmax mine --language triton",
       "isokern new softmax mine --from auto_cuda"},
      {{.name = "PATTERN",
        .help = "The new pattern, or the one to port",
        .target = &arguments->pattern,
        .required = true},
       {"PORT", "The new port", &arguments->port},
       {"--language", "Of the port; cuda, unless its name starts with another language's",
        &arguments->language, "LANGUAGE", scaffold_languages()},
       {"--from", "Start the port from this generated series' source", &arguments->from, "SERIES",
        mirror_series()},
       {"--point", "With --from, write kernels only for these points and checks", &arguments->points, "NAME"},
       arguments->device.sms_option(),
       {"--corpus", "A folder of patterns; in a checkout, isokern's own by default", &arguments->corpus,
        "DIR"}},
      [arguments] { return run(*arguments); }};
}

}  // namespace isokern
