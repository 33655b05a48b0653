#include "oracles/gate/edges.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <limits>

namespace isokern {
namespace {

using oracle::Edit;
using oracle::Inputs;
using oracle::Places;
using Group = std::vector<size_t>;

/// How an input is altered; nothing if the edge does not apply to it.
using Recipe = std::function<std::optional<Alteration>(const Input&)>;

enum class Turns {
  together,  ///< one draw alters every input
  each,      ///< a draw for each input, since a NaN or a mask in one would hide what becomes of another's
  each_axis  ///< and for each of its dimensions, since any may be the one that is reduced
};

struct Edge {
  const char* description;  ///< {} stands for the inputs' names
  Turns turns;
  Recipe recipe;
  const char* cure;
  Inputs kind = Inputs::edges;
  Edit of_the_others = Edit::none;
};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kScatteredShare = 0.25;

Recipe always(Edit edit, double value = 0, Places places = Places::all) {
  return [=](const Input&) { return Alteration{edit, value, places, kScatteredShare}; };
}

Recipe not_finite(double value, Places places) {
  return [=](const Input& input) {
    const bool can_hold = !input.finite && (std::isnan(value) || info(input.layout.dtype).has_infinity);
    return can_hold ? always(Edit::set, value, places)(input) : std::nullopt;
  };
}

Recipe least(Places places) {
  return
      [=](const Input& input) { return always(Edit::set, info(input.layout.dtype).lowest, places)(input); };
}

std::optional<Alteration> vast_rows(const Input& input) {
  constexpr double kVastest = 1e13;
  if (info(input.layout.dtype).highest < kVastest) return std::nullopt;
  return Alteration{Edit::vast_row};
}

/// Onto a grid of a power of two, which leaves a handful of values and ties among the greatest of them.
std::optional<Alteration> few_values(const Input& input) {
  const Fill& fill = input.fill;
  const double spread = fill.kind == Generator::normal    ? fill.b
                        : fill.kind == Generator::uniform ? (fill.b - fill.a) / 2
                                                          : 0;
  if (!(spread > 0)) return std::nullopt;
  return Alteration{Edit::coarse, std::exp2(std::floor(std::log2(spread)))};
}

constexpr const char* kOfLarge = "subtract the maximum before an exponential";
constexpr const char* kOfVast = "subtract the maximum before scaling, as in exp2((x - top) * log2e)";
constexpr const char* kOfLeast =
    "start a maximum from -inf, and subtract it before scaling, as in exp2((x - top) * log2e)";

/// The cures for large inputs are those of a softmax. Where the graph has no part of one, they would mislead.
const char* cure_for(const Edge& edge, const Graph& graph) {
  const auto is_of_a_softmax = [](const Node& node) {
    const auto* map = std::get_if<step::Map>(&node.step);
    const auto* reduce = std::get_if<step::Reduce>(&node.step);
    return (reduce && reduce->picks()) || std::holds_alternative<step::Top>(node.step) ||
           (map && contains(std::array{Op::exp, Op::exp2, Op::expm1, Op::tanh, Op::sigmoid}, map->op));
  };
  const bool would_mislead = contains(std::array{kOfLarge, kOfVast, kOfLeast}, edge.cure) &&
                             std::ranges::none_of(graph.nodes, is_of_a_softmax);
  return would_mislead
             ? "keep sums and intermediate results in the precision and range that the reference declares"
             : edge.cure;
}

const std::vector<Edge>& float_edges() {
  using enum Turns;
  constexpr const char* kFromMinusInfinity = "start a maximum from -inf, or from the first element";
  constexpr const char* kOfZeros =
      "keep the reference's epsilon or clamp, so that nothing is divided by zero";
  constexpr const char* kOfEquals = "take the first of equal elements, and let no variance go below zero";
  constexpr const char* kOfMinusInfinity =
      "where a running maximum is still -inf, do not subtract it; select, and do not multiply by zero";
  constexpr const char* kOfNan =
      "fmaxf, fminf, tl.maximum and comparisons drop NaN; use a maximum that keeps it, or test x != x";
  static const std::vector<Edge> kEdges{
      {"inputs times 30", together, always(Edit::scale, 30), kOfLarge, Inputs::moved},
      {"inputs times 0.001", together, always(Edit::scale, 0.001), "use the reference's epsilon",
       Inputs::moved},
      {"inputs plus 1000", together, always(Edit::shift, 1000),
       "take a variance about the mean, and subtract the maximum before an exponential", Inputs::moved},
      {"negative inputs", together, always(Edit::negative), kFromMinusInfinity},
      {"{} far below zero", each, always(Edit::shift, -1000), kFromMinusInfinity, Inputs::edges,
       Edit::positive},
      {"inputs of zeros", together, always(Edit::set, 0), kOfZeros},
      {"{} all zeros", each, always(Edit::set, 0), kOfZeros},
      {"rows of zeros", together, always(Edit::set, 0, Places::every_other_line), kOfZeros},
      {"inputs of one value", together, always(Edit::like_first), kOfEquals},
      {"rows of one value", together, always(Edit::like_row), kOfEquals},
      {"exact ties", together, few_values, "take the first of equal elements, and tell > from >="},
      {"exact halves in {}", each, always(Edit::few_bits),
       "round halves to even, as rintf does and roundf does not", Inputs::edges, Edit::power_of_two},
      {"rows of {} near -1e10", each, vast_rows, kOfVast},
      {"-inf scattered in {}", each, not_finite(-kInfinity, Places::scattered), kOfMinusInfinity},
      {"-inf at the start of rows of {}, or filling them", each_axis,
       not_finite(-kInfinity, Places::line_starts), kOfMinusInfinity},
      {"{} all -inf", each, not_finite(-kInfinity, Places::all), kFromMinusInfinity},
      {"the least value scattered in {}", each, least(Places::scattered), kOfLeast},
      {"the least value at the start of rows of {}, or filling them", each_axis, least(Places::line_starts),
       kOfLeast},
      {"the least value throughout {}", each, least(Places::all), kOfLeast},
      {"an infinity in each row of {}", each, not_finite(kInfinity, Places::one_per_line),
       "start a minimum from inf; select, and do not multiply by zero"},
      {"a NaN in each row of {}", each, not_finite(kNan, Places::one_per_line), kOfNan, Inputs::nans},
      {"NaN scattered in {}", each, not_finite(kNan, Places::scattered),
       "a maximum keeps NaN; argmax takes the first of several, and max-pooling the last", Inputs::nans}};
  return kEdges;
}

/// The least and the greatest that a fill of whole numbers draws, where it may draw any between, any number
/// of times.
std::optional<std::pair<double, double>> valid_range(const Input& input) {
  const Fill& fill = input.fill;
  if (fill.kind == Generator::index) return {{0, fill.a - 1}};
  if (fill.kind == Generator::lengths) return {{1, fill.a}};
  if (fill.kind == Generator::bernoulli) return {{0, 1}};
  if (fill.kind != Generator::uniform) return std::nullopt;
  return {{std::floor(fill.a), std::max(std::floor(fill.a), std::ceil(fill.b) - 1)}};
}

enum class End { first, last };

Recipe valid(End end, Places places) {
  return [=](const Input& input) -> std::optional<Alteration> {
    const auto range = valid_range(input);
    if (!range) return std::nullopt;
    return always(Edit::set, end == End::first ? range->first : range->second, places)(input);
  };
}

/// For whole numbers that are measurements, such as quantised ones.
Recipe if_signed(Edit edit, Places places) {
  return [=](const Input& input) -> std::optional<Alteration> {
    const auto range = valid_range(input);
    const bool any_sign =
        range ? range->first < 0 && range->second >= 0 : input.fill.kind == Generator::normal;
    const double lowest = range ? range->first : info(input.layout.dtype).lowest;
    if (!any_sign || lowest == 0) return std::nullopt;
    return Alteration{edit, edit == Edit::negative ? lowest : 0, places};
  };
}

std::optional<Alteration> distinct_ends(const Input& input) {
  if (input.fill.kind != Generator::distinct) return std::nullopt;
  return Alteration{Edit::ends_of_distinct};
}

std::optional<Alteration> one_route(const Input& input) {
  if (input.fill.kind != Generator::routes) return std::nullopt;
  return Alteration{Edit::like_first};
}

const std::vector<Edge>& whole_number_edges() {
  using enum Turns;
  constexpr const char* kOfEnds = "see to the bounds, and to values that come many times";
  static const std::vector<Edge> kEdges{
      {"the first valid value throughout {}", each, valid(End::first, Places::all), kOfEnds},
      {"the last valid value throughout {}", each, valid(End::last, Places::all), kOfEnds},
      {"the first valid value at the start of rows of {}, or filling them", together,
       valid(End::first, Places::line_starts), kOfEnds},
      {"the last valid value at the start of rows of {}, or filling them", together,
       valid(End::last, Places::line_starts), kOfEnds},
      {"the first and last valid values in {}", together, distinct_ends, "see to the bounds"},
      {"every row of {} alike", together, one_route, "let one expert take every token, and others none"},
      {"{} negative", together, if_signed(Edit::negative, Places::all),
       "start a maximum from the least value"},
      {"{} all zeros", together, if_signed(Edit::set, Places::all), "let nothing be divided by zero"},
      {"rows of zeros in {}", together, if_signed(Edit::set, Places::every_other_line),
       "let nothing be divided by zero"}};
  return kEdges;
}

Group alterable(const Reference& reference, bool continuous) {
  Group group;
  for (size_t i = 0; i < reference.graph.inputs.size(); ++i) {
    const Input& input = reference.graph.inputs[i];
    const bool matters = std::ranges::any_of(reference.expected, [&](const Expected& output) {
      return output.lineage.inputs.contains(reference.graph.signature.inputs[i].buffer);
    });
    if (matters && input.stress && input.is_continuous() == continuous && numel(input.layout.shape) > 0)
      group.push_back(i);
  }
  return group;
}

/// Each input by itself; of very many, several at a time.
std::vector<Group> turns_of(const Group& inputs) {
  constexpr size_t kMostTurns = 8;
  std::vector<Group> turns(std::min(inputs.size(), kMostTurns));
  for (size_t i = 0; i < inputs.size(); ++i) turns[i % turns.size()].push_back(inputs[i]);
  return turns;
}

/// A transposed convolution with a stride is sums that are then copied to every few places. An honest port
/// may put zeros between its inputs instead, and through those an infinite weight spreads NaN.
bool spreads_sums(const Graph& graph) {
  const auto is_spread = [&](const Node& sums, const Node& next) {
    return std::holds_alternative<step::Contraction>(sums.step) && next.call == sums.call &&
           numel(next.results[0].shape()) < graph.storages[next.results[0].storage].elements;
  };
  return std::ranges::adjacent_find(graph.nodes, is_spread) != graph.nodes.end();
}

void add_draws(const Edge& edge, const Reference& reference, const Group& altered, const Group& all,
               std::vector<Draw>& draws) {
  Draw draw{.kind = edge.kind, .cure = cure_for(edge, reference.graph)};
  Names names;
  size_t axes = 1;
  for (const size_t i : altered) {
    const Input& input = reference.graph.inputs[i];
    const std::optional<Alteration> alteration = edge.recipe(input);
    if (!alteration) continue;
    draw.alterations[i] = *alteration;
    if (std::isinf(alteration->value) && spreads_sums(reference.graph)) draw.kind = Inputs::nans;
    names.push_back(input.name);
    if (edge.turns == Turns::each_axis) axes = std::max(axes, drawn_shape(input).size());
  }
  if (names.empty()) return;
  draw.description = "with " + fmt::format(fmt::runtime(edge.description), join(names));
  if (edge.of_the_others != Edit::none) {
    for (const size_t i : all) draw.alterations.try_emplace(i, Alteration{edge.of_the_others});
  }
  for (size_t axis = 0; axis < axes; ++axis) {
    for (auto& entry : draw.alterations) entry.second.axis = axis;
    draws.push_back(draw);
  }
}

void add_edges(const std::vector<Edge>& edges, const Reference& reference, const Group& inputs,
               std::vector<Draw>& draws) {
  for (const Edge& edge : edges) {
    for (const Group& altered : edge.turns == Turns::together ? std::vector<Group>{inputs} : turns_of(inputs))
      add_draws(edge, reference, altered, inputs, draws);
  }
}

/// Each value has a draw of its own, since one that leads an index astray voids its draw.
void add_singled_out(const Reference& reference, size_t place, std::vector<Draw>& draws) {
  constexpr size_t kMostValues = 16;
  const Input& input = reference.graph.inputs[place];
  const auto found = reference.uses.singled_out.find(reference.graph.signature.inputs[place].buffer);
  if (found == reference.uses.singled_out.end() || input.fill.kind == Generator::row_offsets) return;
  const DTypeInfo& dtype = info(input.layout.dtype);
  size_t added = 0;
  for (const double value : found->second) {
    const bool fits = value >= dtype.lowest && value <= dtype.highest;
    const bool never_repeats = input.fill.kind == Generator::distinct || input.fill.kind == Generator::routes;
    const bool would_repeat = never_repeats && value >= 0 && value < input.fill.a;
    if (!fits || would_repeat || added++ >= kMostValues) continue;
    draws.push_back({.kind = Inputs::edges,
                     .alterations = {{place, always(Edit::set, value, Places::scattered)(input).value()}},
                     .description = fmt::format("with {} in {}", value, input.name),
                     .cure = "the reference singles this value out, and so must the port"});
  }
}

}  // namespace

std::vector<Draw> edge_draws(const Reference& reference) {
  std::vector<Draw> draws;
  for (const bool continuous : {true, false}) {
    const Group inputs = alterable(reference, continuous);
    add_edges(continuous ? float_edges() : whole_number_edges(), reference, inputs, draws);
    for (const size_t place : inputs) add_singled_out(reference, place, draws);
  }
  return draws;
}

std::vector<size_t> alterable_floats(const Reference& reference) { return alterable(reference, true); }

}  // namespace isokern
