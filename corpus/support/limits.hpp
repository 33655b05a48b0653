#pragma once

#include <cstddef>
#include <cstdint>

// What isokern refuses to read or build. Each is far above real use; docs/patterns.md lists them.
namespace isokern::limits {

constexpr uint64_t kSourceBytes = 16 << 20;   ///< a pattern.json, a port or a header
constexpr uint64_t kBinaryBytes = 256 << 20;  ///< PTX or a cubin
constexpr int kDepth = 200;                   ///< of an expression, or of JSON
constexpr size_t kListItems = 4096;           ///< in one value, nested lists included
constexpr size_t kStatements = 10000;         ///< in a reference or a plan
constexpr size_t kRank = 10;
constexpr int64_t kListedElements = 1 << 20;     ///< of an input of lengths or routes, or from a file
constexpr int64_t kElements = int64_t{1} << 40;  ///< of a tensor, and of the storage that it spans

}  // namespace isokern::limits
