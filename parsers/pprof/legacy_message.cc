#include "parsers/pprof/legacy_message.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "symbols/process/address_space.h"

namespace fg::pprof {
namespace {

/// Reads "00400000-00fcb000: PATH (@OFFSET) BUILD_ID", whose last two parts are optional.
std::optional<MappedRegion> ParseBriefMapLine(std::string_view line) {
  std::string_view range = TakeWord(line);
  ConsumeSuffix(range, ":");
  const auto start = ParseHex(TakeUntil(range, '-'));
  const auto end = ParseHex(range);
  const std::string_view path = TakeWord(line);
  const bool is_permissions = path.size() == 4 && path.find_first_not_of("-rwxps") == path.npos;
  if (!start || !end || is_permissions) return std::nullopt;

  MappedRegion region{.start = *start, .end = *end, .path = std::string(path)};
  std::string_view word = TakeWord(line);
  if (ConsumePrefix(word, "(@") && ConsumeSuffix(word, ")")) {
    region.offset = ParseHex(word).value_or(0);
    word = TakeWord(line);
  }
  if (std::ranges::all_of(word, IsHexDigit)) region.build_id = word;
  return region;
}

}  // namespace

std::string_view LegacyMessage::Keep(std::string_view text) {
  return message_.strings.emplace_back(text);
}

void LegacyMessage::AddSample(std::span<const std::int64_t> values) {
  const std::size_t first = message_.values.size();
  message_.values.insert(message_.values.end(), values.begin(), values.end());
  message_.samples.push_back({.stack = Message::Since(message_.stacks.size(), message_.stacks),
                              .values = Message::Since(first, message_.values),
                              .labels = Message::Since(message_.labels.size(), message_.labels)});
  sample_is_named_ = false;
}

void LegacyMessage::AddFrame(std::uint32_t location) {
  message_.stacks.push_back(location);
  ++message_.samples.back().stack.size;
}

void LegacyMessage::AddAddress(std::uint64_t address) {
  const auto [entry, is_new] = by_address_.try_emplace(address, message_.locations.size());
  if (is_new) message_.locations.push_back({.address = address});
  AddFrame(entry->second);
}

void LegacyMessage::AddNamedFrame(std::uint64_t address, std::string_view name,
                                  std::string_view file, std::int64_t line) {
  if (!std::exchange(sample_is_named_, true)) {
    Message::Range& stack = message_.samples.back().stack;
    message_.stacks.resize(stack.start);
    stack.size = 0;
  }
  const auto [entry, is_new] =
      by_name_.try_emplace(fmt::format("{:x} {}", address, name), message_.locations.size());
  if (is_new) {
    const std::size_t first_line = message_.lines.size();
    message_.lines.push_back({static_cast<std::uint32_t>(message_.functions.size()), line});
    message_.functions.push_back({.name = Keep(name), .file = Keep(file)});
    message_.locations.push_back(
        {.address = address, .lines = Message::Since(first_line, message_.lines)});
  }
  AddFrame(entry->second);
}

void LegacyMessage::AddLabel(std::string_view key, std::string_view text) {
  message_.labels.push_back({.key = Keep(key), .text = Keep(text)});
  ++message_.samples.back().labels.size;
}

std::string_view LegacyMessage::ExpandPath(std::string_view path) {
  constexpr std::size_t kLongestPath = 4096;
  if (!path.starts_with('$')) return Keep(path);
  const std::size_t end = std::min(path.find('/'), path.size());
  const auto variable = variables_.find(path.substr(1, end - 1));
  if (variable == variables_.end() || variable->second.size() > kLongestPath) return Keep(path);
  return Keep(variable->second + std::string(path.substr(end)));
}

void LegacyMessage::AddMapLine(std::string_view line) {
  line = Trim(line);
  std::optional<MappedRegion> region = ParseMapsLine(line);
  if (!region) region = ParseBriefMapLine(line);
  if (region) {
    message_.mappings.push_back({region->start, region->end, region->offset,
                                 ExpandPath(region->path), Keep(region->build_id), region->inode});
  } else if (Contains(line, "=")) {
    const std::string name(TakeUntil(line, '='));
    variables_[name] = line;
  }
}

Message LegacyMessage::Finish() && {
  std::map<std::uint64_t, std::uint32_t> by_limit;
  for (std::uint32_t i = 0; i < message_.mappings.size(); ++i) {
    by_limit[message_.mappings[i].limit] = i;
  }
  for (Message::Location& location : message_.locations) {
    const auto above = by_limit.upper_bound(location.address);
    if (above != by_limit.end() && message_.mappings[above->second].start <= location.address) {
      location.mapping = above->second;
    }
  }
  return std::move(message_);
}

}  // namespace fg::pprof
