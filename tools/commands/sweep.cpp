#include "corpus/support/log.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"
#include "tools/workflows/recording.hpp"

namespace isokern {
namespace {

ExitCode run(RecordingArguments& arguments, bool resume, const std::string& only) {
  if (resume && arguments.name.empty()) fail("--resume needs the --name of the run");
  const ChosenCorpus corpus = arguments.corpus.choose();
  Session session(arguments.session_settings());
  Store store(arguments.db, Store::Mode::write);
  Recording recording(store, session, arguments.name, resume, invocation(), arguments.corpus.choice.corpus);

  std::vector<Task> tasks = make_tasks(corpus, session, !arguments.corpus.choice.points.empty());
  look_up_tunings(tasks, store, session);
  if (!only.empty()) keep_reruns(tasks, store, only, session);
  const bool sound = recording.record(std::move(tasks));
  session.finish();
  return exit_code(sound && corpus.errors.empty(),
                   print_recording(recording, arguments.db, arguments.format));
}

}  // namespace

Command sweep_command() {
  struct SweepArguments : RecordingArguments {
    bool resume = false;
    std::string only;
  };
  const auto arguments = std::make_shared<SweepArguments>();
  return {"sweep",
          "Gate and time ports, and store the results",
          {"isokern sweep --name nightly", "isokern sweep softmax --port tuned --port compile --precision 1%",
           "isokern sweep --only changed"},
          arguments->options() +
              Options{{"--resume", "Measure only what the run of that name lacks", &arguments->resume},
                      {"--only", "Measure again only what is failed, changed or worst:N in the store",
                       &arguments->only, "WHAT"}},
          [arguments] { return run(*arguments, arguments->resume, arguments->only); }};
}

}  // namespace isokern
