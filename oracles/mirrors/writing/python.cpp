#include "oracles/mirrors/writing/python.hpp"

#include <cmath>

namespace isokern::mirror {

Syntax python_syntax(const std::string& block_number, const std::string& launch_warps,
                     const std::string& reserved) {
  return {.comment = "#",
          .indent = "    ",
          .define = "{} = {}",
          .define_carried = "{} = {}",
          .statement = "{}",
          .branch = "if block < {}:",
          .later_branch = "elif block < {}:",
          .last_branch = "else:",
          .between_functions = "\n\n\n",
          .block_number = block_number,
          .whole_quotient = "//",
          .launch_warps = launch_warps,
          .reserved = "range " + reserved,
          .passes_constants = true};
}

std::string PythonEmitter::widened(const std::string& loaded, DType dtype) const {
  const DType type = working_type(dtype);
  return type == dtype ? loaded : cast({loaded}, type, false);
}

std::string PythonEmitter::literal(DType type, double number) const {
  if (type == DType::boolean) return number != 0 ? "True" : "False";
  return std::isfinite(number) ? digits_of(type, number)
                               : fmt::format("float(\"{}\")", std::isnan(number) ? "nan"
                                                              : number > 0       ? "inf"
                                                                                 : "-inf");
}

std::string python_dtype(DType dtype, const std::string& boolean) {
  static const std::map<char, std::string> kFamilies{
      {'f', "float"}, {'b', "bfloat"}, {'i', "int"}, {'u', "uint"}};
  return dtype == DType::boolean ? boolean
                                 : kFamilies.at(name_of(dtype).front()) + std::to_string(info(dtype).bits);
}

std::string python_shape(const TileWords& tile, Axes axes) {
  const bool has_columns = (axes & kAlongColumns) != 0;
  if (!tile.is_matrix) return has_columns ? tile.columns + "," : "";
  return fmt::format("{}, {}", (axes & kAlongRows) != 0 ? tile.rows : "1", has_columns ? tile.columns : "1");
}

std::string python_span(const TileWords& tile, Axes direction, const std::string& first,
                        const std::string& range) {
  const char* shaping = !tile.is_matrix ? "" : direction == kAlongRows ? "[:, None]" : "[None, :]";
  return (first.empty() ? "" : first + " + ") + range + shaping;
}

std::string python_imports(const std::string& source,
                           const std::vector<std::pair<std::string, Names>>& modules) {
  std::string lines;
  for (auto [module, names] : modules) {
    std::erase_if(names, [&](const std::string& name) { return !has_word(source, name); });
    if (!names.empty()) lines += fmt::format("\nfrom {} import {}", module, join(names));
  }
  return lines;
}

}  // namespace isokern::mirror
