#include "tools/workflows/capture.hpp"

#include "runner/system/interrupt.hpp"
#include "tools/commands/converting.hpp"
#include "tools/commands/measuring.hpp"
#include "tools/store_options.hpp"

namespace isokern {
namespace {

struct CaptureArguments {
  ModelCapture request;
  std::string out;
  ToolchainArguments toolchain;
  std::string format;
};

ExitCode run(CaptureArguments& arguments) {
  catch_interrupts();
  arguments.request.out = arguments.out;
  arguments.request.cache = arguments.toolchain.settings({}).cache;
  return print_conversions(capture_models(arguments.request), arguments.out, arguments.format);
}

}  // namespace

Command capture_command() {
  const auto arguments = std::make_shared<CaptureArguments>();
  ModelCapture& request = arguments->request;
  return {"capture",
          "Cut PyTorch models into fusible regions, and write each as a pattern; needs no GPU",
          {"isokern capture resnet.py --out mine", "isokern capture vit.py gpt2.py --backward --out mine",
           "isokern capture block.py --whole --out mine"},
          {{.name = "FILE",
            .help = "Python with a function build() that returns (model, inputs)",
            .target = &request.files,
            .required = true},
           out_option(arguments->out),
           {"--backward", "Capture a training step: forward and backward", &request.backward},
           {"--whole", "Make one pattern of each model, with its products and weights", &request.whole},
           {"--force", "Drop the edits that were made to these patterns since their capture", &request.force},
           arguments->toolchain.cache_option(),
           format_option(arguments->format)},
          [arguments] { return run(*arguments); }};
}

}  // namespace isokern
