#include "tools/workflows/import/capture.hpp"

#include "corpus/limits.hpp"
#include "corpus/support/log.hpp"
#include "oracles/operators/operators.hpp"
#include "reports/escape.hpp"
#include "runner/compilers/python_bridge.hpp"
#include "runner/system/locations.hpp"
#include "runner/workers/worker.hpp"
#include "tools/workflows/import/conversion.hpp"

namespace isokern {
namespace {

constexpr const char* kOrigin = "capture";
/// Where a pattern keeps the region that it was made of, so that a later capture can add points to it.
constexpr const char* kKept = "_region";

Names model_names(const ModelCapture& request) {
  Names names;
  for (const std::string& file : request.files) {
    if (!fs::is_regular_file(file)) fail_at({file}, "there is no such file");
    const std::string name = fs::path(file).stem().string() + (request.backward ? "/train" : "");
    if (contains(names, name))
      fail_at({file}, "a model goes by its file's name, and another is called {} too", name);
    names.push_back(name);
  }
  return names;
}

/// Has Python write the regions into `scratch`, and returns its answer.
Json cut_regions(const ModelCapture& request, const fs::path& scratch) {
  const std::optional<fs::path> python = find_python();
  if (!python) fail("capture needs Python with PyTorch; run 'make extras', or set ISOKERN_PYTHON");
  const Json question{{"ask", "capture"},
                      {"files", request.files},
                      {"names", model_names(request)},
                      {"out", request.out.string()},
                      {"scratch", scratch.string()},
                      {"backward", request.backward},
                      {"operators", operator_names()}};
  const fs::path answer_file = scratch / "answer.json";
  Process process(bridge_command(*python, {"capture", bridge_message(question), answer_file.string()}),
                  bridge_environment(request.cache));
  while (!process.wait(1)) continue;
  const std::string output = process.output();
  if (!fs::exists(answer_file)) fail("Python ended with {}: {}", process.ending(), cause_in(output));
  log::debug("{}", output);
  const Json answer = Json::parse(read_file(answer_file));
  if (const Verdict verdict = bridge_verdict(answer); !verdict.ok()) fail("{}", verdict.reason);
  return answer;
}

void describe(const Json& model) {
  Names others;
  for (const auto& entry : model.at("left_out").items())
    others.push_back(fmt::format("{} {}", entry.value().get<int>(), entry.key()));
  log::info("{} has {}{}.", printable(model.at("name").get<std::string>()),
            counted(model.at("regions"), "fusible region"),
            others.empty() ? "" : ", between " + join(others));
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

Conversion keep_region(const fs::path& region, const ModelCapture& request) {
  const Pattern pattern = convert_region(region, kOrigin);
  const fs::path folder = request.out / pattern.name;
  const fs::path file = folder / "pattern.json";
  const std::string on_disk = fs::exists(file) ? read_text(file, limits::kSourceBytes) : "";
  if (!on_disk.empty() && on_disk != pattern.source && !request.force) {
    const Pattern before = fs::exists(folder / kKept) ? convert_region(folder / kKept, kOrigin) : Pattern{};
    if (before.source != on_disk)
      fail_at({file.string()}, "it was edited since it was captured; --force replaces it");
    warn_of_renaming(before, pattern, file);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(region))
    write_file(folder / kKept / entry.path().filename(), read_file(entry.path()));
  write_file(file, pattern.source);
  return conversion_of(pattern, on_disk != pattern.source);
}

}  // namespace

std::vector<Conversion> capture_models(const ModelCapture& request) {
  const TemporaryFolder scratch;
  const Json answer = cut_regions(request, scratch.path());
  for (const Json& model : answer.at("models")) describe(model);
  std::vector<fs::path> regions;
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch.path())) {
    if (entry.is_directory()) regions.push_back(entry.path());
  }
  if (regions.empty()) fail("there is nothing to capture: all that is computed is left to libraries");
  std::ranges::sort(regions);
  return convert_each(regions, [&](const fs::path& region) { return keep_region(region, request); });
}

}  // namespace isokern
