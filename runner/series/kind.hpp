#pragma once

#include "oracles/gate/gate.hpp"
#include "runner/compilers/toolchain.hpp"
#include "runner/devices/workspace.hpp"
#include "runner/series/series.hpp"

// All that differs from one kind of series to another. A series is planned and built by isokern, sent to a
// worker, and loaded there. Each kind has one file, and one row in kind.cpp.
namespace isokern {

struct BuildRequest {
  const Series& series;
  const Pattern& pattern;
  const Graph& graph;
  const Target& target;
  Toolchain& toolchain;
  bool sanitized = false;  ///< for a sanitizer that must be compiled in
};

/// What a worker is sent of a series.
struct BuiltSeries {
  std::string name;
  std::string kind;
  Plan plan;  ///< without its programs
  std::vector<Binary> binaries;
  std::string request;     ///< what Python is asked to capture
  bool stressed = false;   ///< gated many times over, and on the edge draws
  bool withdrawn = false;  ///< it has failed already, perhaps taking a worker with it
};

/// A series at one point, planned, compiled and linked.
struct Built {
  Verdict verdict;  ///< `ok` if there is something to run
  BuildRecord record;
  BuiltSeries series;
};

/// A series in a workspace's device.
struct Resident {
  std::vector<Memory> memory;
  std::vector<Address> addresses;  ///< of the stage's buffers, but for those of the gate
  std::vector<Module> modules;
  Stage stage;
  Executable executable;
  std::string version;  ///< of a library that only the worker opens
  /// PyTorch's settings and the environment variables that the series has changed. Each name has a dot.
  std::map<std::string, std::string> settings;
};

/// Python's side of a worker that runs in it: takes a question and gives an answer, both JSON. The answer
/// lasts until the next call, and what it has captured until the question "release".
using AskPython = const char* (*)(const char* question);

/// A series cannot take part, and the worker is none the worse for it.
struct Unfit : std::exception {
  explicit Unfit(Verdict why) : verdict(std::move(why)) {}
  Verdict verdict;
};

/// Compiles and links the plan's programs: a port's with its compiler and options, any other with neither.
Verdict compile_plan(const BuildRequest& request, Built& built);
/// Gives the plan its memory, and launches its binaries.
Resident load_plan(const BuiltSeries& series, const Workspace& workspace, AskPython python);

struct SeriesKind {
  /// When a series that isokern makes is chosen though no --port names it.
  enum class Offer { never, by_default, with_torch };

  std::string name;
  std::string compiler;  ///< a port names its own
  Offer offer = Offer::never;
  bool gated = true;
  bool has_tunables = false;
  bool in_python = false;  ///< its worker must run in Python
  std::string ask_ahead;   ///< the question by which Python's helpers compile it before the sweep, if any
  /// Whether it is built as a port is: by any compiler of its language, and with the user's options.
  bool is_port = false;
  std::string mirrored;  ///< the series that it mirrors, unless a port says so itself
  /// A pattern has the series if any of its graphs is accepted. Null accepts all.
  bool (*accepts)(const Graph& graph) = nullptr;

  PlannedPort (*plan)(const Series& series, const Graph& graph, const Target& target) = nullptr;
  /// Of its source at every point, if it has one.
  std::string (*source_hash)(const Series& series, Toolchain& toolchain) = nullptr;
  /// Known before anything is built, so that a series has the same at a point where it fails.
  Names (*options)(const BuildRequest& request) = nullptr;
  Verdict (*build)(const BuildRequest& request, Built& built) = compile_plan;
  /// Throws Unfit, or OutOfMemory, if the series cannot take part.
  Resident (*load)(const BuiltSeries& series, const Workspace& workspace, AskPython python) = load_plan;
};

SeriesKind port_kind();
SeriesKind torch_port_kind();
/// A PyTorch port that the host runs too: a candidate of Python's API.
SeriesKind callable_kind();
SeriesKind eager_kind();
SeriesKind compile_kind();
SeriesKind compile_tuned_kind();
SeriesKind mirror_kind(const std::string& language);
SeriesKind cublas_kind();
SeriesKind generic_kind();
SeriesKind floor_kind();

/// The series that isokern makes itself, which no file may be named after.
const std::vector<SeriesKind>& generated_kinds();
const SeriesKind& kind_of(const Port& port);
const SeriesKind& kind_of_candidate(const Port& port);
const SeriesKind& kind_of(const BuiltSeries& series);

}  // namespace isokern
