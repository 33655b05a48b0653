#pragma once

#include "oracles/kernels/launch.hpp"
#include "oracles/reference/lineage.hpp"

// From a graph's nodes to launches of the oracles' kernels.
namespace isokern {

/// What a tensor that is no input is kept as.
enum class Keeping {
  cells,    ///< f64 values with their allowances, for the reference
  elements  ///< of its own dtype, for the `generic` series
};

/// A Plan as it grows, node by node. Its first buffers are the graph's storages, under the same numbers.
class Lowering {
 public:
  /// Lowers every node.
  Lowering(const Graph& source, const Lineages& known, const Target& device, Keeping kept_as);

  /// A buffer with no name may share its memory with others.
  int add_buffer(int64_t bytes, std::string name = "");
  int64_t bytes_for(DType dtype, int64_t elements) const;

  bool holds_cells(const Tensor& tensor) const;
  /// The rounding that reading a tensor must add: its cells leave out that of a declared f16 or bf16.
  std::optional<DType> pending_rounding(const Tensor& source) const;

  /// Points an operand at a tensor. `rounding` is a dtype that a port may have rounded it to.
  template <typename T>
  void bind(Packed<T>& args, oracle::Operand& operand, const Tensor& source, std::optional<DType> rounding) {
    operand = describe(source, rounding);
    if (source.storage >= 0) args.point(operand.data, source.storage, offset_bytes(source));
  }

  template <typename T>
  void bind(Packed<T>& args, oracle::Operand& operand, const Tensor& source) {
    bind(args, operand, source, pending_rounding(source));
  }

  template <typename T>
  void bind(Packed<T>& args, oracle::Destination& out, const Tensor& result) {
    out = {.type = result.dtype(), .line = line_};
    args.point(out.cells, result.storage, bytes_for(result.dtype(), result.layout.offset));
    args.point(out.notes, notes);
  }

  template <typename T>
  void launch(const char* kernel, const Packed<T>& args, int64_t items) {
    if (items > 0) plan.launches.push_back(oracle_launch(kernel, args.argument(), items, target));
  }

  const Graph& graph;
  const Lineages& lineages;
  const Target& target;
  const Keeping keeping;
  Plan plan;
  int notes = -1;  ///< the buffer

 private:
  int64_t offset_bytes(const Tensor& tensor) const;
  oracle::Operand describe(const Tensor& source, std::optional<DType> rounding) const;

  int line_ = 0;
};

void lower(Lowering& to, const Node& node, const step::Map& map);
void lower(Lowering& to, const Node& node, const step::Reduce& reduce);
void lower(Lowering& to, const Node& node, const step::Gather& gather);
void lower(Lowering& to, const Node& node, const step::Scatter& scatter);
void lower(Lowering& to, const Node& node, const step::Scan& scan);
void lower(Lowering& to, const Node& node, const step::Top& top);
void lower(Lowering& to, const Node& node, const step::Sort& sort);
void lower(Lowering& to, const Node& node, const step::Search& search);
void lower(Lowering& to, const Node& node, const step::Tridiagonal& system);
void lower(Lowering& to, const Node& node, const step::Product& product);
void lower(Lowering& to, const Node& node, const step::GroupedProduct& product);
void lower(Lowering& to, const Node& node, const step::Contraction& contraction);

}  // namespace isokern
