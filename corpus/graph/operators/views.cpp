#include <numeric>
#include <utility>

#include "corpus/graph/operators/operators.hpp"
#include "corpus/graph/shape_queries.hpp"
#include "corpus/language/arithmetic.hpp"
#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

Tensor reshape(Trace& trace, const Tensor& self, const Shape& sizes) {
  const Shape shape = infer_shape(sizes, numel(self.shape()));
  if (const std::optional<Tensor> view = reshaped_view(self, shape)) return *view;
  return reshaped_view(contiguous(trace, self), shape).value();
}

Traced view(const Use& use) {
  const Tensor self = use.self();
  if (use.args["size"].is<DType>()) return bit_cast(use.trace, self, use.args["size"].as_dtype());
  const Shape shape = infer_shape(use.args["size"].as_ints(), numel(self.shape()));
  if (const std::optional<Tensor> viewed = reshaped_view(self, shape)) return *viewed;
  fail("shape {} with strides {} cannot be viewed as {}; use reshape()", shape_text(self.shape()),
       shape_text(self.layout.strides), shape_text(shape));
}

Traced flatten(const Use& use) {
  const Tensor self = use.self().rank() == 0 ? insert_dimension(use.self(), 0) : use.self();
  const auto first = self.shape().begin() + use.dim(self.rank(), "start_dim");
  const auto last = self.shape().begin() + use.dim(self.rank(), "end_dim") + 1;
  if (first >= last) fail("start_dim comes after end_dim");
  Shape shape(self.shape().begin(), first);
  shape.push_back(numel({first, last}));
  shape.insert(shape.end(), last, self.shape().end());
  return reshape(use.trace, self, shape);
}

Traced transpose(const Use& use) {
  Shape order(use.self().rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[use.dim(use.self().rank(), "dim0")], order[use.dim(use.self().rank(), "dim1")]);
  return permute(use.self(), order);
}

Traced expand(const Use& use) {
  const Tensor self = use.self();
  Shape shape = use.args["size"].as_ints();
  for (size_t back = 1; back <= std::min(shape.size(), self.shape().size()); ++back) {
    int64_t& size = shape[shape.size() - back];
    if (size == -1) size = self.shape()[self.shape().size() - back];
  }
  return broadcast_to(self, shape);
}

Traced broadcast_in_dim(const Use& use) {
  Tensor self = use.self();
  const Shape shape = use.args["shape"].as_ints();
  const Shape kept = use.args["broadcast_dimensions"].as_ints();
  for (int d = 0; std::cmp_less(d, shape.size()); ++d) {
    if (!contains(kept, d)) self = insert_dimension(self, std::min(d, self.rank()));
  }
  return broadcast_to(self, shape);
}

Traced squeeze(const Use& use) {
  Tensor self = use.self();
  Shape chosen;
  if (use.args.given("dim")) {
    for (const int64_t dim : use.args["dim"].as_ints())
      chosen.push_back(dimension_index(dim, std::max(self.rank(), 1)));
  }
  for (int d = self.rank() - 1; d >= 0; --d) {
    if (self.size(d) == 1 && (!use.args.given("dim") || contains(chosen, d)))
      self = remove_dimension(self, d);
  }
  return self;
}

Tensor slice(const Tensor& self, int dim, const Slice& bounds) {
  const auto [start, count, step] = resolve_slice(bounds, self.size(dim));
  return narrow(self, dim, start, count, step);
}

Tensor select(const Tensor& self, int dim, int64_t index) {
  return remove_dimension(narrow(self, dim, resolve_index(index, self.size(dim)), 1), dim);
}

Traced slice_operator(const Use& use) {
  const auto bound = [&](const char* name) {
    return use.args.given(name) ? std::optional(use.integer(name)) : std::nullopt;
  };
  return slice(use.self(), use.dim(use.self().rank()), {bound("start"), bound("end"), bound("step")});
}

Traced split_operator(const Use& use) {
  const Tensor self = use.self();
  const int dim = use.dim(self.rank());
  Shape sizes = use.args.at(1).as_ints();
  if (!use.args.at(1).is<List>()) {
    const int64_t each = sizes[0];
    if (each <= 0 || std::cmp_greater(self.size(dim) / each, limits::kListItems))
      fail("cannot split into pieces of {}", each);
    sizes.assign(self.size(dim) / each, each);
    if (self.size(dim) % each > 0) sizes.push_back(self.size(dim) % each);
  }
  Tensors pieces;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    pieces.push_back(narrow(self, dim, start, size));
    start += size;
  }
  if (start != self.size(dim)) fail("sizes {} do not add up to {}", shape_text(sizes), self.size(dim));
  return pieces;
}

Traced unbind(const Use& use) {
  const int dim = use.dim(use.self().rank());
  if (std::cmp_greater(use.self().size(dim), limits::kListItems)) fail("the dimension is too long to unbind");
  Tensors pieces;
  for (int64_t i = 0; i < use.self().size(dim); ++i) pieces.push_back(select(use.self(), dim, i));
  return pieces;
}

Traced as_strided(const Use& use) {
  Tensor self = use.self();
  self.layout.shape = use.args["size"].as_ints();
  self.layout.strides = use.args["stride"].as_ints();
  if (use.args.given("storage_offset")) self.layout.offset = use.integer("storage_offset");
  const int64_t available = use.trace.room(self);
  if (extent(self.layout) > available)
    fail("the view spans {} elements of {}", extent(self.layout), available);
  return self;
}

/// `x[...]`: integers, slices and None make a view, and tensors then index it.
Traced getitem(const Use& use) {
  Tensor self = use.self();
  const List& items = use.args["items"].as_list();
  const auto consuming = std::ranges::count_if(
      items, [](const Value& item) { return !item.is<None>() && !item.is<Ellipsis>(); });
  if (consuming > self.rank())
    fail("{} for {}", counted(consuming, "subscript"), counted(self.rank(), "dimension"));
  int64_t unnamed = self.rank() - consuming;
  List indices;  // One for each dimension passed so far.
  for (const Value& item : items) {
    const auto dim = static_cast<int>(indices.size());
    if (item.is<Ellipsis>()) {
      indices.resize(dim + std::exchange(unnamed, 0));
    } else if (item.is<Handle>()) {
      indices.push_back(item);
    } else if (item.is<None>() || item.is<Slice>()) {
      self = item.is<None>() ? insert_dimension(self, dim) : slice(self, dim, std::get<Slice>(item.data));
      indices.emplace_back();
    } else {
      self = select(self, dim, item.as_int());
    }
  }
  if (!Call{"", indices}.has_tensor()) return self;
  return operator_scope(use.trace, {}, true).call({"index", {use.trace.hold(self), {indices}}}).value();
}

}  // namespace

Operators view_operators() {
  const auto same = [](const Use& use) { return use.self(); };
  return {
      {"alias(self)", same},
      {"detach(self)", same},
      {"view(self, size)", view},
      {"_unsafe_view(self, size)", view},
      {"reshape(self, shape)",
       [](const Use& use) { return reshape(use.trace, use.self(), use.args["shape"].as_ints()); }},
      {"flatten(self, start_dim=0, end_dim=-1)", flatten},
      {"permute(self, dims)", [](const Use& use) { return permute(use.self(), use.args["dims"].as_ints()); }},
      {"transpose(self, dim0, dim1)", transpose},
      composed("t(self)", {"__check(__rank(self) <= 2, 'takes at most 2 dimensions')",
                           "transpose(self, 0, 1) if __rank(self) == 2 else self"}),
      {"expand(self, size)", expand},
      {"broadcast_in_dim(self, shape, broadcast_dimensions)", broadcast_in_dim},
      {"unsqueeze(self, dim)",
       [](const Use& use) { return insert_dimension(use.self(), use.dim(use.self().rank() + 1)); }},
      {"squeeze(self, dim=None)", squeeze},
      {"slice(self, dim=0, start=None, end=None, step=1)", slice_operator},
      {"select(self, dim, index)",
       [](const Use& use) { return select(use.self(), use.dim(use.self().rank()), use.integer("index")); }},
      {"narrow(self, dim, start, length)",
       [](const Use& use) {
         const int dim = use.dim(use.self().rank());
         const int64_t start = use.integer("start");
         return narrow(use.self(), dim, start < 0 ? start + use.self().size(dim) : start,
                       use.integer("length"));
       }},
      {"split(self, split_size, dim=0)", split_operator},
      {"split_with_sizes(self, split_sizes, dim=0)", split_operator},
      composed("chunk(self, chunks, dim=0)", {"split(self, cdiv(size(self, dim), chunks), dim)"}),
      {"unbind(self, dim=0)", unbind},
      {"as_strided(self, size, stride, storage_offset=None)", as_strided},
      {"getitem(self, items)", getitem},
  };
}

}  // namespace isokern
