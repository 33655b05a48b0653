#include "tools/workflows/capture.hpp"

#include <cctype>

#include "corpus/convert/conversion.hpp"
#include "corpus/convert/edits.hpp"
#include "corpus/convert/model_names.hpp"
#include "corpus/graph/operators/operators.hpp"
#include "corpus/support/limits.hpp"
#include "corpus/support/log.hpp"
#include "reports/escape.hpp"
#include "runner/compilers/python_bridge.hpp"
#include "runner/system/locations.hpp"
#include "runner/workers/worker.hpp"

namespace isokern {
namespace {

constexpr const char* kOrigin = "capture";
/// Where a pattern keeps the region that it was made of, so that a later capture can add points to it.
constexpr const char* kKept = "_region";

using Model = ModelNames::Model;

/// As the user wrote it.
std::string given_path(const Model& model, const ModelCapture& request) {
  return *std::ranges::find(request.files, model.file, model_file);
}

/// A file to capture. Where it is captured whole, its pattern is named after its model.
struct Source {
  std::string file;
  std::string model;
};

/// Has Python write the regions into `scratch`, and returns what it says of each model.
Json cut_regions(const std::vector<Source>& sources, const ModelCapture& request, const fs::path& scratch) {
  const std::optional<fs::path> python = find_python();
  if (!python) fail("capture needs Python with PyTorch; run 'isokern setup extras', or set ISOKERN_PYTHON");
  Json wanted = Json::array();
  std::set<std::string> patterns;
  for (const auto& [file, model] : sources) {
    if (request.whole && !patterns.insert(pattern_name(model)).second)
      fail_at({file}, "another file would also become the pattern {}; rename one", pattern_name(model));
    wanted.push_back({{"file", file},
                      {"name", model + (request.backward ? kTrainingSuffix : "")},
                      {"pattern", pattern_name(model)}});
  }
  const Json question{{"ask", "capture"},
                      {"models", wanted},
                      {"out", request.out.string()},
                      {"scratch", scratch.string()},
                      {"backward", request.backward},
                      {"whole", request.whole},
                      {"operators", operator_names()}};
  const fs::path answer_file = scratch / "answer.json";
  Process process(bridge_command(*python, {"capture", json_text(question), answer_file.string()}),
                  bridge_environment(request.cache));
  while (!process.wait(1)) continue;
  const std::string output = process.output();
  if (!fs::exists(answer_file)) fail("Python ended with {}: {}", process.ending(), cause_in(output));
  log::debug("{}", output);
  const Json answer = Json::parse(read_file(answer_file));
  if (const Verdict verdict = bridge_verdict(answer); !verdict.ok()) fail("{}", verdict.reason);
  return answer.at("models");
}

void describe(const Json& model) {
  Names others;
  for (const auto& entry : model.at("left_out").items())
    others.push_back(fmt::format("{} ({})", entry.key(), entry.value().get<int>()));
  log::info("{} has {}{}.", printable(model.at("name").get<std::string>()),
            counted(model.at("regions"), "fusible region"),
            others.empty() ? "" : ". Left out: " + join(others));
}

/// Another point can tell two sizes apart that were equal so far, and so change their names.
void warn_of_renaming(const Pattern& before, const Pattern& after, const fs::path& file) {
  const auto has_changed = [&](const Point& point) {
    const Point* now = find_named(after.points, point.name);
    return !point.is_check && (!now || point_hash(after, *now) != point_hash(before, point));
  };
  if (std::ranges::any_of(before.points, has_changed))
    log::warn("{}: its sizes have new names; see to its ports, and measure it again", file.string());
}

/// What to write in the place of a pattern.json that is there, so that no edit to it is lost.
Pattern updated(const fs::path& file, const std::string& on_disk, const Pattern& fresh) {
  const fs::path kept = file.parent_path() / kKept;
  if (!fs::exists(kept)) fail_at({file.string()}, "it was not made by a capture; --force replaces it");
  const Pattern captured = convert_region(kept, kOrigin);
  try {
    const Pattern before = parse_pattern(fresh.name, file.string(), on_disk);
    const Pattern after = captured.source == on_disk ? fresh : carry_edits(captured, before, fresh);
    warn_of_renaming(before, after, file);
    return after;
  } catch (const Error& error) {
    fail_at({file.string()},
            "it was edited since it was captured, and the edit cannot be kept ({}); undo it and capture "
            "again, or add --force to replace the file",
            error.what());
  }
}

Conversion keep_region(const fs::path& region, const ModelCapture& request) {
  Pattern pattern = convert_region(region, kOrigin);
  const fs::path folder = request.out / pattern.name;
  const fs::path file = folder / "pattern.json";
  const std::string on_disk = fs::exists(file) ? read_text(file, limits::kSourceBytes) : "";
  if (!on_disk.empty() && on_disk != pattern.source && !request.force)
    pattern = updated(file, on_disk, pattern);
  for (const fs::directory_entry& entry : fs::directory_iterator(region))
    write_file(folder / kKept / entry.path().filename(), read_file(entry.path()));
  if (on_disk != pattern.source) write_file(file, pattern.source);
  return conversion_of(pattern, on_disk != pattern.source);
}

std::vector<fs::path> folders_in(const fs::path& parent) {
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

Conversion refuse_file(const std::string& file, const std::string& reason) {
  log::write(log::Level::error, printable(reason));
  return {.name = file, .reason = reason};
}

}  // namespace

std::string pattern_name(std::string model) {
  std::ranges::replace_if(model, [](unsigned char c) { return !std::isalnum(c); }, '_');
  model.erase(model.find_last_not_of('_') + 1);
  // A folder that starts with '_' is no pattern.
  return model.empty() || model.starts_with('_') ? "model" + model : model;
}

std::vector<Conversion> capture_models(const ModelCapture& request) {
  if (request.whole && request.backward) fail("--whole captures a forward pass; leave out --backward");
  std::vector<Conversion> refused;
  Names files;
  for (const std::string& file : request.files) {
    try {
      if (!fs::is_regular_file(file)) fail_at({file}, "there is no such file");
      read_file(file);
      files.push_back(file);
    } catch (const std::exception& error) {
      refused.push_back(refuse_file(file, error.what()));
    }
  }
  ModelNames names(request.out);
  const std::vector<Model> models = names.name(files);
  const TemporaryFolder scratch;
  std::vector<Source> sources;
  for (const Model& model : models) sources.push_back({given_path(model, request), model.name});
  const Json answers = models.empty() ? Json::array() : cut_regions(sources, request, scratch.path());

  std::vector<Model> captured;
  for (size_t i = 0; i < models.size(); ++i) {
    if (const Verdict verdict = bridge_verdict(answers.at(i)); !verdict.ok()) {
      refused.push_back(refuse_file(given_path(models[i], request), verdict.reason));
    } else {
      if (!request.whole) describe(answers.at(i));
      captured.push_back(models[i]);
    }
  }
  if (captured.empty()) fail("no model was captured");
  const std::vector<fs::path> regions = folders_in(scratch.path());
  if (regions.empty()) fail("there is nothing to capture: all that is computed is left to libraries");

  names.save(captured);
  std::vector<Conversion> conversions =
      convert_each(regions, [&](const fs::path& region) { return keep_region(region, request); });
  conversions.insert(conversions.end(), refused.begin(), refused.end());
  return conversions;
}

std::vector<Conversion> capture_problems(const std::map<std::string, fs::path>& files,
                                         const CorpusImport& import) {
  const ModelCapture request{.out = import.out, .cache = import.cache, .whole = true, .force = import.force};
  std::vector<Source> sources;
  for (const auto& [name, file] : files) sources.push_back({file.string(), name});
  const TemporaryFolder scratch;
  log::info("Running and tracing {}.", counted(std::ssize(sources), "file"));
  const Json answers = cut_regions(sources, request, scratch.path());
  std::vector<Conversion> conversions = convert_each(
      folders_in(scratch.path()), [&](const fs::path& region) { return keep_region(region, request); });
  for (size_t i = 0; i < sources.size(); ++i) {
    if (const Verdict verdict = bridge_verdict(answers.at(i)); !verdict.ok())
      conversions.push_back({.name = sources[i].model, .reason = verdict.reason});
  }
  return conversions;
}

}  // namespace isokern
