#include "parsers/perf_data/recorded_symbols.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "parsers/common/proto_reader.h"
#include "symbols/fields.h"
#include "symbols/runtimes/kernel_symbols.h"

namespace fg::perf_data {
namespace {

std::string_view TakeCString(FieldReader& fields) {
  const std::string_view text = CString(fields.rest());
  fields.Take(text.size() + 1);
  return text;
}

}  // namespace

bool RecordedSymbols::Add(std::span<const std::byte> section, bool is_protobuf) {
  try {
    for (FieldReader records(section); !records.rest().empty();) {
      const std::span<const std::byte> record = records.Take(records.Read<std::uint32_t>());
      if (!records.ok() || (!is_protobuf && !AddPlainFile(record))) return false;
      if (is_protobuf) {
        AddProtobufFile({reinterpret_cast<const char*>(record.data()), record.size()});
      }
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return true;
}

bool RecordedSymbols::AddPlainFile(std::span<const std::byte> record) {
  FieldReader fields(record);
  const std::string_view path = TakeCString(fields);
  File file{.kind = fields.Read<Kind>(), .first_address = fields.Word()};
  for (auto count = fields.Read<std::uint32_t>(); count > 0 && fields.ok(); --count) {
    file.symbols.push_back(
        {fields.Word(), fields.Read<std::uint32_t>(), std::string(TakeCString(fields))});
  }
  if (file.kind != Kind::kDex && !fields.rest().empty()) file.first_offset = fields.Word();
  if (fields.ok()) AddFile(path, std::move(file));
  return fields.ok();
}

void RecordedSymbols::AddProtobufFile(std::string_view record) {
  std::string_view path;
  File file;
  for (ProtoReader field(record); field.Next();) {
    if (field.tag() == 1) path = field.Bytes();
    if (field.tag() == 2) file.kind = static_cast<Kind>(field.Number());
    if (field.tag() == 3) file.first_address = field.Number();
    if (field.tag() == 4) {
      Symbol& symbol = file.symbols.emplace_back();
      for (ProtoReader part(field.Bytes()); part.Next();) {
        if (part.tag() == 1) symbol.address = part.Number();
        if (part.tag() == 2) symbol.size = part.Number();
        if (part.tag() == 3) symbol.name = part.Bytes();
      }
    }
    if (field.tag() == 6 || field.tag() == 7) {  // For an ELF file, or a module of the kernel's.
      ProtoReader part(field.Bytes());
      file.first_offset = part.Next() ? part.Number() : 0;
    }
  }
  AddFile(path, std::move(file));
}

void RecordedSymbols::AddFile(std::string_view path, File file) {
  if (file.first_offset == UINT64_MAX) file.first_offset.reset();
  std::ranges::stable_sort(file.symbols, {}, &Symbol::address);
  files_[std::string(file.kind == Kind::kKernel ? kKernelModule : path)] = std::move(file);
}

void RecordedSymbols::Map(MappedRegion& region, bool is_generated_code) {
  const auto found = files_.find(region.path);
  if (found == files_.end()) return;
  File& file = found->second;
  if (is_generated_code || file.kind == Kind::kSymbolMap) {
    region.offset = region.start;
  } else if (file.kind == Kind::kElf) {
    // Older recordings also list the data that follows the code.
    file.first_offset = file.first_offset.value_or(region.offset);
    file.bias = file.first_address - *file.first_offset;
  } else if (file.kind == Kind::kKernelModule) {
    file.bias = file.first_address - file.first_offset.value_or(0) - region.start;
  }
}

std::vector<MappedRegion> RecordedSymbols::TakeSymbolMap(std::int32_t pid) {
  std::vector<MappedRegion> regions;
  const auto found = files_.empty() ? files_.end() : files_.find(fmt::format("perf-{}.map", pid));
  if (found == files_.end() || std::exchange(found->second.is_taken, true)) return regions;
  for (const auto& [address, size, name] : found->second.symbols) {
    regions.push_back({address, address + std::min(size, ~address), address, found->first});
  }
  return regions;
}

std::string_view RecordedSymbols::NameAt(std::string_view path, std::uint64_t offset) const {
  const auto found = files_.find(path);
  if (found == files_.end()) return {};
  const File& file = found->second;
  // A caller's offset is one short of what was recorded, which in bytecode may start its method.
  for (const std::uint64_t address : {offset + file.bias, offset + file.bias + 1}) {
    const auto next = std::ranges::upper_bound(file.symbols, address, {}, &Symbol::address);
    if (next != file.symbols.begin() && address - next[-1].address < next[-1].size) {
      std::string_view name = next[-1].name;
      ConsumePrefix(name, "__dl_");  // Android's linker has this before each of its names.
      return name;
    }
    if (file.kind != Kind::kDex) break;
  }
  return {};
}

}  // namespace fg::perf_data
