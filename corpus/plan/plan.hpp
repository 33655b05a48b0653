#pragma once

#include <array>
#include <cstring>

#include "corpus/language/value.hpp"
#include "corpus/plan/target.hpp"
#include "corpus/plan/tensor_map.hpp"
#include "corpus/support/strings.hpp"

// Everything that runs is a Plan: a port, the reference, the input generator, the gate and the floor.
namespace isokern {

enum class Role { input, output, scratch };

struct Buffer {
  std::string name;
  Role role = Role::scratch;
  int64_t bytes = 0;
  bool updated = false;  ///< an input that is also written, and so restored before each run
  int lies_in = -1;      ///< for an output, the input's buffer that it overwrites
};

/// A named tensor in one of a Plan's buffers.
struct View {
  std::string name;
  int buffer = -1;
  Layout layout;
};

/// What a pattern offers its ports at one point. A port's Plan starts with these buffers.
struct Signature {
  std::vector<Buffer> buffers;
  std::vector<View> inputs;
  std::vector<View> outputs;
};

/// A place in an argument that receives an address when the Plan is bound to memory.
struct Relocation {
  size_t position = 0;
  int buffer = 0;
  int64_t offset_bytes = 0;
  std::optional<TensorMap> tensor_map;  ///< which the device builds from the address, and puts in its place
};

enum class ArgumentKind { unknown, pointer, integer, floating, structure };

struct Argument {
  ArgumentKind kind = ArgumentKind::unknown;
  std::string bytes;
  std::vector<Relocation> relocations;
};

template <typename T>
Argument make_argument(ArgumentKind kind, const T& value) {
  Argument argument{kind, std::string(sizeof value, '\0')};
  std::memcpy(argument.bytes.data(), &value, sizeof value);
  return argument;
}

using Dim3 = std::array<int64_t, 3>;

constexpr int64_t volume(const Dim3& dims) { return dims[0] * dims[1] * dims[2]; }

struct Launch {
  /// `zero` clears `bytes` at its one argument; `copy` copies `bytes` to its first from its second.
  enum class Kind { kernel, zero, copy };

  Kind kind = Kind::kernel;
  std::string kernel;
  size_t program = 0;
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  Dim3 cluster{1, 1, 1};
  int64_t shared_bytes = 0;
  std::vector<Argument> arguments;
  int64_t bytes = 0;
  int line = 0;
  bool overlaps = false;  ///< it may start before the kernel before it has ended
};

/// An argument as a Python compiler specialises on it: a buffer's layout, or a scalar's dtype and value.
struct ArgumentHint {
  Layout layout;
  std::optional<Value> scalar;
  Shape box;  ///< of a tensor map
};

/// One thing to compile.
struct Program {
  std::string compiler;  ///< its kind, as languages() lists them
  std::string file;
  std::string source;
  Names kernels;
  Bindings constants;
  std::string arch;  ///< where the port demands one, such as "sm_90a"
  // Python kernels are compiled for each launch.
  Bindings options;
  std::vector<ArgumentHint> hints;
};

struct Plan {
  std::vector<Program> programs;
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
};

}  // namespace isokern
