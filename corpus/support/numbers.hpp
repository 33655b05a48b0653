#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace isokern {

/// Nothing unless all of the text is one number that fits.
template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace isokern
