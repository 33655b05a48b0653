#pragma once

#include "corpus/plan/plan.hpp"
#include "corpus/plan/status.hpp"

namespace isokern {

struct Parameter {
  ArgumentKind kind = ArgumentKind::unknown;
  int64_t bytes = 0;
};

/// How a compiler that lays out the launch itself, as those in Python do, wants its kernel called.
struct Convention {
  /// A place in a parameter that gets an address within one of the plan's arguments.
  struct Place {
    size_t position = 0;
    int argument = 0;
    int64_t offset_bytes = 0;
    Shape box;  ///< if not empty, it gets a tensor map instead, as the next three describe it
    Shape shape;
    Shape strides;
    int64_t swizzle_bytes = 0;
  };
  /// One parameter: an argument of the plan, or else bytes that the compiler has made, such as a size.
  struct Slot {
    int argument = -1;
    std::string bytes;
    std::vector<Place> places;
    int64_t scratch_bytes = 0;  ///< if not 0, it points to memory of this size for each block
  };
  std::optional<Dim3> grid;  ///< in blocks, where the plan gives none
  Dim3 block{1, 1, 1};
  Dim3 cluster{1, 1, 1};
  int64_t shared_bytes = 0;
  std::vector<Slot> slots;
};

struct KernelInfo {
  std::string name;
  std::vector<Parameter> parameters;
  int registers = 0;
  int64_t spill_bytes = 0;
  int64_t static_shared_bytes = 0;      ///< without what the driver reserves
  int64_t most_threads = 0;             ///< from __launch_bounds__; 0 for none
  int64_t required_threads = 0;         ///< fixed by the compiler; 0 for none
  int64_t required_cluster_blocks = 0;  ///< likewise
};

/// A compiled Program: a cubin, or a shared library for the host device.
struct Binary {
  std::string image;
  std::string ptx;
  std::vector<KernelInfo> kernels;
  std::optional<Convention> convention;  ///< then there is just one kernel
};

struct Compiled {
  Verdict verdict;
  Binary binary;
};

}  // namespace isokern
