#include "runner/timing/activity.hpp"

#include <span>

namespace isokern {
namespace {

float microseconds(uint64_t start_ns, uint64_t end_ns) { return static_cast<float>(1e-3 * static_cast<double>(end_ns - start_ns)); }

void add_sample(std::span<const Activity> records, const std::vector<LaunchRecord>& launches, Times& times) {
  uint64_t end_ns = 0;
  for (const Activity& record : records) {
    if (record.start_ns == 0 || record.end_ns <= record.start_ns) throw DeviceFault("CUPTI gave a record without its times");
    end_ns = std::max(end_ns, record.end_ns);
  }
  times.samples.kernel_us.push_back(microseconds(records.front().start_ns, end_ns));

  // The driver may run a memset or a copy as a kernel of its own, so those take the records that are left.
  std::vector<bool> taken(records.size());
  for (const bool kernels : {true, false}) {
    for (size_t i = 0; i < launches.size(); ++i) {
      if ((launches[i].kind == "kernel") != kernels) continue;
      size_t r = 0;
      while (r < records.size() && (taken[r] || (kernels && records[r].kernel != launches[i].kernel))) ++r;
      if (r == records.size()) throw DeviceFault(fmt::format("CUPTI has no record of {}", launches[i].kernel));
      taken[r] = true;
      times.launch_us[i].push_back(microseconds(records[r].start_ns, records[r].end_ns));
    }
  }
}

}  // namespace

Times read_activities(std::vector<Activity> activities, const std::vector<LaunchRecord>& launches, size_t samples) {
  std::ranges::sort(activities, {}, [](const Activity& one) { return std::pair(one.launch_id, one.start_ns); });
  Times times;
  times.launch_us.resize(launches.size());
  for (auto first = activities.begin(); first != activities.end();) {
    const auto last = std::find_if(first, activities.end(), [&](const Activity& one) { return one.launch_id != first->launch_id; });
    add_sample({first, last}, launches, times);
    first = last;
  }
  if (times.samples.kernel_us.size() != samples) {
    throw DeviceFault(fmt::format("CUPTI has records of {} of {}", times.samples.kernel_us.size(), counted(samples, "sample")));
  }
  return times;
}

}  // namespace isokern
