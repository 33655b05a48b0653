#include "runner/workers/serve.hpp"

#include "runner/compilers/compiler.hpp"
#include "tools/command.hpp"

namespace isokern {

Command worker_command() {
  return {"serve-worker", "", {}, {}, [] {
            serve_worker(nullptr);
            return kExitOk;
          }};
}

Command nvrtc_command() {
  const auto library = std::make_shared<std::string>();
  return {"serve-nvrtc", "", {}, {{"LIBRARY", "", library.get()}}, [library] {
            serve_nvrtc(*library);
            return kExitOk;
          }};
}

}  // namespace isokern
