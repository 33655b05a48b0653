#pragma once

#include "compare/import/sheet.hpp"

namespace isokern::importing {

/// Reads the numbers of one sheet, which has one decimal mark throughout: "1,234" means what the sheet's
/// other numbers show it to mean.
class NumberReader {
 public:
  /// Looks at `columns`. Where they show both marks, or neither and it matters, that is an Error.
  NumberReader(const Sheet& sheet, const std::vector<size_t>& columns, const ImportOptions& options,
               Reading& reading);

  /// Nothing if the cell is not a number.
  std::optional<double> number(std::string_view cell) const;

  /// In microseconds. A unit in the cell overrides the column's, and a trailing "(±2%)" is passed over.
  std::optional<double> time_us(std::string_view cell, double us_per_unit) const;

 private:
  char mark_ = '.';
};

}  // namespace isokern::importing
