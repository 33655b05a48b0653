#pragma once

#include <string>
#include <string_view>

// Records and their parts as JSON text. record_json.cpp lists the types, and alone pays for the JSON library.
namespace isokern {

/// One line of valid JSON: bytes that are not UTF-8 become U+FFFD, and a number that is not finite becomes
/// the string "inf", "-inf" or "nan". A Result has "samples" only if it holds any.
template <typename T>
std::string to_json_text(const T& value);

/// A member that is missing or null keeps its default. One of the wrong type is an Error that names it.
template <typename T>
T from_json_text(std::string_view text);

}  // namespace isokern
