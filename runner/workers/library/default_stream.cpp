// A PyTorch extension often launches with `kernel<<<grid, block>>>`, on CUDA's default stream, which cannot
// be captured. nvcc turns every such launch into a call of one function of the runtime library. Python loads
// this library first and globally, so whatever is loaded later calls the stand-in below.
#include <dlfcn.h>

#include <cstddef>
#include <unordered_map>

namespace {

struct Dim3 {
  unsigned x, y, z;
};

constexpr int kSymbolNotFound = 500;  // cudaErrorSymbolNotFound

/// The function of this name in the runtime that the code at `caller` was linked with.
void* own_function(const void* caller, const char* name) {
  Dl_info place{};
  void* const library = dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!library) return nullptr;
  void* const function = dlsym(library, name);
  dlclose(library);
  return function;
}

}  // namespace

extern "C" {

/// What takes the default stream's place. Python sets it to the stream that it captures.
[[gnu::visibility("default")]] void* isokern_default_stream = nullptr;

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): CUDA chose the name.
[[gnu::visibility("default")]] int __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared_bytes,
                                                               void* stream) {
  // Finding a caller takes a millisecond in a library as large as PyTorch's.
  thread_local std::unordered_map<const void*, void*> by_caller;
  const void* const caller = __builtin_return_address(0);
  void*& own = by_caller[caller];
  if (!own) own = own_function(caller, "__cudaPushCallConfiguration");
  const auto push = reinterpret_cast<decltype(&__cudaPushCallConfiguration)>(own);
  return push ? push(grid, block, shared_bytes, stream ? stream : isokern_default_stream) : kSymbolNotFound;
}
}
