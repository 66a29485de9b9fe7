#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "symbols/elf/elf_file.h"
#include "symbols/object_file.h"
#include "symbols/unwind/frame_rule.h"

namespace fg {

/// The table from which a Go program prints its own stack traces, and which stripping leaves in
/// place. It reads those of Go 1.18 and later, for 64 bits. Immutable.
class GoTable {
 public:
  /// Empty for any other file. Both arguments must outlive it.
  GoTable(const ElfFile& file, const ObjectFile& object);

  bool empty() const { return count_ == 0; }

  /// The names end with a NUL.
  std::optional<Symbol> SymbolAt(std::uint64_t address) const;
  std::vector<Symbol> Symbols() const;
  /// The functions at `address` with their lines, innermost first.
  std::vector<SourceFrame> Resolve(std::uint64_t address) const;
  /// For x86-64 only. Nothing where the runtime switches stacks.
  std::optional<FrameRule> RuleAt(std::uint64_t address) const;

 private:
  struct Function;

  void FindModuleData(const ElfFile& file, std::uint64_t table_address, std::uint64_t names_at);
  std::optional<Function> FunctionNumber(std::uint64_t number) const;
  std::optional<Function> Covering(std::uint64_t address) const;
  /// What the table of values at `table` gives `offset` bytes into a function; else -1.
  std::int32_t ValueAt(std::uint32_t table, std::uint64_t offset) const;
  SourceFrame FrameAt(const Function& function, std::uint64_t offset) const;

  const ObjectFile& object_;
  bool is_before_1_20_ = false;
  std::uint64_t instruction_size_ = 1;
  std::uint64_t count_ = 0;
  std::uint64_t text_ = 0;
  std::uint64_t function_data_ = 0;  // Zero if it was not found: inlined calls are unknown then.
  std::string_view names_, units_, files_, values_, functions_;
};

}  // namespace fg
