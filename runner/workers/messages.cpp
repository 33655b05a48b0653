#include "runner/workers/messages.hpp"

#include "runner/compilers/binary_archive.hpp"
#include "runner/store/fields.hpp"
#include "runner/workers/graph_archive.hpp"

namespace isokern {

ISOKERN_MEMBERS(Relocation, position, buffer, offset_bytes, tensor_map)
ISOKERN_MEMBERS(TensorMap, layout, box, swizzle_bytes)
ISOKERN_MEMBERS(Argument, kind, bytes, relocations)
ISOKERN_MEMBERS(Launch, kind, kernel, program, grid, block, cluster, shared_bytes, arguments, bytes, line,
                overlaps)
ISOKERN_MEMBERS(TimerSettings, timer, cache_state, estimator, warmup, rep, rounds, precision,
                time_limit_seconds, turn_limit_seconds)
ISOKERN_MEMBERS(DeviceInfo, record, l2_bytes, shared_bytes, cluster_blocks, index)
ISOKERN_MEMBERS(DeviceSettings, info, timing, sanitized)
ISOKERN_MEMBERS(Setup, device, oracle, instruments)
ISOKERN_MEMBERS(BuiltSeries, name, kind, plan, binaries, request, stressed, withdrawn)
ISOKERN_MEMBERS(Examples, files, held, have_nan)
ISOKERN_MEMBERS(Job, graph, seed, timed, shares_device, series, examples)
ISOKERN_MEMBERS(Measurement, kernel_us, span_us, round_kernel_us, round_span_us, round_control_us, samples,
                flags)
ISOKERN_MEMBERS(Outcome, verdict, structural, seed, margin, max_abs_error, launches, version, settings,
                timing)
ISOKERN_MEMBERS(OutputSharpness, name, depends_on_inputs, varies, finite, nonzero, refuses_zeros,
                refuses_tenth, last_row_matters, refuses_zero_last_row, lower, upper)
ISOKERN_MEMBERS(Sharpness, outputs, blunt_lines)
ISOKERN_MEMBERS(Progress, series, compiling, when, cure)
ISOKERN_MEMBERS(Elimination, series, outcome)
ISOKERN_MEMBERS(Fault, verdict)
ISOKERN_MEMBERS(Refusal, reason)
ISOKERN_MEMBERS(Report, outcomes, sharpness)
ISOKERN_MEMBERS(TimerReadings, empty, spin_10, spin_100, copy_bytes, copy, warm, cold, again, larger, little,
                clinging, with_memset)

template <typename Archive>
void serialize(Archive& /*archive*/, Selftest& /*request*/) {}

template <typename Archive>
void serialize(Archive& archive, Plan& plan) {
  archive(plan.buffers, plan.launches);
}

template <typename Archive, typename Record>
  requires requires(Record record) { for_each_field(record, [](const char*, auto&) {}); }
void serialize(Archive& archive, Record& record) {
  for_each_field(record, [&](const char*, auto& field) { archive(field); });
}

std::string in_context(const std::string& reason, const std::string& when, const std::string& cure) {
  return (when.empty() ? "" : when + ": ") + reason + (cure.empty() ? "" : ". The usual cure: " + cure);
}

std::string encode(const WorkerRequest& request) { return to_bytes(request); }
std::string encode(const Reply& reply) { return to_bytes(reply); }
WorkerRequest decode_request(const std::string& bytes) { return from_bytes<WorkerRequest>(bytes); }
Reply decode_reply(const std::string& bytes) { return from_bytes<Reply>(bytes); }

}  // namespace isokern
