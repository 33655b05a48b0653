#pragma once

#include <optional>
#include <unordered_map>

#include "corpus/graph/dtype.hpp"
#include "corpus/graph/primitives.hpp"
#include "oracles/mirrors/schedule/index.hpp"

// What a kernel computes for one element, as a list in which equal operations are made only once.
namespace isokern::mirror {

/// An operation's place in the list.
using Ref = int;

/// A bit for each axis of a kernel, which is also the id of its variable. Once the kernel is tiled, only two
/// axes are left.
using Axes = uint32_t;

constexpr int kRow = 0;
constexpr int kColumn = 1;
constexpr Axes kAlongRows = 1U << kRow;
constexpr Axes kAlongColumns = 1U << kColumn;

// The variables that are the same throughout a tile.
constexpr int kPart = -1;  ///< which part of a split reduction a block has
constexpr int kStep = -2;  ///< how many tiles the block has already walked over

/// A load's or a store's place in memory.
struct Access {
  enum class Caching { plain, once, reused };

  int memory = -1;
  Index offset;
  Guard guard;
  bool is_store = false;
  // The rest is known once the kernel is tiled.
  Axes axes = 0;
  int run = 1;          ///< the neighbours that one instruction can move; 0 if they all have one address
  bool turned = false;  ///< whether those are neighbours down a column of the tile, and not along a row
  Caching caching = Caching::plain;
};

struct Operation {
  enum class Kind {
    constant,
    index,
    inside,  ///< false where a tile reaches past the end of the axes `over`
    load,
    map,  ///< `op`; arithmetic.hpp lists those that occur
    cast,
    reduce,   ///< within a tile, with `op` as the sum, product, maximum or minimum
    scan,     ///< a cumulative sum along a tile's rows
    carried,  ///< starts as its operand, and becomes `next` after each step of a walk
    after,    ///< its operand, which is carried, when the walk has ended
  };

  Kind kind = Kind::constant;
  DType type = DType::f32;
  Op op = Op::identity;
  std::vector<Ref> operands;
  double number = 0;
  Access access;  ///< of an index, only the offset counts
  Axes over = 0;
  Ref next = -1;

  std::string name;  ///< a suggestion
  Axes axes = 0;     ///< along which it varies
  int walks = 0;     ///< how many walks must have ended before it is known
  // Of an integer.
  double least = 0;
  double greatest = 0;
  /// A narrow float that holds the value exactly, or else its own type.
  DType exact_in = DType::f32;
};

/// The axes along which an index varies, through these operations too.
Axes axes_of(const std::vector<Operation>& operations, const Index& index);

class Operations;

/// An operation, with C++'s operators to make others from it. Both operands of one have the same type.
struct Quantity {
  Operations* list = nullptr;
  Ref ref = -1;

  const Operation* operator->() const;
  /// A constant of the same type.
  Quantity like(double number) const;
  /// Suggests a name, unless it has one.
  Quantity named(const std::string& name) const;
};

class Operations {
 public:
  Quantity constant(DType type, double number);
  Quantity index(const Index& index);
  Quantity inside(Axes over);
  /// `padding` where the tile reaches past the end. The result varies along `over`, even if the value does
  /// not.
  Quantity masked(Quantity value, Axes over, Quantity padding);
  Quantity load(const Access& access, DType type);
  Quantity map(Op op, const std::vector<Quantity>& operands);
  Quantity cast(Quantity operand, DType type);
  Quantity reduce(Op op, Quantity operand, Axes over);
  Quantity scan(Quantity operand, Axes over);
  /// One for each role and source. It varies along `over` and wherever the source does.
  Quantity carried(const std::string& role, Quantity source, Quantity start, Axes over);
  /// Gives the carried value its next one, and returns its last.
  Quantity after(Quantity carried, Quantity next);

  Axes axes_of(const Index& index) const { return mirror::axes_of(items, index); }
  Axes axes_of(const Access& access) const;

  std::vector<Operation> items;

 private:
  Quantity add(Operation operation, const std::string& distinction = "");
  std::optional<Quantity> simplified(Op op, const std::vector<Quantity>& operands);

  std::unordered_map<std::string, Ref> known_;
};

/// The operations whose values an access has in its offset or its guard.
std::vector<Ref> operands_of(const Access& access);

/// What to call the result of an operator, where the pattern does not say.
std::string noun_for(Op op);

/// Whether it gives random numbers, of a position and a seed.
inline bool draws(Op op) { return op == Op::rand || op == Op::random_low || op == Op::random_high; }

/// The type in which values of a dtype are computed: f32, f64, i32, i64 or bool.
DType working_type(DType dtype);

Quantity operator+(Quantity a, Quantity b);
Quantity operator-(Quantity a, Quantity b);
Quantity operator*(Quantity a, Quantity b);
Quantity operator/(Quantity a, Quantity b);
Quantity operator-(Quantity a);
Quantity operator&(Quantity a, Quantity b);
Quantity operator|(Quantity a, Quantity b);
Quantity apply(Op op, Quantity a);
Quantity apply(Op op, Quantity a, Quantity b);
Quantity where(Quantity condition, Quantity yes, Quantity no);

}  // namespace isokern::mirror
