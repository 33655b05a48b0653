#include "oracles/mirrors/writing/body.hpp"

#include "oracles/mirrors/writing/expressions.hpp"

namespace isokern::mirror {
namespace {

std::string default_name(const Operation& operation) {
  switch (operation.kind) {
    case Operation::Kind::index: return "position";
    case Operation::Kind::scan: return "sums";
    default: return operation.type == DType::boolean ? "holds" : noun_for(operation.op);
  }
}

class BodyWriter {
 public:
  BodyWriter(const Kernel& kernel, Speller speller, const TileWords& tile, Axes tuned,
             Identifiers identifiers, const Emitter& emitter)
      : kernel_(kernel),
        tiling_(kernel.tiling),
        speller_(std::move(speller)),
        tile_(tile),
        tuned_(tuned),
        identifiers_(std::move(identifiers)),
        emitter_(emitter),
        syntax_(emitter.syntax()) {}

  Names run() {
    add(emitter_.opening(tile_));
    if (tiling_.chunk > 0) add(syntax_.define, "part", block_along(tiling_.walked));
    for (const Axes direction : {kAlongRows, kAlongColumns}) {
      if (direction != tiling_.walked && tiling_.along(direction).length > 1)
        add_span(direction, times(block_along(direction), tile_.along(direction)));
    }
    if (tiling_.walked == 0) add_turning();
    for (const Instruction& instruction : kernel_.instructions) write(instruction);
    return std::move(lines_);
  }

 private:
  void add(const std::string& line) {
    if (!line.empty()) lines_.push_back(std::string(depth_ * syntax_.indent.size(), ' ') + line);
  }

  template <typename... Words>
  void add(const std::string& form, const Words&... words) {
    add(fmt::format(fmt::runtime(form), words...));
  }

  /// Empty stands for 0.
  static std::string times(const std::string& number, const std::string& factor) {
    return number.empty() || factor == "1" ? number : number + " * " + factor;
  }

  bool has_several_blocks(Axes direction) const {
    return tiling_.blocks_along(direction) > 1 || (direction == tuned_ && direction != tiling_.walked);
  }

  /// Blocks are counted along the rows first, as memory runs. Empty if there is only one.
  std::string block_along(Axes direction) const {
    if (!has_several_blocks(direction)) return "";
    if (!has_several_blocks(kAlongRows) || !has_several_blocks(kAlongColumns)) return "block";
    return fmt::format("block {} {}", direction == kAlongRows ? syntax_.whole_quotient : "%",
                       tiling_.blocks_along(kAlongColumns));
  }

  void add_span(Axes direction, const std::string& first) {
    add(syntax_.define, direction == kAlongRows ? "row" : "column", emitter_.span(tile_, direction, first));
  }

  void add_turning() {
    if (tiling_.turned_width > 0) add(syntax_.turning, tiling_.turned_width);
  }

  std::string steps_of_walk() const {
    const Extent& extent = tiling_.along(tiling_.walked);
    const int64_t length = tiling_.chunk > 0 ? tiling_.chunk : extent.length;
    const int unrolled = tiling_.unrolled;
    if (tuned_ != tiling_.walked) return std::to_string(round_up(cdiv(length, extent.tile), unrolled));
    const std::string& size = tile_.along(tiling_.walked);
    const std::string& over = syntax_.whole_quotient;
    if (tiling_.chunk > 0 || !tiling_.is_ragged(tiling_.walked))
      return fmt::format("{} {} {}", length, over, size);
    if (unrolled == 1) return fmt::format("({} + {}) {} {}", length - 1, size, over, size);
    return fmt::format("({0} + {1} * {2}) {3} ({1} * {2}) * {1}", length - 1, unrolled, size, over);
  }

  void begin_walk() {
    const LoopHead head = emitter_.loop(steps_of_walk(), tiling_.unrolled);
    for (const std::string& line : head.lines) add(line);
    depth_ = head.depth;
    const std::string part = tiling_.chunk > 0 ? fmt::format("part * {} + ", tiling_.chunk) : "";
    add_span(tiling_.walked, part + times("step", tile_.along(tiling_.walked)));
    add_turning();
  }

  void define(Ref ref) {
    const Operation& operation = kernel_.operations[ref];
    const std::string definition = speller_.definition(ref).text;
    const std::string name =
        identifiers_.take_numbered(operation.name.empty() ? default_name(operation) : operation.name);
    add(operation.kind == Operation::Kind::carried ? syntax_.define_carried : syntax_.define, name,
        definition);
    speller_.name(ref, name);
  }

  void write(const Instruction& instruction) {
    const int subject = instruction.subject;
    switch (instruction.kind) {
      case Instruction::Kind::define: return define(subject);
      case Instruction::Kind::update:
        return add(syntax_.statement, speller_.value(subject).text + " = " +
                                          speller_.value(kernel_.operations[subject].next).text);
      case Instruction::Kind::store: return add(syntax_.statement, speller_.store(kernel_.stores[subject]));
      case Instruction::Kind::begin_walk: return begin_walk();
      case Instruction::Kind::end_walk: depth_ = 0; return add(syntax_.closing);
    }
  }

  const Kernel& kernel_;
  const Tiling& tiling_;
  Speller speller_;
  const TileWords& tile_;
  Axes tuned_;
  Identifiers identifiers_;
  const Emitter& emitter_;
  const Syntax& syntax_;
  Names lines_;
  int depth_ = 0;
};

}  // namespace

Names write_body(const Kernel& kernel, const std::vector<Memory>& memories,
                 const std::map<int, std::string>& buffers, const TileWords& tile, Axes tuned,
                 Identifiers identifiers, const Emitter& emitter) {
  return BodyWriter(kernel, Speller(kernel, memories, buffers, tile, emitter), tile, tuned,
                    std::move(identifiers), emitter)
      .run();
}

}  // namespace isokern::mirror
