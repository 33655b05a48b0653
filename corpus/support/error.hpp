#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace isokern {

/// A misuse or a broken environment. `main` prints the message and exits with 2.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A line of a user's file. Line 0 stands for the file as a whole.
struct Location {
  std::string file;
  int line = 0;

  std::string text() const { return line > 0 ? fmt::format("{}:{}", file, line) : file; }
};

/// An Error whose message already starts with its place.
class LocatedError : public Error {
 public:
  LocatedError(const Location& where, const std::string& cause) : Error(where.text() + ": " + cause) {}
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void fail_at(const Location& where, fmt::format_string<Args...> message, Args&&... args) {
  throw LocatedError(where, fmt::format(message, std::forward<Args>(args)...));
}

/// Runs `body`, and gives any Error from it that has no place yet the place `where`.
template <typename Body>
decltype(auto) locating(const Location& where, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const LocatedError&) {
    throw;
  } catch (const Error& error) {
    throw LocatedError(where, error.what());
  }
}

}  // namespace isokern
