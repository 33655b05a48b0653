#pragma once

#include "corpus/graph/primitives.hpp"
#include "corpus/graph/tensor.hpp"
#include "corpus/language/call.hpp"
#include "corpus/pattern/inputs.hpp"
#include "corpus/plan/plan.hpp"

// What a pattern computes at one point, as plain data. It knows no device, and everything that needs to know
// what the reference does reads it.
namespace isokern {

/// How a maximum, or its position, is picked.
struct Picking {
  double sign = 1;  ///< -1 makes it a minimum
  NanChoice nan_choice = NanChoice::first;
  bool only_shifts = false;  ///< it is only taken off before an exponential, so any large element would do
};

/// The dimensions that a node's indices run over.
struct Indexing {
  Shape sizes;
  Shape strides;
  bool wraps = false;  ///< whether a negative index counts from the end
};

// The primitives. Views are none of them: they are the layouts of a node's tensors.
namespace step {

/// Element by element. The operands have the result's shape, and PyTorch would first convert them to
/// `common`.
struct Map {
  Op op = Op::identity;
  DType common = DType::f32;
};

/// Over the dimensions in which the result has size 1.
struct Reduce {
  Reduction reduction = Reduction::sum;
  Picking picking;

  bool picks() const { return reduction == Reduction::extreme || reduction == Reduction::position; }
};

/// A cumulative sum.
struct Scan {
  int dim = 0;
};

/// The greatest along a dimension, in order. The results are their values and their positions.
struct Top {
  int dim = 0;
  double sign = 1;  ///< -1 gives the least
};

/// A stable sort. The results are the values and their positions.
struct Sort {
  int dim = 0;
  double sign = 1;  ///< 1 puts the greatest first, and -1 the least
};

/// The operands are the source, with stride 0 where the indices choose, and then the indices.
struct Gather {
  Indexing indexing;
};

/// The operands are the values and then the indices. The result has stride 0 where the indices choose, and
/// its other elements stay as an earlier node left them.
struct Scatter {
  Indexing indexing;
  bool accumulate = false;
};

/// Where each element of the second operand belongs in the first, which is sorted.
struct Search {
  bool right = false;
};

/// [..., M, K] times [..., K, N], with the leading dimensions broadcast.
struct Product {
  Precision precision = Precision::full;
};

/// [M, K] times one of [G, K, N] for each row. The third operand says which; a row with none is not computed.
struct GroupedProduct {
  Precision precision = Precision::full;
};

/// Sums the products over the last `dims` dimensions of both operands. The others broadcast.
struct Contraction {
  int dims = 1;
  Precision precision = Precision::full;
};

/// Solves along the last dimension. The operands are the lower, main and upper diagonals, and the right side.
struct Tridiagonal {};

}  // namespace step

using Step =
    std::variant<step::Map, step::Reduce, step::Scan, step::Top, step::Sort, step::Gather, step::Scatter,
                 step::Search, step::Product, step::GroupedProduct, step::Contraction, step::Tridiagonal>;

struct Node {
  Step step;
  Tensors operands;
  Tensors results;
  int line = 0;  ///< the index of its line in the reference
  int call = 0;  ///< the index of the operator call that it is a part of
};

/// Memory that tensors are views of. Several nodes may write it, as for cat(), but all before any reads it:
/// an update in place makes a new storage.
struct Storage {
  DType dtype = DType::f32;
  int64_t elements = 0;
  bool is_input = false;
  std::string name;  ///< the first that a line of the reference gives to a view of it, if any
};

/// A call of an ATen operator, as the reference makes it. Among its values, Handle `i` is input `i`, and each
/// later Handle is in the result of an earlier call.
struct OperatorCall {
  Call call;
  Value result;  ///< a Handle, or a list of them
  int line = 0;
  DType dtype = DType::f32;  ///< of the result, or of the first
};

struct Graph {
  std::string pattern;
  Point point;
  std::vector<int> file_lines;  ///< of the reference's lines, in the point's file

  std::vector<Input> inputs;
  Signature signature;
  std::vector<Storage> storages;  ///< the inputs' come first, with the numbers of their buffers
  std::vector<Node> nodes;
  Tensors outputs;  ///< the right answer for each of the signature's
  /// What the pattern states, where a port need not touch all of its tensors, or take all of the steps.
  std::optional<int64_t> bytes_read;
  std::optional<int64_t> bytes_written;
  std::optional<int64_t> flops;

  std::vector<OperatorCall> calls;
  List returned;  ///< the Handles of the outputs that the pattern names

  Location where(size_t line) const { return {point.where.file, file_lines.at(line)}; }
  bool is_input(const Tensor& tensor) const {
    return tensor.storage >= 0 && storages[tensor.storage].is_input;
  }
  /// Whether it is the whole of its storage, in the order of memory.
  bool fills_its_storage(const Tensor& tensor) const {
    return tensor.storage >= 0 && is_row_major(tensor.layout) &&
           numel(tensor.shape()) == storages[tensor.storage].elements;
  }
};

/// Throws an Error that names the line of pattern.json at fault. `named` receives the inputs, and each name
/// that a line gives to a tensor.
Graph trace_graph(const Pattern& pattern, const Point& point, std::map<std::string, Tensor>* named = nullptr);

}  // namespace isokern
