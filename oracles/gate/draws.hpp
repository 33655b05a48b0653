#pragma once

#include "oracles/kernels/abi.hpp"
#include "oracles/reference/reference.hpp"

// Drawing a point's inputs, and what computing the reference on them showed.
namespace isokern {

/// How one input departs from its fill.
struct Alteration {
  oracle::Edit edit = oracle::Edit::none;
  double value = 0;
  oracle::Places places = oracle::Places::all;
  double share = 0;
  /// The dimension that lines run along, counted from the last, and without those of size 1.
  size_t axis = 0;
};

struct Draw {
  uint64_t seed = 0;
  uint64_t work_seed = 0;  ///< for the inputs that may decide how much work there is
  oracle::Inputs kind = oracle::Inputs::plain;
  std::map<size_t, Alteration> alterations;  ///< by the input's place in the pattern
  std::string description;                   ///< such as "with rows of zeros"
  std::string cure;                          ///< for a port that fails only here
};

/// Values that a user has given for a point's inputs. They are one more draw.
struct Examples {
  std::map<std::string, std::string> files;  ///< by the input's name; each holds the bytes of its buffer
  Names held;                                ///< the inputs that have these values in every draw
  bool have_nan = false;

  Draw draw() const;
};

/// The work seed of timed runs, which is the same in every sweep.
uint64_t fixed_work_seed(const Graph& graph);

/// The shape over which an input's values differ, without its dimensions of size 1.
Shape drawn_shape(const Input& input);

/// Fills the originals of the inputs that are not `held`, and clears the notes.
Plan fill_plan(const Reference& reference, const Draw& draw, const Names& held = {});

/// Whether the notes show that the pattern has no meaning on these inputs: an index has left its tensor, say.
bool is_undefined(const oracle::Notes& notes);

/// Throws if the notes show that the reference cannot be computed on the pattern's own fills.
void refuse_faulty_reference(const oracle::Notes& notes, const Graph& graph);

}  // namespace isokern
