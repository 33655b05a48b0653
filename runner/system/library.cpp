#include "runner/system/library.hpp"

#include <dlfcn.h>

#include "corpus/support/error.hpp"

namespace isokern {

Library::Library(const std::string& path) : path_(path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) fail("{}", dlerror());
  handle_.reset(handle, dlclose);
}

bool Library::is_loaded(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle) dlclose(handle);
  return handle != nullptr;
}

Library& Library::keep_loaded() {
  dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  return *this;
}

void* Library::address_of(const std::string& symbol) const {
  void* address = dlsym(handle_.get(), symbol.c_str());
  if (!address)
    fail("{} has no {}; it may be older than the CUDA that isokern was built with", path_, symbol);
  return address;
}

}  // namespace isokern
