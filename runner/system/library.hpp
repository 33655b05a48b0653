#pragma once

#include <memory>
#include <string>

namespace isokern {

/// A shared library opened at run time.
class Library {
 public:
  /// Throws with the loader's own message.
  explicit Library(const std::string& path);

  static bool is_loaded(const std::string& name);

  /// Sets a function pointer to the symbol.
  template <typename Function>
  void find(Function*& function, const std::string& symbol) const {
    function = reinterpret_cast<Function*>(address_of(symbol));
  }

  /// For NVIDIA's libraries, whose threads and exit handlers outlive any owner.
  Library& keep_loaded();

 private:
  void* address_of(const std::string& symbol) const;

  std::string path_;
  std::shared_ptr<void> handle_;
};

// NVIDIA's headers turn a name such as cuMemAlloc into cuMemAlloc_v2, so the name is expanded before it is
// quoted. `name` is a declarator, which cannot take brackets.
#define ISOKERN_QUOTED(name) #name
#define ISOKERN_DECLARE_FUNCTION(name) \
  decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
#define ISOKERN_FIND_FUNCTION(name) library.find(api.name, ISOKERN_QUOTED(name));

}  // namespace isokern
