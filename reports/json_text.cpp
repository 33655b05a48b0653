#include "reports/json_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runner/store/record_json.hpp"

namespace isokern {
namespace {

void append_quoted(std::string& json, std::string_view words) {
  const auto plain = [](unsigned char c) { return c >= ' ' && c < 0x7F && c != '"' && c != '\\'; };
  if (std::ranges::all_of(words, plain)) {
    json.append(1, '"').append(words).append(1, '"');
  } else {
    json += to_json_text(std::string(words));
  }
}

}  // namespace

JsonText::JsonText(double number) : text_(std::isfinite(number) ? fmt::format("{}", number) : "null") {}

JsonText::JsonText(std::string_view words) : text_() { append_quoted(text_, words); }

JsonText JsonText::verbatim(std::string json) {
  JsonText value;
  value.text_ = std::move(json);
  return value;
}

JsonText JsonText::object(std::initializer_list<Member> members) {
  JsonText object = verbatim("{}");
  for (const Member& member : members) object.add(member.name, member.value);
  return object;
}

JsonText& JsonText::add(std::string_view name, const JsonText& value) {
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  append_quoted(text_, name);
  text_.append(1, ':').append(value.text_).append(1, '}');
  return *this;
}

}  // namespace isokern
