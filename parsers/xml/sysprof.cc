#include "parsers/xml/sysprof.h"

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "parsers/common/linked_tree.h"
#include "parsers/common/places.h"
#include "parsers/xml/document.h"

namespace fg {
namespace {

/// What a node of the tree stands for: a function, a process, or the whole.
struct Object {
  std::optional<FrameId> frame;
  ThreadId thread = kNoThread;
};

Object AddObject(std::string_view name, ProfileBuilder& out) {
  if (ConsumePrefix(name, "\"")) ConsumeSuffix(name, "\"");
  if (name == "[Everything]" || name == "Everything") return {};
  if (name.starts_with('[') && name.ends_with(']')) {
    out.info().thread_roots = true;
    return {.thread = out.AddThread({.name = std::string(name.substr(1, name.size() - 2))})};
  }
  Place place;
  if (ConsumePrefix(name, "In file ") ||
      (name.ends_with(']') && ConsumePrefix(name, "??? [") && ConsumeSuffix(name, "]"))) {
    place.module = name;
  } else if (!name.starts_with("???") && !name.starts_with("No map ")) {
    place.name = name;
  }
  return {.frame = AddPlace(place, {}, out)};
}

std::optional<std::int64_t> IdOf(pugi::xml_node node) {
  return ParseInteger(node.attribute("id").value());
}

std::optional<std::int64_t> Field(pugi::xml_node node, const char* name) {
  return ParseInteger(Trim(node.child(name).text().get()));
}

}  // namespace

Confidence SniffSysprof(std::string_view head) {
  const bool fits = XmlRootName(head) == "profile" &&
                    (Contains(head, "<call_tree>") || Contains(head, "<objects>"));
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseSysprof(Input& input, const ParseOptions&, ProfileBuilder& out) {
  const XmlDocument document(input, input.ReadAll(), "profile");
  absl::flat_hash_map<std::optional<std::int64_t>, Object> objects;
  for (const pugi::xml_node object : document.root().child("objects").children("object")) {
    if (IdOf(object))
      objects[IdOf(object)] = AddObject(Trim(object.child("name").text().get()), out);
  }

  const auto nodes = document.root().child("nodes").children("node");
  LinkedTree tree;
  for (const pugi::xml_node node : nodes) {
    const std::optional<std::int64_t> id = IdOf(node);
    const auto object = objects.find(Field(node, "object"));
    if (!id || object == objects.end()) continue;
    tree.Define(*id, object->second.frame, object->second.thread);
    const std::int64_t parent = Field(node, "parent").value_or(0);
    if (parent != 0) tree.SetParent(*id, parent);
  }

  const MetricId metric = out.AddMetric(
      {.name = "samples", .unit = "samples", .sampled = true, .kind = MetricKind::kCpu});
  for (const pugi::xml_node node : nodes) {
    const std::int64_t self = Field(node, "self").value_or(-1);
    if (self == 0) continue;
    const std::optional<std::int64_t> id = IdOf(node);
    const auto owner = id && self > 0 ? tree.Resolve(*id, out) : std::nullopt;
    if (owner) {
      out.AddSample({owner->stack, owner->thread, metric, false, self, self});
    } else {
      out.Skip(document.ErrorAt(node, "this node lacks a count, an object or a path to the root"));
    }
  }
}

}  // namespace fg
