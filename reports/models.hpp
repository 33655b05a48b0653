#pragma once

#include "compare/models.hpp"
#include "reports/document.hpp"

namespace isokern {

/// For programs: every figure of every model.
Table model_rows(const std::vector<ModelWorth>& models);

/// For people. Of a long list it shows the greatest changes, unless `all_rows`.
Section models_section(const std::vector<ModelWorth>& models, bool all_rows);

}  // namespace isokern
