#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "symbols/code_module.h"

namespace fg {

/// Works out the frames that tail calls took off a stack. A call whose target is not the function
/// above it did enter that target, and DWARF lists the jumps by which the target can have left.
/// Only what holds whichever way it went is given. For one thread at a time.
class TailCalls {
 public:
  struct Hidden {
    CodeLocation location;
    bool at_jump = false;  ///< Else only the function is known, and this is its start.
  };

  /// With `quick`, only DWARF that takes little time to open is read.
  explicit TailCalls(bool quick) : quick_(quick) {}

  /// Whether the module, which may be null, has DWARF that is read.
  bool IsDescribed(const CodeModule* module);

  /// A cheap test that holds for every `caller` that Between finds anything for.
  bool MayHideFrames(const CodeLocation& caller);

  /// Outermost first. `caller` is on the last byte of its call.
  std::vector<Hidden> Between(const CodeLocation& caller, const CodeLocation& callee);

 private:
  struct Code {
    const CodeModule* module = nullptr;
    std::uint64_t start = 0;
    std::string_view name;

    bool operator==(const Code& other) const {
      return module == other.module && start == other.start;
    }
    bool Includes(const Code& other) const;
  };
  // What an instruction leads to. With neither, it is through a pointer.
  struct Target {
    std::optional<std::uint64_t> address;
    std::string_view import;
  };
  struct Jump {
    std::optional<std::uint64_t> address;  // Absent for those that DWARF may have left out.
    std::optional<Code> to;                // Absent if it could be anywhere.
  };

  static std::optional<Code> CodeAt(const CodeModule* module, std::uint64_t address);
  std::optional<Target> TargetOfCall(const CodeLocation& caller);
  const Exports& ExportsOf(const CodeModule* module, std::string_view name);
  std::optional<Code> FindImport(const CodeModule* from, std::string_view name, const Code& callee);
  std::optional<Code> Follow(const CodeModule* from, const Target& target, const Code& callee);
  std::vector<Jump> JumpsOutOf(const Code& code, const Code& callee);
  bool MayLeadTo(const Jump& jump, const Code& callee);

  bool quick_;
  absl::flat_hash_map<const CodeModule*, bool> described_;
  absl::flat_hash_map<std::pair<const CodeModule*, std::string_view>, Exports> exports_;
};

}  // namespace fg
