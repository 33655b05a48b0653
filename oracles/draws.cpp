#include "oracles/draws.hpp"

#include "corpus/support/hash.hpp"
#include "oracles/regions.hpp"
#include "oracles/tier0_launch.hpp"

namespace isokern {
namespace {

static_assert(static_cast<int>(Fill::Kind::row_offsets) == static_cast<int>(tier0::Generator::row_offsets));

Launch fill_launch(const Reference& reference, const Input& input, int buffer, const Draw& draw) {
  Shape shape = input.layout.shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (input.layout.strides[d] == 0) shape[d] = std::min<int64_t>(shape[d], 1);
  }
  const Stress stress = input.stress ? draw.stress : kPlain;
  const uint64_t seed = input.fill.is_index() ? draw.index_seed : draw.seed;
  Packed<tier0::FillArgs> args;
  *args = {static_cast<tier0::Generator>(input.fill.kind),
           input.fill.a,
           input.fill.b,
           stress.scale,
           stress.shift,
           hash_number(fmt::format("{} {}", seed, input.name)),
           make_walk(shape, {input.layout.strides})};
  args->type = kernel_type(input.layout.dtype);
  args.point(args->data, buffer, input.layout.offset_bytes());
  args.point(args->notes, reference.notes);
  const bool offsets = input.fill.kind == Fill::Kind::row_offsets;
  return tier0_launch(offsets ? "isokern_row_offsets" : "isokern_fill", args.argument(),
                      offsets ? 1 : args->walk.count, reference.target);
}

}  // namespace

uint64_t fixed_index_seed(const Pattern& pattern, const Point& point) {
  return hash_number(pattern.name + '/' + point.name);
}

Plan fill_plan(const Reference& reference, const Draw& draw) {
  Plan plan{.buffers = reference.plan.buffers,
            .launches = {zero_launch(reference.notes, sizeof(tier0::Notes))}};
  // The gaps of a strided input are NaN, so that reading them shows.
  std::vector<Region> gaps;
  for (const View& view : reference.signature.inputs) {
    const int64_t bytes = plan.buffers[view.buffer].bytes;
    if (!is_row_major(view.layout) || numel(view.layout.shape) * info(view.layout.dtype).bytes < bytes) {
      gaps.push_back({reference.originals[view.buffer], 0, bytes, kPoisons[0]});
    }
  }
  paint(plan, gaps, reference.target);
  for (size_t i = 0; i < reference.inputs.size(); ++i) {
    const int original = reference.originals[reference.signature.inputs[i].buffer];
    plan.launches.push_back(fill_launch(reference, reference.inputs[i], original, draw));
  }
  return plan;
}

bool left_range(std::string_view notes) {
  const auto noted = unpack<tier0::Notes>(notes).at(0);
  return noted.overflowed != 0 || noted.bad_index_line != 0 || noted.huge_integer_line != 0;
}

void refuse_faulty_reference(std::string_view notes, const Pattern& pattern, const Point& point) {
  const auto noted = unpack<tier0::Notes>(notes).at(0);
  const auto refuse = [&](int line, const char* cause) {
    if (line > 0) at_point(pattern.reference.at(line - 1).where, point, [&] { fail("{}", cause); });
  };
  refuse(noted.bad_index_line, "an index is out of range; give its input a fill such as index(n)");
  refuse(noted.huge_integer_line, "an integer exceeds 2^53, which the f64 reference cannot hold exactly");
}

}  // namespace isokern
