#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

// Index arithmetic in symbols. It is simplified as it is built, so that a chain of views costs a kernel no
// more than the one address that it comes to.
namespace isokern::mirror {

struct Atom;

struct Term {
  std::shared_ptr<const Atom> atom;
  int64_t factor = 1;
};

/// A constant plus a sum of terms.
struct Index {
  int64_t constant = 0;
  std::vector<Term> terms;  ///< in the order of their atoms' keys

  bool is_constant() const { return terms.empty(); }
  int64_t least() const;
  int64_t greatest() const;
  /// Its only atom, if it is just that.
  const Atom* as_atom() const;
  /// Equal for two indices that are written alike.
  std::string key() const;
};

/// A whole number from 0 to `size - 1`.
struct Atom {
  enum class Kind {
    variable,
    computed,   ///< the value of the operation `id`, as in a gather
    quotient,   ///< `of / by`, where `of` is never negative
    remainder,  ///< `of % by`, likewise
    trusted,    ///< `of`, which a guard keeps within the size wherever it matters
  };

  Kind kind = Kind::variable;
  int64_t size = 1;
  int id = 0;
  Index of;
  int64_t by = 1;
  std::string key;
};

Index variable(int id, int64_t size);
Index computed(int id, int64_t size);
Index trusted(const Index& index, int64_t size);

Index operator+(const Index& a, const Index& b);
Index operator+(Index a, int64_t b);
Index operator*(Index a, int64_t factor);
Index operator-(const Index& a, const Index& b);
/// Rounds down, as Python does. The divisor is positive.
Index operator/(const Index& a, int64_t divisor);
Index operator%(const Index& a, int64_t divisor);

/// With the digits of a number put together again: `x / 8 * 8 + x % 8` becomes `x`.
Index recombined(Index index);
/// With each trusted term written out, so that its constant joins the others.
Index written_out(const Index& index);

Index substitute(const Index& index, const std::function<Index(const Atom& variable)>& replacement);
/// Visits every atom, those within others too.
void for_each_atom(const Index& index, const std::function<void(const Atom&)>& visit);
/// With the first variables at these values, and all other variables and computed numbers at 0.
int64_t value_at(const Index& index, std::span<const int64_t> variables);
/// How far the index moves when one variable goes from 0 to 1, while all others are 0.
int64_t stride_along(const Index& index, int variable_id);

/// `index >= bound`, or else `index < bound`.
struct Condition {
  Index index;
  bool at_least = true;
  int64_t bound = 0;
};

/// All of these hold.
using Guard = std::vector<Condition>;

std::string key_of(const Guard& guard);

}  // namespace isokern::mirror
