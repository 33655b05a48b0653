#include "corpus/support/strings.hpp"

#include <fnmatch.h>

#include <cctype>
#include <numeric>

namespace isokern {
namespace {

/// Edits that turn one word into the other; a swap of neighbours counts as one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

Names split(std::string_view text, char separator) {
  Names pieces;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
  }
  return pieces;
}

std::string counted(long long count, std::string_view noun) {
  const bool sibilant = noun.ends_with("ch") || noun.ends_with('s');
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : sibilant ? "es" : "s");
}

std::string shell_quoted(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || contains(std::string_view("_-+=@%:,./"), c);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

bool glob_matches(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

std::string suggestion(std::string_view unknown, const Names& known) {
  constexpr size_t kLongestWord = 200;
  constexpr size_t kMostListed = 12;
  const std::string word = lower_case(unknown.substr(0, kLongestWord));
  const std::string* nearest = nullptr;
  size_t least = std::min(word.size(), word.size() / 3 + 2);
  for (const std::string& name : known) {
    const size_t distance = edit_distance(word, lower_case(name.substr(0, kLongestWord)));
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest) return fmt::format("; did you mean '{}'?", *nearest);
  if (known.empty() || known.size() > kMostListed) return "";
  return fmt::format(" (known: {})", join(known));
}

}  // namespace isokern
