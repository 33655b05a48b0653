#pragma once

#include "corpus/graph/graph.hpp"
#include "runner/system/archive.hpp"

// A Graph as bytes, with all that the oracles read of it.
namespace isokern {

namespace step {

ISOKERN_MEMBERS(Map, op, common)
ISOKERN_MEMBERS(Reduce, reduction, picking)
ISOKERN_MEMBERS(Scan, dim)
ISOKERN_MEMBERS(Top, dim, sign)
ISOKERN_MEMBERS(Sort, dim, sign)
ISOKERN_MEMBERS(Gather, indexing)
ISOKERN_MEMBERS(Scatter, indexing, accumulate)
ISOKERN_MEMBERS(Search, right)
ISOKERN_MEMBERS(Product, precision)
ISOKERN_MEMBERS(GroupedProduct, precision)
ISOKERN_MEMBERS(Contraction, dims, precision)

template <typename Archive>
void serialize(Archive& /*archive*/, Tridiagonal& /*step*/) {}

}  // namespace step

ISOKERN_MEMBERS(Picking, sign, nan_choice, only_shifts)
ISOKERN_MEMBERS(Indexing, sizes, strides, wraps)
ISOKERN_MEMBERS(Layout, dtype, shape, strides, offset)
ISOKERN_MEMBERS(Tensor, storage, layout, number, is_repeated)
ISOKERN_MEMBERS(Node, step, operands, results, line, call)
ISOKERN_MEMBERS(Storage, dtype, elements, is_input, name)
ISOKERN_MEMBERS(Fill, kind, a, b, recorded)
ISOKERN_MEMBERS(Input, name, layout, storage, fill, stress, finite)
ISOKERN_MEMBERS(Buffer, name, role, bytes, updated, lies_in)
ISOKERN_MEMBERS(View, name, buffer, layout)
ISOKERN_MEMBERS(Signature, buffers, inputs, outputs)
ISOKERN_MEMBERS(Location, file, line)

/// The point's values and the calls have done their work once the graph is traced, or go to Python.
template <typename Archive>
void serialize(Archive& archive, Graph& graph) {
  auto& [pattern, point, file_lines, inputs, signature, storages, nodes, outputs, read, written, flops, calls,
         returned] = graph;
  archive(pattern, point.name, point.where, point.is_check, file_lines, inputs, signature, storages, nodes,
          outputs, read, written, flops);
}

}  // namespace isokern
