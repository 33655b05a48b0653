#include "corpus/language/lexer.hpp"

#include <array>
#include <cctype>
#include <charconv>

#include "corpus/support/error.hpp"
#include "corpus/support/strings.hpp"

namespace isokern {
namespace {

// Longer symbols first, so that `**` is not read as two `*`.
constexpr std::array<std::string_view, 28> kSymbols{
    "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%",
    "@",   "&",  "|",  "^",  "~",  "<",  ">",  "=",  "(",  ")", "[", "]", ",", ":"};
constexpr std::array<std::string_view, 5> kKeywords{"and", "or", "not", "if", "else"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)); }

Token read_word(std::string_view rest) {
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
  if (word == "None") return {Token::Kind::literal, word, {}};
  if (word == "True" || word == "False") return {Token::Kind::literal, word, {word == "True"}};
  return {contains(kKeywords, word) ? Token::Kind::symbol : Token::Kind::name, word};
}

template <typename Number, typename... Base>
Value parse_number(std::string_view text, std::string digits, Base... base) {
  std::erase(digits, '_');
  Number number{};
  const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
  if (problem == std::errc::result_out_of_range) fail("the number {} is out of range", text);
  if (problem != std::errc() || end != digits.data() + digits.size()) fail("'{}' is not a number", text);
  return {number};
}

Token read_number(std::string_view rest) {
  const bool hex = rest.starts_with("0x") || rest.starts_with("0X");
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool exponent_sign = !hex && (c == '+' || c == '-') && (rest[length - 1] | 0x20) == 'e';
    if (!is_word_character(c) && c != '.' && !exponent_sign) break;
  }
  const std::string_view text = rest.substr(0, length);
  if (hex) return {Token::Kind::literal, text, parse_number<int64_t>(text, std::string(text.substr(2)), 16)};
  const bool floating = text.find_first_of(".eE") != std::string_view::npos;
  const std::string digits(text);
  return {Token::Kind::literal, text,
          floating ? parse_number<double>(text, digits) : parse_number<int64_t>(text, digits)};
}

Token read_string(std::string_view rest) {
  const size_t close = rest.find(rest[0], 1);
  if (close == std::string_view::npos) fail("a string is not closed");
  return {Token::Kind::literal, rest.substr(0, close + 1), {std::string(rest.substr(1, close - 1))}};
}

Token read_token(std::string_view rest) {
  const char first = rest[0];
  if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]))) return read_number(rest);
  if (is_word_character(first)) return read_word(rest);
  if (first == '"' || first == '\'') return read_string(rest);
  for (const std::string_view symbol : kSymbols) {
    if (rest.starts_with(symbol)) return {Token::Kind::symbol, rest.substr(0, symbol.size())};
  }
  if (first == '.')
    fail("unexpected '.': there are no methods or modules, so write sum(x, [0]) for x.sum(0)");
  if (std::isprint(static_cast<unsigned char>(first))) fail("unexpected character '{}'", first);
  fail("unexpected byte 0x{:02X}; expressions are ASCII", static_cast<unsigned char>(first));
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text[0] == '#') {
      length = std::min(text.find('\n'), text.size());
    } else if (!std::isspace(static_cast<unsigned char>(text[0]))) {
      length = tokens.emplace_back(read_token(text)).text.size();
    }
    text.remove_prefix(length);
  }
  tokens.push_back({Token::Kind::end, text});
  return tokens;
}

bool is_identifier(std::string_view text) {
  if (text.empty() || is_digit(text[0])) return false;
  const Token token = read_word(text);
  return token.kind == Token::Kind::name && token.text.size() == text.size();
}

}  // namespace isokern
