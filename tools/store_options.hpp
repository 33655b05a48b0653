#pragma once

#include "reports/table.hpp"
#include "tools/command.hpp"

namespace isokern {

/// `--db FILE`. An empty `target` becomes the default, isokern.db.
Option db_option(std::string& target);

/// `--format table|json|csv|markdown`. An empty `target` becomes the default, table.
Option format_option(std::string& target);

Format format_named(std::string_view name);

}  // namespace isokern
