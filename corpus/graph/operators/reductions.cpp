#include "corpus/graph/operators/operators.hpp"

namespace isokern {
namespace {

/// None and the empty list both mean every dimension.
std::vector<bool> reduced_dimensions(const Use& use) {
  const int rank = use.self().rank();
  const Shape dims = use.args.given("dim") ? use.args["dim"].as_ints() : Shape{};
  std::vector<bool> reduced(std::max(rank, 1), dims.empty());
  for (const int64_t dim : dims) {
    const int d = dimension_index(dim, std::max(rank, 1));
    if (reduced[d]) fail("dimension {} is named twice", d);
    reduced[d] = true;
  }
  return reduced;
}

Tensor reduce_as_asked(const Use& use, Reduction reduction, const Tensor& source, DType dtype,
                       const Picking& how = {}) {
  const std::vector<bool> reduced = reduced_dimensions(use);
  Tensor result = reduce(use.trace, reduction, source, reduced, dtype, how);
  for (int d = source.rank() - 1; d >= 0 && !use.flag("keepdim"); --d) {
    if (reduced[d]) result = remove_dimension(result, d);
  }
  return result;
}

/// The terms of a sum or product, converted first as PyTorch does, and the dtype of the result.
std::pair<Tensor, DType> accumulation(const Use& use) {
  const Tensor self = use.self();
  const DType dtype = use.dtype_or(is_floating(self.dtype()) ? self.dtype() : DType::i64);
  const bool exact = dtype == DType::f64 || (dtype == DType::i64 && !is_floating(self.dtype())) ||
                     (dtype == DType::f32 && info(self.dtype()).bits < 32);
  return {exact ? self : cast(use.trace, self, dtype), dtype};
}

Operator accumulating(const char* declaration, Reduction reduction) {
  return {declaration, [=](const Use& use) {
            const auto [terms, dtype] = accumulation(use);
            return reduce_as_asked(use, reduction, terms, dtype);
          }};
}

Operator picking(const char* declaration, Reduction reduction, const Picking& how = {}) {
  return {declaration, [=](const Use& use) {
            const DType dtype = reduction == Reduction::position ? DType::i64 : use.self().dtype();
            return reduce_as_asked(use, reduction, use.self(), dtype, how);
          }};
}

Traced cumsum(const Use& use) {
  const auto [terms, dtype] = accumulation(use);
  return cumulative_sum(use.trace, terms, use.dim(terms.rank()), dtype);
}

Traced topk(const Use& use) {
  if (!use.flag("sorted")) fail("needs sorted=True, since any order would be right without it");
  return greatest(use.trace, use.self(), use.dim(use.self().rank()), use.integer("k"),
                  use.flag("largest") ? 1 : -1);
}

Traced count_terms(const Use& use) {
  const std::vector<bool> reduced = reduced_dimensions(use);
  int64_t count = 1;
  for (int d = 0; d < use.self().rank(); ++d) count *= reduced[d] ? use.self().size(d) : 1;
  return Value{count};
}

/// max and min are three operators each: of everything, of two tensors, and along a dimension with indices.
Operator overloaded(const std::string& name) {
  return composed(
      (name + "(self, dim=None, keepdim=False)").c_str(),
      {fmt::format("{0}imum(self, dim) if __is_pair(self, dim) else a{0}(self) if dim == None else "
                   "[a{0}(self, [dim], keepdim), arg{0}(self, dim, keepdim)]",
                   name)});
}

/// Alone among PyTorch's reductions, any and all take the empty list for no dimension. They keep u8.
Operator quantifier(const std::string& name, const std::string& extreme, bool of_nothing) {
  return composed((name + "(self, dim=None, keepdim=False)").c_str(),
                  {"x = cast(self, bool)",
                   fmt::format("y = contiguous(clone(x)) if dim == [] else {}(x, dim, keepdim) if "
                               "__terms(x, dim) > 0 else sum(x, dim, keepdim) {} 0",
                               extreme, of_nothing ? "==" : "!="),
                   "cast(y, u8) if __dtype(self) == u8 else y"});
}

Traced is_pair(const Use& use) {
  const Value& second = use.args["second"];
  return Value{second.is<Handle>() || second.is<double>() || use.args["first"].is_number()};
}

}  // namespace

Operators reduction_operators() {
  const Names shifted{"self = self if dtype == None else cast(self, dtype)", "x = __widen(self)",
                      "x = x - __top(x, [dim], True)"};
  const auto normalising = [&](const char* declaration, const Names& lines) {
    Names body = shifted;
    body.insert(body.end(), lines.begin(), lines.end());
    body.emplace_back("contiguous(cast(y, __dtype(self)))");
    return composed(declaration, body);
  };
  return {
      accumulating("sum(self, dim=None, keepdim=False, dtype=None)", Reduction::sum),
      accumulating("prod(self, dim=None, keepdim=False, dtype=None)", Reduction::product),
      picking("amax(self, dim=None, keepdim=False)", Reduction::extreme),
      picking("amin(self, dim=None, keepdim=False)", Reduction::extreme, {.sign = -1}),
      picking("argmax(self, dim=None, keepdim=False)", Reduction::position),
      picking("argmin(self, dim=None, keepdim=False)", Reduction::position, {.sign = -1}),
      picking("__top(self, dim, keepdim)", Reduction::extreme, {.only_shifts = true}),
      picking("__argmax_last_nan(self, dim, keepdim=False)", Reduction::position,
              {.nan_choice = NanChoice::last}),
      picking("__argmax_either_nan(self, dim, keepdim=False)", Reduction::position,
              {.nan_choice = NanChoice::either}),
      {"cumsum(self, dim, dtype=None)", cumsum},
      {"topk(self, k, dim=-1, largest=True, sorted=True)", topk},
      {"__merge_sort(self, dim, descending)",
       [](const Use& use) {
         return sort(use.trace, use.self(), use.dim(use.self().rank()), use.flag("descending") ? 1 : -1);
       }},
      // A short line is sorted by comparing every pair, which a mirror can do too.
      composed("sort(self, dim=-1, descending=False)", {"__merge_sort(self, dim, descending) if size(self, "
                                                        "dim) > 64 else __rank_sort(self, dim, descending)"}),
      // An element's place is the number of those that come before it. NaN is the greatest.
      composed("__rank_sort(self, dim, descending)",
               {"x = transpose(self, dim, -1)", "at = arange(size(x, -1))", "own = x[..., None]",
                "other = x[..., None, :]", "low, high = [own, other] if descending else [other, own]",
                "ahead = (low < high) | isnan(high) & ~isnan(low)",
                "tied = (low == high) | isnan(low) & isnan(high)",
                "place = sum((at != at[:, None]) & ahead | (at < at[:, None]) & tied, [-1])",
                "values = scatter(empty(size(x), __dtype(x)), -1, place, x)",
                "order = scatter(empty(size(x), i64), -1, place, expand(at, size(x)))",
                "values, order = [transpose(values, dim, -1), transpose(order, dim, -1)]",
                "[copy(self, values), copy(zeros_like(self, i64), order)]"}),
      {"__terms(self, dim)", count_terms},
      {"__is_pair(first, second)", is_pair},
      overloaded("max"),
      overloaded("min"),
      quantifier("any", "amax", false),
      quantifier("all", "amin", true),
      composed("mean(self, dim=None, keepdim=False, dtype=None)",
               {"dtype = __dtype(self) if dtype == None else dtype",
                "__check(dtype == f64 or dtype == f32 or dtype == f16 or dtype == bf16, 'takes floats; cast "
                "first')",
                "cast(sum(self, dim, keepdim, f64 if dtype == f64 else f32) / __terms(self, dim), dtype)"}),
      composed("__variance(x, dim, correction, keepdim)",
               {"d = x - mean(x, dim, True)", "squares = sum(d * d, dim, keepdim)",
                // A lone NaN has the variance NaN to eager PyTorch and 0 to Inductor, just as 0 * NaN may be
                // either.
                "squares = where(isnan(squares), 0 * squares, squares) if __terms(x, dim) == 1 else squares",
                "squares / max(__terms(x, dim) - (1 if correction == None else correction), 0)"}),
      composed("var(self, dim=None, correction=1, keepdim=False)",
               {"cast(__variance(__widen(self), dim, correction, keepdim), __dtype(self))"}),
      composed("std(self, dim=None, correction=1, keepdim=False)",
               {"cast(sqrt(__variance(__widen(self), dim, correction, keepdim)), __dtype(self))"}),
      composed("var_mean(self, dim=None, correction=1, keepdim=False)",
               {"[var(self, dim, correction, keepdim), mean(self, dim, keepdim)]"}),
      composed("logsumexp(self, dim, keepdim=False)",
               {"x = __widen(self)", "top = __top(x, dim, True)", "top = where(isinf(top), 0, top)",
                "y = log(sum(exp(x - top), dim, True)) + top",
                "cast(y if keepdim else squeeze(y, dim), __dtype(self))"}),
      normalising("softmax(self, dim, dtype=None)", {"e = exp(x)", "y = e / sum(e, [dim], True)"}),
      normalising("log_softmax(self, dim, dtype=None)", {"y = x - log(sum(exp(x), [dim], True))"}),
      composed(
          "cross_entropy(input, target, ignore_index=-100, reduction='mean')",
          {"__check(__rank(input) == 2 and __rank(target) == 1, 'takes logits [N, C] and classes [N]')",
           "known = reduction == 'none' or reduction == 'sum' or reduction == 'mean'",
           "__check(known, \"reduction is 'none', 'sum' or 'mean'\")", "counts = target != ignore_index",
           "picked = gather(log_softmax(input, 1), 1, where(counts, target, 0)[:, None])",
           "loss = where(counts, -picked[:, 0], 0)",
           "loss if reduction == 'none' else sum(loss) if reduction == 'sum' else sum(loss) / sum(counts)"}),
      composed("_softmax(self, dim, half_to_float)", {"softmax(self, dim, f32 if half_to_float else None)"}),
      composed("_log_softmax(self, dim, half_to_float)",
               {"log_softmax(self, dim, f32 if half_to_float else None)"}),
  };
}

}  // namespace isokern
