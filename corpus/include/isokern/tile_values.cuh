// A thread's share of a tile, with arithmetic that broadcasts as Triton's does. It all lies in registers, and
// what is never used is never computed: of a wide load's addresses, only the first.
#pragma once
#include "pack.cuh"
#include "philox.cuh"

namespace isokern::tiles {

using bf16 = __nv_bfloat16;
using f16 = __half;
using f32 = float;
using f64 = double;
using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using i32 = int;
using i64 = long long;

__device__ constexpr float kInfinity = __builtin_bit_cast(float, 0x7f800000u);
__device__ constexpr float kNan = __builtin_bit_cast(float, 0x7fc00000u);

/// ROWS is 0 for a value that is the same in all of the tile's rows, and COLUMNS likewise.
template <typename T, int ROWS, int COLUMNS>
struct Values {
  static constexpr int kRows = ROWS > 0 ? ROWS : 1;
  static constexpr int kColumns = COLUMNS > 0 ? COLUMNS : 1;

  T items[kRows][kColumns];

  __device__ __forceinline__ T at(int row, int column) const {
    return items[ROWS > 0 ? row : 0][COLUMNS > 0 ? column : 0];
  }
};

/// The numbers of a thread's columns: packs of WIDTH neighbours, each from a multiple of WIDTH on.
template <int COLUMNS, int WIDTH>
struct Neighbours : Values<int, 0, COLUMNS> {};

template <typename T>
constexpr bool kIsValues = false;
template <int COLUMNS, int WIDTH>
constexpr bool kIsValues<Neighbours<COLUMNS, WIDTH>> = true;
template <typename T, int ROWS, int COLUMNS>
constexpr bool kIsValues<Values<T, ROWS, COLUMNS>> = true;

template <typename A, typename B>
constexpr bool kIs = false;
template <typename A>
constexpr bool kIs<A, A> = true;

template <typename A, typename B>
concept EitherIsValues = kIsValues<A> || kIsValues<B>;

template <int... SIZES>
constexpr int kLargest = (SIZES | ...);  // Those that are not 0 are all equal.

template <typename A, typename B>
using Common = decltype(true ? A() : B());

/// A number or a pointer stands for a tile that has it everywhere.
template <typename T>
__device__ __forceinline__ auto as_values(T value) {
  if constexpr (kIsValues<T>) {
    return value;
  } else {
    return Values<T, 0, 0>{{{value}}};
  }
}

// NVRTC takes a lambda with `auto` parameters for host code, so those here name their types.
template <typename T>
struct ElementOf {
  using Type = decltype(true ? T() : T());  // Without `const` or `__restrict__`.
};
template <typename T, int ROWS, int COLUMNS>
struct ElementOf<Values<T, ROWS, COLUMNS>> {
  using Type = T;
};
template <int COLUMNS, int WIDTH>
struct ElementOf<Neighbours<COLUMNS, WIDTH>> {
  using Type = int;
};
template <typename T>
using Element = typename ElementOf<T>::Type;

/// The values of `at(row, column)`.
template <int ROWS, int COLUMNS, typename At>
__device__ __forceinline__ auto generate(At at) {
  Values<decltype(at(0, 0)), ROWS, COLUMNS> result;
#pragma unroll
  for (int row = 0; row < result.kRows; ++row) {
#pragma unroll
    for (int column = 0; column < result.kColumns; ++column) result.items[row][column] = at(row, column);
  }
  return result;
}

template <typename Function, typename... T, int... ROWS, int... COLUMNS>
__device__ __forceinline__ auto each_of(Function function, const Values<T, ROWS, COLUMNS>&... operands) {
  return generate<kLargest<ROWS...>, kLargest<COLUMNS...>>(
      [&](int row, int column) { return function(operands.at(row, column)...); });
}

/// Applies a function element by element.
template <typename Function, typename... Operands>
__device__ __forceinline__ auto each(Function function, const Operands&... operands) {
  return each_of(function, as_values(operands)...);
}

// The ways of combining two elements that a reduction can take too.

struct Add {
  template <typename A, typename B>
  __device__ auto operator()(A a, B b) const {
    return a + b;
  }
};

struct Multiply {
  template <typename A, typename B>
  __device__ auto operator()(A a, B b) const {
    return a * b;
  }
};

/// NaN if either is.
struct Maximum {
  __device__ float operator()(float a, float b) const { return max_or_nan(a, b); }
  template <typename A, typename B>
  __device__ Common<A, B> operator()(A a, B b) const {
    return a > b || a != a ? a : b;
  }
};

/// NaN if either is.
struct Minimum {
  __device__ float operator()(float a, float b) const { return -max_or_nan(-a, -b); }
  template <typename A, typename B>
  __device__ Common<A, B> operator()(A a, B b) const {
    return a < b || a != a ? a : b;
  }
};

namespace element {

// In f32 these are what Triton's functions of the same names compile to.
__device__ inline float exp2(float x) { return fast_exp2(x); }
__device__ inline float sqrt(float x) { return fast_sqrt(x); }
__device__ inline float rsqrt(float x) { return fast_rsqrt(x); }
__device__ inline double exp2(double x) { return ::exp2(x); }
__device__ inline double sqrt(double x) { return ::sqrt(x); }
__device__ inline double rsqrt(double x) { return ::rsqrt(x); }

__device__ inline double divide(double a, double b) { return a / b; }
__device__ inline float divide(float a, float b) {
#ifdef ISOKERN_HOST
  return a / b;
#else
  asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#endif
}

}  // namespace element

#define ISOKERN_UNARY(name, result)                                         \
  template <typename T, int ROWS, int COLUMNS>                              \
  __device__ __forceinline__ auto name(const Values<T, ROWS, COLUMNS>& a) { \
    return each_of([](T x) -> T { return result; }, a);                     \
  }

#define ISOKERN_BINARY(name, result)                                      \
  template <typename A, typename B>                                       \
    requires EitherIsValues<A, B>                                         \
  __device__ __forceinline__ auto name(const A& a, const B& b) {          \
    return each([](Element<A> x, Element<B> y) { return result; }, a, b); \
  }

// clang-format off
ISOKERN_UNARY(operator-, -x)
ISOKERN_UNARY(abs, ::abs(x))
ISOKERN_UNARY(floor, ::floor(x))
ISOKERN_UNARY(ceil, ::ceil(x))
ISOKERN_UNARY(log, ::log(x))
ISOKERN_UNARY(sin, ::sin(x))
ISOKERN_UNARY(cos, ::cos(x))
ISOKERN_UNARY(exp2, element::exp2(x))
ISOKERN_UNARY(sqrt, element::sqrt(x))
ISOKERN_UNARY(rsqrt, element::rsqrt(x))

ISOKERN_BINARY(operator+, x + y)
ISOKERN_BINARY(operator-, x - y)
ISOKERN_BINARY(operator*, x * y)
ISOKERN_BINARY(operator/, x / y)
ISOKERN_BINARY(operator%, x % y)
ISOKERN_BINARY(operator<<, x << y)
ISOKERN_BINARY(operator>>, x >> y)
ISOKERN_BINARY(operator&, (Common<decltype(x), decltype(y)>(x & y)))
ISOKERN_BINARY(operator|, (Common<decltype(x), decltype(y)>(x | y)))
ISOKERN_BINARY(operator^, (Common<decltype(x), decltype(y)>(x ^ y)))
ISOKERN_BINARY(operator==, x == y)
ISOKERN_BINARY(operator!=, x != y)
ISOKERN_BINARY(operator<, x < y)
ISOKERN_BINARY(operator<=, x <= y)
ISOKERN_BINARY(operator>, x > y)
ISOKERN_BINARY(operator>=, x >= y)
ISOKERN_BINARY(pow, ::pow(x, y))
ISOKERN_BINARY(fmod, ::fmod(x, y))
// clang-format on

#undef ISOKERN_UNARY
#undef ISOKERN_BINARY

/// Neighbours share their quotient as far as the divisor is even, which no compiler sees by itself.
template <int COLUMNS, int WIDTH>
__device__ __forceinline__ auto operator/(const Neighbours<COLUMNS, WIDTH>& numbers, int divisor) {
  const int sharing = (divisor | WIDTH) & -(divisor | WIDTH);
  return generate<0, COLUMNS>([&](int, int column) {
    const unsigned number = numbers.at(0, column - column % WIDTH) + (column % WIDTH & -sharing);
    return divisor > 0 ? int(number / divisor) : int(number) / divisor;
  });
}

template <int COLUMNS, int WIDTH>
__device__ __forceinline__ auto operator%(const Neighbours<COLUMNS, WIDTH>& numbers, int divisor) {
  return numbers - numbers / divisor * divisor;
}

template <typename A, typename B>
__device__ __forceinline__ auto maximum(const A& a, const B& b) {
  return each(Maximum(), a, b);
}

template <typename A, typename B>
__device__ __forceinline__ auto minimum(const A& a, const B& b) {
  return each(Minimum(), a, b);
}

/// Within two ulps, as Triton's `/` is. C++'s own rounds correctly, at several times the cost.
template <typename A, typename B>
__device__ __forceinline__ auto divide(const A& a, const B& b) {
  return each([](Element<A> x, Element<B> y) { return element::divide(x, y); }, a, b);
}

template <typename Condition, typename Yes, typename No>
__device__ __forceinline__ auto where(const Condition& condition, const Yes& yes, const No& no) {
  return each([](bool holds, Element<Yes> x, Element<No> y) { return holds ? x : y; }, condition, yes, no);
}

template <typename T, typename Operand>
__device__ __forceinline__ auto cast(const Operand& operand) {
  return each([](Element<Operand> x) { return T(x); }, operand);
}

/// Triton's tl.rand.
template <typename Indices>
__device__ __forceinline__ auto uniform(const Values<i64, 0, 0>& seed, const Indices& indices) {
  const Philox philox(seed.at(0, 0));
  return each([&](unsigned index) { return philox.uniform(index); }, indices);
}

/// The first or the second word of tl.randint4x, from 0 to below 2^32.
template <typename Indices>
__device__ __forceinline__ auto random_word(const Values<i64, 0, 0>& seed, const Indices& indices, int word) {
  const Philox philox(seed.at(0, 0));
  return each([&](unsigned index) { return i64(philox.bits(index, 0, word)); }, indices);
}

}  // namespace isokern::tiles
