#include "corpus/plan/planner.hpp"

#include "tests/support/catch.hpp"

using namespace isokern;

namespace {

const std::string kLaunch = "//@ launch(k, grid=1, block=32, args=[x])\n";

PlannedPort planned(const std::string& source, const std::string& file = "p.cu", const Target& target = {},
                    const Tuning& tuning = {}) {
  const Signature signature{{{"x", Role::input, 68}, {"y", Role::output, 60}},
                            {{"x", 0, {DType::f32, {3, 5}, {5, 1}, 2}}},
                            {{"y", 1, row_major(DType::f32, {3, 5})}}};
  const Point point{"small", {}, true, {{"M", {int64_t{3}}}, {"N", {int64_t{5}}}}};
  try {
    return plan_port(parse_port(file, source), point, signature, target, tuning);
  } catch (const Error& error) {
    return {{Status::compile_error, error.what()}};
  }
}

}  // namespace

TEST_CASE("plan lines become buffers and launches") {
  const PlannedPort port = planned(
      "//@ B = tune(64, 32)\n"
      "  // @ work = scratch(f64, [M, SMS])\n"
      "//@ unused = scratch(f32, [1 // 0], when=False)\n"
      "//@ zero(work)\n"
      "//@ launch(k, grid=[cdiv(numel(x), 4), stride(x, 0)], block=B, shared=8 * B,\n"
      "// an ordinary comment\n"
      "//@        args=[x, work, i32(-N), f32(0.5)])\n"
      "//@ launch(never, grid=0, block=1, when=M > 3)\n");
  REQUIRE(port.verdict.reason.empty());
  REQUIRE((port.plan.buffers.size() == 3 && port.plan.launches.size() == 2));
  CHECK(port.plan.buffers[2].bytes == 3 * 132 * 8);
  CHECK((port.plan.launches[0].kind == Launch::Kind::zero && port.plan.launches[0].bytes == 3168));
  const Launch& launch = port.plan.launches[1];
  CHECK((launch.grid == Dim3{4, 5, 1} && launch.block == Dim3{64, 1, 1} && launch.shared_bytes == 512 &&
         launch.line == 5));
  CHECK(launch.arguments[0].relocations.at(0).offset_bytes == 8);
  CHECK(launch.arguments[2].bytes == "\xFB\xFF\xFF\xFF");
  CHECK(launch.arguments[3].bytes == std::string("\0\0\0\x3F", 4));
  CHECK(port.plan.programs.at(0).kernels == Names{"k"});
}

TEST_CASE("a tuned value replaces the default") {
  const PlannedPort port =
      planned("//@ B = tune(64, 32, 64)\n//@ constants(B)\n" + kLaunch, "p.cu", {}, {{"B", 32}});
  CHECK(port.plan.programs.at(0).constants.at("B").as_int() == 32);
  CHECK(port.tunables.at(0).values == Shape{64, 32});
}

TEST_CASE("constants are traced back to the point's sizes") {
  CHECK(planned("//@ B = 128\n//@ G = cdiv(M, B)\n//@ constants(B)\n" + kLaunch).fixed_sizes.empty());
  CHECK(planned("//@ W = next_pow2(N)\n//@ B = 2 * W\n//@ constants(B)\n" + kLaunch).fixed_sizes ==
        Names{"N"});
  CHECK(planned("//@ constants(ROWS=size(x, 0))\n" + kLaunch).fixed_sizes == Names{"M"});
}

TEST_CASE("each launch of a Python port is a program of its own") {
  const PlannedPort port = planned(
      "#@ constants(N)\n"
      "# @ launch(k, grid=M, args=[view(y, [-1]), i64(7)], constants=dict(B=8), options=dict(num_warps=2))\n"
      "#@ launch(k, grid=M, args=[x])\n",
      "triton.py");
  REQUIRE(port.plan.programs.size() == 2);
  const Program& first = port.plan.programs[0];
  CHECK((first.compiler == "triton" && first.constants.size() == 2 &&
         first.options.at("num_warps").as_int() == 2));
  CHECK((first.hints.at(0).layout.shape == Shape{15} && first.hints.at(1).scalar->as_int() == 7));
  CHECK(port.plan.launches.at(1).program == 1);
}

TEST_CASE("what cannot run here is unsupported, with the reason") {
  const auto [line, arch, reason] = GENERATE(table<std::string, std::string, std::string>(
      {{"require(N%4==0)", "sm_90", "requires N % 4 == 0"},
       {"gpu_only()", "host", "runs only on a GPU"},
       {"arch(sm_90a)", "sm_100", "requires sm_90a, and the device is sm_100"},
       {"launch(k, grid=4, block=1, cluster=2)", "sm_80",
        "a cluster needs sm_90 or later, and the device is sm_80"},
       {"w = scratch(f32, [8])\n//@ launch(k, grid=1, block=1, args=[tma(w, [8])])", "host",
        "runs only on a GPU"}}));
  const Verdict verdict = planned("//@ " + line + "\n" + kLaunch, "p.cu", {arch}).verdict;
  CHECK((verdict.status == Status::unsupported && verdict.reason == reason));
}

TEST_CASE("a faulty plan is a compile error at its line") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>(
      {{"lanch(k, grid=1, block=1)", "did you mean 'launch'?"},
       {"launch(k, grid=1, blok=1)", "did you mean 'block'?"},
       {"launch(k, grid=1)", "needs 'block'"},
       {"launch(k, grid=M // 4, block=1)", "must be from 1 to"},
       {"launch(k, grid=[1, 65536], block=1)", "y size must be from 1 to 65535"},
       {"launch(k, grid=1, block=[64, 32])", "2048 threads"},
       {"launch(k, grid=1, block=1, args=[N])", "i32(e)"},
       {"launch(k, grid=1, block=1, args=[i32(2 ** 31)])", "does not fit i32"},
       {"launch(k, grid=1, block=1, args=[z])", "unknown name 'z'"},
       {"launch(k, grid=1,", "is not closed"},
       {"N = 4", "set by the pattern"},
       {"M + 1", "has no effect"},
       {"overwrite(x, y)", "overwrite(output, input)"},
       {"compiler(triton)", "no compiler for a .cu file"},
       {"work = scratch(f32, [2 ** 41])", "too large"}}));
  const Verdict verdict = planned("\n//@ " + line + "\n").verdict;
  CHECK(verdict.status == Status::compile_error);
  CHECK_THAT(verdict.reason, mentions("p.cu:2: ") && mentions(cause));
}

TEST_CASE("a tensor map is an argument that the device completes") {
  const auto with_map = [](const std::string& map) {
    return planned(
        "//@ w = scratch(bf16, [9, 72])\n//@ odd = scratch(bf16, [9, 12])\n//@ launch(k, grid=1, block=1, "
        "args=[" +
        map + "])\n");
  };
  const Argument argument = with_map("tma(w, box=[8, 64], swizzle=128)").plan.launches.at(0).arguments.at(0);
  CHECK((argument.bytes.size() == 128 && argument.relocations.at(0).buffer == 2));
  const TensorMap made = argument.relocations.at(0).tensor_map.value();
  CHECK((made.layout.strides == Shape{72, 1} && made.box == Shape{8, 64}));
  const Argument panels =
      with_map("tma(view(w, [9, 9, 8], strides=[8, 72, 1]), [2, 8, 8])").plan.launches.at(0).arguments.at(0);
  CHECK(panels.relocations.at(0).tensor_map.value().layout.strides == Shape{8, 72, 1});
  const auto [map, cause] = GENERATE(
      table<std::string, std::string>({{"tma(x, [1, 4])", "start on a multiple of 16"},
                                       {"tma(odd, [1, 8])", "one is 24"},
                                       {"tma(view(w, [9, 72], [80, 1]), [1, 8])", "reach past the end"},
                                       {"tma(view(w, [9, 72], [1]), [1, 8])", "differ in length"},
                                       {"tma(w, [8])", "does not fit the shape [9, 72]"},
                                       {"tma(w, [257, 8])", "from 1 to 256"},
                                       {"tma(w, [8, 4])", "not 8"},
                                       {"tma(w, [8, 64], 64)", "more than the swizzle's 64"},
                                       {"tma(w, [8, 8], 16)", "not 16"}}));
  CHECK_THAT(with_map(map).verdict.reason, mentions("p.cu:3: ") && mentions(cause));
}

TEST_CASE("a struct is laid out as a C compiler would") {
  const auto passed = [](const std::string& value) {
    return planned("//@ w = scratch(bf16, [9, 72])\n//@ launch(k, grid=1, block=1, args=[" + value + "])\n");
  };
  const auto argument = [&](const std::string& value) {
    return passed(value).plan.launches.at(0).arguments.at(0);
  };
  const Argument mixed = argument("struct(i32(1), x, struct(pad(1), i32(2)), pad(3))");
  CHECK(mixed.bytes == std::string("\1\0\0\0", 4) + std::string(16, '\0') + '\2' + std::string(11, '\0'));
  CHECK((mixed.relocations.at(0).position == 8 && mixed.relocations.at(0).offset_bytes == 8));
  const Argument mapped = argument("struct(i32(1), struct(tma(w, [8, 64]), pad(1)), y)");
  CHECK(mapped.bytes.size() == 512);
  CHECK((mapped.relocations.at(0).position == 128 && mapped.relocations.at(0).tensor_map));
  CHECK((mapped.relocations.at(1).position == 384 && mapped.relocations.at(1).buffer == 1));
  CHECK(argument("struct(i32(1), struct(i32(2), align=16))").bytes.size() == 32);

  const auto [value, cause] =
      GENERATE(table<std::string, std::string>({{"struct()", "needs a member"},
                                                {"struct(x, 3)", "member 2 is 3"},
                                                {"struct(x, align=12)", "power of two"},
                                                {"struct(x, size=8)", "not 'size'"},
                                                {"struct(pad(-1))", "0 to 32764 bytes"},
                                                {"struct(pad(32760), x)", "0 to 32764 bytes"},
                                                {"struct(tma(x, [1, 4]))", "start on a multiple of 16"}}));
  CHECK_THAT(passed(value).verdict.reason, mentions("p.cu:2: ") && mentions(cause));
}

TEST_CASE("a plan's own names hide struct and pad") {
  const PlannedPort port = planned("//@ pad, struct = [2, 3]\n//@ launch(k, grid=pad * struct, block=32)\n");
  CHECK(port.plan.launches.at(0).grid == Dim3{6, 1, 1});
}

TEST_CASE("only a kernel is overlapped, and only from Hopper on") {
  const std::string overlapped = "//@ launch(k, grid=1, block=1, overlap=True)\n";
  const auto overlaps = [&](const std::string& arch) {
    std::vector<bool> found;
    for (const Launch& launch :
         planned(overlapped + "//@ zero(y)\n" + overlapped + overlapped, "p.cu", {arch}).plan.launches)
      found.push_back(launch.overlaps);
    return found;
  };
  CHECK(overlaps("sm_100") == std::vector{false, false, false, true});
  CHECK(overlaps("sm_89") == std::vector(4, false));
}

TEST_CASE("a port needs a launch, and a name of its own") {
  CHECK_THAT(planned("//@ B = 1\n").verdict.reason, mentions("launches nothing"));
  CHECK_THAT(planned(kLaunch, "a@b.cu").verdict.reason, mentions("rename the file"));
  CHECK_THAT(planned("#@ B = 1\n", "mine.py").verdict.reason, mentions("name its compiler"));
}
