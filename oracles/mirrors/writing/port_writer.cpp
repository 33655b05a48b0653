#include "oracles/mirrors/writing/port_writer.hpp"

#include "oracles/mirrors/writing/body.hpp"
#include "oracles/mirrors/writing/summary.hpp"

namespace isokern::mirror {
namespace {

using Kernels = std::vector<const Kernel*>;

std::map<int, bool> memories_of(const Kernels& kernels) {
  std::map<int, bool> all;
  for (const Kernel* kernel : kernels) {
    for (const auto& [memory, written] : memories_of(*kernel)) all[memory] |= written;
  }
  return all;
}

Kernels kernels_of(const Schedule& schedule) {
  Kernels kernels;
  for (const KernelGroup& group : schedule.launches) {
    for (const Kernel& kernel : group.kernels) kernels.push_back(&kernel);
  }
  return kernels;
}

/// "pointwise_and_held_rows".
std::string name_for(const Kernels& kernels) {
  Names kinds;
  for (const Kernel* kernel : kernels) {
    if (!contains(kinds, kernel->kind)) kinds.push_back(kernel->kind);
  }
  return join(kinds, "_and_");
}

}  // namespace

PortWriter::PortWriter(const Emitter& emitter, const Names& taken)
    : emitter_(emitter), syntax_(emitter.syntax()) {
  plan_names_.reserve("SMS ARCH MAX_SHARED MAX_CLUSTER inf nan " + join(names_of(kDTypes), " "));
  plan_names_.reserve(join(taken, " "));
  function_names_.reserve(syntax_.reserved);
}

void PortWriter::add_comment(const std::string& text) { comments_.push_back(syntax_.comment + " " + text); }
void PortWriter::add_plan_line(const std::string& text) { plan_.push_back(syntax_.comment + "@ " + text); }

std::string PortWriter::define(const std::string& name, const std::string& value) {
  std::string free = plan_names_.take(name);
  add_plan_line(free + " = " + value);
  return free;
}

PortWriter::Tuned PortWriter::tune_heaviest(const Schedule& schedule) {
  Tuned tuned{std::ranges::max(kernels_of(schedule), {}, &Kernel::bytes)};
  const Alternatives alternatives = alternatives_of(*tuned.kernel);
  if (alternatives.tiles.size() > 1) {
    tuned.direction = alternatives.direction;
    tuned.tile = define("TILE", fmt::format("tune({})", join(alternatives.tiles)));
  }
  tuned.warps = define("WARPS", fmt::format("tune({})", join(alternatives.warps)));
  add_plan_line(call("constants", Names{tuned.tile, tuned.warps}));
  return tuned;
}

void PortWriter::name_memories(Section& section) {
  for (const auto& [number, written] : memories_of(kernels_of(section.schedule))) {
    const Memory& memory = section.schedule.memories[number];
    std::string name = memory.name;
    if (memory.role == Role::scratch) {
      name = plan_names_.take_numbered(name);
      add_plan_line(fmt::format("{} = scratch({}, [{}]{})", name, name_of(memory.dtype), memory.elements,
                                section.when));
    }
    section.arguments[number] = memory.role == Role::scratch ? name : call("storage", Names{name});
    section.parameters[number] = section.identifiers.take_numbered(name + "_ptr");
  }
}

FunctionHead PortWriter::head_of(const Kernels& kernels, const Section& section,
                                 const std::string& warps) const {
  FunctionHead head{.warps = warps};
  for (const auto& [memory, written] : memories_of(kernels))
    head.buffers.push_back({section.parameters.at(memory), section.schedule.memories[memory].dtype, written});
  if (contains(kernels, section.tuned.kernel)) head.tile_constant = section.tuned.tile;
  return head;
}

Names PortWriter::body_of(const Kernel& kernel, const Section& section, const std::string& warps) const {
  const Tiling& tiling = kernel.tiling;
  const Axes tuned = &kernel == section.tuned.kernel ? section.tuned.direction : 0;
  const auto size = [&](Axes direction) {
    return direction == tuned ? section.tuned.tile : std::to_string(tiling.along(direction).tile);
  };
  const TileWords tile{size(kAlongRows), size(kAlongColumns), warps, tiling.width, tiling.rows.length > 1};
  return write_body(kernel, section.schedule.memories, section.parameters, tile, tuned, section.identifiers,
                    emitter_);
}

/// Writes each kernel as a function, and returns the branches that share the blocks out among them.
Names PortWriter::dispatch(const Kernels& kernels, const Section& section, const std::string& warps) {
  Names branches;
  int64_t first = 0;
  for (const Kernel* kernel : kernels) {
    FunctionHead part = head_of({kernel}, section, warps);
    part.name = function_names_.take_numbered(kernel->kind + "_part");
    part.is_part = true;
    add_comment(fmt::format("  {}: {}", part.name, summary_of(kernel->tiling)));
    add_function(part, body_of(*kernel, section, warps));

    Names arguments = Names{first == 0 ? "block" : fmt::format("block - {}", first)} + names_of(part.buffers);
    if (syntax_.passes_constants) arguments.push_back(part.tile_constant);
    const std::string& form = first == 0                 ? syntax_.branch
                              : kernel != kernels.back() ? syntax_.later_branch
                                                         : syntax_.last_branch;
    first += kernel->tiling.blocks();
    branches.push_back(fmt::format(fmt::runtime(form), first));
    branches.push_back(syntax_.indent +
                       fmt::format(fmt::runtime(syntax_.statement), call(part.name, arguments)));
  }
  if (!syntax_.closing.empty()) branches.push_back(syntax_.closing);
  return branches;
}

void PortWriter::add_function(const FunctionHead& head, const Names& body) {
  std::string text = emitter_.head(head);
  for (const std::string& line : body) text += '\n' + syntax_.indent + line;
  functions_.push_back(syntax_.closing.empty() ? text : text + '\n' + syntax_.closing);
}

void PortWriter::add_launch(const KernelGroup& group, const Section& section) {
  // The small ones start first, and so run beside the largest. That takes all the blocks that are left.
  Kernels kernels;
  for (const Kernel& kernel : group.kernels) kernels.push_back(&kernel);
  const Tuned& tuned = section.tuned;
  std::ranges::stable_sort(
      kernels, {}, [&](const Kernel* kernel) { return std::pair(kernel == tuned.kernel, kernel->bytes); });
  const Tiling& last = kernels.back()->tiling;
  const bool is_tuned = kernels.back() == tuned.kernel;
  const std::string warps = is_tuned ? tuned.warps : std::to_string(last.warps);

  FunctionHead head = head_of(kernels, section, warps);
  head.name = function_names_.take_numbered(name_for(kernels));
  head.resident_warps = group.resident_warps;
  add_comment(fmt::format(
      "{}: {}", head.name,
      kernels.size() == 1 ? summary_of(kernels[0]->tiling) : "Each of these has some of the blocks."));
  const Names body =
      kernels.size() == 1 ? body_of(*kernels[0], section, warps) : dispatch(kernels, section, warps);
  const bool needs_block =
      std::ranges::any_of(body, [](const std::string& line) { return has_word(line, "block"); });
  add_function(head,
               needs_block
                   ? Names{fmt::format(fmt::runtime(syntax_.define), "block", syntax_.block_number)} + body
                   : body);

  int64_t blocks = 0;
  for (const Kernel* kernel : kernels) blocks += kernel->tiling.blocks();
  std::string grid = std::to_string(blocks);
  if (is_tuned && tuned.direction != 0 && tuned.direction != last.walked) {
    const int64_t others = blocks - last.blocks();
    const int64_t across = last.blocks() / last.blocks_along(tuned.direction);
    grid = fmt::format("{}{}cdiv({}, {})", others > 0 ? fmt::format("{} + ", others) : "",
                       across > 1 ? fmt::format("{} * ", across) : "", last.along(tuned.direction).length,
                       tuned.tile);
  }
  Names arguments;
  for (const auto& [memory, written] : memories_of(kernels))
    arguments.push_back(section.arguments.at(memory));
  add_plan_line(fmt::format("launch({}, grid={}, {}{},", head.name, grid,
                            fmt::format(fmt::runtime(syntax_.launch_warps), warps), section.when));
  add_plan_line(fmt::format("       args=[{}])", join(arguments)));
}

void PortWriter::add(const Schedule& schedule, const std::string& condition) {
  Section section{schedule, condition.empty() ? "" : ", when=" + condition};
  if (condition.empty()) section.tuned = tune_heaviest(schedule);
  section.identifiers.reserve(syntax_.reserved);
  section.identifiers.reserve(kBodyNames);
  name_memories(section);
  for (const KernelGroup& group : schedule.launches) add_launch(group, section);
}

std::string PortWriter::text() const {
  const std::string source = join(functions_, syntax_.between_functions);
  return fmt::format("{}\n{}{}{}\n", join(comments_ + plan_, "\n"), emitter_.preamble(source),
                     syntax_.between_functions, source);
}

}  // namespace isokern::mirror
