// From the rows of a file's frame table to the profile's frames.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "fgkit/parser.h"
#include "parsers/common/code_frames.h"
#include "parsers/firefox/document.h"
#include "parsers/json/definitions.h"

namespace fg::firefox {

/// A frame in terms that no version changes. It points into the document.
struct Site {
  bool damaged = false;
  std::string_view name;  ///< Empty if only the address is known.
  const Lib* lib = nullptr;
  std::string_view module;  ///< Without a `lib`.
  std::string_view file;
  std::uint64_t address = 0;  ///< From the start of `lib`.
  std::uint32_t line = 0;
  std::uint32_t first_line = 0;  ///< Of a script's function.
  std::uint32_t first_column = 0;
  std::int64_t category = Numbers::kNull;
  bool script = false;
  bool inlined = false;
  bool verbatim = false;
};

/// One for each row of the frame table in `tables`, which is `process` or one of its threads.
std::vector<Site> GeckoSites(const Part& tables, const ProcessPart& process);
std::vector<Site> ProcessedSites(const Part& tables, const ProcessPart& process);

class SiteNamer {
 public:
  SiteNamer(const ParseOptions& options, ProfileBuilder& out);

  /// Call it for all of the file's sites first, so that namesakes are told apart.
  void Announce(const Site& site);

  /// Outermost first; several where code was inlined. Valid until the next call.
  std::span<const FrameId> FramesOf(const Site& site, bool is_return_address, bool in_kernel);

 private:
  const CodeModule* CodeOf(const Lib& lib);
  Frame NamedFrame(const Site& site, bool in_kernel);

  Detail detail_;
  ProfileBuilder& out_;
  Definitions definitions_;
  ModuleSet modules_;
  CodeFrames code_frames_;
  std::map<const Lib*, const CodeModule*> code_;
  FrameId frame_{};
};

}  // namespace fg::firefox
