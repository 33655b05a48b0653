#include "tools/workflows/repro.hpp"

#include <cmath>

#include "corpus/pattern/listed_fills.hpp"
#include "corpus/support/embedded.hpp"
#include "reports/escape.hpp"
#include "runner/compilers/cuda_source.hpp"

namespace isokern {

const EmbeddedFiles& repro_templates();

namespace {

using Files = std::map<std::string, std::string>;

std::string braces(const auto& items) { return "{" + join(items) + "}"; }

std::string binary_name(size_t program, const char* extension) {
  return fmt::format("kernel{}.{}", program + 1, extension);
}

std::string number_text(double number) {
  if (std::isfinite(number)) return fmt::format("{:.16e}", number);
  return std::isnan(number) ? "NAN" : number > 0 ? "INFINITY" : "-INFINITY";
}

/// An output that overwrites an input lies in that one's buffer.
int home_of(int buffer, const Plan& plan) {
  return plan.buffers[buffer].lies_in >= 0 ? plan.buffers[buffer].lies_in : buffer;
}

std::string fill_text(const Input& input) {
  constexpr std::array kFills{"normal", "uniform",  "constant",   "bernoulli",
                              "index",  "distinct", "row_offsets"};
  if (!input.fill.is_listed()) {
    return fmt::format(", Fill::{}, {}, {}", kFills.at(static_cast<size_t>(input.fill.kind)),
                       number_text(input.fill.a), number_text(input.fill.b));
  }
  Names values;
  for (const double value : listed_values(input, 0)) values.push_back(number_text(value));
  return fmt::format(", Fill::listed, 0, 0, {{{}}}", join(values));
}

std::string tensor_text(const View& view, const Plan& plan, const Input* input) {
  const Layout& layout = view.layout;
  const DTypeInfo& type = info(layout.dtype);
  const std::string fill = input ? fill_text(*input) : "";
  return fmt::format("    {{\"{}\", {}, {{{}, {}, {}, {}, {}}}, {}, {}, {}{}}},  // {}\n", view.name,
                     home_of(view.buffer, plan), type.bits, type.exponent_bits, type.mantissa_bits,
                     type.lowest < 0, type.has_infinity ? "INFINITY" : number_text(type.highest),
                     layout.offset, braces(layout.shape), braces(layout.strides), fill, type.name);
}

std::string tensor_map_text(const TensorMap& map) {
  static const std::map<DType, std::string> kTypes{{DType::f64, "FLOAT64"}, {DType::f32, "FLOAT32"},
                                                   {DType::f16, "FLOAT16"}, {DType::bf16, "BFLOAT16"},
                                                   {DType::i64, "INT64"},   {DType::i32, "INT32"}};
  const Layout& layout = map.layout;
  Shape stride_bytes;
  for (int d = layout.rank() - 2; d >= 0; --d)
    stride_bytes.push_back(bytes_of(layout.dtype, layout.strides[d]));
  stride_bytes.push_back(0);
  return fmt::format("{{CU_TENSOR_MAP_DATA_TYPE_{}, CU_TENSOR_MAP_SWIZZLE_{}, {}, {}, {}}}",
                     kTypes.contains(layout.dtype) ? kTypes.at(layout.dtype)
                                                   : fmt::format("UINT{}", info(layout.dtype).bits),
                     map.swizzle_bytes == 0 ? "NONE" : fmt::format("{}B", map.swizzle_bytes),
                     braces(Shape(layout.shape.rbegin(), layout.shape.rend())), braces(stride_bytes),
                     braces(Shape(map.box.rbegin(), map.box.rend())));
}

std::string argument_text(const Argument& argument, const Plan& plan) {
  const std::vector<unsigned char> bytes(argument.bytes.begin(), argument.bytes.end());
  const bool is_zeros = std::ranges::all_of(bytes, [](unsigned char byte) { return byte == 0; });
  Names addresses;
  for (const auto& [position, buffer, offset_bytes, map] : argument.relocations) {
    addresses.push_back(fmt::format("{{{}, {}, {}, {{{}}}}}", position, home_of(buffer, plan), offset_bytes,
                                    map ? tensor_map_text(*map) : ""));
  }
  return fmt::format("      {{std::vector<unsigned char>{}, {}}},\n",
                     is_zeros ? fmt::format("({})", bytes.size()) : braces(bytes), braces(addresses));
}

std::string launches_text(const Graph& graph, const Plan& plan) {
  Shape buffer_bytes;
  for (const Buffer& buffer : plan.buffers) buffer_bytes.push_back(buffer.bytes);
  std::string text = fmt::format(
      "// What main.cpp launches, in its own types.\nconst Sizes kBufferBytes{};\n\nconst "
      "std::vector<Tensor> kInputs{{\n",
      braces(buffer_bytes));
  for (const View& view : graph.signature.inputs)
    text += tensor_text(view, plan, find_named(graph.inputs, view.name));
  text += "};\n\nconst std::vector<Tensor> kOutputs{\n";
  for (const View& view : graph.signature.outputs) text += tensor_text(view, plan, nullptr);
  text += "};\n\nconst std::vector<Launch> kLaunches{\n";
  for (const Launch& launch : plan.launches) {
    const bool is_kernel = launch.kind == Launch::Kind::kernel;
    text += fmt::format("    {{{}, {}, {}, {}, {}, {}, {}, {}, {{\n",
                        is_kernel ? string_literal(binary_name(launch.program, "cubin")) : "nullptr",
                        string_literal(launch.kernel), braces(launch.grid), braces(launch.block),
                        braces(launch.cluster), launch.shared_bytes, launch.overlaps, launch.bytes);
    for (const Argument& argument : launch.arguments) text += argument_text(argument, plan);
    text += "    }},\n";
  }
  return text + "};\n";
}

/// The port with its constants, and what it includes or imports.
void add_sources(Program program, Toolchain& toolchain, Files& files) {
  if (program.compiler == "binary") return;
  const std::vector<fs::path> folders = toolchain.include_folders(program.file);
  SourceHasher hasher;
  for (const Inclusion& inclusion : hasher.inclusions(program.file, program.source, folders)) {
    if (inclusion.name == kAnyFile)
      fail_at({program.file}, "includes a header that a macro names; write its name in the #include");
    std::optional<fs::path> place;
    for (const fs::path& folder : folders) {
      const fs::path within = fs::absolute(inclusion.path)
                                  .lexically_normal()
                                  .lexically_relative(fs::absolute(folder).lexically_normal());
      if (!place && *within.begin() != "..") place = within;
    }
    if (!place)
      fail_at({program.file}, "includes {}, which lies outside its folder and every --include",
              inclusion.path.string());
    files[("source" / *place).string()] = read_file(inclusion.path);
  }
  const bool is_cuda = program.file.ends_with(".cu");
  program.file = "port" + fs::path(program.file).extension().string();
  files["source/" + program.file] = is_cuda ? with_constants(program, program.source) : program.source;
}

std::string values_text(const Bindings& bindings) {
  Names texts;
  for (const auto& [name, value] : bindings) texts.push_back(name + " = " + value.text());
  return texts.empty() ? "none" : join(texts);
}

std::string readme(const BuildRequest& request, const Built& built) {
  const Graph& graph = request.graph;
  const BuildRecord& record = built.record;
  std::string text = fmt::format(
      "# {} of {}, at {}\n\n`make run` launches the cubins here, and prints a summary of each output and the "
      "time.\n\n"
      "- Sizes: {}\n- Compiled for {} by {}, with {}\n",
      markdown_text(built.series.name), markdown_text(graph.pattern), markdown_text(graph.point.name),
      markdown_text(values_text(graph.point.values)), request.target.arch,
      markdown_text(record.compiler_version),
      record.options.empty() ? "no options" : markdown_text(join(record.options, " ")));
  const std::vector<Program>& programs = built.series.plan.programs;
  for (size_t i = 0; i < programs.size(); ++i) {
    text += fmt::format("- {}: {}; constants: {}; launch options: {}\n", binary_name(i, "cubin"),
                        markdown_text(join(programs[i].kernels)),
                        markdown_text(values_text(programs[i].constants)),
                        markdown_text(values_text(programs[i].options)));
  }
  const std::string arch = programs.front().arch.empty() ? request.target.arch : programs.front().arch;
  if (programs.front().file.ends_with(".cu")) {
    text += fmt::format(
        "\nTo try another compiler or assembler, replace the cubin:\n\n    nvcc -cubin -arch={0} -std=c++20 "
        "-Isource source/port.cu -o kernel1.cubin\n"
        "    ptxas -arch={0} kernel1.ptx -o kernel1.cubin\n",
        arch);
  }
  text += "\nWhat the kernels should compute:\n\n";
  for (const Statement& statement : request.pattern.reference)
    text += "    " + printable(to_text(statement)) + '\n';
  return text;
}

}  // namespace

Files repro_files(const BuildRequest& request, const Built& built) {
  Files files{{"README.md", readme(request, built)},
              {"launches.hpp", launches_text(request.graph, built.series.plan)}};
  for (const auto& [path, text] : repro_templates()) files[fs::path(path).stem()] = text;
  for (size_t i = 0; i < built.series.binaries.size(); ++i) {
    const Binary& binary = built.series.binaries[i];
    files[binary_name(i, "cubin")] = binary.image;
    if (!binary.ptx.empty()) files[binary_name(i, "ptx")] = binary.ptx;
  }
  add_sources(built.series.plan.programs.front(), request.toolchain, files);
  return files;
}

}  // namespace isokern
