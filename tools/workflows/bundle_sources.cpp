#include "tools/workflows/bundle_sources.hpp"

#include <set>

#include "corpus/pattern/inputs.hpp"
#include "corpus/support/log.hpp"
#include "runner/compilers/dependencies.hpp"
#include "runner/system/locations.hpp"

namespace isokern {
namespace {

fs::path plain(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

/// The folders that a pattern's ports may take files from, each with its place in the bundle.
std::vector<PackedFile> folders_of(const Pattern& pattern, const BundleRequest& request) {
  const fs::path own = plain(pattern.file).parent_path();
  const fs::path corpus = own.parent_path();
  std::vector<PackedFile> folders{{plain(resource_root() / kOwnHeaders), kOwnHeaders},
                                  {own, fs::path("patterns") / pattern.name},
                                  {corpus, "patterns"}};
  if (corpus.filename() == "patterns") folders.push_back({corpus.parent_path() / "include", "include"});
  for (size_t i = 0; i < request.toolchain.include_folders.size(); ++i)
    folders.push_back({plain(request.toolchain.include_folders[i]), headers_place(i)});
  return folders;
}

std::set<fs::path> headers_of(const Port& port, const Toolchain& toolchain, SourceHasher& hasher) {
  std::set<fs::path> headers;
  for (const Inclusion& each :
       hasher.inclusions(port.file, port.source, toolchain.include_folders(port.file))) {
    if (each.name == kAnyFile) {
      fail_at({port.file},
              "includes a header that a macro names, so it cannot be told what to pack; "
              "write the header's name in the #include");
    }
    headers.insert(plain(each.path));
  }
  return headers;
}

}  // namespace

fs::path headers_place(size_t index) { return fs::path("headers") / std::to_string(index); }

std::vector<PackedFile> sources_to_pack(const BundleRequest& request, const Toolchain& toolchain) {
  SourceHasher hasher;
  std::vector<PackedFile> packed;
  for (const ChosenPattern& chosen : request.corpus.patterns) {
    std::set<fs::path> own_files = data_files(*chosen.pattern);
    own_files.insert(chosen.pattern->file);
    std::set<fs::path> headers;
    for (const Series& series : chosen.series) {
      if (!series.port) continue;
      own_files.insert(series.port->file);
      if (!series.port->image_file.empty()) own_files.insert(series.port->image_file);
      headers.merge(headers_of(*series.port, toolchain, hasher));
      if (const auto& substitute = series.port->substitute; substitute && substitute->error.empty()) {
        own_files.insert(substitute->file);
        headers.merge(headers_of(*substitute, toolchain, hasher));
      }
    }
    for (const fs::path& file : own_files)
      packed.push_back({plain(file), fs::path("patterns") / chosen.pattern->name / file.filename()});

    const std::vector<PackedFile> folders = folders_of(*chosen.pattern, request);
    for (const fs::path& header : headers) {
      const size_t before = packed.size();
      for (const auto& [folder, place] : folders) {
        const fs::path within = header.lexically_relative(folder);
        if (*within.begin() != "..") packed.push_back({header, place / within});
      }
      if (packed.size() == before)
        log::warn("{} lies outside the corpus and every --include, and is not packed", header.string());
    }
  }
  return packed;
}

}  // namespace isokern
