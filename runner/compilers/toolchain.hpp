#pragma once

#include <array>

#include "runner/compilers/cache.hpp"
#include "runner/compilers/compiler.hpp"
#include "runner/compilers/dependencies.hpp"

namespace isokern {

struct ToolchainSettings {
  fs::path cache;
  std::vector<CompilerSpec> compilers;  ///< beyond those that go by the name of their kind
  /// Extra options for the ports, by compiler label; those under "" are for every compiler of CUDA C++.
  std::map<std::string, Names> options;
  std::vector<fs::path> include_folders;
  /// If given, a new cache there gets every binary that is used. It is frozen: its binaries run whatever
  /// compilers a machine has.
  fs::path frozen_copy;
};

/// A Program, compiled or taken from the cache.
struct Artifact {
  Compiled compiled;
  std::string version;  ///< of the compiler that made it
};

/// The compilers, behind the cache. Safe to use from several threads.
class Toolchain {
 public:
  explicit Toolchain(ToolchainSettings settings);

  /// A port's program, with the user's options and headers. A back end's own compiler takes the place of the
  /// one named.
  Artifact compile_port(const Program& program, const std::string& label, const Target& target,
                        bool sanitized = false);
  /// One of isokern's own programs, on which no option of the user's has any effect.
  Artifact compile_builtin(const Program& program, const Target& target);

  /// Of a port's file and the headers that it includes.
  std::string source_hash(const std::string& file, const std::string& source);
  void forget_sources() { sources_.forget(); }
  std::vector<fs::path> include_folders(const std::string& file) const;
  /// The user's options and include folders for this compiler.
  Names recorded_options(const std::string& label) const;

  const CompilerSpec& spec_of(const std::string& label) const;
  /// Its version; nothing if it is not on this machine.
  std::optional<std::string> installed_version(const std::string& label);
  /// Why a series of this compiler is `unsupported`, and what to do about it.
  std::string missing_reason(const std::string& label) const;

  const ToolchainSettings& settings() const { return settings_; }

 private:
  struct Entry {
    CompilerSpec spec;
    std::unique_ptr<Compiler> compiler;
    std::mutex mutex;
    bool located = false;
    std::optional<Installation> installation;
    std::string fingerprint;
  };

  Names options_of(const std::string& label) const;
  Entry& located(const std::string& label);
  std::string fingerprint_of(Entry& entry);
  Artifact compile(Entry& entry, const CompileRequest& request, const std::string& source_hash);

  ToolchainSettings settings_;
  Cache cache_;
  SourceHasher sources_;
  std::map<std::string, Entry> entries_;
  std::array<std::mutex, 256> key_mutexes_;
};

}  // namespace isokern
