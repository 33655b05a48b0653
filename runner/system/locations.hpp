#pragma once

#include <optional>

#include "corpus/support/files.hpp"
#include "corpus/support/strings.hpp"

// Where isokern finds its own files and other people's.
namespace isokern {

const fs::path& executable_path();

/// The folder that holds `corpus/` and `python/`: the nearest above the executable, else where it was built.
const fs::path& resource_root();

/// Where `isokern setup` puts what it fetches: `.deps` in a checkout, else `isokern` in the user's data
/// folder.
fs::path downloads_folder();

/// Among those downloads, it has a folder for each optional language that is installed.
fs::path languages_folder();

/// Of the CUDA that isokern was built with, which its libraries must have too.
int cuda_major_version();

/// $ISOKERN_CACHE, else `isokern` in the user's cache folder.
fs::path default_cache();

/// A file of the CUDA toolkit, such as "include/cuda.h". With $ISOKERN_CUDA set, only that toolkit counts.
std::optional<fs::path> find_in_cuda(const Names& relative_paths);

/// One of CUDA's libraries, such as "nvrtc", of the major version that isokern was built with.
std::optional<fs::path> find_cuda_library(const std::string& name);

/// The first of these programs on the PATH. A name with a slash is a path.
std::optional<fs::path> find_program(const Names& names);

/// A program of the CUDA toolkit, such as "nvcc", from the toolkit or else the PATH.
std::optional<fs::path> find_cuda_program(const std::string& name);

/// $ISOKERN_PYTHON, else the one that `isokern setup extras` installed, else python3.
std::optional<fs::path> find_python();

/// Throws unless the temporary folder can take what a compiler writes there.
void require_temporary_space();

}  // namespace isokern
