#include "corpus/support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <array>
#include <cstdio>
#include <mutex>

namespace isokern::log {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

struct Console {
  std::mutex mutex;
  std::string status_line;
  spdlog::logger logger{"isokern", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_st>()};
};

Console& console() {
  static Console instance;
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  return kLevels.at(static_cast<size_t>(level));
}

}  // namespace

void set_threshold(Level level) { console().logger.set_level(to_spdlog(level)); }

void write(Level level, const std::string& message) {
  auto& [mutex, status_line, logger] = console();
  if (!logger.should_log(to_spdlog(level))) return;
  const std::lock_guard lock(mutex);
  if (!status_line.empty()) std::fputs(kEraseLine, stderr);
  logger.set_pattern(level == Level::info ? "%v" : "%^%l:%$ %v");
  logger.log(to_spdlog(level), spdlog::string_view_t(message));
  std::fputs(status_line.c_str(), stderr);
}

void set_status_line(const std::string& line) {
  const std::lock_guard lock(console().mutex);
  if (line.empty() && console().status_line.empty()) return;
  console().status_line = line;
  std::fputs((kEraseLine + line).c_str(), stderr);
}

}  // namespace isokern::log
