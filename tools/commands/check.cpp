#include <iostream>

#include "corpus/support/log.hpp"
#include "reports/results.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct CheckArguments {
  CorpusArguments corpus;
  ToolchainArguments toolchain;
  DeviceArguments device;
  bool sanitize = false;
  std::string db;
  std::string format;
};

void tell_of_blind_spots(Session& session) {
  const std::string_view blind_spots = session.builder().target().backend().blind_spots;
  if (blind_spots.empty()) return;
  log::info("{}", blind_spots);
  if (!session.toolchain().installed_version("nvrtc"))
    log::warn("whether these ports build for a GPU is unknown: {}",
              session.toolchain().missing_reason("nvrtc"));
}

ExitCode run(CheckArguments& arguments) {
  const ChosenCorpus corpus = arguments.corpus.choose();
  SessionSettings settings =
      arguments.device.settings(arguments.toolchain.settings(corpus.choice.compilers), std::nullopt);
  settings.sanitize = arguments.sanitize;
  Session session(std::move(settings));
  const auto [results, sound] = check_corpus(corpus, session, arguments.db);

  if (results.empty() && sound)
    fail(
        "nothing could be judged, since there is no port; 'isokern new' starts one, and '--port generic' "
        "needs none");

  ResultWriter writer(std::cout, format_named(arguments.format));
  Verdicts verdicts;
  for (const Result& result : results) {
    writer.add(result);
    verdicts.add(result);
  }
  writer.finish();
  std::cout.flush();
  if (!results.empty()) tell_of_blind_spots(session);
  return verdicts.exit_code(sound);
}

}  // namespace

Command check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  return {"check",
          "Gate ports against the reference, without timing or storing",
          {"isokern check softmax --port tuned", "isokern check --sanitize"},
          arguments->corpus.options() + arguments->toolchain.options() + arguments->device.options() +
              Options{{"--sanitize",
                       "Also run the checks under compute-sanitizer, or AddressSanitizer on the host",
                       &arguments->sanitize},
                      db_option(arguments->db),
                      format_option(arguments->format)},
          [arguments] { return run(*arguments); }};
}

}  // namespace isokern
