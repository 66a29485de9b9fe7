#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "emitters/listing/listing_options.h"
#include "model/profile.h"
#include "symbols/code_module.h"

namespace fg {

struct SourcePosition {
  std::string file;
  std::uint32_t line = 0;  ///< Zero if unknown.
  bool operator==(const SourcePosition&) const = default;
};

/// Where a frame is in a binary on this machine. Addresses are those that objdump prints.
struct CodeSite {
  std::string binary;
  std::string symbol;  ///< Demangled.
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t address = 0;
};

/// Leads from frames back to their code, whichever profiler named them.
class CodeFinder {
 public:
  explicit CodeFinder(const ListingOptions& options);

  /// `frame` has an address; `calling` says that it may be a return address. Gives nothing, and
  /// sets `problem`, if the binary is missing or is not the one that was profiled.
  std::optional<CodeSite> Find(const Profile& profile, const Frame& frame, bool calling,
                               std::string& problem);

  /// The line of an address in a binary that Find has named. It is a line of the inlined function
  /// `inlined` if that is there, and else of the symbol itself.
  SourcePosition LineAt(const std::string& binary, std::uint64_t address, std::string_view inlined);

 private:
  const ObjectFile* Open(const Module& module, std::string& problem);
  std::optional<std::uint64_t> LinkedAddress(const ObjectFile& object, const Frame& frame,
                                             const std::string& name);
  const Symbol* OnlySymbolNamed(const ObjectFile& object, const std::string& name);
  bool Fits(const ObjectFile& object, const Symbol& symbol, std::uint64_t address,
            const Frame& frame, const std::string& name);

  ModuleSet modules_;
  std::map<std::string, const ObjectFile*> objects_;
  std::map<const ObjectFile*, std::unordered_map<std::string, std::vector<const Symbol*>>>
      symbols_by_name_;
  std::map<std::pair<const Symbol*, FunctionId>, bool> fits_;
};

}  // namespace fg
