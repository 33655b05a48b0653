#include <iostream>

#include "reports/json_text.hpp"
#include "runner/system/interrupt.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"
#include "tools/workflows/progress.hpp"

namespace isokern {
namespace {

struct BuildArguments {
  CorpusArguments corpus;
  ToolchainArguments toolchain;
  DeviceArguments device;
  std::string arch;
  std::string format;
};

/// A build without its binaries, of which a corpus has too many to keep.
struct BuildRow {
  Result result;
  std::vector<KernelInfo> kernels;
};

BuildRow build_row(const Series& series, const Pattern& pattern, const Point& point, const Target& target,
                   Toolchain& toolchain) {
  const Built built = build_series(series, pattern, point, target, toolchain);
  BuildRow row{built.result};
  if (row.result.status != Status::ok) return row;
  if (series.is_hosted()) {
    row.result.status = Status::unsupported;
    row.result.reason = "PyTorch compiles only on a GPU, as it is swept";
  }
  for (const Launch& launch : built.contestant.plan.launches) {
    if (launch.kind != Launch::Kind::kernel || find_named(row.kernels, launch.kernel)) continue;
    row.kernels.push_back(*find_named(built.contestant.binaries[launch.program].kernels, launch.kernel));
  }
  return row;
}

JsonText to_json(const BuildRow& row) {
  const auto kernel_json = [](const KernelInfo& kernel) {
    return JsonText::object(
        {{"name", kernel.name}, {"registers", kernel.registers}, {"spill_bytes", kernel.spill_bytes}});
  };
  const Result& result = row.result;
  return JsonText::object({{"pattern", result.pattern},
                           {"point", result.point},
                           {"port", result.port},
                           {"compiler", result.build.compiler},
                           {"compiler_version", result.build.compiler_version},
                           {"options", JsonText::list(result.build.options)},
                           {"binary_hash", result.build.binary_hash},
                           {"status", name_of(result.status)},
                           {"reason", result.reason},
                           {"kernels", JsonText::list(row.kernels, kernel_json)}});
}

void print(const std::vector<BuildRow>& rows, Format format) {
  if (format == Format::json) {
    std::cout << JsonText::object({{"results", JsonText::list(rows, to_json)}}).text() << '\n';
    return;
  }
  Table table{{{"pattern"},
               {"point"},
               {"port"},
               {"compiler"},
               {"status"},
               {"kernel"},
               {"registers", Align::right},
               {"spill_bytes", Align::right},
               {"reason"}}};
  for (const auto& [result, kernels] : rows) {
    const Row row{result.pattern,         result.point, result.port, result.build.compiler,
                  name_of(result.status), {},           {},          {},
                  result.reason};
    if (kernels.empty()) table.rows.push_back(row);
    for (const KernelInfo& kernel : kernels) {
      std::ranges::copy(Row{kernel.name, kernel.registers, kernel.spill_bytes},
                        table.rows.emplace_back(row).begin() + 5);
    }
  }
  write_table(std::cout, format == Format::csv ? table : without_empty_columns(table), format);
}

ExitCode run(BuildArguments& arguments) {
  const ChosenCorpus corpus = arguments.corpus.choose();
  const Target target = arguments.device.target(arguments.arch);
  Toolchain toolchain(arguments.toolchain.settings(arguments.corpus.choice.compilers));
  catch_interrupts();
  ThreadPool pool;
  // A cache that travels must hold isokern's own kernels too.
  const auto oracles = pool.submit([&] { compile_oracles(target, toolchain); });
  std::vector<std::vector<std::shared_future<BuildRow>>> points;
  size_t total = 0;
  for (const ChosenPattern& chosen : corpus.patterns) {
    for (const Point* point : chosen.points) {
      if (target.is_host() && !point->is_check) continue;
      auto& pending = points.emplace_back();
      for (const Series& series : chosen.series) {
        pending.push_back(pool.submit(
            [&, point] { return build_row(series, *chosen.pattern, *point, target, toolchain); }));
      }
      total += pending.size();
    }
  }
  std::vector<BuildRow> rows;
  for (ProgressMeter meter(total); const auto& pending : points) {
    std::vector<Result> results;
    for (const auto& one : pending) results.push_back(rows.emplace_back(one.get()).result);
    meter.add(results);
  }
  print(rows, format_named(arguments.format));
  oracles.get();
  return exit_code(corpus.errors.empty(), std::ranges::any_of(rows, [](const BuildRow& row) {
                     return is_failure(row.result.status);
                   }));
}

}  // namespace

Command build_command() {
  const auto arguments = std::make_shared<BuildArguments>();
  return {
      "build",
      "Compile ports into the cache; needs no GPU",
      {"isokern build --arch sm_90", "isokern build softmax --compiler nvrtc,nvcc,clang --cache travelling"},
      arguments->corpus.options() + arguments->toolchain.options() +
          Options{{"--arch", "sm_90 or another, or host; by default the GPU's, else sm_90", &arguments->arch,
                   "ARCH"},
                  arguments->device.device_option(),
                  arguments->device.sms_option(),
                  format_option(arguments->format)},
      [arguments] { return run(*arguments); }};
}

}  // namespace isokern
