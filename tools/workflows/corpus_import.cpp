#include "tools/workflows/corpus_import.hpp"

#include <array>
#include <ranges>

#include "corpus/convert/conversion.hpp"
#include "corpus/convert/templates.hpp"
#include "corpus/support/limits.hpp"
#include "runner/system/interrupt.hpp"
#include "runner/system/thread_pool.hpp"
#include "tools/workflows/capture.hpp"
#include "tools/workflows/checkouts.hpp"

namespace isokern {
namespace {

/// A file of a pattern's folder: its text, or where it links to.
struct Entry {
  fs::path path;
  std::string text;
  fs::path link;

  bool is_there() const {
    if (!link.empty()) return fs::is_symlink(path) && fs::read_symlink(path) == link;
    return fs::exists(path) && read_text(path, limits::kSourceBytes) == text;
  }

  void write() const {
    if (link.empty()) return write_file(path, text);
    fs::remove(path);
    fs::create_symlink(link, path);
  }
};

Sources chosen_among(const Sources& all, const CorpusImport& request) {
  Sources chosen;
  for (const std::string& glob : request.patterns) {
    const auto matches = [&](const auto& source) { return glob_matches(glob, source.first); };
    if (std::ranges::none_of(all, matches))
      fail("nothing in {} matches '{}'", request.checkout.string(), glob);
    std::ranges::copy_if(all, std::inserter(chosen, chosen.end()), matches);
  }
  return request.patterns.empty() ? all : chosen;
}

/// Writes those that are not there yet, or none of them. Returns whether there were any.
bool write_entries(std::vector<Entry> entries, bool force) {
  std::erase_if(entries, std::mem_fn(&Entry::is_there));
  for (const Entry& entry : entries) {
    // A link holds nobody's work, so it may follow a checkout that has moved.
    const bool is_link = !entry.link.empty() && fs::is_symlink(entry.path);
    if (!force && !is_link && fs::exists(entry.path))
      fail_at({entry.path.string()},
              "it exists, and differs from what would be written; --force replaces it");
  }
  for (const Entry& entry : entries) entry.write();
  return !entries.empty();
}

/// A link and not a copy: the checkout stays the one place of an oracle, and an edit there counts as one
/// here.
Names add_ports(const std::string& name, const CorpusImport& request, std::vector<Entry>& entries) {
  static const std::array<std::pair<std::string, const char*>, 2> kOracles{
      {{"triton", kRegions}, {"cutile", "repros_cutile/canonical"}}};
  Names ports;
  for (const auto& [port, root] : kOracles) {
    const fs::path oracle = request.checkout / root / name / "oracle.py";
    if (!fs::exists(oracle)) continue;
    const std::string module = port + "_oracle";
    entries.push_back(
        {request.out / name / (port + ".py"), fill_template("oracle.py", {{"module", module}})});
    entries.push_back({request.out / name / ("_" + module + ".py"), "", fs::canonical(oracle)});
    ports.push_back(port);
  }
  return ports;
}

Conversion import_region(const fs::path& folder, const CorpusImport& request) {
  const Pattern pattern = convert_region(folder, "better-benchmark");
  std::vector<Entry> entries{{request.out / pattern.name / "pattern.json", pattern.source}};
  const Names ports = request.with_ports ? add_ports(pattern.name, request, entries) : Names{};
  Conversion conversion = conversion_of(pattern, write_entries(entries, request.force));
  conversion.ports = ports;
  return conversion;
}

/// Makes the problem's own module the port `model`.
void add_model_port(Conversion& conversion, const fs::path& problem, const CorpusImport& request) {
  const fs::path folder = request.out / conversion.name;
  try {
    if (write_entries({{folder / "model.py", fill_template("model.py", {})},
                       {folder / "_problem.py", "", fs::canonical(problem)}},
                      request.force))
      conversion.outcome = Conversion::Outcome::written;
    conversion.ports = {"model"};
  } catch (const Error& error) {
    conversion = {.name = conversion.name, .reason = error.what()};
  }
}

std::vector<Conversion> import_problems(const Sources& problems, const CorpusImport& request) {
  catch_interrupts();  // So that Python is ended too.
  std::vector<Conversion> conversions = capture_problems(problems, request);
  for (Conversion& conversion : conversions) {
    if (request.with_ports && conversion.outcome != Conversion::Outcome::refused)
      add_model_port(conversion, problems.at(conversion.name), request);
  }
  return conversions;
}

}  // namespace

std::string_view name_of(Conversion::Outcome outcome) {
  constexpr std::array<std::string_view, 3> kNames{"written", "unchanged", "refused"};
  return kNames.at(static_cast<size_t>(outcome));
}

Conversion conversion_of(const Pattern& pattern, bool changed) {
  const int64_t checks = std::ranges::count_if(pattern.points, &Point::is_check);
  return {pattern.name, changed ? Conversion::Outcome::written : Conversion::Outcome::unchanged, "",
          std::ssize(pattern.points) - checks, checks};
}

std::vector<Conversion> convert_each(const std::vector<fs::path>& folders,
                                     const std::function<Conversion(const fs::path&)>& convert) {
  ThreadPool pool;
  std::vector<std::shared_future<Conversion>> pending;
  for (const fs::path& folder : folders) {
    pending.push_back(pool.submit([&]() -> Conversion {
      try {
        return convert(folder);
      } catch (const std::exception& error) {
        return {.name = folder.filename().string(), .reason = error.what()};
      }
    }));
  }
  std::vector<Conversion> conversions;
  for (const auto& one : pending) conversions.push_back(one.get());
  return conversions;
}

std::vector<Conversion> import_corpus(const CorpusImport& request) {
  const Checkout checkout = read_checkout(request.checkout);
  if (request.with_ports && checkout.kind == Checkout::Kind::definitions)
    fail("--with-ports: a definition has no kernel; the series eager and compile run its reference");
  const Sources sources = chosen_among(checkout.sources, request);
  std::error_code problem;
  fs::create_directories(request.out, problem);
  if (problem) fail_at({request.out.string()}, "cannot be created: {}", problem.message());
  if (checkout.kind != Checkout::Kind::regions) return import_problems(sources, request);
  const auto all = std::views::values(sources);
  return convert_each({all.begin(), all.end()},
                      [&](const fs::path& folder) { return import_region(folder, request); });
}

}  // namespace isokern
