// The structures are pcHeader, moduledata, _func and inlinedCall, of Go's package runtime.

#include "symbols/runtimes/go_table.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "symbols/fields.h"

namespace fg {
namespace {

constexpr std::uint32_t kGo118Magic = 0xfffffff0;
constexpr std::uint32_t kGo120Magic = 0xfffffff1;

struct GoHeader {
  std::uint32_t magic;
  std::uint16_t padding;
  std::uint8_t instruction_size, pointer_size;
  std::uint64_t function_count, file_count, text, names, units, files, values, functions;
};

std::string_view From(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

template <typename Field>
Field GoField(std::string_view bytes, std::uint64_t offset) {
  return FieldReader(AsBytes(From(bytes, offset))).Read<Field>();
}

std::string_view GoText(std::string_view texts, std::uint64_t offset) {
  const std::string_view rest = From(texts, offset);
  const std::size_t end = rest.find('\0');
  return end == std::string_view::npos ? "" : rest.substr(0, end);
}

bool IsGoHeader(const GoHeader& header) {
  return (header.magic == kGo118Magic || header.magic == kGo120Magic) && header.padding == 0 &&
         header.pointer_size == 8 && header.names >= sizeof header && header.names < header.units &&
         header.units < header.functions;
}

std::uint32_t GoVarint(FieldReader& fields) {
  std::uint32_t value = 0;
  for (unsigned shift = 0; shift < 32; shift += 7) {
    const std::uint32_t byte = fields.Read<std::uint8_t>();
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace

struct GoTable::Function {
  Symbol symbol;
  std::uint32_t stack_sizes = 0, files = 0, lines = 0, inlined = 0;  // Tables of values.
  std::uint32_t unit = 0;
  std::uint32_t inline_tree = UINT32_MAX;
  std::uint8_t flags = 0;
};

GoTable::GoTable(const ElfFile& file, const ObjectFile& object) : object_(object) {
  const ElfFile::Section* section = file.FindSection(".gopclntab");
  if (section == nullptr) section = file.FindSection(".data.rel.ro.gopclntab");
  // A C linker may have put it among other data.
  if (section == nullptr && file.FindSection(".go.buildinfo") != nullptr) {
    section = file.FindSection(".data.rel.ro");
  }
  if (section == nullptr) return;
  const std::string_view whole = file.Contents(*section);
  std::string_view table = whole;
  while (!table.empty() && !IsGoHeader(GoField<GoHeader>(table, 0))) table = From(table, 8);
  if (table.empty()) return;

  const auto header = GoField<GoHeader>(table, 0);
  is_before_1_20_ = header.magic == kGo118Magic;
  instruction_size_ = header.instruction_size;
  names_ = From(table, header.names);
  units_ = From(table, header.units);
  files_ = From(table, header.files);
  values_ = From(table, header.values);
  functions_ = From(table, header.functions);
  text_ = header.text;
  FindModuleData(file, section->header.sh_addr + whole.size() - table.size(), header.names);
  if (text_ != 0) count_ = std::min<std::uint64_t>(header.function_count, functions_.size() / 8);
}

// It begins with pointers to the table and to the table's names.
void GoTable::FindModuleData(const ElfFile& file, std::uint64_t table_address,
                             std::uint64_t names_at) {
  constexpr std::uint64_t kTextWord = 22;
  const std::array<std::uint64_t, 2> start = {table_address, table_address + names_at};
  for (const std::string_view name : {".go.module", ".noptrdata", ".data"}) {
    const ElfFile::Section* const section = file.FindSection(name);
    const std::string_view data = section != nullptr ? file.Contents(*section) : "";
    const std::size_t at =
        data.find(std::string_view(reinterpret_cast<const char*>(start.data()), sizeof start));
    if (at == std::string_view::npos) continue;
    text_ = GoField<std::uint64_t>(data, at + kTextWord * 8);
    function_data_ = GoField<std::uint64_t>(data, at + (is_before_1_20_ ? 38 : 40) * 8);
    return;
  }
}

std::optional<GoTable::Function> GoTable::FunctionNumber(std::uint64_t number) const {
  constexpr std::uint32_t kInlineValues = 2;
  constexpr std::uint32_t kInlineData = 3;
  const auto [start, record, end] = GoField<std::array<std::uint32_t, 3>>(functions_, number * 8);
  FieldReader fields(AsBytes(From(functions_, record)));
  const auto word = fields.Read<std::array<std::uint32_t, 9>>();
  if (!is_before_1_20_) fields.Read<std::uint32_t>();  // The first line.
  const auto bytes = fields.Read<std::array<std::uint8_t, 4>>();
  Function function{.symbol = {text_ + start, text_ + end, GoText(names_, word[1])},
                    .stack_sizes = word[4],
                    .files = word[5],
                    .lines = word[6],
                    .unit = word[8],
                    .flags = bytes[1]};
  FieldReader tables(fields.Take(word[7], 4));
  tables.Take(kInlineValues, 4);
  function.inlined = tables.Read<std::uint32_t>();
  if (bytes[3] > kInlineData) {
    fields.Take(kInlineData, 4);
    function.inline_tree = fields.Read<std::uint32_t>();
  }
  if (!fields.ok() || function.symbol.name.empty()) return std::nullopt;
  return function;
}

std::optional<GoTable::Function> GoTable::Covering(std::uint64_t address) const {
  if (empty()) return std::nullopt;
  std::uint64_t last = 0;
  for (std::uint64_t count = count_; count > 1; count -= count / 2) {
    const std::uint64_t middle = last + count / 2;
    if (text_ + GoField<std::uint32_t>(functions_, middle * 8) <= address) last = middle;
  }
  const std::optional<Function> function = FunctionNumber(last);
  const bool covers =
      function && address >= function->symbol.start && address < function->symbol.end;
  return covers ? function : std::nullopt;
}

std::optional<Symbol> GoTable::SymbolAt(std::uint64_t address) const {
  const std::optional<Function> function = Covering(address);
  return function ? std::optional(function->symbol) : std::nullopt;
}

std::vector<Symbol> GoTable::Symbols() const {
  std::vector<Symbol> symbols;
  for (std::uint64_t number = 0; number < count_; ++number) {
    if (const auto function = FunctionNumber(number)) symbols.push_back(function->symbol);
  }
  return symbols;
}

// Pairs of a change in the value, in zigzag form, and the number of instructions that have it.
std::int32_t GoTable::ValueAt(std::uint32_t table, std::uint64_t offset) const {
  if (table == 0) return -1;
  FieldReader fields(AsBytes(From(values_, table)));
  std::uint32_t value = UINT32_MAX;
  for (std::uint64_t reached = 0; fields.ok();) {
    const std::uint32_t change = GoVarint(fields);
    if (change == 0 && reached != 0) break;
    value += (change & 1U) != 0 ? ~(change >> 1U) : change >> 1U;
    reached += GoVarint(fields) * instruction_size_;
    if (offset < reached) return static_cast<std::int32_t>(value);
  }
  return -1;
}

SourceFrame GoTable::FrameAt(const Function& function, std::uint64_t offset) const {
  SourceFrame frame{.name = function.symbol.name, .language = DW_LANG_Go};
  const std::int32_t file = ValueAt(function.files, offset);
  const std::int32_t line = ValueAt(function.lines, offset);
  if (file < 0 || line <= 0) return frame;
  const std::uint64_t row = std::uint64_t{function.unit} + static_cast<std::uint64_t>(file);
  frame.file = frame.line_file = GoText(files_, GoField<std::uint32_t>(units_, row * 4));
  frame.line = static_cast<std::uint32_t>(line);
  return frame;
}

std::vector<SourceFrame> GoTable::Resolve(std::uint64_t address) const {
  constexpr std::size_t kDeepest = 256;
  const std::optional<Function> function = Covering(address);
  if (!function) return {};
  const std::uint64_t call_size = is_before_1_20_ ? 20 : 16;
  const bool has_tree = function_data_ != 0 && function->inline_tree != UINT32_MAX;
  std::vector<SourceFrame> frames;
  for (std::uint64_t offset = address - function->symbol.start; frames.size() < kDeepest;) {
    SourceFrame& frame = frames.emplace_back(FrameAt(*function, offset));
    const std::int32_t index = has_tree ? ValueAt(function->inlined, offset) : -1;
    if (index < 0) break;
    const std::string_view call = object_.Bytes(
        function_data_ + function->inline_tree + static_cast<std::uint64_t>(index) * call_size,
        call_size);
    // The callee's name, and an instruction that has the position of the call.
    const auto [name, site] = GoField<std::array<std::uint32_t, 2>>(call, is_before_1_20_ ? 12 : 4);
    if (call.size() != call_size || site == offset) break;
    frame.name = GoText(names_, name);
    frame.inlined = true;
    offset = site;
  }
  frames.back() = {.name = function->symbol.name,
                   .file = FrameAt(*function, 0).file,
                   .line_file = frames.back().line_file,
                   .line = frames.back().line,
                   .language = DW_LANG_Go};
  return frames;
}

std::optional<FrameRule> GoTable::RuleAt(std::uint64_t address) const {
  constexpr std::uint8_t kIsOutermost = 1;
  constexpr std::uint8_t kSwitchesStacks = 2;
  constexpr std::uint32_t kRbp = 6, kRsp = 7, kReturn = 16;
  const std::optional<Function> function = Covering(address);
  if (!function || object_.arch() != Arch::kX86_64) return std::nullopt;
  const bool is_outermost = (function->flags & kIsOutermost) != 0;
  const std::int32_t size =
      is_outermost ? 0 : ValueAt(function->stack_sizes, address - function->symbol.start);
  if (size < 0 || size > INT32_MAX / 2 ||
      (!is_outermost && (function->flags & kSwitchesStacks) != 0)) {
    return std::nullopt;
  }
  FrameRule rule{.cfa_register = kRsp,
                 .cfa_offset = size + 8,
                 .return_register = kReturn,
                 .outermost = is_outermost};
  if (size > 0) rule.saved.push_back({kRbp, -16});
  rule.saved.push_back({kReturn, -8});
  return rule;
}

}  // namespace fg
