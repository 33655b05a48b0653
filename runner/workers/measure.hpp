#pragma once

#include "runner/timing/rounds.hpp"
#include "runner/workers/hosted.hpp"
#include "runner/workers/messages.hpp"

namespace isokern {

/// What a worker keeps from job to job.
struct Bench {
  Device& device;
  const Module& tier0;
  bool guarded = true;
  Timer* timer = nullptr;
  TimerSettings settings;
  DriftWatch drift;
  Capture capture = nullptr;
  std::function<void(const Reply&)> send;
};

/// Gates the job's contestants, times those that pass, and gates them again.
Report measure(const Job& job, Bench& bench);

}  // namespace isokern
