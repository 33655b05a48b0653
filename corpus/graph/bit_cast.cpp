// A bit cast goes through the whole numbers that the bits spell, which are cut up or joined as any others
// are.
#include "corpus/graph/steps.hpp"
#include "corpus/support/error.hpp"

namespace isokern {
namespace {

Tensor with_integers(Trace& trace, Op op, const Tensor& a, const Tensor& b) {
  return map(trace, op, {a, b}, DType::i64, DType::i64);
}

/// The place of each of `count` fields in a word. The first lies lowest.
Tensor shifts(Trace& trace, int64_t count, int64_t field_bits) {
  return with_integers(trace, Op::mul, positions({count}), number_tensor({field_bits}));
}

Tensor with_shape(Trace& trace, const Tensor& tensor, const Shape& shape) {
  return reshaped_view(contiguous(trace, tensor), shape).value();
}

Tensor cut_up(Trace& trace, const Tensor& words, int64_t count, int64_t field_bits) {
  const Tensor shifted = with_integers(trace, Op::shift_right, insert_dimension(words, words.rank()),
                                       shifts(trace, count, field_bits));
  const Tensor fields =
      with_integers(trace, Op::bit_and, shifted, number_tensor({(int64_t{1} << field_bits) - 1}));
  Shape shape = words.shape();
  shape.back() *= count;
  return with_shape(trace, fields, shape);
}

Tensor joined(Trace& trace, const Tensor& fields, int64_t count, int64_t field_bits) {
  Shape shape = fields.shape();
  if (shape.back() % count != 0)
    fail("the last size is {}, and must be a multiple of {}", shape.back(), count);
  shape.back() /= count;
  shape.push_back(count);
  const Tensor placed = with_integers(trace, Op::shift_left, with_shape(trace, fields, shape),
                                      shifts(trace, count, field_bits));
  std::vector<bool> reduced(shape.size());
  reduced.back() = true;
  return remove_dimension(reduce(trace, Reduction::sum, placed, reduced, DType::i64), fields.rank());
}

}  // namespace

Tensor bit_cast(Trace& trace, const Tensor& source, DType dtype) {
  if (source.dtype() == dtype) return source;
  const int from = info(source.dtype()).bits;
  const int to = info(dtype).bits;
  if (std::max(from, to) > 32 || dtype == DType::boolean)
    fail("a bit cast is between dtypes of up to 32 bits, and not to bool");
  if (from != to && (source.rank() == 0 || source.layout.strides.back() != 1))
    fail("a bit cast to another size needs a last dimension of stride 1");
  const Tensor which_dtype = number_tensor({static_cast<int64_t>(source.dtype())});
  Tensor bits = map(trace, Op::to_bits, {source, which_dtype}, DType::i64, DType::i64);
  if (from > to) bits = cut_up(trace, bits, from / to, to);
  if (from < to) bits = joined(trace, bits, to / from, from);
  return is_floating(dtype) ? map(trace, Op::from_bits, {bits}, DType::i64, dtype) : cast(trace, bits, dtype);
}

}  // namespace isokern
