#pragma once

#include <set>

#include "corpus/convert/region.hpp"
#include "corpus/graph/tensor.hpp"
#include "corpus/pattern/pattern.hpp"

// What a region's tensors are at one sample, and what follows from that.
namespace isokern {

/// What converting needs to know of a graph.
struct TracedTensors {
  std::map<std::string, Tensor> named;  ///< the inputs, and each name that a line gives to a tensor
  std::set<int> storages_read;          ///< of inputs
  int64_t bytes_read = 0;               ///< if each input that is read at all is read whole
  int64_t largest = 0;                  ///< the elements of the largest storage
  std::vector<Shape> reduced;           ///< the sizes that each reduction runs over
};

TracedTensors trace_sample(const FxRegion& region, const Sample& sample);

/// The tensors of the lines that can be traced, which may be only the first few.
std::map<std::string, Tensor> trace_as_far_as_possible(const FxRegion& region, const Sample& sample);

/// The tensor that an argument names; null if it is anything else.
const Tensor* tensor_of(const Expr* argument, const TracedTensors& traced);

/// One tensor of indices into one dimension.
struct Lookup {
  int64_t size = 0;
  Names inputs;           ///< whose values are among the indices
  bool computed = false;  ///< so are others than those and 0, which may depend on the size
};

std::vector<Lookup> lookups_of(const FxRegion& region, const TracedTensors& traced);

/// Narrows each index(n) fill to the least dimension that its input indexes. Where no range is known, it
/// becomes just that dimension.
void fit_index_fills(const FxRegion& region, const TracedTensors& traced, Sample& sample);

/// Counts only the parts of an input that are sliced or gathered, where nothing else reads it.
int64_t least_bytes_read(const FxRegion& region, const TracedTensors& traced);

/// The first name that is not what PyTorch found it to be. Nothing if all agree.
std::optional<std::string> first_disagreement(const FxRegion& region, const TracedTensors& traced,
                                              bool inputs_only);

}  // namespace isokern
