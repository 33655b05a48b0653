#include <random>

#include "corpus/language/evaluate.hpp"
#include "tests/support/catch.hpp"

using namespace isokern;

namespace {

std::string value_of(const std::string& text) {
  return evaluate(parse_expression(text), {{{"N", {int64_t{77}}}, {"S", make_list(Shape{2, 3, 5})}}}).text();
}

std::string repeated(const std::string& text, int times) { return join(Names(times, text), ""); }

}  // namespace

TEST_CASE("expressions have the values that Python gives them") {
  const auto [text, value] =
      GENERATE(table<std::string, std::string>({{"1 + 2 * 3 - 4", "3"},
                                                {"-2 ** 2", "-4"},
                                                {"2 ** 3 ** 2", "512"},
                                                {"2 ** -1", "0.5"},
                                                {"7 / 2", "3.5"},
                                                {"-7 // 2", "-4"},
                                                {"-7 % 3", "2"},
                                                {"7 % -3", "-2"},
                                                {"7.5 // 2", "3.0"},
                                                {"1 << 4 | 3 & 2", "18"},
                                                {"~5", "-6"},
                                                {"1 < 2 < 2", "False"},
                                                {"(1 < 2) < 2", "True"},
                                                {"not 1 == 2", "True"},
                                                {"0 or 5", "5"},
                                                {"0 and 1 / 0", "0"},
                                                {"1 if N > 99 else 2 if N > 9 else 3", "2"},
                                                {"S[-1] + S[:2][1]", "8"},
                                                {"[1] + S * 2", "[1, 2, 3, 5, 2, 3, 5]"},
                                                {"(4,)", "[4]"},
                                                {"1_000 + 0x10", "1016"},
                                                {"1e-6", "1e-06"},
                                                {".5", "0.5"},
                                                {"-inf < 0", "True"},
                                                {"nan == nan", "False"},
                                                {"f32 != bf16", "True"},
                                                {"'a' == \"a\"  # a comment", "True"},
                                                {"min(4, 2.5, 3)", "2.5"},
                                                {"max(S)", "5"},
                                                {"cdiv(N, 7)", "11"},
                                                {"cdiv(N + 1, 7)", "12"},
                                                {"next_pow2(64)", "64"},
                                                {"next_pow2(65)", "128"},
                                                {"next_pow2(0)", "1"},
                                                {"prod(S) * itemsize(bf16)", "60"}}));
  CAPTURE(text);
  CHECK(value_of(text) == value);
}

TEST_CASE("the split rule splits only to fill the device") {
  CHECK(value_of("split_parts(4096, 264, 264, 512, 128)") == "1");
  CHECK(value_of("split_parts(511, 1, 264, 512, 128)") == "1");
  CHECK(value_of("split_parts(131072, 5, 264, 512, 128)") == "53");
  CHECK(value_of("split_parts(1000, 2, 264, 512, 128)") == "7");
  CHECK(value_of("split_chunk(1000, 7, granule=32)") == "160");
}

TEST_CASE("a faulty expression is refused with its cause") {
  const auto [text, cause] =
      GENERATE(table<std::string, std::string>({{"1 +", "the line ends"},
                                                {"(1", "expected ',' or ')'"},
                                                {"1 2", "found '2'"},
                                                {"x.sum(0)", "no methods"},
                                                {"'open", "not closed"},
                                                {"12abc", "is not a number"},
                                                {"n", "did you mean 'N'?"},
                                                {"bf61", "did you mean 'bf16'?"},
                                                {"cdvi(1, 2)", "did you mean 'cdiv'?"},
                                                {"cdiv(1)", "needs 'b'"},
                                                {"cdiv(1, 2, 3)", "at most 2"},
                                                {"cdiv(1, a=2)", "given 'a' twice"},
                                                {"cdiv(a=1, 2)", "follows the keyword"},
                                                {"1 // 0", "division by zero"},
                                                {"2 ** 63", "overflows"},
                                                {"3037000500 * 3037000500", "overflows"},
                                                {"1 << 200", "overflows"},
                                                {"99999999999999999999", "out of range"},
                                                {"S[3]", "out of range"},
                                                {"[[0] * 4000] * 4000", "too long"},
                                                {"cdiv(1.5, 1)", "expected an integer"},
                                                {"f32 + 1", "cannot be applied"}}));
  CHECK_THROWS_WITH(value_of(text), mentions(cause));
}

TEST_CASE("depth is limited however it is reached") {
  CHECK(value_of(repeated("(", 150) + "1" + repeated(")", 150)) == "1");
  const std::string text =
      GENERATE(repeated("(", 100000), repeated("[", 100000), repeated("-", 100000) + "1",
               repeated("1 + ", 100000) + "1", repeated("not ", 100000), repeated("2 ** ", 100000),
               repeated("1 if 1 else ", 100000), "S" + repeated("[0]", 100000));
  CHECK_THROWS_WITH(value_of(text), mentions("nested too deeply"));
}

TEST_CASE("printing an expression keeps its meaning") {
  std::mt19937 random(1);
  const Names operators{"+", "-", "*", "//", "%", "**", "<", "==", "&", "|", "<<", "and", "or"};
  const std::function<std::string(int)> make = [&](int depth) -> std::string {
    if (depth == 0) return std::to_string(random() % 5);
    if (random() % 6 == 0) return fmt::format("({} {})", random() % 2 == 0 ? "-" : "not", make(depth - 1));
    if (random() % 6 == 0)
      return fmt::format("({} if {} else {})", make(depth - 1), make(depth - 1), make(depth - 1));
    return fmt::format("({} {} {})", make(depth - 1), operators[random() % operators.size()],
                       make(depth - 1));
  };
  const auto outcome = [](const std::string& text) -> std::string {
    try {
      return value_of(text);
    } catch (const Error& error) {
      return error.what();
    }
  };
  for (int i = 0; i < 2000; ++i) {
    const std::string text = make(3);
    CAPTURE(text);
    REQUIRE(outcome(to_text(parse_expression(text))) == outcome(text));
  }
}
