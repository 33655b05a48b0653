#include "compare/import/import.hpp"

#include "compare/import/reading.hpp"
#include "corpus/support/files.hpp"

namespace isokern {
namespace {

constexpr uint64_t kLargestFileBytes = uint64_t{2} << 30U;

/// How files that people might try start, and what to do with them instead.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kOtherFiles{{
    {"PK\x03\x04", "is a spreadsheet or a zip archive; save it as CSV"},
    {"\xD0\xCF\x11\xE0", "is a spreadsheet; save it as CSV"},
    {"\x1F\x8B", "is compressed; unpack it first"},
    {"SQLite format 3", "is a database; name a store with --db, or import what `isokern export` prints"},
}};

std::string text_of(const std::string& path) {
  const std::string bytes = read_file(path, kLargestFileBytes);
  for (const auto& [start, advice] : kOtherFiles) {
    if (bytes.starts_with(start)) fail_at({path}, "{}", advice);
  }
  std::string text = decode_text(bytes);
  // Old Windows programs end a text file with Ctrl-Z.
  if (text.ends_with('\x1A')) text.pop_back();
  if (trim(text).empty()) fail_at({path}, "is empty");
  if (text.find('\0') != std::string::npos) fail_at({path}, "is not a text file");
  return text;
}

/// A title such as "[draft] results" starts a CSV file.
bool is_json(std::string_view text) {
  text = trim(text);
  return text.starts_with('{') || text.starts_with("//") || text.starts_with("/*") ||
         (text.starts_with('[') && trim(text.substr(1)).find_first_of("{[]") == 0);
}

}  // namespace

Import import_files(const Names& paths, const ImportOptions& options) {
  Import import;
  for (const std::string& path : paths) {
    const std::string text = text_of(path);
    importing::Reading reading(path);
    const std::string format = is_json(text) ? read_json(text, reading) : read_csv(text, reading, options);
    reading.finish(import, options);
    if (!contains(import.formats, format)) import.formats.push_back(format);
  }
  return import;
}

}  // namespace isokern
