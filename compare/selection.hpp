#pragma once

#include "runner/store/store.hpp"

namespace isokern {

/// One side of a comparison as a user names it: `PORT`, `RUN:PORT`, `RUN:` or `OLD+NEW:PORT`. A PORT of
/// `a,b` is the fastest of those series at each point.
struct Selection {
  Names runs;        ///< later ones win; with none, the port's newest version in any run
  std::string port;  ///< empty for every port of the runs

  std::string text() const;
};

Selection parse_selection(std::string_view text);

/// What narrows both sides.
struct Scope {
  Names patterns;      ///< names or globs
  Names points;        ///< likewise
  Names ports;         ///< of a selection that names none
  std::string device;  ///< "host" or part of a GPU's name; empty or "auto" for the kind measured last
};

struct Side {
  Selection selection;
  ResultQuery query;    ///< what each of its runs was asked for
  Names ports;          ///< its series, whether or not the scope's patterns and points have results of each
  Names other_devices;  ///< kinds on which a bare port also has results, which were left out
  std::vector<Result> results;
  std::vector<Result> outdated;  ///< at the points that lack a result of the port's newest version
  std::string pattern_alias;     ///< what its one pattern is called, where two lone tables are compared
  bool takes_fastest = false;    ///< of its `ports`, at each point

  bool is_one_series() const { return takes_fastest || ports.size() <= 1; }
};

struct Sides {
  Side base;
  Side other;
};

/// Reads both sides, bare ports on the newest kind of device that the two share. An unknown run, port or
/// device, or a scope that matches nothing, is an Error that suggests what was meant.
Sides select_sides(const Store& store, const Selection& base, const Selection& other, const Scope& scope,
                   bool with_samples = false);

/// The results of another port from the runs, patterns, points and device that `side` came from; perhaps
/// none. They lack their launches.
std::vector<Result> results_beside(const Store& store, const Side& side, const std::string& port);

/// The kind of device that `Scope::device` means among these series.
std::string choose_device(const std::vector<SeriesEntry>& series, const std::string& wanted);

}  // namespace isokern
