#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

/// Messages for people. They go to stderr; stdout is for results.
namespace isokern::log {

enum class Level { debug, info, warning, error };

void set_threshold(Level level);
void write(Level level, const std::string& message);

/// Keeps one line (a progress bar) below all other messages on a terminal. An empty line removes it.
void set_status_line(const std::string& line);

template <typename... Args>
void debug(fmt::format_string<Args...> message, Args&&... args) {
  write(Level::debug, fmt::format(message, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> message, Args&&... args) {
  write(Level::info, fmt::format(message, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> message, Args&&... args) {
  write(Level::warning, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace isokern::log
