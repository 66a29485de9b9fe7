#include "parsers/callgrind/names.h"

#include <xxhash.h>

#include "base/text.h"
#include "model/edges_builder.h"

namespace fg::callgrind {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;

/// Takes the "(7)" off the start of `text`. A name such as "(below main)" has none.
std::optional<std::uint64_t> TakeNumber(std::string_view& text) {
  constexpr std::size_t kMostDigits = 19;
  text = Trim(text);
  if (!text.starts_with('(')) return std::nullopt;
  std::uint64_t number = 0;
  std::size_t end = 1;
  for (; end < text.size() && end <= kMostDigits && IsDigit(text[end]); ++end) {
    number = number * 10 + (text[end] - '0');
  }
  if (end == 1 || end == text.size() || text[end] != ')') return std::nullopt;
  text = TrimLeft(text.substr(end + 1));
  return number;
}

/// Resolves `text`; `add` gives the id of a name that is spelled out.
template <typename Id, typename Add>
Id LookUp(Numbered<Id>& numbered, std::string_view text, Id otherwise, Add add) {
  const std::optional<std::uint64_t> number = TakeNumber(text);
  if (!number) return add(text, false);
  if (text.empty()) return numbered.FindOr(*number, otherwise);
  const Id id = add(text, true);
  numbered.Set(*number, id);
  return id;
}

struct NameParts {
  std::string_view name;
  std::uint32_t level = 0;
  std::string_view callers;
};

/// Where Valgrind's additions to a name start. A Rust lifetime, as in "<'a>", is none of them.
std::size_t FindAdditions(std::string_view text) {
  std::size_t at = text.find('\'', 1);
  while (at != kNotFound && Contains("<&( ", text.substr(at - 1, 1))) at = text.find('\'', at + 1);
  return at;
}

/// Takes "f'2" or "f'2'caller'main" apart.
NameParts SplitName(std::string_view text, bool has_contexts) {
  constexpr std::size_t kMostLevelDigits = 6;
  const std::size_t at = has_contexts ? FindAdditions(text) : text.rfind('\'');
  if (at == kNotFound || at == 0) return {text};
  const std::string_view additions = text.substr(at + 1);
  std::string_view callers = additions;
  const std::string_view digits = TakeUntil(callers, '\'');
  const std::int64_t level =
      IsDigits(digits) && digits.size() <= kMostLevelDigits ? *ParseInteger(digits) : 0;
  if (level >= 2) return {text.substr(0, at), static_cast<std::uint32_t>(level - 1), callers};
  return has_contexts && !additions.empty() ? NameParts{text.substr(0, at), 0, additions}
                                            : NameParts{text};
}

}  // namespace

ModuleId Names::Object(std::string_view text) {
  const auto add = [this](std::string_view path, bool) {
    return path == kUnknown ? kNoModule : out_.AddModule(path);
  };
  return LookUp(objects_, text, kNoModule, add);
}

FileId Names::File(std::string_view text) {
  const auto add = [this](std::string_view path, bool) {
    return path == kUnknown ? kNoFile : out_.AddFile(path);
  };
  return LookUp(files_, text, kNoFile, add);
}

Names::FunctionName Names::Function(std::string_view text) {
  return LookUp(functions_, text, kNoName, [this](std::string_view name, bool numbered) {
    if (numbered) return AddEntry(name);
    const auto found = unnumbered_functions_.find(name);
    if (found != unnumbered_functions_.end()) return found->second;
    const FunctionName added = AddEntry(name);
    return unnumbered_functions_[entries_[added].text] = added;
  });
}

Names::FunctionName Names::AddEntry(std::string_view text) {
  char* const copy = static_cast<char*>(texts_.allocate(text.size() + 1, 1));
  return entries_.Add({.text = {copy, text.copy(copy, text.size())}});
}

Names::Node Names::AddNode(std::string_view text, ModuleId object, FileId file) {
  const NameParts parts = SplitName(text, has_contexts_);
  const FunctionId function =
      out_.AddFunction(parts.name == kUnknown ? "" : parts.name, object, file);
  // A hash, so that a context is the same in every file of a sum.
  const std::uint32_t variant =
      parts.callers.empty() ? 0 : XXH32(parts.callers.data(), parts.callers.size(), 0);
  return {out_.edges().AddNode(function, parts.level, variant), function};
}

Names::Node Names::NodeOf(FunctionName name, ModuleId object, FileId file, bool has_costs) {
  Entry& entry = entries_[name];
  if (!entry.node || entry.object != object || entry.file != file) {
    entry.object = object;
    entry.file = file;
    entry.node = AddNode(entry.text, object, file);
    first_names_.resize(out_.profile().functions.size(), name);
    described_.resize(first_names_.size());
  }
  if (has_costs) {
    const FunctionId function = entry.node->function;
    entry.described_twice |= entry.described.value_or(function) != function;
    entry.described = function;
    described_[function] = true;
  }
  return *entry.node;
}

std::vector<FunctionId> Names::ResolveCallees() {
  std::vector<FunctionId> undescribed;
  Table<FunctionId, FunctionId> meant;
  bool any_joined = false;
  for (const FunctionId function : first_names_.ids()) {
    const Entry& entry = entries_[first_names_[function]];
    const bool joins = !described_[function] && entry.described && !entry.described_twice;
    meant.Add(joins ? *entry.described : function);
    any_joined |= joins;
    if (!described_[function] && !joins) undescribed.push_back(function);
  }
  if (any_joined) out_.edges().JoinFunctions(meant);
  return undescribed;
}

}  // namespace fg::callgrind
