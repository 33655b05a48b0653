#pragma once

#include <charconv>
#include <memory>

#include "runner/store/records.hpp"

namespace isokern {

/// Reads the small lists and maps of a result straight into their types, provided that they are spelt as
/// `to_json_text` spells them and no string has an escape. It gives up on anything else, and the JSON library
/// takes over. Through the library alone, these cells took half the time of a large comparison.
class QuickJsonReader {
 public:
  template <typename T>
  static bool read_whole(std::string_view text, T& value) {
    QuickJsonReader reader(text);
    return reader.read(value) && reader.rest_.empty();
  }

 private:
  explicit QuickJsonReader(std::string_view text) : rest_(text) {}

  bool take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  bool read(int64_t& number) {
    const auto [end, problem] =
        std::from_chars(std::to_address(rest_.begin()), std::to_address(rest_.end()), number);
    rest_.remove_prefix(end - rest_.data());
    return problem == std::errc();
  }

  bool read(std::string& text) {
    if (!take("\"")) return false;
    text = rest_.substr(0, rest_.find('"'));
    rest_.remove_prefix(text.size());
    return text.find('\\') == std::string::npos && take("\"");
  }

  bool read(std::array<int64_t, 3>& extent) {
    return take("[") && read(extent[0]) && take(",") && read(extent[1]) && take(",") && read(extent[2]) &&
           take("]");
  }

  bool read(BufferUse& buffer) {
    return take(R"({"role":)") && read(buffer.role) && take(R"(,"bytes":)") && read(buffer.bytes) &&
           take("}");
  }

  template <typename Item>
  bool read(std::vector<Item>& items) {
    return read_items("[", "]", [&] { return read(items.emplace_back()); });
  }

  template <typename Item>
  bool read(std::map<std::string, Item>& items) {
    std::string key;
    return read_items("{", "}", [&] { return read(key) && take(":") && read(items[key]); });
  }

  /// Any other type is rare enough to leave to the library.
  static bool read(auto& /*value*/) { return false; }

  bool read_items(std::string_view open, std::string_view close, const auto& read_item) {
    if (!take(open)) return false;
    if (take(close)) return true;
    do {
      if (!read_item()) return false;
    } while (take(","));
    return take(close);
  }

  std::string_view rest_;
};

}  // namespace isokern
