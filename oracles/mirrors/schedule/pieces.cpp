#include "oracles/mirrors/schedule/pieces.hpp"

#include "oracles/mirrors/schedule/footprint.hpp"
#include "oracles/mirrors/schedule/frame.hpp"
#include "oracles/mirrors/schedule/inlining.hpp"

namespace isokern::mirror {
namespace {

constexpr size_t kMostPieces = 8;
/// Anything shorter is a border, which a mask serves better.
constexpr int64_t kShortestPiece = 4;
/// With fewer masked loads, the branches cost next to nothing.
constexpr int kFewestMaskedLoads = 3;

std::vector<Access> loads_of(const Dataflow& flow, const Tensor& whole, const Frame& frame) {
  Operations list;
  const Ref value = Inliner(flow, list).element(whole, frame.coordinates).ref;
  return accesses_of(list.items, {{.value = value}});
}

/// Where along this coordinate the loads' masks change. Empty if few do.
std::set<int64_t> cuts_along(const Index& coordinate, const std::vector<Access>& loads) {
  std::set<int64_t> cuts;
  int masked = 0;
  for (const Access& load : loads) {
    bool is_masked = false;
    for (const Condition& condition : load.guard) {
      const Index shift = condition.index - coordinate;
      if (shift.is_constant()) cuts.insert(condition.bound - shift.constant);
      is_masked |= shift.is_constant();
    }
    masked += is_masked ? 1 : 0;
  }
  return masked >= kFewestMaskedLoads ? cuts : std::set<int64_t>{};
}

std::vector<Layout> pieces_of(const Dataflow& flow, const Duty& duty) {
  const auto is_joined = [&](int storage) { return flow.states[storage].writers.size() > 1; };
  if (!is_joined(duty.storage) && std::ranges::none_of(flow.needed_by({duty}), is_joined)) return {};
  const Tensor whole{duty.storage, flow.whole_layout(duty.storage)};
  const Frame frame = frame_of(whole.shape());
  const std::vector<Access> loads = loads_of(flow, whole, frame);
  for (int d = 0; d < whole.rank(); ++d) {
    std::set<int64_t> ends =
        whole.size(d) > 1 ? cuts_along(frame.coordinates[d], loads) : std::set<int64_t>{};
    std::erase_if(ends, [&](int64_t end) { return end <= 0 || end >= whole.size(d); });
    ends.insert(whole.size(d));
    std::vector<Layout> pieces;
    int64_t start = 0;
    for (const int64_t end : ends) {
      pieces.push_back(narrow(whole, d, start, end - start).layout);
      start = end;
    }
    const auto is_long = [&](const Layout& piece) {
      return piece.shape[d] >= kShortestPiece &&
             bytes_of(piece.dtype, piece.shape[d] * piece.strides[d]) >= kSectorBytes;
    };
    if (pieces.size() > 1 && pieces.size() <= kMostPieces && std::ranges::all_of(pieces, is_long))
      return pieces;
  }
  return {};
}

}  // namespace

void cut_outputs_into_pieces(Dataflow& flow) {
  std::vector<Duty> duties;
  for (const Duty& duty : flow.pending) {
    const bool may_cut = duty.kind == Duty::Kind::fill && !duty.piece && !duty.makes &&
                         flow.memories[duty.memory].role == Role::output && !flow.is_copy(duty) &&
                         flow.is_ready(duty);
    const std::vector<Layout> pieces = may_cut ? pieces_of(flow, duty) : std::vector<Layout>{};
    if (pieces.empty()) duties.push_back(duty);
    for (const Layout& piece : pieces) duties.emplace_back(duty).piece = piece;
  }
  flow.pending = std::move(duties);
}

}  // namespace isokern::mirror
