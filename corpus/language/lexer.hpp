#pragma once

#include <string_view>
#include <vector>

#include "corpus/language/value.hpp"

namespace isokern {

struct Token {
  enum class Kind { name, literal, symbol, end };

  Kind kind = Kind::end;
  std::string_view text;  ///< a part of the text that was split
  Value value;            ///< of a literal
};

/// Splits text into Python's tokens, dropping `#` comments. The last token is `end`. Keywords are symbols.
std::vector<Token> tokenize(std::string_view text);

/// Whether the text is one name that an expression can use.
bool is_identifier(std::string_view text);

}  // namespace isokern
