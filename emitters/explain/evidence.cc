#include "emitters/explain/evidence.h"

#include <memory>
#include <mutex>

#include "emitters/emit_options.h"
#include "emitters/explain/explain.h"
#include "emitters/listing/source_files.h"
#include "symbols/code_module.h"
#include "symbols/dwarf/optimisation.h"

namespace fg {
namespace {

class FilesAtHand {
 public:
  explicit FilesAtHand(const ListingOptions& options)
      : sources_(options), modules_(PathsOf(options)) {}

  std::string Line(const std::string& file, std::uint32_t line) {
    const std::scoped_lock lock(mutex_);
    return sources_.Get(file).Line(line);
  }

  bool WasBuilt(explain::Build build, const Module& module, const std::string& file) {
    const std::scoped_lock lock(mutex_);
    const ObjectFile* const object =
        modules_.Get({.path = module.path, .build_id = module.build_id})->object();
    if (object == nullptr) return false;
    return build == explain::Build::kSanitized ? IsSanitized(*object)
                                               : IsUnoptimised(*object, file);
  }

 private:
  static SymbolPaths PathsOf(const ListingOptions& options) {
    SymbolPaths paths = {.symfs = options.symfs};
    if (!options.binary.empty()) paths.binaries.push_back(options.binary);
    return paths;
  }

  std::mutex mutex_;
  SourceFiles sources_;
  ModuleSet modules_;
};

}  // namespace

explain::Options ExplainOptionsFor(const EmitOptions& options) {
  const auto files = std::make_shared<FilesAtHand>(options.listing);
  return {.rules = options.rules,
          .inputs = options.inputs,
          .view_flags = options.view_flags,
          .source = [files](const auto&... place) { return files->Line(place...); },
          .was_built = [files](const auto&... code) { return files->WasBuilt(code...); }};
}

explain::Explanation ExplanationOf(const View& view, const EmitOptions& options) {
  return explain::Explain(view, ExplainOptionsFor(options));
}

}  // namespace fg
