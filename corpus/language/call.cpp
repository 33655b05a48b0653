#include "corpus/language/call.hpp"

#include "corpus/language/evaluate.hpp"

namespace isokern {
namespace {

bool holds_tensor(const Value& value) {
  return value.is<Handle>() || (value.is<List>() && std::ranges::any_of(value.as_list(), holds_tensor));
}

}  // namespace

bool Call::has_tensor() const { return std::ranges::any_of(values, holds_tensor); }

Parameters::Parameters(const char* declaration) : declaration_(parse_expression(declaration)) {
  for (size_t i = 0; i < size(); ++i) {
    const std::string& keyword = declaration_.keywords[i];
    names_.push_back(keyword.empty() ? declaration_.operands[i].name : keyword);
  }
}

size_t Parameters::position(std::string_view parameter) const {
  const auto found = std::ranges::find(names_, parameter);
  if (found == names_.end())
    fail("{} has no argument '{}'{}", text(), parameter, suggestion(parameter, names_));
  return found - names_.begin();
}

std::vector<int> Parameters::match(size_t arguments, const Names& keywords) const {
  std::vector<int> sources(size(), -1);
  for (size_t i = 0; i < arguments; ++i) {
    const size_t parameter = keywords.empty() || keywords[i].empty() ? i : position(keywords[i]);
    if (parameter >= size())
      fail("{} takes at most {}, but is given {}", text(), counted(size(), "argument"), arguments);
    if (sources[parameter] >= 0) fail("{} is given '{}' twice", text(), names_[parameter]);
    sources[parameter] = static_cast<int>(i);
  }
  for (size_t i = 0; i < size(); ++i) {
    if (sources[i] < 0 && declaration_.keywords[i].empty()) fail("{} needs '{}'", text(), names_[i]);
  }
  return sources;
}

Arguments::Arguments(const Parameters& parameters, const Call& call) : parameters_(parameters) {
  const std::vector<int> sources = parameters.match(call.values.size(), call.keywords);
  for (size_t i = 0; i < sources.size(); ++i) {
    values_.push_back(sources[i] >= 0 ? call.values[sources[i]] : evaluate(parameters.default_of(i), {}));
  }
}

}  // namespace isokern
