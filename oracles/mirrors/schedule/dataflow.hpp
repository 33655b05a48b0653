#pragma once

#include <functional>
#include <set>

#include "corpus/graph/trace.hpp"

// The state of a graph while it is cut into kernels: what lies in memory already, and what is left to do.
namespace isokern::mirror {

/// A buffer of the pattern's, or a work buffer.
struct Memory {
  std::string name;
  DType dtype = DType::f32;
  int64_t elements = 0;
  Role role = Role::scratch;
};

/// What some kernel must do. All other nodes are computed wherever their results are read, each time anew.
struct Duty {
  enum class Kind { fill, reduce, scan, scatter };

  Kind kind = Kind::fill;
  int storage = 0;              ///< that it computes
  int memory = -1;              ///< that a fill or a scatter writes
  int node = -1;                ///< of all but a fill
  bool makes = false;           ///< of a fill: it is the one that computes a storage which is set apart
  std::optional<Layout> piece;  ///< of a fill that writes only a part of its storage

  bool operator==(const Duty&) const = default;
};

struct StorageState {
  std::vector<int> writers;  ///< nodes, in their order
  std::vector<int> readers;
  int home = -1;         ///< the memory that holds it, once a kernel has written it there
  bool apart = false;    ///< only its duty computes it, and its readers wait for that
  bool rounded = false;  ///< all its readers get it in its own dtype's precision, so that they agree
  int start = -1;        ///< of a scatter's result: the storage that has its values before the scatter
};

/// What a schedule must do with some storages from its start, and finds out only on the way.
struct Lessons {
  std::set<int> set_apart;  ///< each would be computed many times over for one element
  std::set<int> rounded;    ///< each is stored for later kernels, and those before must see the same values
  std::set<int>
      turned;  ///< nodes: reductions whose kernels' other accesses run the other way than their terms
};

/// The schedule is to be begun again, with this in mind.
struct Lesson : std::exception {
  explicit Lesson(Lessons what) : learnt(std::move(what)) {}
  Lessons learnt;
};

class Dataflow {
 public:
  /// Throws an Error that names a node which no schedule covers.
  Dataflow(const Graph& graph, const Lessons& lessons);

  const Graph& graph() const { return trace.graph; }
  const Node& node(int number) const { return graph().nodes[number]; }
  const Storage& storage(int number) const { return graph().storages[number]; }
  /// The node that alone writes the tensor, and writes just what it views; else null.
  const Node* sole_writer(const Tensor& tensor) const;
  /// A layout that has every element of the storage once.
  Layout whole_layout(int storage) const;

  int add_scratch(int storage, DType dtype);
  /// Adds a storage that lies in a work buffer of its own.
  int add_stored(const Layout& layout, const std::string& name);
  /// Takes in the nodes that were added to the trace since `first`.
  void adopt_nodes(size_t first);
  /// Has a work buffer filled with the storage, for its readers to wait for.
  void put_apart(int storage);

  /// Whether it only moves a storage that another duty computes.
  bool is_copy(const Duty& duty) const;
  /// Every storage that these duties read, directly or through nodes that are computed on the way.
  std::set<int> needed_by(const std::vector<Duty>& duties) const;
  /// What the pending duties will read from memory, with no storage counted for more than `most_elements`.
  int64_t bytes_to_read(int64_t most_elements) const;
  /// Whether all that it waits for lies in memory.
  bool is_ready(const Duty& duty) const;

  Trace trace;
  std::vector<StorageState> states;  ///< of each storage
  std::vector<Memory> memories;      ///< the signature's buffers come first
  std::vector<Duty> pending;
  std::set<int> turned;  ///< as the lessons have it
  int given_nodes = 0;   ///< those after them finish split reductions

 private:
  void add_outputs();
  void add_scatter(int node);
  int original_of(int storage) const;
  void visit_operands(const Duty& duty, const std::function<bool(int storage)>& enters) const;

  std::map<int, int> outputs_;  ///< the storage that each buffer must end with
};

/// Whether each reader of a reduction simply adds up its few terms itself, as for a pooling window.
bool is_unrolled(const Node& node);

/// A scatter with no indices as pieces that each write an element at most once: pairs of its result and its
/// values. Empty for any other scatter, and if the pieces would be many.
std::vector<std::pair<Tensor, Tensor>> pieces_of_spread(const Node& node);

/// "line 7 (matmul)".
std::string describe(const Graph& graph, const Node& node);

}  // namespace isokern::mirror
