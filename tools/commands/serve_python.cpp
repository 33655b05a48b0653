// The process behind Python's API. It lives as long as the interpreter, so that its workers need not start
// again. Questions and answers are JSON, and an answer with an "error" has nothing else:
//
//   greet                                          -> operators, device, is_host
//   convert  folder (of a region)                  -> pattern (its text)
//   try      points (pattern, files, held, have_nan), candidates (name, file), beside, seed,
//            run (db, name, command) or null       -> as trial_json()
#include "corpus/convert/conversion.hpp"
#include "corpus/graph/operators/operators.hpp"
#include "corpus/support/json.hpp"
#include "reports/trial.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/workflows/trial.hpp"

namespace isokern {
namespace {

struct ServiceArguments {
  ToolchainArguments toolchain;
  DeviceArguments device;
  TimerArguments timer;
  bool untimed = false;
};

Trial trial_of(const Json& question) {
  Trial trial{.beside = question.at("beside"), .seed = question.at("seed")};
  for (const Json& point : question.at("points")) {
    trial.points.push_back({point.at("pattern").get<std::string>(),
                            {point.at("files"), point.at("held"), point.at("have_nan")}});
  }
  for (const Json& candidate : question.at("candidates"))
    trial.candidates.emplace_back(candidate.at("name"), candidate.at("file").get<std::string>());
  if (const Json& run = question.at("run"); !run.is_null())
    trial.run = RunRequest{run.at("db"), run.at("name"), /*resume=*/true, run.at("command")};
  return trial;
}

Json answer(const Json& question, Session& session) {
  const std::string ask = question.at("ask");
  if (ask == "greet") {
    const std::string& device = session.device().record.name;
    return {{"operators", operator_names()}, {"device", device}, {"is_host", is_stand_in(device)}};
  }
  if (ask == "convert") {
    // A candidate knows only the sizes of its examples, so a small check would be of no use.
    const fs::path folder = question.at("folder").get<std::string>();
    return {{"pattern", convert_region(folder, "python", /*with_check=*/false).source}};
  }
  const Trial trial = trial_of(question);
  return trial_json(run_trial(trial, session), trial.beside);
}

ExitCode run(const ServiceArguments& arguments) {
  Channel parent = connect_to_parent();
  SessionSettings settings =
      arguments.device.settings(arguments.toolchain.settings({}),
                                arguments.untimed ? std::nullopt : std::optional(arguments.timer.settings()));
  settings.serves_python = true;
  Session session(std::move(settings));
  while (const std::optional<std::string> question = parent.receive()) {
    try {
      parent.send(json_text(answer(Json::parse(*question), session)));
    } catch (const Error& error) {
      parent.send(json_text({{"error", error.what()}}));
    }
  }
  return kExitOk;
}

}  // namespace

Command python_command() {
  const auto arguments = std::make_shared<ServiceArguments>();
  return {"serve-python",
          "",
          {},
          arguments->toolchain.options() + arguments->device.options() + arguments->timer.options() +
              Options{{"--untimed", "", &arguments->untimed}},
          [arguments] { return run(*arguments); }};
}

}  // namespace isokern
