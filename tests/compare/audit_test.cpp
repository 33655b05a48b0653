#include "tests/compare/fixtures.hpp"
#include "tests/support/catch.hpp"

using namespace isokern;

namespace {

LaunchRecord kernel(const char* name, int64_t blocks, std::vector<BufferUse> buffers = {}) {
  return {.kernel = name, .grid = {blocks, 1, 1}, .block = {128, 1, 1}, .buffers = std::move(buffers)};
}

/// Two mirrors, which each test then makes differ.
struct Twins {
  Result triton = steady("p", "x", "triton", 10);
  Result cutile = steady("p", "x", "cutile", 20);

  Twins() { triton.launches = cutile.launches = {kernel("sum", 512)}; }

  /// Also checks that it does not matter which side is the base.
  Audit audit() const {
    Audit forward = audit_pair(make_pair_of(&triton, &cutile, {}), "triton", "cutile");
    const Audit backward = audit_pair(make_pair_of(&cutile, &triton, {}), "cutile", "triton");
    CHECK(forward.findings.size() == backward.findings.size());
    CHECK(forward.handicapped == backward.handicapped);
    return forward;
  }

  /// "fair", or the rules that trip and the handicapped side.
  std::string verdict() const {
    const Audit found = audit();
    Names rules;
    for (const Finding& finding : found.findings) rules.emplace_back(finding.rule);
    return rules.empty() ? std::string(name_of(found.verdict)) : join(rules, " ") + ": " + found.handicapped;
  }
};

}  // namespace

TEST_CASE_METHOD(Twins, "launch_count counts kernels, not memsets") {
  cutile.launches.insert(cutile.launches.begin(), {.kind = "memset", .kernel = "memset"});
  CHECK(verdict() == "fair");
  cutile.launches.push_back(kernel("finish", 1));
  CHECK(verdict() == "launch_count: cutile");
}

TEST_CASE_METHOD(Twins, "starved_grid trips when only one side leaves the device idle") {
  cutile.launches = {kernel("sum", 1)};
  CHECK(verdict() == "starved_grid tile_size: cutile");
  CHECK(audit().findings.front().detail ==
        "cutile launches 1 block on 132 multiprocessors; triton launches 512");
  triton.launches = cutile.launches;
  CHECK(verdict() == "fair");
  cutile.launches = {kernel("sum", 60)};
  triton.launches = {kernel("sum", 70)};
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins,
                 "a split reduction's small last kernel does not starve it, and its rival's one block does") {
  triton.launches.push_back(kernel("finish", 1));
  cutile.launches = triton.launches;
  CHECK(verdict() == "fair");
  cutile.launches = {kernel("sum", 1)};
  CHECK(verdict() == "starved_grid launch_count: cutile");
  triton.launches[0].time_us = 2;
  triton.launches[1].time_us = 3;
  CHECK(verdict() == "starved_grid launch_count: cutile");
}

TEST_CASE_METHOD(Twins, "a starved kernel is found behind a wide one") {
  cutile.launches = {kernel("scale", 512), kernel("sum", 1)};
  cutile.launches[0].time_us = 2;
  cutile.launches[1].time_us = 18;
  CHECK(verdict() == "starved_grid launch_count: cutile");
}

TEST_CASE_METHOD(Twins, "tile_size trips from a factor of two, whatever the grid's shape") {
  cutile.launches[0].grid = {31, 33, 1};
  CHECK(verdict() == "fair");
  cutile.launches[0].grid = {32, 16, 2};
  CHECK(verdict() == "tile_size: cutile");
}

TEST_CASE_METHOD(Twins, "tile_size counts threads only where the author chose them") {
  cutile.launches[0].block = {1, 1, 1};
  CHECK(verdict() == "tile_size: cutile");
  cutile.build.compiler = "cutile";
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins, "offload trips when only one side calls a library") {
  cutile.launches[0].own = false;
  CHECK(verdict() == "offload: cutile");
  triton.launches[0].own = false;
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins, "extra_copy trips on a copy node and on a padding kernel, not on partial sums") {
  cutile.launches.insert(cutile.launches.begin(), {.kind = "copy", .kernel = "copy", .bytes = 4096});
  CHECK(verdict() == "extra_copy: cutile");
  cutile.launches[0] = kernel("first", 512, {{"input", 4000}, {"scratch", 4096}});
  triton.launches = {kernel("first", 512, {{"input", 4000}, {"scratch", 64}}), kernel("sum", 512)};
  CHECK(verdict() == "extra_copy: cutile");
  cutile.launches[0] = triton.launches[0];
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins, "precision compares what options allow, not how they are spelt") {
  triton.build.options = {"--use_fast_math"};
  CHECK(verdict() == "precision: cutile");
  cutile.build.options = {"-ffast-math", "-lineinfo", "--ftz=false", "allow_tf32=False"};
  CHECK(verdict() == "fair");
  cutile.build.options.emplace_back("--prec-div=false");
  CHECK(verdict() == "precision: triton");
}

TEST_CASE_METHOD(Twins, "precision sees what a PyTorch port has set, and no constant of a plan") {
  triton.build.constants = {{"APPROX", "1"}};
  CHECK(verdict() == "fair");
  triton.build.constants = {{"torch.backends.cuda.matmul.fp32_precision", "tf32"}};
  CHECK(verdict() == "precision: cutile");
}

TEST_CASE_METHOD(Twins, "specialisation compares which sizes are fixed, not the constants' names") {
  triton.build.fixed_sizes = {"M", "N"};
  cutile.build.fixed_sizes = {"N"};
  CHECK(verdict() == "specialisation: cutile");
  cutile.build.fixed_sizes = {"M", "N"};
  cutile.build.constants = {{"TILE", "64"}};
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins, "tuning trips when only one side was tuned") {
  triton.build.tuning = {{"BLOCK", 256}};
  CHECK(verdict() == "tuning: cutile");
  cutile.build.tuning = triton.build.tuning;
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins, "tuning counts Inductor's own search") {
  triton.build.options = {"max_autotune"};
  CHECK(verdict() == "tuning: cutile");
  cutile.build.tuning = {{"BLOCK", 256}};
  cutile.port = "tuned@best";
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins, "tuning trips on mirrors that were tuned apart, and not on rivals") {
  triton.build.tuning = {{"WARPS", 4}};
  cutile.build.tuning = {{"WARPS", 8}};
  CHECK(verdict() == "tuning: cutile");
  cutile.port = "tuned@best";
  CHECK(verdict() == "fair");
}

TEST_CASE_METHOD(Twins, "conditions trips on device, timer, cache, drift and disturbance") {
  triton.round_control_us = {5, 5, 5};
  cutile.round_control_us = {5.05, 5.05, 5.05};
  cutile.conditions.device_uuid = "GPU-1";
  cutile.flags = {{"weakly_checked"}};
  CHECK(verdict() == "fair");
  SECTION("device") { cutile.conditions.device = "H200"; }
  SECTION("timer") { cutile.conditions.timer = "events"; }
  SECTION("cache") { triton.conditions.cache_state = "warm"; }
  SECTION("drift") { cutile.round_control_us = {5.3, 5.3, 5.3}; }
  SECTION("throttling") { cutile.flags = {{"throttled"}}; }
  CHECK(verdict() == "conditions: cutile");
}

TEST_CASE_METHOD(Twins, "a pair without a trace is unknown") {
  cutile.launches.clear();
  CHECK(verdict() == "unknown");
}

TEST_CASE_METHOD(Twins, "the fair geomean leaves out the unfair pairs") {
  std::vector<Result> base{triton, triton};
  std::vector<Result> other{cutile, cutile};
  base[1].point = other[1].point = "starved";
  other[1].kernel_us = 2000;
  other[1].launches = {kernel("sum", 1)};
  const Comparison comparison = compared(base, other);
  const Summary summary = summarise(comparison);
  CHECK(summary.estimate->geomean == Approx(20));
  CHECK(*summary.fair_geomean == Approx(2));
  CHECK(summary.fair_points == 1);
  CHECK(summary.audit.mirrors);
}

TEST_CASE("mirrors are triton and cutile, one source, or the ports of one group") {
  const auto series = [](const char* port, const char* group = "") {
    return Result{.port = port, .build = {.mirror_group = group}};
  };
  CHECK(claim_to_be_mirrors(series("triton@best"), series("cutile")));
  CHECK(claim_to_be_mirrors(series("tuned"), series("tuned@clang")));
  CHECK(claim_to_be_mirrors(series("tuned"), series("twin", "tuned")));
  CHECK(claim_to_be_mirrors(series("twin"), series("twin", "tuned")));
  CHECK_FALSE(claim_to_be_mirrors(series("naive"), series("tuned")));
  CHECK_FALSE(claim_to_be_mirrors(series("triton"), series("cutile", "tuned")));
}

TEST_CASE_METHOD(Twins, "the language is the port's, whatever the user has called its compiler") {
  cutile.launches[0].block = {1, 1, 1};
  cutile.build = {.compiler = "trunk", .language = "cutile"};
  CHECK(verdict() == "fair");
  cutile.build = {.compiler = "trunk", .compiler_version = "cuTile 1.0, tileiras 13.1"};
  CHECK(verdict() == "fair");
  cutile.build = {.compiler = "triton_like", .compiler_version = "NVRTC 13.0"};
  CHECK(verdict() == "tile_size: cutile");
}
