#pragma once

#include "corpus/support/embedded.hpp"
#include "runner/compilers/compiler.hpp"
#include "runner/system/process.hpp"

// What the compilers of CUDA C++ have in common.
namespace isokern {

/// The text in quotes, as C++ reads it.
std::string string_literal(const std::string& text);

/// The files of runner/ that are compiled at run time.
const EmbeddedFiles& runner_files();

/// `source` behind the definitions of the program's constants, with its lines numbered as in its file.
std::string with_constants(const Program& program, const std::string& source);

/// An -I for each of the request's folders.
Names include_options(const CompileRequest& request);

/// All that a compiler sees of the environment: where its own programs and libraries are, and where it may
/// write. CPATH, NVCC_PREPEND_FLAGS and their like would change its output behind the cache's back.
inline const Names kCompilerVariables{"PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "NVCC_CCBIN",
                                      "HOME", "TMPDIR"};

CommandResult run_compiler(const Names& command);

/// A `compile_error` whose reason is the errors in a compiler's log.
Compiled compile_failure(const std::string& log);

/// A log with the name of a temporary file changed to the user's.
std::string replaced(std::string log, const std::string& name, const std::string& by);

/// The first line of a tool's --version that has a number in it.
std::string version_line(const fs::path& tool);

/// PTX as a cubin. `shown_as` stands for its file in ptxas's messages.
Compiled assemble(const fs::path& ptxas, std::string ptx, const std::string& shown_as,
                  const std::string& arch);

}  // namespace isokern
