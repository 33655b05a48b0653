#include "oracles/gate/draws.hpp"

#include "corpus/pattern/listed_fills.hpp"
#include "corpus/support/hash.hpp"
#include "oracles/gate/regions.hpp"
#include "oracles/kernels/launch.hpp"

namespace isokern {
namespace {

oracle::Change change_for(const Input& input, const Alteration& alteration) {
  oracle::Change change{alteration.edit, alteration.value, alteration.places, alteration.share};
  const Shape shape = drawn_shape(input);
  if (shape.empty()) return change;
  const auto along = shape.end() - 1 - static_cast<int>(alteration.axis % shape.size());
  change.line_length = *along;
  change.line_stride = numel({along + 1, shape.end()});
  return change;
}

/// All but its pointers.
oracle::FillArgs fill_args(const Reference& reference, size_t place, const Draw& draw) {
  const Input& input = reference.graph.inputs[place];
  const int given = reference.graph.signature.inputs[place].buffer;
  Shape shape = input.layout.shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (input.layout.strides[d] == 0) shape[d] = std::min<int64_t>(shape[d], 1);
  }
  const bool decides_work = !input.is_continuous() || reference.uses.deciding.contains(given);
  const auto altered = draw.alterations.find(place);
  return {.generator = input.fill.kind,
          .a = input.fill.a,
          .b = input.fill.b,
          .change = altered == draw.alterations.end() ? oracle::Change{} : change_for(input, altered->second),
          .inputs = draw.kind,
          .seed = hash_number(fmt::format("{} {}", decides_work ? draw.work_seed : draw.seed, input.name)),
          .places_seed = hash_number(std::to_string(draw.seed)),
          .walk = make_walk(shape, {input.layout.strides}),
          .type = input.layout.dtype};
}

template <typename Args>
void point_at_input(Packed<Args>& args, oracle::FillArgs& fill, const Reference& reference, size_t place) {
  const View& view = reference.graph.signature.inputs[place];
  args.point(fill.data, reference.originals[view.buffer], view.layout.offset_bytes());
  args.point(fill.notes, reference.notes);
}

Launch fill_launch(const Reference& reference, size_t place, const Draw& draw) {
  Packed<oracle::FillArgs> args;
  *args = fill_args(reference, place, draw);
  point_at_input(args, *args, reference, place);
  const bool offsets = args->generator == Generator::row_offsets;
  return oracle_launch(offsets ? "isokern_row_offsets" : "isokern_fill", args.argument(),
                       offsets ? 1 : args->walk.count, reference.target);
}

void add_listed_launches(const Reference& reference, size_t place, const Draw& draw, Plan& plan) {
  const Input& input = reference.graph.inputs[place];
  const oracle::FillArgs fill = fill_args(reference, place, draw);
  const std::vector<double> values = listed_values(input, fill.seed);
  const int64_t count = std::ssize(values);
  const int64_t period = fill.change.edit == oracle::Edit::like_first ? input.layout.shape.back() : count;
  for (int64_t first = 0; first < count; first += oracle::ListedArgs::kMost) {
    Packed<oracle::ListedArgs> args;
    args->fill = fill;
    args->first = first;
    args->count = std::min<int64_t>(oracle::ListedArgs::kMost, count - first);
    for (int64_t i = 0; i < args->count; ++i) args->values[i] = values[(first + i) % period];
    point_at_input(args, args->fill, reference, place);
    plan.launches.push_back(
        oracle_launch("isokern_fill_listed", args.argument(), args->count, reference.target));
  }
}

}  // namespace

Draw Examples::draw() const {
  // Nothing is known of them, so they may well be all alike, as an edge draw's are.
  return {.kind = have_nan ? oracle::Inputs::nans : oracle::Inputs::edges, .description = "on the examples"};
}

uint64_t fixed_work_seed(const Graph& graph) { return hash_number(graph.pattern + '/' + graph.point.name); }

Shape drawn_shape(const Input& input) {
  Shape shape;
  for (int d = 0; d < input.layout.rank(); ++d) {
    if (input.layout.shape[d] != 1 && input.layout.strides[d] != 0) shape.push_back(input.layout.shape[d]);
  }
  return shape;
}

Plan fill_plan(const Reference& reference, const Draw& draw, const Names& held) {
  Plan plan{.buffers = reference.plan.buffers,
            .launches = {zero_launch(reference.notes, sizeof(oracle::Notes))}};
  // The gaps of a strided input are NaN, so that reading them shows.
  std::vector<Region> gaps;
  for (const View& view : reference.graph.signature.inputs) {
    if (contains(held, view.name)) continue;
    const int64_t bytes = plan.buffers[view.buffer].bytes;
    if (!is_row_major(view.layout) || bytes_of(view.layout.dtype, numel(view.layout.shape)) < bytes) {
      gaps.push_back({reference.originals[view.buffer], 0, bytes, kPoisons[0]});
    }
  }
  paint(plan, gaps, reference.target);
  for (size_t i = 0; i < reference.graph.inputs.size(); ++i) {
    if (contains(held, reference.graph.inputs[i].name)) continue;
    if (reference.graph.inputs[i].fill.is_listed()) {
      add_listed_launches(reference, i, draw, plan);
    } else {
      plan.launches.push_back(fill_launch(reference, i, draw));
    }
  }
  return plan;
}

bool is_undefined(const oracle::Notes& notes) {
  return notes.undefined != 0 || notes.bad_index_line != 0 || notes.huge_integer_line != 0;
}

void refuse_faulty_reference(const oracle::Notes& notes, const Graph& graph) {
  const auto refuse = [&](int line, const char* cause) {
    if (line > 0) at_point(graph.where(line - 1), graph.point, [&] { fail("{}", cause); });
  };
  refuse(notes.bad_index_line, "an index is out of range; give its input a fill such as index(n)");
  refuse(notes.huge_integer_line, "an integer exceeds 2^53, which the f64 reference cannot hold exactly");
}

}  // namespace isokern
