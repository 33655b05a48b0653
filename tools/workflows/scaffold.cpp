#include "tools/workflows/scaffold.hpp"

#include <cctype>
#include <functional>
#include <set>

#include "corpus/convert/templates.hpp"
#include "corpus/graph/traced_pattern.hpp"
#include "corpus/pattern/corpus.hpp"
#include "corpus/plan/languages.hpp"
#include "corpus/support/identifiers.hpp"
#include "corpus/support/json.hpp"
#include "oracles/mirrors/mirrors.hpp"
#include "reports/escape.hpp"
#include "runner/compilers/rust.hpp"
#include "runner/series/kind.hpp"
#include "runner/store/store.hpp"
#include "runner/system/locations.hpp"

namespace isokern {
namespace {

constexpr const char* kSchema = "corpus/pattern.schema.json";

bool is_word(char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)); }

void require_plain(const std::string& name, const char* what) {
  const bool plain = std::ranges::all_of(name, [](char c) { return is_word(c) || c == '-'; });
  if (name.empty() || !plain || name[0] == '_' || name[0] == '-')
    fail("'{}' cannot name a {}; start with a letter or digit, and go on with those, '_' and '-'",
         printable(name), what);
}

/// How a language writes a kernel's parameters. Its template has the rest.
struct Style {
  std::string name;
  std::string comment;
  std::string read;      ///< a buffer, from its {name}, its {type} and its {number}
  std::string written;   ///< the same; empty if it is written alike
  std::string integer;   ///< a constant; empty where constants are no parameters
  std::string other;     ///< the same; empty if it is written alike
  std::string reserved;  ///< words, beyond those of C++ and Python
  std::string separator = ",\n    ";

  bool is_typed() const { return integer.empty(); }
};

const std::vector<Style>& styles() {
  static const std::vector<Style> kStyles{
      {"cuda", "//", "const {type}* {name}", "{type}* {name}"},
      {"triton", "#", "{name}", "", "{name}: tl.constexpr"},
      {"cutile", "#", "{name}", "", "{name}: ct.Constant[int]", "{name}: ct.Constant"},
      {"gluon", "#", "{name}", "", "{name}: gl.constexpr", "", "gl gluon"},
      {"tilelang", "#", "{name}: TYPES[{number}]", "", "{name}", "", "kernel tilelang TYPES", ",\n        "},
      {"cute", "#", "{name}: cute.Tensor", "", "{name}: cutlass.Constexpr", "", "cute cutlass"},
      {"helion", "#", "{name}: torch.Tensor", "", "{name}: hl.constexpr", "", "elements helion hl torch"},
      {"rust", "//", "{name}: *const {type}", "{name}: *mut {type}", "", "",
       "abstract become box crate dyn final fn gen gpu impl let loop macro match mod move mut override priv "
       "pub "
       "ref self super trait type unsafe unsized use where"},
      {"cutlass", "//", "const {type}* {name}", "{type}* {name}", "", "", "cute cutlass"}};
  return kStyles;
}

/// A pattern, and what its ports are given at each point.
class Draft {
 public:
  Draft(const Pattern& pattern, const Style& style) : pattern_(pattern), style_(style) {
    identifiers_.reserve(style.reserved);
    for (const Point& point : pattern.points) signatures_.push_back(trace_graph(pattern, point).signature);
  }

  std::string text() {
    name_constants();
    for (const View& view : signature().inputs) add_buffer(view);
    for (const View& view : signature().outputs) {
      // Outputs that share a buffer are written once, through the view that named it.
      const Buffer& buffer = signature().buffers[view.buffer];
      if (buffer.role == Role::output && buffer.name == view.name) add_buffer(view);
    }
    if (output_.empty())
      fail("every output of {} is a view of an input, so a port has nothing to write", pattern_.name);

    const std::string block = identifiers_.take("BLOCK");
    const std::string count = identifiers_.take("COUNT");
    constants_.insert(constants_.end(), {{block, {int64_t{}}}, {count, {int64_t{}}}});
    Names constant_names;
    Names constant_parameters;
    for (const auto& [name, value] : constants_) {
      constant_names.push_back(name);
      const std::string& form = value.is<int64_t>() || style_.other.empty() ? style_.integer : style_.other;
      if (!form.empty())
        constant_parameters.push_back(fmt::format(fmt::runtime(form), fmt::arg("name", name)));
    }
    std::string kernel = pattern_.name + "_kernel";
    std::ranges::replace_if(kernel, std::not_fn(is_word), '_');
    return fill_template(
        style_.name,
        {{"output", output_},
         {"description", description()},
         {"BLOCK", block},
         {"COUNT", count},
         {"constants", join(constant_names)},
         {"kernel",
          identifiers_.take(std::isalpha(static_cast<unsigned char>(kernel[0])) ? kernel : "k" + kernel)},
         {"arguments", join(arguments_)},
         {"includes", join(includes_, "")},
         {"buffers", join(parameters_, style_.separator)},
         {"parameters", join(parameters_ + constant_parameters, style_.separator)},
         {"passed", join(buffer_names_ + constant_names)},
         {"output_number", std::to_string(std::ranges::find(arguments_, output_) - arguments_.begin())},
         {"i", identifiers_.take("i")}});
  }

 private:
  const Signature& signature() const { return signatures_.front(); }

  /// The names that every point has, as far as they can be constants.
  void name_constants() {
    for (const auto& [name, value] : pattern_.points.front().values) {
      const auto has = [&, &name = name](const Point& point) {
        return point.values.contains(name) && !point.values.at(name).is<List>();
      };
      const bool needed = style_.is_typed() || !value.is<DType>();  // In Python a buffer knows its dtype.
      if (needed && identifiers_.is_free(name) && std::ranges::all_of(pattern_.points, has))
        constants_.emplace_back(name, value);
      identifiers_.take(name);
    }
  }

  std::string type_name(DType dtype) const {
    return style_.name == "rust" ? rust_type(dtype) : info(dtype).cuda_type;
  }

  /// Where the dtype changes by point, the constant that changes with it.
  std::string element_type(const std::string& name) {
    std::vector<DType> dtypes;
    for (const Signature& one : signatures_) {
      const View* input = find_named(one.inputs, name);
      const DType dtype = dtypes.emplace_back((input ? input : find_named(one.outputs, name))->layout.dtype);
      if (info(dtype).cuda_header) includes_.insert(fmt::format("#include <{}>\n", info(dtype).cuda_header));
    }
    if (std::ranges::count(dtypes, dtypes[0]) == std::ssize(dtypes)) return type_name(dtypes[0]);
    for (const auto& constant : constants_) {
      const auto follows = [&](const Point& point, DType dtype) {
        return point.values.at(constant.first).text() == name_of(dtype);
      };
      if (std::equal(pattern_.points.begin(), pattern_.points.end(), dtypes.begin(), follows))
        return constant.first;
    }
    return style_.name == "rust" ? "u8" : "void";
  }

  void add_buffer(const View& view) {
    const Buffer& buffer = signature().buffers[view.buffer];
    const bool written = buffer.role == Role::output || buffer.updated;
    if (written &&
        (output_.empty() || (buffer.role == Role::output && find_named(signature().inputs, output_))))
      output_ = view.name;
    arguments_.push_back(view.name);
    const std::string& name = buffer_names_.emplace_back(identifiers_.take(view.name));
    const std::string& form = written && !style_.written.empty() ? style_.written : style_.read;
    parameters_.push_back(fmt::format(fmt::runtime(form), fmt::arg("name", name),
                                      fmt::arg("type", element_type(view.name)),
                                      fmt::arg("number", parameters_.size())));
  }

  /// The tensors at the first point, and the reference, as comments.
  std::string description() const {
    constexpr size_t kMostLines = 40;
    Names lines{fmt::format(" At '{}':", pattern_.points.front().name)};
    for (const auto* views : {&signature().inputs, &signature().outputs}) {
      for (const View& view : *views) {
        const Layout& layout = view.layout;
        std::string& line = lines.emplace_back(
            fmt::format("   {}: {} {}", view.name, name_of(layout.dtype), shape_text(layout.shape)));
        if (!is_row_major(layout)) line += ", strides " + shape_text(layout.strides);
        if (const std::string& owner = signature().buffers[view.buffer].name; owner != view.name)
          line += ", in the buffer of " + owner;
      }
    }
    lines.emplace_back(pattern_.reference.size() > kMostLines ? " The reference is in pattern.json."
                                                              : " The reference:");
    for (size_t i = 0; pattern_.reference.size() <= kMostLines && i < pattern_.reference.size(); ++i)
      lines.push_back("   " + to_text(pattern_.reference[i]));
    for (std::string& line : lines) line = style_.comment + printable(line);
    return join(lines, "\n");
  }

  const Pattern& pattern_;
  const Style& style_;
  std::vector<Signature> signatures_;
  Identifiers identifiers_;
  std::vector<std::pair<std::string, Value>> constants_;
  Names arguments_;
  Names buffer_names_;
  Names parameters_;
  std::set<std::string> includes_;
  std::string output_;
};

fs::path new_port_file(const fs::path& folder, const std::string& port, const std::string& language) {
  require_plain(port, "port");
  if (find_named(generated_kinds(), port))
    fail("'{}' is a series that isokern makes itself; choose another name", port);
  const std::vector<Port> ports = load_ports(folder);
  if (const Port* existing = find_named(ports, port))
    fail_at({existing->file}, "it exists already; choose another name");
  return folder / (port + find_named(languages(), language)->extension);
}

}  // namespace

std::vector<fs::path> scaffold_pattern(const fs::path& corpus, const std::string& name) {
  require_plain(name, "pattern");
  const fs::path folder = corpus / name;
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    fail_at({folder.string()}, "it exists already; to add a port, name that too");
  std::vector<fs::path> written{folder / "pattern.json", folder / "naive.cu"};
  // Another corpus gets a copy of the schema, so that it still has one on another machine.
  const bool is_own =
      fs::weakly_canonical(corpus) == fs::weakly_canonical(resource_root() / "corpus/patterns");
  const fs::path schema = is_own ? resource_root() / kSchema : corpus / fs::path(kSchema).filename();
  if (!fs::exists(schema)) write_file(written.emplace_back(schema), template_files().at(kSchema));
  write_file(written[1], fill_template("naive.cu", {}));
  write_file(written[0],
             fill_template("pattern.json", {{"schema", json_text(fs::proximate(schema, folder).string())}}));
  return written;
}

const Names& scaffold_languages() {
  static const Names kLanguages = names_of(styles());
  return kLanguages;
}

std::vector<fs::path> scaffold_port(const fs::path& folder, const std::string& port, std::string language) {
  if (language.empty()) {
    const auto found =
        std::ranges::find_if(styles(), [&](const Style& style) { return port.starts_with(style.name); });
    language = found == styles().end() ? "cuda" : found->name;
  }
  const fs::path file = new_port_file(folder, port, language);
  write_file(file, Draft(load_pattern(folder), *find_named(styles(), language)).text());
  return {file};
}

Names mirror_series() {
  Names names;
  for (const SeriesKind& kind : generated_kinds()) {
    if (kind.is_port) names.push_back(kind.name);
  }
  return names;
}

std::vector<fs::path> scaffold_from_mirror(const fs::path& folder, const std::string& port,
                                           const std::string& series, const Names& points,
                                           const Target& target) {
  const std::string& language = language_of(find_named(generated_kinds(), series)->compiler)->name;
  const fs::path file = new_port_file(folder, port, language);
  const TracedPattern pattern(load_pattern(folder));
  for (const std::string& glob : points) {
    if (std::ranges::none_of(pattern.points,
                             [&](const Point& point) { return glob_matches(glob, point.name); }))
      fail("{} has no point '{}'{}", pattern.name, glob, suggestion(glob, names_of(pattern.points)));
  }
  std::vector<const Graph*> graphs;
  for (const Point& point : pattern.points) {
    if (is_wanted(points, point.name)) graphs.push_back(&pattern.graph_at(point));
  }
  write_file(file, write_mirror_file(language, graphs, target));
  return {file};
}

}  // namespace isokern
