// Operators on images: pooling, convolution and resampling.
#include <numeric>

#include "corpus/graph/operators/operators.hpp"

namespace isokern {
namespace {

/// An integer, or a list of one, stands for every dimension.
Shape each_dimension(const Use& use, const char* name, int count, int64_t least) {
  Shape values = use.args[name].as_ints();
  if (values.size() == 1) values.resize(count, values[0]);
  if (std::cmp_not_equal(values.size(), count)) fail("{} is an integer or a list of {}", name, count);
  for (const int64_t value : values) {
    if (value < least || value > INT32_MAX) fail("{} cannot be {}", name, shape_text(values));
  }
  return values;
}

/// How windows slide over a tensor's last dimensions.
struct Sliding {
  Shape kernel, stride, padding, dilation;
  Shape counts;  ///< of windows
  Shape extra;   ///< padding at the end, for a last window that ceil_mode lets reach past the rest
};

Sliding read_sliding(const Use& use, int dims) {
  Sliding sliding{each_dimension(use, "kernel_size", dims, 1)};
  const bool strided = use.args.given("stride") && !use.args["stride"].as_ints().empty();
  sliding.stride = strided ? each_dimension(use, "stride", dims, 1) : sliding.kernel;
  sliding.padding = each_dimension(use, "padding", dims, 0);
  sliding.dilation = each_dimension(use, "dilation", dims, 1);
  const Tensor self = use.self();
  if (self.rank() < dims) fail("the tensor needs at least {} dimensions", dims);
  for (int d = 0; d < dims; ++d) {
    const int64_t size = self.size(self.rank() - dims + d);
    const int64_t stride = sliding.stride[d];
    const int64_t room = size + 2 * sliding.padding[d] - sliding.dilation[d] * (sliding.kernel[d] - 1) - 1;
    int64_t steps = use.flag("ceil_mode") ? cdiv(room, stride) : room < 0 ? -1 : room / stride;
    if (use.flag("ceil_mode") && steps * stride >= size + sliding.padding[d]) --steps;
    if (steps < 0 || room <= -stride)
      fail("the window is larger than the padded input, {}", shape_text(self.shape()));
    sliding.counts.push_back(steps + 1);
    sliding.extra.push_back(std::max<int64_t>(steps * stride - room, 0));
  }
  return sliding;
}

/// `source` in a new tensor, between `before` and `before + extra` elements of `value` in its last
/// dimensions.
Tensor padded(Trace& trace, const Tensor& source, const Shape& before, const Shape& extra,
              const Tensor& value) {
  const int first = source.rank() - static_cast<int>(before.size());
  Shape shape = source.shape();
  for (int d = first; d < source.rank(); ++d) shape[d] += 2 * before[d - first] + extra[d - first];
  if (shape == source.shape()) return source;
  const Tensor result = copy(trace, value, row_major(source.dtype(), shape));
  Tensor inside = result;
  for (int d = first; d < source.rank(); ++d) inside = narrow(inside, d, before[d - first], source.size(d));
  copy_into(trace, inside, source);
  return result;
}

/// [..., H, W], already padded, as [..., OH, OW, KH, KW].
Tensor windows_of(Tensor image, const Sliding& sliding) {
  Layout& layout = image.layout;
  const size_t first = layout.shape.size() - sliding.kernel.size();
  for (size_t d = 0; d < sliding.kernel.size(); ++d) {
    layout.shape.push_back(sliding.kernel[d]);
    layout.strides.push_back(layout.strides[first + d] * sliding.dilation[d]);
    layout.shape[first + d] = sliding.counts[d];
    layout.strides[first + d] *= sliding.stride[d];
  }
  return image;
}

/// `inner` fills the padding, and `outer` what ceil_mode adds to that.
Traced windows(const Use& use) {
  const Sliding sliding = read_sliding(use, static_cast<int>(use.integer("dims")));
  const Shape none(sliding.kernel.size(), 0);
  const Tensor image = padded(use.trace, use.self(), sliding.padding, none, use.operand("inner"));
  return windows_of(padded(use.trace, image, none, sliding.extra, use.operand("outer")), sliding);
}

/// The gradient of a sum over each window: every element gets the values of the windows that it lies in.
Traced spread_over_windows(const Use& use) {
  const Sliding sliding = read_sliding(use, 2);
  const Tensor values = use.tensor("values");
  const Tensor self = use.self();
  const int height = self.rank() - 2;
  Shape shape = self.shape();
  Shape pooled = shape;
  for (int d = 0; d < 2; ++d) {
    shape[height + d] += 2 * sliding.padding[d] + sliding.extra[d];
    pooled[height + d] = sliding.counts[d];
  }
  if (values.shape() != pooled)
    fail("the gradient has shape {}, not {}", shape_text(values.shape()), shape_text(pooled));
  Tensor sums = copy(use.trace, number_tensor({0.0}), row_major(values.dtype(), shape));
  scatter(use.trace, {windows_of(sums, sliding)},
          insert_dimension(insert_dimension(values, height + 2), height + 3), true);
  for (int d = 0; d < 2; ++d) sums = narrow(sums, height + d, sliding.padding[d], self.size(height + d));
  return sums;
}

/// Splits a dimension into groups, and what each has.
Tensor in_groups(Tensor tensor, int dim, int64_t groups) {
  Layout& layout = tensor.layout;
  if (groups < 1 || layout.shape[dim] % groups != 0)
    fail("{} channels do not make {} groups", layout.shape[dim], groups);
  layout.shape[dim] /= groups;
  layout.strides.insert(layout.strides.begin() + dim, layout.strides[dim] * layout.shape[dim]);
  layout.shape.insert(layout.shape.begin() + dim, groups);
  return tensor;
}

/// Windows [N, C, O..., K...] with filters [groups, F / groups, C / groups, K...] give [N, F, O...].
Tensor filtered(Trace& trace, const Tensor& windows, Tensor filters) {
  const int dims = filters.rank() - 3;
  Tensor image = in_groups(windows, 1, filters.size(0));
  // Both become [N, group, filter, O..., channel, K...].
  Shape order{0, 1};
  for (int d = 0; d < 2 * dims; ++d) order.push_back(3 + d);
  order.insert(order.begin() + 2 + dims, 2);
  image = insert_dimension(permute(image, order), 2);
  for (int d = 0; d < dims; ++d) filters = insert_dimension(filters, 2);
  const Tensor sums = contract(trace, image, insert_dimension(filters, 0), dims + 1);
  Shape shape = sums.shape();
  shape[2] *= shape[1];
  shape.erase(shape.begin() + 1);
  return reshaped_view(sums, shape).value();
}

Traced convolve(const Use& use) {
  return filtered(use.trace, use.self(), in_groups(use.tensor("weight"), 0, use.integer("groups")));
}

/// `count` elements of a dimension, `step` apart.
Tensor every(Tensor tensor, int dim, int64_t first, int64_t step, int64_t count) {
  tensor.layout.offset += first * tensor.layout.strides[dim];
  tensor.layout.strides[dim] *= step;
  tensor.layout.shape[dim] = count;
  return tensor;
}

/// One dimension of a transposed convolution whose filters have been flipped. Tap k of output o meets input
/// (o - reach + k * dilation) / stride, where that is whole.
struct Spreading {
  int64_t taps, stride, dilation, reach, outputs;

  /// The taps that one output meets are this far apart.
  int64_t tap_step() const { return stride / std::gcd(stride, dilation); }

  std::optional<int64_t> first_tap(int64_t output) const {
    for (int64_t tap = 0; tap < std::min(tap_step(), taps); ++tap) {
      if ((output - reach + tap * dilation) % stride == 0) return tap;
    }
    return std::nullopt;
  }
};

/// The outputs that are `phase` past a multiple of the stride are an ordinary convolution with some of the
/// taps. `image` has `margins` of zeros at its start, and enough at its end.
void fill_phase(Trace& trace, Tensor result, Tensor image, Tensor filters,
                const std::vector<Spreading>& spreadings, const Shape& margins, int64_t phase) {
  Sliding sliding;
  for (int d = 0; d < std::ssize(spreadings); ++d) {
    const Spreading& along = spreadings[d];
    const int64_t output = phase % along.stride;
    phase /= along.stride;
    const std::optional<int64_t> tap = along.first_tap(output);
    if (!tap || output >= along.outputs) return;
    sliding.kernel.push_back(cdiv(along.taps - *tap, along.tap_step()));
    sliding.stride.push_back(1);
    sliding.dilation.push_back(along.dilation * along.tap_step() / along.stride);
    sliding.counts.push_back(cdiv(along.outputs - output, along.stride));
    const int64_t start = margins[d] + (output - along.reach + *tap * along.dilation) / along.stride;
    image = narrow(image, 2 + d, start, image.size(2 + d) - start);
    filters = every(filters, 3 + d, *tap, along.tap_step(), sliding.kernel[d]);
    result = every(result, 2 + d, output, along.stride, sliding.counts[d]);
  }
  copy_into(trace, result, filtered(trace, windows_of(image, sliding), filters));
}

/// Phase by phase, since zeros between the inputs would count as terms, in the operations and in the
/// allowance.
Traced convolve_transposed(const Use& use) {
  constexpr int64_t kMostPhases = 4096;
  const Tensor self = use.self();
  const Tensor flipped = use.tensor("flipped");
  const int dims = flipped.rank() - 2;
  const Shape stride = each_dimension(use, "stride", dims, 1);
  const Shape padding = each_dimension(use, "padding", dims, 0);
  const Shape dilation = each_dimension(use, "dilation", dims, 1);
  const Shape output_padding = each_dimension(use, "output_padding", dims, 0);
  if (numel(stride) > kMostPhases)
    fail("the strides of a transposed convolution multiply to at most {}", kMostPhases);
  if (self.size(1) != flipped.size(0))
    fail("the input has {} channels, and the filters {}", self.size(1), flipped.size(0));

  std::vector<Spreading> spreadings;
  Shape shape{self.size(0), flipped.size(1) * use.integer("groups")};
  Shape margins, extra;
  for (int d = 0; d < dims; ++d) {
    const int64_t span = dilation[d] * (flipped.size(2 + d) - 1);
    shape.push_back((self.size(2 + d) - 1) * stride[d] - 2 * padding[d] + span + output_padding[d] + 1);
    if (shape.back() < 1) fail("the padding leaves nothing of the result");
    spreadings.push_back({flipped.size(2 + d), stride[d], dilation[d], span - padding[d], shape.back()});
    margins.push_back(std::max<int64_t>(span - padding[d], 0) / stride[d]);
    const int64_t last_input = (shape.back() - 1 + padding[d]) / stride[d];
    extra.push_back(std::max<int64_t>(last_input + 1 - self.size(2 + d) - margins[d], 0));
  }
  Shape filter_first{0, 2, 1};
  for (int d = 0; d < dims; ++d) filter_first.push_back(3 + d);
  const Tensor filters = permute(in_groups(flipped, 0, use.integer("groups")), filter_first);
  const Tensor image = padded(use.trace, self, margins, extra, number_tensor({0.0}));
  const Tensor result = copy(use.trace, number_tensor({0.0}), row_major(self.dtype(), shape));
  for (int64_t phase = 0; phase < numel(stride); ++phase)
    fill_phase(use.trace, result, image, filters, spreadings, margins, phase);
  return result;
}

Traced for_each_dimension(const Use& use) {
  return make_list(each_dimension(use, "values", static_cast<int>(use.integer("count")), 0));
}

Operator pooling(const char* declaration, Names lines) {
  lines.insert(
      lines.begin(),
      {"__check(__rank(self) == 3 or __rank(self) == 4, 'takes [N, C, H, W] or [C, H, W]')",
       "kh, kw = __two(kernel_size)",
       "sh, sw = __two(kernel_size if stride == [] or stride == None else stride)", "ph, pw = __two(padding)",
       "__check(2 * ph <= kh and 2 * pw <= kw, 'padding is at most half the kernel')"});
  return composed(declaration, lines);
}

Operator volume_pooling(const char* declaration, Names lines) {
  lines.insert(
      lines.begin(),
      {"__check(__rank(self) == 4 or __rank(self) == 5, 'takes [N, C, D, H, W] or [C, D, H, W]')",
       "kd, kh, kw = __three(kernel_size)",
       "sd, sh, sw = __three(kernel_size if stride == [] or stride == None else stride)",
       "pd, ph, pw = __three(padding)",
       "__check(2 * pd <= kd and 2 * ph <= kh and 2 * pw <= kw, 'padding is at most half the kernel')"});
  return composed(declaration, lines);
}

}  // namespace

Operators window_operators() {
  const std::string divisor =
      "divisor = divisor_override if divisor_override != None else sum(__windows(ones([size(self, -2), "
      "size(self, -1)], i64), "
      "2, kernel_size, stride, padding, 1, ceil_mode, int(count_include_pad), 0), [-2, -1])";
  return {
      {"__two(values, count=2)", for_each_dimension},
      {"__three(values, count=3)", for_each_dimension},
      {"__windows(self, dims, kernel_size, stride, padding, dilation, ceil_mode, inner, outer)", windows},
      {"__spread(self, values, kernel_size, stride, padding, ceil_mode, dilation=1)", spread_over_windows},
      {"__convolve(self, weight, groups)", convolve},
      {"__convolve_transposed(self, flipped, stride, padding, dilation, output_padding, groups)",
       convolve_transposed},
      // Padding is chosen only from a window of -inf, where PyTorch takes the first real element.
      composed("__tapped(tap, windows, stride, padding, dilation)",
               {"at = windows * stride - padding + tap * dilation", "where(at < 0, at % dilation, at)"}),
      volume_pooling(
          "max_pool3d_with_indices(self, kernel_size, stride=[], padding=0, dilation=1, ceil_mode=False)",
          {"dd, dh, dw = __three(dilation)",
           "w = __windows(self, 3, kernel_size, stride, padding, dilation, ceil_mode, -inf, -inf)",
           "k = __argmax_last_nan(w, [-3, -2, -1])",
           "plane = __tapped(k // (kh * kw), arange(size(k, -3))[:, None, None], sd, pd, dd)",
           "row = __tapped(k // kw % kh, arange(size(k, -2))[:, None], sh, ph, dh)",
           "column = __tapped(k % kw, arange(size(k, -1)), sw, pw, dw)",
           "at = (plane * size(self, -2) + row) * size(self, -1) + column",
           "[__formatted(amax(w, [-3, -2, -1]), [self]), __formatted(at, [self])]"}),
      volume_pooling(
          "avg_pool3d(self, kernel_size, stride=[], padding=0, ceil_mode=False, count_include_pad=True, "
          "divisor_override=None)",
          {"counted = __windows(ones(size(self)[-3:], i64), 3, kernel_size, stride, padding, 1, ceil_mode, "
           "int(count_include_pad), 0)",
           "divisor = divisor_override if divisor_override != None else sum(counted, [-3, -2, -1])",
           "w = __windows(__widen(self), 3, kernel_size, stride, padding, 1, ceil_mode, 0, 0)",
           "__formatted(cast(sum(w, [-3, -2, -1]) / divisor, __dtype(self)), [self])"}),
      composed(
          "_adaptive_avg_pool3d(self, output_size)",
          {"__check(__rank(self) == 4 or __rank(self) == 5, 'takes [N, C, D, H, W] or [C, D, H, W]')",
           "d, h, w = __three(output_size)",
           "__check(d > 0 and h > 0 and w > 0, 'needs an output of at least one element')",
           "y = transpose(__adaptive_mean(transpose(__adaptive_mean(__widen(self), w), -1, -2), h), -1, -2)",
           "y = transpose(__adaptive_mean(transpose(y, -1, -3), d), -1, -3)",
           "__formatted(cast(y, __dtype(self)), [self])"}),
      pooling("max_pool2d_with_indices(self, kernel_size, stride=[], padding=0, dilation=1, ceil_mode=False)",
              {"dh, dw = __two(dilation)",
               "w = __windows(self, 2, kernel_size, stride, padding, dilation, ceil_mode, -inf, -inf)",
               "k = __argmax_last_nan(w, [-2, -1])",
               "row = __tapped(k // kw, arange(size(k, -2))[:, None], sh, ph, dh)",
               "at = row * size(self, -1) + __tapped(k % kw, arange(size(k, -1)), sw, pw, dw)",
               "[__formatted(amax(w, [-2, -1]), [self]), __formatted(at, [self])]"}),
      pooling(
          "_low_memory_max_pool_with_offsets(self, kernel_size, stride, padding, dilation, ceil_mode)",
          {"w = __windows(self, 2, kernel_size, stride, padding, dilation, ceil_mode, -inf, -inf)",
           // Of several NaNs, eager PyTorch takes the last, and Inductor, whose operator this is, the first.
           "k = __argmax_either_nan(w, [-2, -1])",
           "[__formatted(amax(w, [-2, -1]), [self]), __formatted(cast(k, i8), [self])]"}),
      composed("_low_memory_max_pool_offsets_to_indices(offsets, kernel_size, input_size, stride, padding, "
               "dilation)",
               {"kh, kw = __two(kernel_size)", "sh, sw = __two(stride)", "ph, pw = __two(padding)",
                "dh, dw = __two(dilation)", "k = cast(offsets, i64)",
                "row = k // kw * dh + (arange(size(k, -2))[:, None] * sh - ph)",
                "row * input_size[1] + (k % kw * dw + (arange(size(k, -1)) * sw - pw))"}),
      // Along the last dimension: window i of n goes from floor(i * size / n) to ceil((i + 1) * size / n).
      composed("__adaptive_mean(x, n)",
               {"length = size(x, -1)", "first = arange(n)[:, None] * length // n",
                "end = (arange(n)[:, None] * length + (length + n - 1)) // n",
                "at = first + arange(cdiv(length, n) + 1)",
                "sum(where(at < end, x[..., minimum(at, length - 1)], 0), [-1]) / (end - first)[:, 0]"}),
      composed(
          "_adaptive_avg_pool2d(self, output_size)",
          {"__check(__rank(self) == 3 or __rank(self) == 4, 'takes [N, C, H, W] or [C, H, W]')",
           "h, w = __two(output_size)", "__check(h > 0 and w > 0, 'needs an output of at least one element')",
           "y = __adaptive_mean(transpose(__adaptive_mean(__widen(self), w), -1, -2), h)",
           "__formatted(cast(transpose(y, -1, -2), __dtype(self)), [self])"}),
      pooling("avg_pool2d(self, kernel_size, stride=[], padding=0, ceil_mode=False, count_include_pad=True, "
              "divisor_override=None)",
              {divisor, "w = __windows(__widen(self), 2, kernel_size, stride, padding, 1, ceil_mode, 0, 0)",
               "__formatted(cast(sum(w, [-2, -1]) / divisor, __dtype(self)), [self])"}),
      pooling(
          "avg_pool2d_backward(grad_output, self, kernel_size, stride, padding, ceil_mode, "
          "count_include_pad, divisor_override)",
          {divisor,
           "sums = __spread(self, __widen(grad_output) / divisor, kernel_size, stride, padding, ceil_mode)",
           "__formatted(cast(sums, __dtype(self)), [self])"}),
      composed(
          "convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding, groups)",
          {"dims = __rank(weight) - 2",
           "__check(1 <= dims and dims <= 3 and __rank(input) == dims + 2, 'takes 1-D to 3-D batches')",
           "flipped = flip(weight, [2, 3, 4][:dims]) if transposed else None", "taps = size(weight)[2:]",
           "w = None if transposed else __windows(input, dims, taps, stride, padding, dilation, False, 0, 0)",
           ("y = __convolve_transposed(input, flipped, stride, padding, dilation, output_padding, groups) "
            "if transposed else __convolve(w, weight, groups)"),
           "y = y if __is_none(bias) else y + reshape(bias, [-1, 1, 1, 1][:dims + 1])",
           "__formatted(y, [input, weight])"}),
      composed(
          "upsample_nearest2d(self, output_size=None, scale_factors=None)",
          {"__check(__rank(self) == 4, 'takes [N, C, H, W]')",
           "__check((output_size == None) != (scale_factors == None), 'takes output_size or scale_factors')",
           "h, w = size(self)[2:]", "fh, fw = [1, 1] if scale_factors == None else scale_factors",
           "__check(fh == int(fh) and fw == int(fw), 'takes whole scale factors, or else output_size')",
           "oh, ow = [h * int(fh), w * int(fw)] if output_size == None else output_size",
           "__formatted(self[:, :, (arange(oh) * h // oh)[:, None], arange(ow) * w // ow], [self])"}),
      composed("pixel_shuffle(self, upscale_factor)",
               {"__check(__rank(self) == 4, 'takes [N, C, H, W]')", "n, c, h, w = size(self)",
                "r = upscale_factor",
                "__check(r > 0 and c % (r * r) == 0, 'needs a multiple of upscale_factor squared channels')",
                "pieces = permute(reshape(self, [n, c // (r * r), r, r, h, w]), [0, 1, 4, 2, 5, 3])",
                "__formatted(reshape(clone(pieces), [n, c // (r * r), h * r, w * r]), [self])"}),
  };
}

}  // namespace isokern
