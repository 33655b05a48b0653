#include "runner/workers/entrant.hpp"

#include "corpus/support/log.hpp"
#include "runner/system/process.hpp"
#include "runner/timing/activity.hpp"
#include "runner/workers/cublas.hpp"
#include "runner/workers/ranges.hpp"

namespace isokern {

Entrant::Entrant(const Contender& contestant, const Workspace& workspace, Capture capture)
    : workspace_(workspace), contestant_(contestant), addresses_(workspace.addresses()) {
  if (contestant.hosted.empty()) {
    load_plan(contestant);
  } else {
    load_captured(contestant, capture);
  }
  for (const int buffer : {stage_.tallies, stage_.damage}) {
    addresses_.push_back(workspace.allocate(stage_.buffers[buffer].bytes, false, memory_));
  }
  const Reference& reference = workspace.reference();
  prepare_ = workspace.bind_oracle(prepare_plan(reference, stage_), addresses_);
  inspect_ = workspace.bind_oracle(inspect_plan(reference, stage_), addresses_);
  for (size_t i = 0; i < kPoisons.size(); ++i) {
    reset_.at(i) = workspace.bind_oracle(reset_plan(reference, stage_, kPoisons.at(i)), addresses_);
    judge_.at(i) = workspace.bind_oracle(judge_plan(reference, stage_, kPoisons.at(i)), addresses_);
  }
}

void Entrant::load_plan(const Contender& contestant) {
  const std::vector<Buffer>& buffers = contestant.plan.buffers;
  std::vector<Address> given;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (i >= workspace_.reference().signature.buffers.size()) {
      given.push_back(addresses_.emplace_back(workspace_.allocate(buffers[i].bytes, true, memory_)));
      continue;
    }
    if (buffers[i].lies_in >= 0) addresses_[i] = addresses_[buffers[i].lies_in];
    given.push_back(addresses_[i]);
  }
  for (const Binary& binary : contestant.binaries) modules_.push_back(workspace_.device().load(binary));
  std::vector<const Module*> modules;
  for (const Module& module : modules_) modules.push_back(&module);
  graph_ = contestant.by_cublas ? capture_cublas(workspace_, memory_)
                                : workspace_.device().instantiate(bind_plan(contestant.plan, modules, given));
  stage_ = port_stage(workspace_.reference(), buffers, workspace_.guard_bytes());
}

void Entrant::load_captured(const Contender& contestant, Capture capture) {
  // Python runs the function before it captures it, and an index must be in range then too.
  const Reference& reference = workspace_.reference();
  workspace_.device().enqueue(workspace_.bind_oracle(restore_plan(reference), addresses_));
  workspace_.device().synchronize();
  Captured captured = capture_graph(capture, contestant.hosted, workspace_);
  addresses_.insert(addresses_.end(), captured.addresses.begin(), captured.addresses.end());
  graph_ = std::move(captured.graph);
  stage_ = graph_stage(reference, captured.buffers, captured.outputs, workspace_.guard_bytes());
}

std::string Entrant::download(int buffer) const {
  return workspace_.device().download(addresses_[buffer], stage_.buffers[buffer].bytes);
}

Times Entrant::run_batch(const Turn& turn, size_t first, size_t count) {
  constexpr int kAttempts = 3;
  Batch batch{graph_, {&reset_.at(turn.poison)}};
  for (size_t i = first; i < first + count; ++i) {
    batch.after.push_back(turn.gated[i] && contestant_.gated ? &judge_.at(turn.poison) : nullptr);
  }
  if (turn.timer) {
    if (turn.flushed) batch.before.push_back(&turn.timer->flush());
    for (int attempt = 1;; ++attempt) {
      try {
        return turn.timer->time(batch);
      } catch (const MissingRecord& error) {
        if (attempt == kAttempts) throw;
        log::warn("timing {} again: {}", contestant_.name, error.what());
      }
    }
  }
  Device& device = workspace_.device();
  for (const Sequence* after : batch.after) {
    device.enqueue(reset_.at(turn.poison));
    {
      const ProfilerRange range(contestant_.name);
      device.launch(graph_);
    }
    if (after) device.enqueue(*after);
  }
  device.synchronize();
  return {};
}

std::pair<GateResult, Times> Entrant::take_turn(const Turn& turn, const std::function<void()>& heartbeat) {
  constexpr double kBatchSeconds = 0.1;
  workspace_.device().enqueue(prepare_);
  Times times;
  for (size_t done = 0; done < turn.gated.size();) {
    const auto fitting =
        static_cast<size_t>(std::clamp<double>(kBatchSeconds / seconds_per_run_, 1, Timer::kLongestBatch));
    const size_t count = std::min(fitting, turn.gated.size() - done);
    heartbeat();
    const double start = now_seconds();
    times.append(run_batch(turn, done, count));
    seconds_per_run_ = (now_seconds() - start) / static_cast<double>(count);
    done += count;
  }
  workspace_.device().enqueue(inspect_);
  GateResult judgement = read_tallies(download(stage_.tallies), stage_);
  if (Verdict damage = read_damage(download(stage_.damage), stage_); !damage.ok()) {
    judgement.verdict = std::move(damage);
    judgement.structural = true;
  }
  return {std::move(judgement), std::move(times)};
}

}  // namespace isokern
