#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string_view>

#include "model/builder.h"
#include "parsers/callgrind/numbered.h"

namespace fg::callgrind {

/// The objects, files and functions of a file, and the nodes that they name together.
///
/// Each lookup takes what follows the "=" of a line: "name", "(7) name" or "(7)".
class Names {
 public:
  enum class FunctionName : std::uint32_t {};
  static constexpr FunctionName kNoName{UINT32_MAX};

  struct Node {
    NodeId id{};
    FunctionId function{};
  };

  explicit Names(ProfileBuilder& out) : out_(out) {}

  /// Valgrind appends callers to a name with --separate-callers; other writers mean an apostrophe.
  void set_has_contexts(bool has_contexts) { has_contexts_ = has_contexts; }

  /// A number that was never given a name stands for none, as old Valgrinds mean it.
  ModuleId Object(std::string_view text);
  FileId File(std::string_view text);
  /// kNoName for such a number.
  FunctionName Function(std::string_view text);
  /// The same for "(7)", given as 7.
  ModuleId Object(std::uint64_t number) const { return objects_.FindOr(number, kNoModule); }
  FileId File(std::uint64_t number) const { return files_.FindOr(number, kNoFile); }
  FunctionName Function(std::uint64_t number) const { return functions_.FindOr(number, kNoName); }
  /// Starts fetching what NodeOf will read.
  [[gnu::always_inline]] void Prefetch(std::uint64_t function) const {
    if (const auto name = Function(function); name != kNoName) __builtin_prefetch(&entries_[name]);
  }

  FunctionName UnknownFunction() { return Function(kUnknown); }

  /// `has_costs` says that the function is described here, and not merely called.
  Node NodeOf(FunctionName name, ModuleId object, FileId file, bool has_costs);

  /// Some writers leave out a callee's file or object. Joins each callee that is never described
  /// with the one function of its name that is.
  /// Returns the callees that remain without a description.
  std::vector<FunctionId> ResolveCallees();

 private:
  static constexpr std::string_view kUnknown = "???";

  struct Entry {
    std::string_view text;
    ModuleId object{};  // With `file`, where the last use of the name put it.
    FileId file{};
    std::optional<Node> node;
    std::optional<FunctionId> described;
    bool described_twice = false;
  };

  FunctionName AddEntry(std::string_view text);
  Node AddNode(std::string_view text, ModuleId object, FileId file);

  ProfileBuilder& out_;
  std::pmr::monotonic_buffer_resource texts_;
  bool has_contexts_ = false;
  Numbered<ModuleId> objects_;
  Numbered<FileId> files_;
  Numbered<FunctionName> functions_;
  absl::flat_hash_map<std::string_view, FunctionName> unnumbered_functions_;
  Table<FunctionName, Entry> entries_;
  Table<FunctionId, FunctionName> first_names_;
  Table<FunctionId, bool> described_;
};

}  // namespace fg::callgrind
