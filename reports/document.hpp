#pragma once

#include <variant>

#include "corpus/support/strings.hpp"
#include "reports/table.hpp"

namespace isokern {

struct Paragraph {
  std::string text;
  bool strong = false;
};

struct Bullets {
  Names items;
};

struct Section {
  std::string heading;
  std::vector<std::variant<Paragraph, Bullets, Table>> blocks;
  bool folded = false;  ///< closed at first, where the format can
};

/// Prose and tables, written once for the terminal, Markdown and the HTML page. The first section's heading
/// is the title. All of it is plain text, escaped on the way out.
using Document = std::vector<Section>;

/// As Markdown or for a terminal. Sections and blocks that are empty are left out.
void write_document(std::ostream& out, const Document& document, Format format);

}  // namespace isokern
