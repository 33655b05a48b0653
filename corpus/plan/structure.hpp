#pragma once

#include "corpus/plan/plan.hpp"

namespace isokern {

/// An argument that is a C struct, passed by value.
struct Structure {
  Argument argument{ArgumentKind::structure};
  int64_t alignment = 1;
};

/// The members in order, each on a multiple of its alignment. The whole has the greatest of those, or else
/// `alignment`, and its size is a multiple of that.
Structure lay_out(const std::vector<Structure>& members, std::optional<int64_t> alignment);

/// A pointer, a scalar or a tensor map as a member.
Structure as_member(Argument argument);

/// Zeros, for members that the kernel does not read, and for the one byte of an empty class.
Structure padding(int64_t bytes);

}  // namespace isokern
