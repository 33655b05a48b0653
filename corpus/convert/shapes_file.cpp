// Reads shapes.json. An argument is `[shape, dtype, options]`, `["S", list]`, or `["sc" or "sym", number]`.
#include "corpus/convert/region.hpp"
#include "corpus/pattern/located_json.hpp"

namespace isokern {
namespace {

/// better-benchmark draws integers below this where it names no generator.
constexpr int64_t kDefaultBound = 100;

int64_t integer(const JsonNode& node) {
  if (node.scalar.is<std::string>())
    fail_at(node.where, "the size '{}' is symbolic; a point needs numbers", node.text());
  return locating(node.where, [&] { return node.scalar.as_int(); });
}

Shape integers(const JsonNode& list) {
  Shape numbers;
  for (const JsonNode& item : list.items()) numbers.push_back(integer(item));
  return numbers;
}

const JsonNode& item(const JsonNode& list, size_t position) {
  if (position >= list.items().size()) fail_at(list.where, "this list needs at least {} items", position + 1);
  return list.items()[position];
}

Value number(const JsonNode& node) {
  if (!node.scalar.is_number()) fail_at(node.where, "expected a number");
  return node.scalar;
}

void read_generator(const JsonNode& generator, Given& given) {
  const std::string& kind = item(generator, 0).text();
  const auto choose = [&](const char* fill, List arguments) {
    given.fill = fill;
    given.fill_arguments = std::move(arguments);
    given.fill_is_stated = true;
  };
  if (kind == "index" || kind == "randint") {
    const int64_t low = integer(item(generator, 1));
    const int64_t high = std::max(integer(item(generator, 2)), low < INT64_MAX ? low + 1 : low);
    return low == 0 ? choose("index", {{high}}) : choose("uniform", {{low}, {high}});
  }
  if (kind == "rows") {  // What `isokern capture` writes for integers, of which it knows no values.
    given.spans_table = true;
    return;
  }
  if (kind == "uniform" || kind == "normal")
    return choose(kind == "uniform" ? "uniform" : "normal",
                  {number(item(generator, 1)), number(item(generator, 2))});
  if (kind == "const") return choose("constant", {number(item(generator, 1))});
  if (kind == "offsets") return choose("row_offsets", {{integer(item(generator, 1))}});
  if (kind != "perm") fail_at(generator.where, "unknown generator '{}'", kind);
  if (generator.items().size() > 1 && integer(item(generator, 1)) != numel(given.layout.shape))
    fail_at(generator.where, "there is no fill that permutes each row by itself");
  choose("permutation", {});
}

Given read_tensor(const std::string& name, const JsonNode& entry) {
  const std::string& dtype_name = item(entry, 1).text();
  const std::optional<DType> dtype = dtype_named(dtype_name == "b8" ? "bool" : dtype_name);
  if (!dtype) fail_at(entry.where, "an input cannot have the dtype '{}'", dtype_name);
  Given given{name, row_major(*dtype, integers(item(entry, 0))), name};
  if (info(*dtype).category == Category::integer) {
    given.fill = "index";
    given.fill_arguments = {{kDefaultBound}};
  }
  if (entry.items().size() < 3) return given;

  const JsonNode& options = item(entry, 2);
  if (options.find("data")) fail_at(options.where, "no fill gives an input exact values");
  options.allow_keys({"st", "off", "gen", "alias", "dev", "n", "x"});
  if (const JsonNode* strides = options.find("st")) given.layout.strides = integers(*strides);
  if (const JsonNode* offset = options.find("off")) given.layout.offset = integer(*offset);
  if (const JsonNode* group = options.find("alias"))
    given.storage = fmt::format("shared_{}", integer(*group));
  if (const JsonNode* generator = options.find("gen")) read_generator(*generator, given);
  extent(given.layout);
  return given;
}

void read_argument(const std::string& name, const JsonNode& entry, Sample& sample) {
  const JsonNode& first = item(entry, 0);
  if (first.kind == JsonNode::Kind::array) {
    sample.tensors.push_back(read_tensor(name, entry));
  } else if (first.text() == "S") {
    sample.values[name] = make_list(integers(item(entry, 1)));
  } else if (first.text() == "sc" || first.text() == "sym") {
    sample.values[name] = number(item(entry, 1));
  } else {
    fail_at(entry.where, "an argument of the kind '{}' has no place in a point", first.text());
  }
}

Sample read_sample(const JsonNode& point, const FxRegion& region) {
  Sample sample{point.at("shape_hash").text(), point.where, {}, region.sizes};
  const std::vector<JsonNode>& entries = point.at("inputs").items();
  if (entries.size() != region.parameters.size()) {
    fail_at(point.where, "the point has {}, but forward() takes {}", counted(std::ssize(entries), "input"),
            region.parameters.size());
  }
  for (size_t i = 0; i < entries.size(); ++i)
    locating(entries[i].where, [&] { read_argument(region.parameters[i], entries[i], sample); });
  for (const auto& [name, count] : region.drawn_seeds)
    sample.tensors.push_back({name, row_major(DType::i64, {count}), name});
  if (const JsonNode* models = point.find("models")) {
    for (const JsonNode& model : models->members())
      sample.models[model.name] = integer(model.at("occurrences"));
  }
  return sample;
}

}  // namespace

std::vector<Sample> parse_samples(const std::string& file, const std::string& source,
                                  const FxRegion& region) {
  const JsonNode root = parse_located_json(source, file);
  std::vector<Sample> samples;
  for (const JsonNode& point : root.at("points").items()) {
    Sample sample = locating(point.where, [&] { return read_sample(point, region); });
    if (find_named(samples, sample.name))
      fail_at(point.where, "the shape hash '{}' appears twice", sample.name);
    if (!samples.empty() && names_of(sample.tensors) != names_of(samples[0].tensors))
      fail_at(point.where, "its tensors are other arguments than those of the first point");
    samples.push_back(std::move(sample));
  }
  if (samples.empty()) fail_at(root.where, "there are no points");
  return samples;
}

}  // namespace isokern
