#pragma once

#include "compare/import/sheet.hpp"

// A row for each point and a column for each series: `params,dtype,torch_ms,triton_ms`, or tritonbench's
// `x_val;triton-latency`. The pattern is the file's name.
namespace isokern::importing {

size_t wide_header_score(const Names& header);
void read_wide_csv(const Sheet& sheet, Reading& reading, const ImportOptions& options);

}  // namespace isokern::importing
