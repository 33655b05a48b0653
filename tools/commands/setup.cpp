#include <unistd.h>

#include <cstring>
#include <memory>

#include "corpus/plan/languages.hpp"
#include "corpus/support/error.hpp"
#include "runner/system/locations.hpp"
#include "tools/command.hpp"

namespace isokern {
namespace {

ExitCode run(const std::string& what) {
  const fs::path script = resource_root() / "tools/setup/installed.sh";
  setenv("ISOKERN_DEPS", downloads_folder().c_str(), 1);
  setenv("ISOKERN_CUDA_MAJOR", std::to_string(cuda_major_version()).c_str(), 1);
  // In this process's place, so that sudo can ask for a password.
  execl(script.c_str(), script.c_str(), what.c_str(), nullptr);
  fail_at({script.string()}, "cannot be run: {}", std::strerror(errno));
}

}  // namespace

Command setup_command() {
  const auto what = std::make_shared<std::string>("cuda");
  return {"setup",
          "Install what is missing to run ports: CUDA's libraries, or the optional compilers too",
          {"isokern setup", "isokern setup extras", "isokern setup tilelang"},
          {{"WHAT",
            "cuda: NVRTC, CUPTI and g++. extras: also nvcc, clang, Triton, cuTile and PyTorch. Or one more "
            "language",
            what.get(), "", Names{"cuda", "extras"} + optional_languages()}},
          [what] { return run(*what); }};
}

}  // namespace isokern
