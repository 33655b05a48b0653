#pragma once

#include "oracles/mirrors/schedule/schedule.hpp"

// What a language adds to a schedule: how each piece of it is spelled. An emitter decides nothing.
namespace isokern::mirror {

using isokern::operator+;  // Of Names, which those of indices would hide.

/// Source text, and how tightly it holds together beside an operator.
struct Expression {
  enum class Binding { loose, sum, product, word };

  std::string text;
  Binding binding = Binding::word;

  /// In brackets unless it binds at least so tightly.
  std::string within(Binding least) const { return binding < least ? "(" + text + ")" : text; }
};

/// A kernel's tile as its source names it: with numbers, or with the plan's constants.
struct TileWords {
  std::string rows;
  std::string columns;
  std::string warps;
  int width = 1;
  /// Whether it has rows at all. If not, its tiles are vectors.
  bool is_matrix = false;

  const std::string& along(Axes direction) const { return direction == kAlongRows ? rows : columns; }
};

/// A load's or a store's place, in the kernel's own words.
struct Place {
  const Access& access;
  std::string buffer;
  DType dtype;  ///< in memory
  Expression offset;
  std::string mask;  ///< empty if there is none

  /// For a language that adds offsets to a pointer.
  std::string pointers() const {
    return offset.text == "0" ? buffer : buffer + " + " + offset.within(Expression::Binding::product);
  }
};

struct BufferParameter {
  std::string name;
  DType dtype = DType::f32;
  bool written = false;
};

/// A kernel, or the part of one that a range of its blocks runs. Such a part is given `block`.
struct FunctionHead {
  std::string name;
  bool is_part = false;
  std::vector<BufferParameter> buffers;
  std::string tile_constant;  ///< empty unless the plan tunes its tile
  std::string warps;
  int resident_warps = 0;  ///< as a KernelGroup has them; only CUDA can be told
};

/// The forms of a language's statements, with a `{}` for each thing that is filled in.
struct Syntax {
  std::string comment;
  std::string indent;
  std::string define;
  std::string define_carried;
  std::string statement;
  std::string branch;
  std::string later_branch;
  std::string last_branch;
  std::string closing;  ///< of a function, a loop or the last branch; may be empty
  std::string between_functions;
  std::string block_number;
  std::string whole_quotient;
  std::string launch_warps;  ///< in the plan's launch(...)
  std::string reserved;      ///< beyond its keywords: what the emitter's own text calls, between spaces
  /// Where a language does not turn tiles by itself: the statement that does, and what it puts before the
  /// `row` and the `column` of a turned access.
  std::string turning;
  std::string turned_prefix;
  bool passes_constants = false;  ///< whether a function sees the plan's constants only as its arguments
};

/// The lines that open a loop over `step`, and how often its body is indented.
struct LoopHead {
  Names lines;
  int depth = 1;
};

class Emitter {
 public:
  virtual ~Emitter() = default;

  virtual const Syntax& syntax() const = 0;
  /// The imports that this source needs.
  virtual std::string preamble(const std::string& source) const = 0;
  virtual std::string head(const FunctionHead& function) const = 0;
  /// What a kernel states before all else, if anything.
  virtual std::string opening(const TileWords& /*tile*/) const { return ""; }

  /// `steps` is a multiple of `unrolled`.
  virtual LoopHead loop(const std::string& steps, int unrolled) const = 0;
  /// The numbers of the tile's rows or columns. `first` is empty for 0.
  virtual std::string span(const TileWords& tile, Axes direction, const std::string& first) const = 0;
  /// For beside an operand that has the type already.
  virtual std::string literal(DType type, double number) const = 0;
  /// With a type of its own.
  virtual std::string constant(DType type, double number) const = 0;
  virtual std::string full(const TileWords& tile, Axes axes, DType type, double number) const = 0;
  /// `is_scalar` if the operand varies along no axis.
  virtual std::string cast(const Expression& operand, DType type, bool is_scalar) const = 0;
  /// Any operator but C's own, on operands of this type. `rand` and its like take the seed first.
  virtual Expression apply(Op op, DType type, const std::vector<Expression>& operands) const = 0;
  virtual std::string reduce(const TileWords& tile, Op op, DType type, const std::string& terms,
                             Axes over) const = 0;
  virtual std::string scan(const TileWords& tile, const std::string& terms) const = 0;

  /// In the working type of the memory's dtype, with zeros where it is masked.
  virtual std::string load(const Place& place) const = 0;
  virtual std::string store(const Place& place, const std::string& value, bool adds) const = 0;
};

/// "name(a, b)", without the arguments that are empty.
std::string call(std::string_view name, const Names& arguments);
std::string call(std::string_view name, const std::vector<Expression>& arguments, const Names& more = {});

/// Whether the source has this identifier, and not merely as a part of a longer one.
bool has_word(std::string_view source, std::string_view word);

/// The shortest digits that give the number back in its type. It is finite, and no bool.
std::string digits_of(DType type, double number);

/// "exp2", "maximum": the name that most languages give an operator.
std::string usual_name(Op op);

/// `start(a, b)end`, with each parameter on a line of its own if they do not fit one.
std::string with_parameters(const std::string& start, const Names& parameters, const std::string& end);

}  // namespace isokern::mirror
