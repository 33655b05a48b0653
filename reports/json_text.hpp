#pragma once

#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace isokern {

/// A JSON value that is already text. Building it up directly is several times faster than through a tree of
/// values, which a comparison of 30,000 rows would spend most of its time on.
class JsonText {
 public:
  struct Member;

  JsonText() = default;
  JsonText(bool truth) : text_(truth ? "true" : "false") {}
  JsonText(std::integral auto number) : text_(std::to_string(number)) {}
  /// One that is not finite is null.
  JsonText(double number);
  JsonText(std::optional<double> number) : JsonText(number ? JsonText(*number) : JsonText()) {}
  JsonText(std::string_view words);
  JsonText(const std::string& words) : JsonText(std::string_view(words)) {}
  JsonText(const char* words) : JsonText(std::string_view(words)) {}

  static JsonText verbatim(std::string json);
  static JsonText object(std::initializer_list<Member> members);

  /// The list of what `convert` makes of each item.
  static JsonText list(const std::ranges::range auto& items, const auto& convert) {
    std::string text = "[";
    for (const auto& item : items) {
      const JsonText value = convert(item);
      if (text.size() > 1) text += value.text_.starts_with('{') ? ",\n" : ",";
      text += value.text_;
    }
    return verbatim(std::move(text += ']'));
  }

  static JsonText list(const std::ranges::range auto& items) {
    return list(items, [](const auto& item) { return JsonText(item); });
  }

  /// Adds a member to an object.
  JsonText& add(std::string_view name, const JsonText& value);

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

struct JsonText::Member {
  std::string_view name;
  JsonText value;
};

struct Table;

/// A list of objects, one for each row.
JsonText table_json(const Table& table);

}  // namespace isokern
