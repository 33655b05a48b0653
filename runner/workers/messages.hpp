#pragma once

#include <variant>

#include "oracles/gate/draws.hpp"
#include "oracles/gate/sharpness.hpp"
#include "runner/devices/kind.hpp"
#include "runner/devices/selftest.hpp"
#include "runner/series/kind.hpp"
#include "runner/workers/outcome.hpp"

// What passes between isokern and its worker processes. A worker reads no source of the user's: it is sent
// each, so that it runs just what was hashed.
namespace isokern {

/// The first request.
struct Setup {
  DeviceSettings device;
  Binary oracle;
  Binary instruments;
};

/// The series of one point.
struct Job {
  Graph graph;  ///< without its calls
  uint64_t seed = 0;
  bool timed = false;
  bool shares_device = false;  ///< it is untimed and small, so others like it may run beside it
  std::vector<BuiltSeries> series;
  Examples examples;
};

struct Selftest {};

using WorkerRequest = std::variant<Setup, Job, Selftest>;

/// Sent whenever the worker turns to something else, and every so often during a long turn.
struct Progress {
  static constexpr int kOracles = -1;
  static constexpr int kWaitingForDevice = -2;
  int series = kOracles;
  bool compiling = false;
  std::string when;  ///< the draw that it runs on, if that is no ordinary one
  std::string cure;
};

/// A reason, with the draw that showed the fault and the usual cure, where there are such.
std::string in_context(const std::string& reason, const std::string& when, const std::string& cure);

/// A series has failed. It is sent at once, so that a later crash cannot undo it.
struct Elimination {
  size_t series = 0;
  Outcome outcome;
};

/// The device can no longer be used, because of what the last Progress named. The worker then exits.
struct Fault {
  Verdict verdict;
};

/// The job's pattern is at fault.
struct Refusal {
  std::string reason;
};

struct Report {
  std::vector<Outcome> outcomes;
  Sharpness sharpness;
};

using Reply = std::variant<Progress, Elimination, Fault, Refusal, Report, TimerReadings>;

std::string encode(const WorkerRequest& request);
std::string encode(const Reply& reply);
WorkerRequest decode_request(const std::string& bytes);
Reply decode_reply(const std::string& bytes);

}  // namespace isokern
