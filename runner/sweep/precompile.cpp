#include "runner/sweep/precompile.hpp"

#include "corpus/support/log.hpp"
#include "runner/compilers/helper_pool.hpp"
#include "runner/compilers/python_bridge.hpp"
#include "runner/devices/lock.hpp"
#include "runner/system/locations.hpp"

namespace isokern {

void precompile_torch(const std::vector<Task>& tasks, Builder& builder, const fs::path& cache,
                      const DeviceInfo& device, bool timed) {
  HelperPool helpers(bridge_command(find_python().value(), {"serve"}),
                     torch_environment(cache, device.record.name));
  const auto precompile = [&](const Series& series, const TracedPattern& pattern, const Point& point) {
    const Built built = builder.build(series, pattern, point);
    if (!built.verdict.ok()) return;
    try {
      const std::string answer = helpers.ask(json_text({{"ask", series.kind->ask_ahead},
                                                        {"series", Json::parse(built.series.request)},
                                                        {"device", device.index},
                                                        {"lock", timing_lock_file(device.record.uuid)}}));
      if (const Verdict verdict = bridge_verdict(Json::parse(answer)); !verdict.ok())
        log::debug("{}", verdict.reason);
    } catch (const Error& error) {
      log::debug("{}", error.what());  // The worker will meet the same fault, and report it.
    }
  };
  std::map<std::pair<const SeriesKind*, const Point*>, std::shared_future<void>> pending;
  for (const Task& task : tasks) {
    if (task.point->is_check && timed) continue;
    std::vector<const Point*> points = task.checks->points();
    points.push_back(task.point);
    for (const Series& series : task.series) {
      for (const Point* point : points) {
        if (series.kind->ask_ahead.empty() || pending.contains({series.kind, point})) continue;
        pending[{series.kind, point}] =
            builder.pool().submit([&, point] { precompile(series, task.pattern(), *point); });
      }
    }
  }
  if (!pending.empty()) log::info("Compiling {} with torch.compile.", counted(pending.size(), "program"));
  for (const auto& entry : pending) entry.second.wait();
  for (const auto& entry : pending) entry.second.get();
}

}  // namespace isokern
