#include "runner/compilers/python_bridge.hpp"

#include <cmath>

#include "runner/compilers/cuda_source.hpp"
#include "runner/compilers/variables.hpp"
#include "runner/system/locations.hpp"

namespace isokern {

Names bridge_command(const fs::path& python, const Names& arguments) {
  // Run as a script, the bridge has its own folder on the path, and not the user's with its triton.py.
  return Names{python.string(), "-B", (resource_root() / "python/bridge.py").string()} + arguments;
}

Environment bridge_environment(const fs::path& cache) {
  return {{"ISOKERN_PYTHON_CACHE", fs::absolute(cache / "python").string()},
          {"ISOKERN_LANGUAGES", languages_folder().string()},
          {"ISOKERN_NVCC", find_cuda_program("nvcc").value_or("").string()},
          {"ISOKERN_CODE_VARIABLES", join(code_variables("torch"), "\n")}};
}

Environment torch_environment(const fs::path& cache, const std::string& device_name) {
  // Inductor's key for a kernel's best launch does not tell an H100 from an H200.
  Environment environment = bridge_environment(cache);
  environment.emplace("TORCH_COMPILE_CACHE_KEY_TAG", device_name);
  return environment;
}

Json to_bridge(const Value& value) {
  if (value.is<bool>()) return value.as_bool();
  if (value.is<int64_t>()) return value.as_int();
  if (value.is<double>())
    return std::isfinite(value.as_float()) ? Json(value.as_float()) : Json{{"float", value.text()}};
  if (value.is<std::string>()) return value.as_string();
  if (value.is<DType>()) return {{"dtype", value.text()}};
  if (value.is<Handle>()) return {{"tensor", value.as_handle()}};
  if (value.is<Ellipsis>()) return {{"ellipsis", true}};
  if (const auto* slice = std::get_if<Slice>(&value.data)) {
    const auto bound = [](std::optional<int64_t> given) { return given ? Json(*given) : Json(); };
    return {{"slice", Json::array({bound(slice->start), bound(slice->stop), bound(slice->step)})}};
  }
  if (!value.is<List>()) return nullptr;
  Json items = Json::array();
  for (const Value& item : value.as_list()) items.push_back(to_bridge(item));
  return items;
}

Json to_bridge(const Bindings& bindings) {
  Json object = Json::object();
  for (const auto& [name, value] : bindings) object[name] = to_bridge(value);
  return object;
}

Json to_bridge(const Layout& layout) {
  return {{"dtype", name_of(layout.dtype)},
          {"shape", layout.shape},
          {"strides", layout.strides},
          {"offset", layout.offset}};
}

Verdict bridge_verdict(const Json& answer) {
  return {status_named(answer.value("status", "ok")).value(), answer.value("reason", "")};
}

}  // namespace isokern
