#include "corpus/convert/small_check.hpp"

#include <numeric>
#include <ranges>
#include <utility>

#include "corpus/convert/size_relations.hpp"

namespace isokern {
namespace {

using Changes = std::map<int64_t, int64_t>;

constexpr int64_t kAimedElements = 1 << 14;
constexpr int64_t kMostElements = 1 << 17;
/// Each costs a trace of the whole region.
constexpr size_t kMostTrials = 12;

/// Dense in the same order of dimensions, with a gap and a broadcast wherever the original has one.
Layout resized(const Layout& original, const Shape& shape) {
  if (original.strides == row_major(original.dtype, original.shape).strides && original.offset == 0)
    return row_major(original.dtype, shape);
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int d) { return std::pair(original.strides[d], original.shape[d]); });
  Layout layout{original.dtype, shape, Shape(shape.size(), 0), std::min<int64_t>(original.offset, 8)};
  int64_t dense = 1;
  int64_t original_dense = 1;
  for (const int d : order) {
    if (original.strides[d] == 0) continue;
    layout.strides[d] = dense + (original.strides[d] > original_dense ? 3 : 0);
    dense = layout.strides[d] * shape[d];
    original_dense = original.strides[d] * original.shape[d];
  }
  return layout;
}

Sample changed_sample(Sample sample, const SizeRelations& relations, const Changes& changes) {
  const auto follow = [&](Shape sizes) {
    for (int64_t& size : sizes) size = relations.follow(size, changes);
    return sizes;
  };
  for (Given& given : sample.tensors) {
    given.layout = resized(given.layout, follow(given.layout.shape));
    if (given.fill == "index" || given.fill == "row_offsets")
      given.fill_arguments[0] = {relations.follow(given.fill_arguments[0].as_int(), changes)};
  }
  for (auto& [name, value] : sample.values) {
    if (value.is<List>()) value = make_list(follow(value.as_ints()));
    if (value.is<int64_t>()) value = {relations.follow(value.as_int(), changes)};
  }
  return sample;
}

/// A dimension that has shrunk to 1 or to nothing would broadcast, or hide a whole branch.
bool has_same_form(const TracedTensors& small, const TracedTensors& real) {
  const auto form = [](int64_t size) { return std::min<int64_t>(size, 2); };
  return std::ranges::all_of(real.named, [&](const auto& entry) {
    return std::ranges::equal(small.named.at(entry.first).shape(), entry.second.shape(), {}, form, form);
  });
}

class Shrinker {
 public:
  Shrinker(const FxRegion& region, const Sample& point, const TracedTensors& traced)
      : region_(region), point_(point), real_(traced), relations_(region, point, traced), best_(traced) {}

  std::optional<Sample> shrink() {
    const Changes wanted = odd_sizes();
    if (!attempt(wanted)) {
      size_t trials = 0;
      for (auto change = wanted.rbegin(); change != wanted.rend() && trials++ < kMostTrials; ++change)
        attempt(with(change->first, change->second));
    }
    // The largest size goes past two warps, if there is room.
    constexpr int64_t kPastTwoWarps = 67;
    if (!changes_.empty()) {
      const auto [size, small] = *changes_.rbegin();
      if (size > kPastTwoWarps && best_.largest / small * kPastTwoWarps <= kAimedElements)
        attempt(with(size, kPastTwoWarps));
    }
    if (best_.largest > kMostElements) shrink_inputs_alone();
    if (best_.largest > kMostElements) return std::nullopt;
    Sample check = changed_sample(point_, relations_, changes_);
    check.name = "small";
    check.models.clear();
    fit_index_fills(region_, best_, check);
    check.bytes_read = least_bytes_read(region_, best_);
    return check;
  }

 private:
  /// Different for different sizes, so that a port which mixes two up fails, and mostly in the same order.
  Changes odd_sizes() const {
    Changes changes;
    int64_t next = 3;
    for (const int64_t size : relations_.free_sizes()) {
      changes[size] = std::min(size, next);
      next += 2;
    }
    for (const Shape& sizes : real_.reduced) lengthen(sizes, next, changes);
    return changes;
  }

  /// A reduction of a few terms is another kernel than a real one, since each thread can do it alone.
  void lengthen(const Shape& sizes, int64_t& next, Changes& changes) const {
    constexpr int64_t kFewTerms = 8;
    const auto terms = [&](const Changes& changed) {
      int64_t product = 1;
      for (const int64_t size : sizes) product *= relations_.follow(size, changed);
      return product;
    };
    if (numel(sizes) <= kFewTerms || terms(changes) > kFewTerms) return;
    next = std::max(next, kFewTerms + 1);
    for (const auto& [size, small] : changes | std::views::reverse) {
      Changes longer = changes;
      longer[size] = std::min(size, next);
      if (terms(longer) <= kFewTerms) continue;
      changes = std::move(longer);
      next += 2;
      return;
    }
  }

  /// Windows make sizes that no relation foresees, and need room. So each free size of the inputs takes the
  /// least value that works, and the others are whatever then comes out.
  void shrink_inputs_alone() {
    static const Shape kCandidates{3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 16, 17, 24, 32, 48};
    changes_.clear();
    best_ = real_;
    const std::set<int64_t> given = sizes_of_inputs();
    for (const int64_t size : given | std::views::reverse) {
      for (const int64_t small : kCandidates) {
        if (small >= size || attempt(with_results(with(size, small), given))) break;
      }
    }
  }

  /// The free sizes that the inputs have, or that theirs are made of.
  std::set<int64_t> sizes_of_inputs() const {
    std::set<int64_t> sizes;
    for (const int64_t size : relations_.free_sizes()) {
      const auto shows = [&](const Given& given) {
        return std::ranges::any_of(given.layout.shape, [&](int64_t whole) {
          return relations_.follow(whole, {{size, 0}}) != whole;
        });
      };
      if (std::ranges::any_of(point_.tensors, shows)) sizes.insert(size);
    }
    return sizes;
  }

  /// Adds what the other free sizes become, as far as a trace shows, so that the views after them fit.
  Changes with_results(Changes changes, const std::set<int64_t>& given) const {
    const Shape free = relations_.free_sizes();
    std::erase_if(changes, [&](const auto& change) { return !given.contains(change.first); });
    for (size_t known = 0; std::exchange(known, changes.size()) < changes.size();) {
      const Sample sample = changed_sample(point_, relations_, changes);
      for (const auto& [name, tensor] : trace_as_far_as_possible(region_, sample)) {
        const Shape& real = real_.named.at(name).shape();
        for (size_t d = 0; d < std::min(real.size(), tensor.shape().size()); ++d) {
          if (!given.contains(real[d]) && contains(free, real[d]))
            changes.emplace(real[d], tensor.shape()[d]);
        }
      }
    }
    return changes;
  }

  Changes with(int64_t size, int64_t small) const {
    Changes changes = changes_;
    changes[size] = small;
    return changes;
  }

  /// The relations are guesses; the trace is the judge.
  bool attempt(const Changes& changes) {
    try {
      TracedTensors traced = trace_sample(region_, changed_sample(point_, relations_, changes));
      if (!has_same_form(traced, real_)) return false;
      best_ = std::move(traced);
    } catch (const Error&) {
      return false;
    }
    changes_ = changes;
    return true;
  }

  const FxRegion& region_;
  const Sample& point_;
  const TracedTensors& real_;
  SizeRelations relations_;
  Changes changes_;
  TracedTensors best_;
};

}  // namespace

std::optional<Sample> small_check(const FxRegion& region, const Sample& point, const TracedTensors& traced) {
  // How inputs overlap in a shared storage would not survive.
  if (std::ranges::any_of(point.tensors, [](const Given& given) { return given.storage != given.name; }))
    return std::nullopt;
  return Shrinker(region, point, traced).shrink();
}

}  // namespace isokern
