#pragma once

#include <cstdint>
#include <string_view>

namespace isokern {

/// A kind of device, as far as plans and compilers must know it.
struct Backend {
  std::string_view name;
  /// The kind of compiler that builds everything for it. Where there is none, each port has its own.
  std::string_view compiler;
  /// It runs PTX and cubins, and so tensor maps and whatever Triton, cuTile, PyTorch and cuBLAS make.
  bool runs_ptx = true;
  /// Where the real sizes do not run, the checks are timed in their place.
  bool runs_real_sizes = true;
  /// A thread runs until it waits or ends, and only then the next.
  bool threads_take_turns = false;
  /// A reference that would take more memory than this is computed in slices.
  int64_t reference_bytes = 16'000'000'000;
  /// What `ok` does not vouch for here.
  std::string_view blind_spots;
};

inline constexpr Backend kCudaBackend{.name = "cuda"};

/// Its name is also that of its one architecture, its device, its compiler and its timer.
inline constexpr Backend kHostBackend{
    .name = "host",
    .compiler = "host",
    .runs_ptx = false,
    .runs_real_sizes = false,
    .threads_take_turns = true,
    .reference_bytes = 2'000'000'000,
    .blind_spots =
        "The host cannot see the real sizes, races between blocks or within a warp, missing fences, "
        "inline PTX, or the errors of a GPU's fast functions; check on a GPU, with --sanitize, for those."};

/// The reason of whatever needs `runs_ptx`.
inline constexpr const char* kOnlyOnGpu = "runs only on a GPU";

}  // namespace isokern
