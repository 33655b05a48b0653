#include "corpus/plan/plan_line.hpp"

namespace isokern {
namespace {

Dim3 to_dim3(const PlanLine& line, const char* name, const Dim3& greatest) {
  const Shape sizes = line.value(name).as_ints();
  if (sizes.empty() || sizes.size() > 3) fail("'{}' is an integer or a list of up to three", name);
  Dim3 dims{1, 1, 1};
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < 1 || sizes[i] > greatest.at(i)) {
      fail("{} is {}, but its {} size must be from 1 to {}", name, shape_text(sizes), "xyz"[i],
           greatest.at(i));
    }
    dims.at(i) = sizes[i];
  }
  return dims;
}

}  // namespace

void read_geometry(const PlanLine& line, const Language& language, Launch& launch) {
  constexpr int64_t kMostThreads = 1024;
  constexpr Dim3 kLargestGrid{INT32_MAX, 65535, 65535};
  const bool gives_block = line.given("block") || line.given("shared") || line.given("cluster");
  if (language.dialect == Dialect::launcher) {
    if (gives_block || line.given("grid"))
      fail("in {}, the port's own code gives the grid, block, cluster and shared memory", language.name);
    return;
  }
  if (!line.given("grid")) fail("launch() needs 'grid'");
  launch.grid = to_dim3(line, "grid", kLargestGrid);
  if (language.dialect == Dialect::tiles) {
    if (gives_block)
      fail("{} chooses the block, cluster and shared memory itself; use options=dict(...)", language.name);
    return;
  }
  if (!line.given("block")) fail("launch() needs 'block'");
  launch.block = to_dim3(line, "block", {kMostThreads, kMostThreads, 64});
  if (volume(launch.block) > kMostThreads)
    fail("a block has {} threads; at most {} fit", volume(launch.block), kMostThreads);
  launch.shared_bytes = line.value("shared").as_int();
  if (launch.shared_bytes < 0) fail("shared is {}, but must not be negative", launch.shared_bytes);
  launch.cluster = to_dim3(line, "cluster", kLargestGrid);
  for (size_t i = 0; i < 3; ++i) {
    if (launch.grid.at(i) % launch.cluster.at(i) != 0) fail("the grid must be a multiple of the cluster");
  }
}

}  // namespace isokern
