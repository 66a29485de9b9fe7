#include "model/names/brief.h"

#include "model/names.h"

namespace fg {
namespace {

/// Removes the type arguments of a Go name, as in `slices.Sort[go.shape.int]`.
void DropGoTypeArguments(std::string& name) {
  const std::size_t open = name.find("[go.shape.");
  const std::size_t close = name.rfind(']');
  if (open != std::string::npos && close != std::string::npos && open > 0 && close > open) {
    name.erase(open, close + 1 - open);
  }
}

/// Turns Rust's `<app::Grid as ops::Add>::add` into `app::Grid::add`: the type says more than the
/// trait, which the method implies.
void DropRustTrait(std::string& name) {
  if (!name.starts_with('<')) return;
  const std::size_t close = name.find(">::");
  const std::size_t type_end = name.find_first_of(" <>", 1);
  if (close == std::string::npos || type_end == 1) return;
  if (type_end == close || name.compare(type_end, 4, " as ") == 0) {
    name.erase(type_end, close + 1 - type_end).erase(0, 1);
  }
}

}  // namespace

std::string BriefSpelling(std::string_view name) {
  std::string brief = StyleName(name, NameStyle::kShort);
  DropGoTypeArguments(brief);
  DropRustTrait(brief);
  return brief;
}

}  // namespace fg
