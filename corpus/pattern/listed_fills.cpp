#include "corpus/pattern/listed_fills.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

using Random = std::mt19937_64;

constexpr double kMostSkew = 16;

std::vector<size_t> shuffled_order(size_t count, Random& random) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  return order;
}

/// Evenly spaced shares of the longest, each raised to the skew.
std::vector<double> lengths(const Input& input, Random& random) {
  const auto count = static_cast<size_t>(numel(input.layout.shape));
  std::vector<double> values;
  for (const size_t rank : shuffled_order(count, random)) {
    const double share = static_cast<double>(rank + 1) / static_cast<double>(count);
    values.push_back(std::max(1.0, std::round(input.fill.a * std::pow(share, input.fill.b))));
  }
  return values;
}

/// Each row chooses ranks by Zipf's law, the same under every seed; one that it has already gives way to the
/// next. The seed orders the rows, and says which expert has which rank.
std::vector<double> routes(const Input& input, Random& random) {
  const auto experts = static_cast<size_t>(input.fill.a);
  const auto count = static_cast<size_t>(numel(input.layout.shape));
  if (count == 0) return {};
  const auto per_row = static_cast<size_t>(input.layout.shape.back());
  std::vector<double> popularity;
  for (size_t rank = 1; rank <= experts; ++rank)
    popularity.push_back(std::pow(static_cast<double>(rank), -input.fill.b));
  std::discrete_distribution<size_t> choose(popularity.begin(), popularity.end());
  Random of_ranks(experts);

  const std::vector<size_t> expert_of = shuffled_order(experts, random);
  std::vector<size_t> last_chosen_by(experts, count);
  std::vector<double> values(count);
  for (const size_t row : shuffled_order(count / per_row, random)) {
    for (size_t slot = 0; slot < per_row; ++slot) {
      size_t rank = choose(of_ranks);
      while (last_chosen_by[rank] == row) rank = (rank + 1) % experts;
      last_chosen_by[rank] = row;
      values[row * per_row + slot] = static_cast<double>(expert_of[rank]);
    }
  }
  return values;
}

void require_fit(double value, DType dtype) {
  const DTypeInfo& type = info(dtype);
  const bool in_range = value >= type.lowest && value <= type.highest;
  const bool fits =
      is_floating(dtype) ? in_range || !std::isfinite(value) : in_range && value == std::trunc(value);
  if (!fits) fail("{} does not fit {}", value, type.name);
}

void check_routes(int64_t experts, const Layout& layout) {
  constexpr int64_t kMostPerRow = 256;
  if (experts > limits::kListedElements) fail("routes() takes an n of at most {}", limits::kListedElements);
  if (layout.rank() < 2 || layout.shape.back() > std::min(experts, kMostPerRow)) {
    fail("routes({}) fills rows of at most {} choices, as [tokens, k], not {}", experts,
         std::min(experts, kMostPerRow), shape_text(layout.shape));
  }
}

}  // namespace

void check_listed_fill(const Fill& fill, const Layout& layout) {
  if (numel(layout.shape) > limits::kListedElements)
    fail("this fill takes at most {} elements, not {}", limits::kListedElements, numel(layout.shape));
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.strides[d] == 0 && layout.shape[d] > 1)
      fail("this fill takes no stride of 0; expand in the reference");
  }
  if (fill.recorded) {
    for (const double value : *fill.recorded) require_fit(value, layout.dtype);
    return;
  }
  const int64_t most = Value{fill.a}.as_int();
  if (most < 1) fail("{} is too small for this fill", most);
  if (!(fill.b >= 0 && fill.b <= kMostSkew)) fail("a skew lies from 0 to {}", kMostSkew);
  if (is_floating(layout.dtype)) fail("this fill is for integers, not {}", info(layout.dtype).name);
  require_fit(fill.kind == Generator::routes ? fill.a - 1 : fill.a, layout.dtype);
  if (fill.kind == Generator::routes) check_routes(most, layout);
}

std::vector<double> listed_values(const Input& input, uint64_t seed) {
  if (input.fill.recorded) return *input.fill.recorded;
  Random random(seed);
  return input.fill.kind == Generator::routes ? routes(input, random) : lengths(input, random);
}

NameScope bytes_scope(const std::vector<Input>& inputs, const Point& point) {
  NameScope scope{.names = point.values, .functions = {"total", "count_distinct"}};
  for (size_t i = 0; i < inputs.size(); ++i) scope.names[inputs[i].name] = {Handle{i}};
  scope.call = [&inputs, functions = scope.functions](const Call& call) -> std::optional<Value> {
    if (!contains(functions, call.name)) return std::nullopt;
    if (call.values.size() != 1) fail("{}() takes one input", call.name);
    const Input& input = inputs[call.values[0].as_handle()];
    if (!input.fill.is_listed() || is_floating(input.layout.dtype))
      fail("{}() takes integers that lengths(), routes() or file() fills, and '{}' is not so", call.name,
           input.name);
    if (call.name == "total" && input.fill.kind == Generator::routes)
      fail("the total of routes() changes with the seed");
    const std::vector<double> values = listed_values(input, 0);
    if (call.name == "total") return Value{std::accumulate(values.begin(), values.end(), 0.0)};
    return Value{static_cast<int64_t>(std::set(values.begin(), values.end()).size())};
  };
  return scope;
}

}  // namespace isokern
