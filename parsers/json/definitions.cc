#include "parsers/json/definitions.h"

#include <fmt/format.h>

#include <utility>

#include "model/names/namesakes.h"
#include "parsers/common/places.h"

namespace fg {

std::size_t Definitions::Add(Definition definition) {
  const auto [place, added] = numbers_.try_emplace(std::move(definition), entries_.size());
  if (added) entries_.push_back({.place = place});
  return place->second;
}

FrameId Definitions::FrameOf(std::size_t number, ProfileBuilder& out) {
  Entry& entry = entries_[number];
  if (!entry.frame) {
    const Definition& definition = entry.place->first;
    const std::string name = UniqueName(entry.place);
    entry.frame =
        AddPlace({.name = name, .file = definition.file, .line = definition.line, .verbatim = true},
                 {.lines = true}, out);
  }
  return *entry.frame;
}

std::string Definitions::UniqueName(Numbers::const_iterator place) const {
  const Definition& own = place->first;
  bool shares_name = false;
  bool shares_line = false;
  // Namesakes are neighbours in the map.
  for (const auto neighbour :
       {place == numbers_.begin() ? numbers_.end() : std::prev(place), std::next(place)}) {
    if (neighbour == numbers_.end()) continue;
    const Definition& other = neighbour->first;
    if (other.line == 0 || other.name != own.name || other.file != own.file) continue;
    shares_name = true;
    shares_line |= other.line == own.line;
  }
  if (!shares_name || own.line == 0) return own.name;
  const std::string name = NameWithLine(own.name, own.line);
  return shares_line ? fmt::format("{}:{}", name, own.column) : name;
}

}  // namespace fg
