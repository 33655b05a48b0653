#include "runner/compilers/link.hpp"

#include "corpus/support/error.hpp"

namespace isokern {
namespace {

std::string describe(ArgumentKind kind, int64_t bytes) {
  if (kind == ArgumentKind::pointer) return "a pointer";
  if (kind == ArgumentKind::integer) return fmt::format("an i{}", 8 * bytes);
  if (kind == ArgumentKind::floating) return fmt::format("an f{}", 8 * bytes);
  return fmt::format("a value of {} bytes", bytes);
}

/// " (x, weight, y)", if the kernel's definition is plain enough to read them from. For messages only.
std::string parameter_names(const std::string& source, const KernelInfo& kernel) {
  const size_t open = source.find(kernel.name + "(", source.find("__global__"));
  if (open == std::string::npos) return "";
  Names names;
  for (const std::string& declaration : split(source.substr(open, source.find(')', open) - open), ',')) {
    names.push_back(declaration.substr(declaration.find_last_of(" *&\n") + 1));
  }
  return names.size() == kernel.parameters.size() ? " (" + join(names) + ")" : "";
}

Argument made_argument(const Convention::Slot& slot, const Launch& launch, const Program& program) {
  Argument argument{ArgumentKind::unknown, slot.bytes};
  for (const Convention::Place& place : slot.places) {
    // A scratch buffer whose line was skipped has no address, and leaves the place null.
    for (Relocation relocation : launch.arguments.at(place.argument).relocations) {
      relocation.position = place.position;
      relocation.offset_bytes += place.offset_bytes;
      if (!place.box.empty()) {
        const Layout layout{program.hints.at(place.argument).layout.dtype, place.shape, place.strides};
        relocation.tensor_map = {layout, place.box, place.swizzle_bytes};
        check_addressable(*relocation.tensor_map);
      }
      argument.relocations.push_back(std::move(relocation));
    }
  }
  return argument;
}

Argument scratch_argument(int64_t bytes, std::vector<Buffer>& buffers) {
  Argument pointer = make_argument(ArgumentKind::pointer, uint64_t{0});
  pointer.relocations.push_back({.buffer = static_cast<int>(buffers.size())});
  buffers.push_back({"the compiler's scratch", Role::scratch, bytes});
  return pointer;
}

void apply_convention(const Convention& convention, Launch& launch, Plan& plan) {
  launch.block = convention.block;
  launch.cluster = convention.cluster;
  launch.shared_bytes = convention.shared_bytes;
  for (size_t i = 0; i < launch.grid.size(); ++i) launch.grid.at(i) *= launch.cluster.at(i);
  launch.grid = convention.grid.value_or(launch.grid);

  std::vector<Argument> arguments;
  for (const Convention::Slot& slot : convention.slots) {
    if (slot.argument >= 0) {
      arguments.push_back(launch.arguments.at(slot.argument));
    } else if (slot.scratch_bytes > 0) {
      arguments.push_back(scratch_argument(slot.scratch_bytes * volume(launch.grid), plan.buffers));
    } else {
      arguments.push_back(made_argument(slot, launch, plan.programs.at(launch.program)));
    }
  }
  launch.arguments = std::move(arguments);
}

void check_arguments(const Launch& launch, const KernelInfo& kernel, const std::string& source) {
  if (launch.arguments.size() != kernel.parameters.size()) {
    fail("launch gives {}, but {} takes {}{}", counted(launch.arguments.size(), "argument"), kernel.name,
         kernel.parameters.size(), parameter_names(source, kernel));
  }
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const ArgumentKind kind = launch.arguments[i].kind;
    const auto bytes = static_cast<int64_t>(launch.arguments[i].bytes.size());
    const Parameter& wanted = kernel.parameters[i];
    const auto is_vague = [](ArgumentKind one) {
      return one == ArgumentKind::unknown || one == ArgumentKind::structure;
    };
    if (bytes != wanted.bytes || (kind != wanted.kind && !is_vague(kind) && !is_vague(wanted.kind))) {
      fail("argument {} is {}, but {}{} takes {} there", i + 1, describe(kind, bytes), kernel.name,
           parameter_names(source, kernel), describe(wanted.kind, wanted.bytes));
    }
  }
}

void link_launch(Launch& launch, Plan& plan, const Binary& binary) {
  if (binary.convention) {
    launch.kernel = binary.kernels.at(0).name;
    apply_convention(*binary.convention, launch, plan);
  }
  const KernelInfo* kernel = find_named(binary.kernels, launch.kernel);
  if (!kernel) {
    const bool mangled = std::ranges::any_of(binary.kernels, [&](const KernelInfo& other) {
      return other.name.starts_with("_Z") && other.name.find(launch.kernel) != std::string::npos;
    });
    fail("there is no kernel '{}'{}", launch.kernel,
         mangled ? "; declare it extern \"C\"" : suggestion(launch.kernel, names_of(binary.kernels)));
  }
  check_arguments(launch, *kernel, plan.programs[launch.program].source);
  if (kernel->most_threads > 0 && volume(launch.block) > kernel->most_threads) {
    fail("the block has {} threads, but {} is bounded to {}", volume(launch.block), kernel->name,
         kernel->most_threads);
  }
}

}  // namespace

void link(Plan& plan, const std::vector<Binary>& binaries, const std::string& plan_file) {
  for (Launch& launch : plan.launches) {
    if (launch.kind != Launch::Kind::kernel) continue;
    // A source holds its own plan, and is another file than the port's if that defers to it.
    const Program& program = plan.programs[launch.program];
    const bool holds_plan = program.compiler != "binary" && !program.file.empty();
    locating({holds_plan ? program.file : plan_file, launch.line},
             [&] { link_launch(launch, plan, binaries[launch.program]); });
  }
}

}  // namespace isokern
