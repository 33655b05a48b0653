#pragma once

#include "corpus/graph/dtype_table.hpp"
#include "corpus/graph/primitives.hpp"

// What the oracles' kernels are given and what they report. Both the C++ compiler and the kernel compilers
// read this file, so it includes no library.
namespace isokern::oracle {

using i64 = long long;
using u64 = unsigned long long;

constexpr int kMaxRank = 10;
constexpr int kMaxOperands = kMaxIndices + 2;
constexpr int kBlockThreads = 256;
/// From this many terms on, a sum is also gated on thinned inputs.
constexpr i64 kLongSum = 1024;

/// One element of the reference. An honest port gives something within `allowance` of `value`, or, where
/// a step such as a comparison could go either way, within `allowance` of `value + jump`.
/// The rounding to a declared f16 or bf16 is not yet in the allowance: whoever reads the cell adds it.
struct alignas(16) Cell {
  double value;
  float signed_allowance;  ///< negative if `rest` is no jump
  /// The bits of the jump; or three shares of the allowance, or a mark, which cell.cuh explains.
  unsigned rest;
};

enum class Holds : unsigned char {
  elements,  ///< of its dtype
  cells,
  number,    ///< `immediate`
  positions  ///< `immediate` plus each element's own offset
};

struct Operand {
  const void* data = nullptr;
  DType type = DType::f32;
  DType rounding = DType::f32;
  double immediate = 0;  ///< of 4-bit elements: 1 if the first lies in the upper half of its byte
  Holds holds = Holds::elements;
  bool rounds = false;         ///< a port may have rounded it to `rounding`
  bool read_once = false;      ///< no element is read twice, so errors that are independent stay so
  bool rounds_apart = false;   ///< and so is the error of `rounding`
  bool whole = false;          ///< any port has whole numbers here
  bool is_extreme = false;     ///< it holds maxima or minima, such as the one that a softmax takes off
  bool order_matters = false;  ///< it comes from sums, so a port may tell two equal elements apart
};

/// A loop over `sizes` in row-major order, with the strides of each operand.
struct Walk {
  i64 count;
  int rank;
  i64 sizes[kMaxRank];
  i64 strides[kMaxOperands][kMaxRank];
};

/// What kind of inputs were drawn. Each is further from the pattern's own fills than the one before.
enum class Inputs : int {
  plain,
  moved,    ///< scaled or shifted, and so perhaps of few distinct values
  thinned,  ///< mostly zeros, so that each term of a long sum counts
  edges,    ///< they test a port's logic and not its precision
  nans
};

/// What the reference's kernels know of a draw, and what went amiss while they ran.
struct Notes {
  Inputs inputs;
  int undefined;          ///< an honest port may do anything on these inputs, even fault
  int bad_index_line;     ///< 1 + the reference line that met an index out of range
  int huge_integer_line;  ///< 1 + the reference line that made an integer which f64 cannot hold
  /// The lines, modulo 64, with a sum so uncertain that a tenth of its terms might not be missed.
  u64 blunt_lines;
};

/// Where a kernel's cells go.
struct Destination {
  Cell* cells;  ///< in the `generic` series, plain elements of `type`
  DType type;   ///< the declared dtype
  int line;
  Notes* notes;
};

/// Operands 0 to 2 of the walk are read, and operand 3 is written.
struct MapArgs {
  Op op;
  Walk walk;
  Operand operands[3];
  Destination out;
};

/// A reduction's running state; reduce.cuh says what the fields hold in each pass.
struct Partial {
  // Without these initialisers, NVRTC 13.0 leaves a member that a list omits undefined in isokern_reduce.
  double a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
};

enum class Pass : int { moments, drift, extreme, rivals, product };

/// One pass over the terms: each output gets `parts` partials.
struct ReduceArgs {
  Pass pass;
  Walk outputs;
  Walk terms;
  Operand in;
  double sign;  ///< -1 turns a maximum into a minimum
  DType type;
  i64 parts;
  bool parts_adjacent;  ///< neighbouring threads share an output, because its terms are neighbours
  bool for_step;        ///< a position is sought
  const Notes* notes;
  const Partial* first_pass;
  Partial* partials;
};

/// Merges each output's `parts` partials into `fewer`.
struct FoldArgs {
  Pass pass;
  i64 outputs, parts, fewer;
  const Partial* in;
  Partial* out;
};

struct FinishArgs {
  Reduction reduction;
  i64 outputs, terms;
  double sign;
  NanChoice nan_choice;
  bool whole_terms;
  const Partial* first_pass;
  const Partial* second_pass;
  Destination out;
};

/// Operand 0 of `lines` is read and operand 1 is written.
struct ScanArgs {
  Walk lines;
  i64 length, in_stride, out_stride;
  Operand in;
  Destination out;
};

/// Operand 0 of `lines` is read, and operand 1 is where both results go.
struct TopArgs {
  Walk lines;
  i64 length, count, in_stride, out_stride;
  double sign;
  Operand in;
  Destination values, positions;
};

/// One element of a line that is being sorted.
struct SortKey {
  double key;
  i64 place;
};

/// Operand 0 of `lines` is read, and operand 1 is where both results go. Each line is sorted three times: by
/// its values, and by the earliest and the latest that an honest port could have of them. The keys of one
/// order lie together, line by line.
struct SortArgs {
  Walk lines;
  i64 length, in_stride, out_stride;
  int orders;  ///< 1 if the values are exact
  i64 run;     ///< the length of the sorted runs in `keys`
  double sign;
  Operand in;
  const SortKey* keys;
  SortKey* merged;
  Destination values, positions;
};

/// The bands are the lower, main and upper diagonals and the right side; the results are row-major.
struct TridiagonalArgs {
  Walk lines;
  i64 length, strides[4];
  Operand bands[4];
  Destination ratios, out;
};

/// Operands 0 and 1 of both walks are the factors; the result is row-major.
struct ProductArgs {
  Walk walk, terms;
  Operand left, right;
  Precision precision;
  Destination out;
};

constexpr int kProductTile = 64;

/// The product's walk is over whole matrices, and its terms have one dimension.
struct TiledProductArgs {
  ProductArgs product;
  i64 sizes[2], strides[2];  ///< of the left factor's rows and the right one's columns
  /// If so, each row has the number of its group, and each group a right factor of its own.
  bool is_grouped;
  i64 groups, group_stride, stride_of_numbers;
  Operand group_numbers;
};

/// A contraction seen as products of matrices, as a convolution's positions and filters are. Operand 2 of the
/// product's walk, which is over whole matrices, is the result.
struct TiledContractionArgs {
  ProductArgs product;
  /// Over the left factor's rows and the right one's columns. Operand 0 is that factor, and 1 the result.
  Walk sides[2];
};
static_assert(sizeof(TiledContractionArgs) <= 4096, "the most that a kernel takes on every GPU");

struct IndexedDimension {
  Operand index;
  i64 size, stride;
};

/// Operand 0 of the walk is the indexed tensor, 1 the plain one, and the rest are the indices.
struct Indexing {
  Walk walk;
  int count;
  bool wraps;  ///< whether a negative index counts from the end
  IndexedDimension dimensions[kMaxIndices];
};

struct GatherArgs {
  Indexing indexing;
  Operand source;
  Destination out;
};

/// What a scatter has collected for one element.
struct Bin {
  double count, sum, squares, allowance, drift;
};

enum class ScatterPass : int { moments, drift, finish };

/// Updates `elements` cells, which hold the tensor that is scattered into.
struct ScatterArgs {
  ScatterPass pass;
  bool accumulate;
  Indexing indexing;
  Operand values;
  i64 elements;
  Bin* bins;
  Destination out;
};

/// Operand 0 of the walk is the values; the result is row-major.
struct SearchArgs {
  Walk walk;
  Operand values, sorted;
  i64 length, stride;
  bool right;
  Destination out;
};

/// What becomes of a drawn value v.
enum class Edit : int {
  none,
  scale,            ///< v times `value`
  shift,            ///< v plus `value`
  set,              ///< `value`
  positive,         ///< |v|
  negative,         ///< -|v|, and for an integer from `value` to -1
  like_first,       ///< the input's first v
  like_row,         ///< its row's first v
  vast_row,         ///< one number for each row, from -1e9 to -1e13
  coarse,           ///< the nearest multiple of `value`
  few_bits,         ///< near v in size, with 1 to 12 significant bits
  power_of_two,     ///< the nearest
  ends_of_distinct  ///< the same distinct values, but that the first and last valid ones are among them
};

/// Which of an input's elements are edited. A line runs along the dimension that `Change` names.
enum class Places : int {
  all,
  every_other_line,
  line_starts,   ///< in turn all of a line but its last element, the whole line, and its first half
  one_per_line,  ///< in turn anywhere, last and first
  scattered      ///< each with the chance `share`
};

struct Change {
  Edit edit = Edit::none;
  double value = 0;
  Places places = Places::all;
  double share = 0;
  i64 line_length = 1;
  i64 line_stride = 1;  ///< in row-major positions
};

struct FillArgs {
  Generator generator;
  double a, b;
  Change change;
  Inputs inputs;
  u64 seed;
  u64 places_seed;  ///< the same for all inputs, so that those of one shape are edited in the same places
  Walk walk;
  void* data;
  DType type;
  Notes* notes;
};

/// A run of values that the host has listed. They travel in the kernel's argument, which holds 4 KB.
struct ListedArgs {
  static constexpr int kMost = 256;
  FillArgs fill;
  i64 first, count;
  double values[kMost];
};
static_assert(sizeof(ListedArgs) <= 4096);

/// Bytes that should repeat `word`, or equal those at `original` where that is given.
struct Region {
  unsigned char* data;
  const unsigned char* original;
  i64 bytes;
  unsigned word;
};

constexpr int kMaxRegions = 16;

struct RegionArgs {
  Region regions[kMaxRegions];
  u64* findings;  ///< one for each region, which regions.cuh explains
};

struct SharedArgs {
  int words;
  unsigned word;
};

/// What the gate found in one output, over the runs on one draw.
struct Tally {
  u64 failed;
  u64 poisoned;  ///< failures that have the poison's bits
  u64 repeated;  ///< positions that a ranking gives twice
  u64 gross;     ///< failures that no lack of precision explains
  u64 worst;     ///< the worst element's margin in the top 24 bits, and the complement of its index
  double margin, max_abs_error;
  double got, expected, tolerance;  ///< at the worst element
  int closed;                       ///< a run has failed, and later ones are no longer counted
  int any_passed;
  u64 passed_checksum;  ///< of the last run that passed
};

constexpr int kIndexBits = 40;

/// What the gate says of spoiled copies of one output, and how large its values are.
struct Survey {
  u64 finite;
  double squares;
  /// As ordered_bits(): some constant passes if the greatest lower bound is at most the least upper bound.
  u64 greatest_lower, least_upper_complement;
  int nonzero, refuses_zeros, refuses_tenth, refuses_zero_last_row, last_row_matters;
};

/// Operand 0 of the walk is the reference, and operand 1 the port's output.
struct GateArgs {
  Walk walk;
  Operand expected, got;
  DType type;
  unsigned poison;
  i64 last_row;
  /// If the output is the positions of a ranking: how many a line has, and how far apart in the walk.
  i64 ranks, rank_stride;
  const Notes* notes;
  u64* checksum;
  Survey* survey;
  Tally* tally;
};

}  // namespace isokern::oracle
