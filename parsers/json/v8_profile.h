#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fgkit/parser.h"
#include "parsers/common/linked_tree.h"
#include "parsers/json/definitions.h"
#include "parsers/json/stream.h"

namespace fg {

/// A profile of V8's, as the DevTools protocol defines it, or one of the pieces that a trace holds.
struct V8Profile {
  struct Node {
    std::int64_t id = 0;
    std::optional<std::size_t> definition;  ///< In its reader's; none for the root.
    std::int64_t hits = 0;
    std::int64_t bytes = 0;
  };

  std::vector<Node> nodes;
  std::vector<std::pair<std::int64_t, std::int64_t>> links;  ///< Child and parent.
  std::vector<std::int64_t> samples;                         ///< Ids of nodes.
  /// Nanoseconds: from one sample to the next, or in old profiles, on the clock.
  std::vector<std::int64_t> deltas;
  std::vector<std::int64_t> timestamps;
  std::int64_t start = 0;
  std::int64_t end = 0;

  void Append(const V8Profile& piece);
};

/// Fills a V8Profile from the JSON that is routed to scope().
class V8ProfileReader {
 public:
  V8ProfileReader(const JsonStream& json, const Detail& detail, ProfileBuilder& out);
  V8ProfileReader(const V8ProfileReader&) = delete;
  V8ProfileReader& operator=(const V8ProfileReader&) = delete;

  const JsonScope& scope() const { return profile_scope_; }
  /// For the "data" of a trace event, which holds a piece of a profile or anything else.
  const JsonScope& piece_scope() const { return piece_scope_; }
  V8Profile& profile() { return profile_; }

  /// Adds the costs of a whole profile, once all the JSON is read. Times go to the metric called
  /// `time_metric`.
  void Add(V8Profile profile, std::string_view time_metric, ThreadId thread);

 private:
  struct OpenNode {
    V8Profile::Node node;
    std::optional<std::int64_t> parent;
    std::vector<std::int64_t> children;
    Definitions::Definition function;
  };

  void ReadNodeValue(std::string_view key, std::string_view text);
  void CloseNode();
  std::int64_t Nanoseconds(std::string_view microseconds) const;

  const JsonStream& json_;
  Detail detail_;
  ProfileBuilder& out_;
  Definitions definitions_;
  V8Profile profile_;
  std::vector<OpenNode> open_;  ///< Old and heap profiles nest their nodes.
  std::int64_t next_unnamed_id_ = -1;
  JsonScope profile_scope_, piece_scope_;
  JsonScope nodes_, node_, call_frame_, children_, samples_, deltas_, timestamps_;
};

}  // namespace fg
