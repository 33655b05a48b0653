// The products that serve a model: attention, scaled FP8 products, and a product for each group of rows.
#include "corpus/graph/operators/operators.hpp"

namespace isokern {
namespace {

/// Attention's scores, which no kernel rounds to the dtype of its inputs.
Traced scores(const Use& use) {
  const Tensor query = use.tensor("query");
  const Tensor keys = use.tensor("keys");
  return is_narrow(query.dtype()) ? wide_product(use.trace, query, keys, Precision::full)
                                  : product(use.trace, query, keys);
}

Traced weighted_values(const Use& use) {
  const Tensor weights = use.tensor("weights");
  const Tensor values = use.tensor("values");
  if (!is_narrow(values.dtype())) return product(use.trace, weights, values);
  return wide_product(use.trace, weights, values,
                      values.dtype() == DType::f16 ? Precision::f16_weights : Precision::bf16_weights);
}

Operator attention() {
  return composed(
      "scaled_dot_product_attention(query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False, "
      "scale=None, enable_gqa=False)",
      {"__check(dropout_p == 0, 'has no dropout, whose random numbers would be another in each kernel')",
       "__check(__dtype(query) == __dtype(key) and __dtype(key) == __dtype(value), 'takes one dtype')",
       "__check(not is_causal or __is_none(attn_mask), 'takes attn_mask or is_causal, not both')",
       "__check(not enable_gqa or size(query, -3) % size(key, -3) == 0, 'needs equal groups of heads')",
       // The heads that share a key head get a dimension of their own, along which it is broadcast.
       "heads = size(query)[:-3] + [size(key, -3), size(query, -3) // size(key, -3)] if enable_gqa else None",
       "q = view(query, heads + size(query)[-2:]) if enable_gqa else query",
       "k, v = [unsqueeze(key, -3), unsqueeze(value, -3)] if enable_gqa else [key, value]",
       "s = __scores(q, transpose(k, -2, -1)) * (rsqrt(size(query, -1)) if scale == None else scale)",
       "grouped = size(s)", "s = flatten(s, -4, -3) if enable_gqa else s",
       "mask = arange(size(s, -1)) <= arange(size(s, -2))[:, None] if is_causal else attn_mask",
       "mask = mask if __is_none(mask) or __dtype(mask) != bool else where(mask, 0, -inf)",
       "s = s if __is_none(mask) else s + mask",
       // A row that is masked throughout gives zeros.
       "hidden = None if __is_none(attn_mask) else all(mask == -inf, -1, True)", "top = __top(s, [-1], True)",
       "top = top if __is_none(hidden) else where(hidden & (top == -inf), 0, top)", "e = exp(s - top)",
       "total = sum(e, [-1], True)", "total = total if __is_none(hidden) else where(hidden, 1, total)",
       "y = __weighted_values(view(e, grouped), v) / view(total, grouped[:-1] + [1])",
       // PyTorch's kernels differ on any other row whose greatest score is not finite.
       "y = where(view(isfinite(top), grouped[:-1] + [1]), y, empty([], __dtype(y)))",
       "y = flatten(y, -4, -3) if enable_gqa else y",
       "copy(query, y) if size(y) == size(query) else cast(y, __dtype(query))"});
}

Operator attention_backward() {
  return composed(
      "scaled_dot_product_attention_backward(grad_out, query, key, value, out, logsumexp, is_causal=False, "
      "scale=None)",
      {"__check(__rank(query) == 4 and __rank(key) == 4, 'takes tensors of [batch, heads, tokens, size]')",
       "__check(__dtype(query) == __dtype(key) and __dtype(key) == __dtype(value), 'takes one dtype')",
       "__check(size(query, 1) % size(key, 1) == 0, 'needs equal groups of heads')",
       "__check(size(logsumexp) == size(query)[:-1], 'takes one logsumexp for each query')",
       "rows = size(key)[:2] + [size(query, 1) // size(key, 1), size(query, 2), -1]",
       "k, v = [unsqueeze(key, 2), unsqueeze(value, 2)]",
       "q, dy, y = [reshape(query, rows), reshape(grad_out, rows), reshape(out, rows)]",
       "factor = rsqrt(size(query, -1)) if scale == None else scale",
       "p = exp(__scores(q, transpose(k, -2, -1)) * factor - reshape(logsumexp, rows))",
       "seen = arange(size(key, 2)) <= arange(size(query, 2))[:, None] if is_causal else None",
       "p = where(seen, p, 0) if is_causal else p", "mean_slope = sum(cast(dy, __dtype(p)) * y, [-1], True)",
       "ds = p * (__scores(dy, transpose(v, -2, -1)) - mean_slope)",
       "dq = view(__weighted_values(ds, k) * factor, size(query))",
       "dk = __weighted_values(transpose(ds, -2, -1), q) * factor",
       "dv = __weighted_values(transpose(p, -2, -1), dy)",
       // PyTorch's kernels round each query head's share before they add those of a group.
       "dk = sum(cast(dk, __dtype(key)), [2]) if rows[2] > 1 else squeeze(dk, 2)",
       "dv = sum(cast(dv, __dtype(key)), [2]) if rows[2] > 1 else squeeze(dv, 2)",
       "[copy(query, dq), copy(key, dk), copy(value, dv)]"});
}

/// A factor in f32, times its scale: one for all of it, for each row or column, or for each block of 128.
Traced scaled(const Use& use) {
  constexpr int64_t kBlock = 128;
  const Tensor factor = use.tensor("factor");
  Tensor scale = use.tensor("scale");
  if (factor.rank() != 2 || (factor.dtype() != DType::f8e4m3 && factor.dtype() != DType::f8e5m2))
    fail("takes matrices of f8e4m3 or f8e5m2");
  if (scale.dtype() != DType::f32 || (scale.rank() != 2 && numel(scale.shape()) != 1))
    fail("a scale is one f32, or a matrix of them");
  if (numel(scale.shape()) == 1) scale = reshaped_view(scale, {1, 1}).value();
  Indexed blocks{.base = {scale.storage, {DType::f32, factor.shape(), {0, 0}, scale.layout.offset}}};
  for (int d = 0; d < 2; ++d) {
    if (scale.size(d) == 1) continue;
    if (scale.size(d) == factor.size(d)) {
      blocks.base.layout.strides[d] = scale.layout.strides[d];
    } else if (scale.size(d) == cdiv(factor.size(d), kBlock)) {
      const Tensor block =
          map(use.trace, Op::floor_divide, {positions({factor.size(d)}), number_tensor({kBlock})}, DType::i64,
              DType::i64);
      blocks.dimensions.push_back({broadcast_to(insert_dimension(block, 1 - d), factor.shape()),
                                   scale.size(d), scale.layout.strides[d]});
    } else {
      fail("the scales {} do not fit the factor {}", shape_text(scale.shape()), shape_text(factor.shape()));
    }
  }
  const Tensor wide = cast(use.trace, factor, DType::f32);
  const Tensor scales = blocks.dimensions.empty() ? blocks.base : gather(use.trace, blocks, wide.layout);
  return map(use.trace, Op::mul, {wide, scales}, DType::f32, DType::f32);
}

Traced fp8_product(const Use& use) {
  return wide_product(use.trace, use.tensor("left"), use.tensor("right"),
                      use.flag("fast") ? Precision::fp8_fast : Precision::fp8);
}

Traced product_by_groups(const Use& use) {
  return grouped_product(use.trace, use.tensor("left"), use.tensor("right"), use.tensor("groups"));
}

}  // namespace

Operators serving_operators() {
  return {
      {"__scores(query, keys)", scores},
      {"__weighted_values(weights, values)", weighted_values},
      attention(),
      attention_backward(),
      {"__scaled(factor, scale)", scaled},
      {"__fp8_product(left, right, fast)", fp8_product},
      composed(
          "_scaled_mm(self, mat2, scale_a, scale_b, bias=None, scale_result=None, out_dtype=None, "
          "use_fast_accum=False)",
          {"__check(__is_none(scale_result), 'has no scale_result; divide and cast the result')",
           "y = __fp8_product(__scaled(self, scale_a), __scaled(mat2, scale_b), use_fast_accum)",
           "cast(y if __is_none(bias) else y + bias, __dtype(self) if out_dtype == None else out_dtype)"}),
      {"__product_by_groups(left, right, groups)", product_by_groups},
      composed(
          "_grouped_mm(self, mat2, offs)",
          {"fits = __rank(self) == 2 and __rank(mat2) == 3 and size(offs) == size(mat2)[:1]",
           "__check(fits, 'takes rows [M, K], matrices [G, K, N], and the G rows at which the groups end')",
           "__product_by_groups(self, mat2, searchsorted(offs, arange(size(self, 0)), right=True))"}),
  };
}

}  // namespace isokern
