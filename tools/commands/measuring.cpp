#include "tools/commands/measuring.hpp"

#include <iostream>
#include <random>

#include "compare/limits.hpp"
#include "corpus/support/log.hpp"
#include "corpus/support/numbers.hpp"
#include "reports/results.hpp"
#include "runner/devices/choice.hpp"
#include "runner/system/interrupt.hpp"
#include "runner/system/locations.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

/// Whether a compiler's option makes it read headers or further options, also when it is passed on to another
/// program, as in -Xcompiler=-Ifolder.
bool names_other_files(const std::string& option) {
  constexpr std::array kBeginnings{
      "-I",        "-isystem",      "-iquote",          "-idirafter", "-imacros",       "-include",
      "--include", "--pre-include", "--system-include", "-optf",      "--options-file", "@"};
  Names words{option};
  if (option.starts_with("-X") || option.starts_with("-Wp") || option.starts_with("--compiler-options"))
    words = split(option.substr(option.find('=') + 1), ',');
  return std::ranges::any_of(words, [&](const std::string& word) {
    return std::ranges::any_of(kBeginnings,
                               [&](const char* beginning) { return word.starts_with(beginning); });
  });
}

}  // namespace

Options CorpusArguments::options() {
  return {
      {"PATTERN", "Names or globs; all by default", &choice.patterns},
      {"--corpus", "A folder of patterns; isokern's own by default", &folder, "DIR"},
      {"--port",
       "Only this series, such as tuned, tuned@clang or floor, or a file such as ./try.cu; repeatable",
       &choice.ports, "NAME"},
      {"--point", "Only this point or check; repeatable", &choice.points, "NAME"},
      {"--compiler", "Build .cu ports with these: nvrtc,nvcc,clang or LABEL=KIND:PATH", &compilers, "LIST"},
      {"--torch", "Add PyTorch's series, eager and compile", &choice.with_torch}};
}

fs::path corpus_folder(const std::string& named) {
  if (!named.empty()) return named;
  const fs::path own = resource_root() / "corpus/patterns";
  return fs::proximate(own).string().starts_with("..") ? own : fs::proximate(own);
}

ChosenCorpus CorpusArguments::choose() {
  choice.corpus = corpus_folder(folder);
  for (const std::string& list : compilers) {
    for (const std::string& text : split(list, ',')) choice.compilers.push_back(parse_compiler_spec(text));
  }
  ChosenCorpus corpus = isokern::choose(choice);
  for (const std::string& error : corpus.errors) log::write(log::Level::error, error);
  return corpus;
}

Option ToolchainArguments::cache_option() {
  return {"--cache", "The compile cache; ~/.cache/isokern by default", &cache, "DIR"};
}

Options ToolchainArguments::options() {
  return {{"--option", "A compiler option, as in --option=--use_fast_math or --option clang:-O2; repeatable",
           &compiler_options, "[LABEL:]OPTION"},
          {"--include", "A folder of headers; repeatable", &include_folders, "DIR"},
          cache_option()};
}

ToolchainSettings ToolchainArguments::settings(const std::vector<CompilerSpec>& compilers) const {
  ToolchainSettings settings{cache.empty() ? default_cache() : fs::path(cache), compilers};
  for (const std::string& option : compiler_options) {
    const size_t colon = option.starts_with('-') ? std::string::npos : option.find(':');
    const std::string word = colon == std::string::npos ? option : option.substr(colon + 1);
    // The cache must know every header, and it looks for them only in the folders that it is told of.
    if (names_other_files(word)) {
      fail("--option {}: name a folder with --include, a header with #include, and each option by itself",
           option);
    }
    settings.options[colon == std::string::npos ? "" : option.substr(0, colon)].push_back(word);
  }
  for (const std::string& folder : include_folders) {
    if (!fs::is_directory(folder)) fail("--include {}: no such folder", folder);
    settings.include_folders.push_back(fs::absolute(folder));
  }
  return settings;
}

Option DeviceArguments::device_option() {
  return {"--device", "auto, host, or GPUs such as 0,1", &device, "LIST"};
}

Option DeviceArguments::sms_option() {
  return {.name = "--sms",
          .help = "SMS in plans, where there is no GPU",
          .target = &sms,
          .placeholder = "N",
          .range = {{1, 65536}}};
}

Options DeviceArguments::options() {
  return {device_option(),
          sms_option(),
          {.name = "--timeout",
           .help = "The longest that one run of a port may take",
           .target = &timeout_seconds,
           .placeholder = "SECONDS",
           .range = {{0.01, 1e6}}},
          {"--seed", "Repeat the inputs of the run that stored this seed; random by default", &seed, "N"}};
}

OneChosen the_one_chosen(const ChosenCorpus& corpus, std::string_view command) {
  if (corpus.patterns.size() != 1)
    fail("{} takes one pattern, and {} are chosen", command, corpus.patterns.size());
  const ChosenPattern& chosen = corpus.patterns.front();
  if (corpus.choice.ports.empty() || chosen.series.size() != 1)
    fail("{} takes one --port, of these: {}", command, join(names_of(chosen.series)));
  if (chosen.points.size() != 1 && !corpus.choice.points.empty())
    fail("{} takes one --point, and {} are chosen", command, chosen.points.size());
  return {*chosen.pattern, *chosen.points.front(), chosen.series.front()};
}

Target DeviceArguments::target(const std::string& arch) const {
  if (!arch.empty()) {
    const std::optional<ArchName> name = parse_arch(arch);
    if (arch != kHostBackend.name && (!name || !name->suffix.empty())) {
      fail("--arch {}: write host, or one such as sm_90. A port asks for sm_90a itself, with arch(sm_90a)",
           arch);
    }
    if (!has_known_limits(arch))
      log::warn("the limits of {} are not known, so plans get the least of any GPU", arch);
    return {arch, sms};
  }
  return choose_target(device, sms);
}

SessionSettings DeviceArguments::settings(ToolchainSettings toolchain,
                                          std::optional<TimerSettings> timing) const {
  const std::optional<uint64_t> chosen_seed =
      seed.empty() ? std::random_device()() : parse_whole<uint64_t>(seed);
  if (!chosen_seed) fail("--seed {}: not a whole number", seed);
  catch_interrupts();
  std::vector<DeviceInfo> devices = choose_devices(device, sms);
  if (timing) warn_of_unseen_throttling(devices);
  return {std::move(devices), std::move(toolchain), std::move(timing), timeout_seconds, false, *chosen_seed};
}

Option TimerArguments::timer_option() {
  return {"--timer", "events needs no CUPTI, but gives only span_us", &timing.timer, "", {"cupti", "events"}};
}

Options TimerArguments::options() {
  return {
      {"--warmup", "Samples before the first round", &timing.warmup, "N", {}, {{0, 1e6}}},
      {"--rep", "Samples in a round", &timing.rep, "N", {}, {{1, 1e6}}},
      {"--rounds", "Rounds, in which the ports of a point take turns", &timing.rounds, "N", {}, {{1, 1e4}}},
      {"--precision", "Add rounds until each 95% interval is this tight, such as 1%", &precision, "PERCENT"},
      {"--time-limit",
       "For the rounds that --precision adds at one point",
       &timing.time_limit_seconds,
       "SECONDS",
       {},
       {{0, 1e6}}},
      {"--turn-limit",
       "A port whose round would take longer gets fewer samples in each",
       &timing.turn_limit_seconds,
       "SECONDS",
       {},
       {{0, 1e6}}},
      {"--estimator",
       "The mean of the middle half of the samples, the median of the rounds' medians, or the least sample",
       &timing.estimator,
       "",
       {"midmean", "median", "min"}},
      {"--cache-state",
       "Whether L2 is flushed before each sample",
       &timing.cache_state,
       "",
       {"cold", "warm"}},
      timer_option()};
}

TimerSettings TimerArguments::settings() const {
  TimerSettings settings = timing;
  if (!precision.empty()) settings.precision = parse_percent("--precision", precision);
  return settings;
}

Options RecordingArguments::options() {
  return corpus.options() + toolchain.options() + device.options() + timer.options() +
         Options{{"--name", "The name of the run; by default one from the time", &name, "RUN"},
                 db_option(db),
                 format_option(format)};
}

SessionSettings RecordingArguments::session_settings() const {
  return device.settings(toolchain.settings(corpus.choice.compilers), timer.settings());
}

Verdicts print_run(const RecordingArguments& arguments, const std::string& run, const Recorded* asked) {
  ResultQuery query{.run = run};
  if (asked) query.device = asked->device;
  Verdicts verdicts;
  ResultWriter writer(std::cout, format_named(arguments.format));
  Store(arguments.db, Store::Mode::read).for_each_result(query, [&](const Result& result) {
    if (asked && !asked->has(result)) return;
    verdicts.add(result);
    writer.add(result);
  });
  writer.finish();
  log::info("Stored as the run '{}' in {}.", run, arguments.db);
  return verdicts;
}

}  // namespace isokern
