#pragma once

#include "compare/import/import.hpp"
#include "corpus/support/error.hpp"

// What the readers of all formats share.
namespace isokern::importing {

/// Collects the results of one file.
class Reading {
 public:
  explicit Reading(std::string file) : file_(std::move(file)) {}

  const std::string& file() const { return file_; }

  /// Takes an `ok` result's times only if they are usable, and otherwise stores it as failed. `line` is 0
  /// where the format has no lines; `time_text` is what stood in the time's place.
  void add(Result result, int line = 0, const std::string& time_text = "");
  void warn(const std::string& message, int line = 0);

  /// Moves everything into `import`, unless it clashes with what that already has.
  void finish(Import& import, const ImportOptions& options);

 private:
  void rename(std::string Result::* member, const std::string& name, const char* flag);

  std::string file_;
  std::vector<Result> results_;
  std::vector<int> lines_;
  Names warnings_;
  size_t unusable_ = 0;
  std::string first_unusable_;
};

/// Microseconds in "ns", "us", "ms", "s" or another spelling of them, in any case.
std::optional<double> microseconds_in(std::string_view unit);

/// One side of a point in better-benchmark's files, whose status is a grade.
Result study_result(std::string pattern, std::string point, std::string port, std::optional<double> time_us,
                    GivenGrade given);

/// The series in its comparison files, which name their columns after them.
inline constexpr std::array<const char*, 2> kStudySeries{"triton", "cutile"};

/// Each returns the name of the format that it found.
std::string read_json(std::string_view text, Reading& reading);
std::string read_csv(std::string_view text, Reading& reading, const ImportOptions& options);

}  // namespace isokern::importing
