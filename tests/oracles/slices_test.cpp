#include "oracles/reference/slices.hpp"

#include <cmath>

#include "corpus/pattern/corpus.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/host_reference.hpp"
#include "tests/support/patterns.hpp"

using namespace isokern;

namespace {

int64_t largest_written(const Graph& graph) {
  int64_t largest = 0;
  for (const Node& node : graph.nodes) {
    const int storage = node.results[0].storage;
    const auto is_it = [&](const Tensor& output) { return output.storage == storage; };
    if (std::ranges::none_of(graph.outputs, is_it))
      largest = std::max(largest, graph.storages[storage].elements);
  }
  return largest;
}

/// Slices add their terms in another order, and keep the shares of an allowance in few bits.
bool is_alike(const Element& a, const Element& b) {
  const auto is_near = [](double x, double y, double slack) {
    return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= slack;
  };
  return is_near(a.value, b.value, 1e-6 * a.tolerance) &&
         is_near(a.tolerance, b.tolerance, 0.02 * a.tolerance) && is_near(a.jump, b.jump, a.tolerance);
}

void check_alike_in_slices(const Pattern& pattern, const Point& point, int64_t most_elements) {
  const HostReference whole(pattern, point);
  const HostReference sliced(pattern, point, {1, 2}, most_elements);
  for (const View& output : whole.workspace().graph().signature.outputs) {
    CAPTURE(pattern.name, point.name, output.name, most_elements);
    CHECK(std::ranges::equal(whole.output(output.name), sliced.output(output.name), is_alike));
  }
}

std::string input(const std::string& name, const std::string& dtype, const Shape& shape,
                  const std::string& fill = "normal()") {
  return fmt::format(R"("{}": {{"dtype": "{}", "shape": {}, "fill": "{}"}})", name, dtype, shape_text(shape),
                     fill);
}

int64_t needed_bytes(const Names& inputs, const Names& reference) {
  const Pattern pattern = pattern_of(join(inputs), reference);
  return memory_bytes(plan_reference(trace_graph(pattern, pattern.points[0]), {"sm_90", 132}));
}

}  // namespace

TEST_CASE("slices give what the whole gives, in smaller tensors") {
  const Names inputs{input("q", "bf16", {2, 4, 35, 8}), input("k", "bf16", {2, 2, 41, 8}),
                     input("w", "f32", {5, 33, 34}), input("x", "f32", {70, 34}),
                     input("e", "i64", {70}, "index(5)")};
  const auto lines = GENERATE(
      values<Names>({{"y = scaled_dot_product_attention(q, k, -k, is_causal=True, enable_gqa=True)"},
                     {"y = sum(w[e] * x[:, None, :], [-1])"},
                     {"y = argmax(x[:, None, :] * w[0], 2)"},
                     {"y = sum(tanh(x @ t(x)) @ x, [0])"},
                     {"y = sum(cumsum(x[:, None, :] + w[0], 0), [0])"},
                     {"y = amax(cat([x @ t(x), -x], 1) * 2, [1])"},
                     {"v, at = sort(x @ t(x), 1)", "y = v[:, 3] + at[:, 5]"},
                     {"y = sum(gather(x @ t(x), 1, expand(e, [70, 70])), [1])"},
                     {"y = sum(index_add(x[:, None, :] * w[0], 1, e[:33], w[1] * x[:, None, :]), [1, 2])"},
                     {"a = sum(exp(x @ t(x) / 9), [1])", "y = sum(abs(a[:, None] - a), [0])"}}));
  CAPTURE(lines);
  const Pattern pattern = pattern_of(join(inputs), lines);
  const Graph graph = trace_graph(pattern, pattern.points[1]);
  for (const int64_t share : {2, 9}) {
    const int64_t most_elements = largest_written(graph) / share;
    CHECK(largest_written(in_slices(graph, most_elements).graph) < largest_written(graph));
    check_alike_in_slices(pattern, pattern.points[1], most_elements);
  }
}

TEST_CASE("every shipped pattern gives the same in slices") {
  int sliced = 0;
  for (const fs::path& folder : find_patterns("corpus/patterns", {})) {
    const Pattern pattern = load_pattern(folder);
    for (const Point& point : pattern.points) {
      if (!point.is_check) continue;
      const Graph graph = trace_graph(pattern, point);
      const int64_t largest = largest_written(graph);
      if (largest > 20'000 || in_slices(graph, largest / 3).graph.nodes.size() == graph.nodes.size())
        continue;
      check_alike_in_slices(pattern, point, largest / 3);
      ++sliced;
    }
  }
  CHECK(sliced > 50);
}

TEST_CASE("a result on which all of another depends stays whole") {
  const Pattern pattern =
      pattern_of(input("x", "f32", {40, 8}), {"s = x @ t(x)", "y = sum(s / sum(s), [1])"});
  const Graph graph = trace_graph(pattern, pattern.points[1]);
  CHECK(largest_written(in_slices(graph, 100).graph) == 1600);
  check_alike_in_slices(pattern, pattern.points[1], 100);
}

TEST_CASE("the references of serving sizes take less than 20 GB") {
  constexpr int64_t kLimit = 20'000'000'000;
  const Names heads{input("q", "bf16", {1, 32, 16384, 128}), input("k", "bf16", {1, 8, 16384, 128})};
  CHECK(needed_bytes(heads, {"y = scaled_dot_product_attention(q, k, k, is_causal=True, enable_gqa=True)"}) <
        kLimit);
  CHECK(needed_bytes(heads, {"y = softmax(q @ transpose(q, 2, 3), -1) @ q"}) < kLimit);
  const Names experts{input("x", "bf16", {32768, 2048}), input("w", "bf16", {128, 2048, 1536}),
                      input("ends", "i32", {129}, "row_offsets(32768)"),
                      input("e", "i64", {32768}, "index(128)")};
  CHECK(needed_bytes(experts, {"y = _grouped_mm(x, w, ends[1:])"}) < kLimit);
  CHECK(needed_bytes(experts, {"y = x[:, None, :] @ w[e]"}) < kLimit);
  CHECK(needed_bytes({input("x", "f32", {64, 128256})},
                     {"v, at = sort(softmax(x, -1), -1, True)", "y = cumsum(v, -1)"}) < kLimit);
}
