#include "parsers/xml/xctrace.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "parsers/common/id_map.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/xml/document.h"

namespace fg {
namespace {

constexpr std::string_view kExportRoot = "trace-query-result";

/// Hands `read` an export as documents of whole rows. As one tree it would take eight times its
/// size in memory, and most of the time would go to getting that.
template <typename Read>
void ForEachPieceOfRows(Input& input, Read read) {
  constexpr std::size_t kBlockBytes = std::size_t{64} << 10;
  constexpr std::string_view kRowEnd = "</row>";
  std::string text;
  while (true) {
    const std::size_t kept = text.size();
    text.resize(kept + kBlockBytes);
    text.resize(kept + input.Read(std::span(text).subspan(kept)));
    const std::uint64_t offset = input.offset() - text.size();
    if (text.size() < kept + kBlockBytes) {
      return read(XmlDocument(input, std::move(text), kExportRoot, offset));
    }
    if (const std::size_t at = std::string_view(text).substr(kept).rfind(kRowEnd);
        at != std::string_view::npos) {
      const std::size_t end = kept + at + kRowEnd.size();
      std::string rest =
          fmt::format("<{}><node>{}", kExportRoot, std::string_view(text).substr(end));
      text.resize(end);
      text += fmt::format("</node></{}>", kExportRoot);
      read(XmlDocument(input, std::exchange(text, std::move(rest)), kExportRoot, offset));
    } else if (text.size() > kMaxRecordBytes) {
      throw ParseError(
          input.name(), {.byte = offset},
          fmt::format("a row is longer than the limit of {} MiB", kMaxRecordBytes >> 20));
    }
  }
}

/// An export spells each value once, with an id, and afterwards refers to it. This keeps what each
/// definition was read as, which is a number or the id of a row in some table.
class Definitions {
 public:
  enum class Kind : std::uint8_t {
    kNone,
    kNumber,
    kProcess,
    kThread,
    kText,
    kSource,
    kFrame,
    kStack
  };

  /// What `node` refers to, or else what `read()` makes of it. Nothing if it is null or refers to
  /// nothing of that kind.
  template <typename Value, typename Read>
  std::optional<Value> Get(pugi::xml_node node, Kind kind, Read read) {
    if (!node) return std::nullopt;
    if (const pugi::xml_attribute reference = node.attribute("ref")) {
      const std::optional<std::int64_t> id = ParseDecimal(reference.value(), 0);
      const Definition* found = id ? definitions_.Find(*id) : nullptr;
      if (found == nullptr || found->kind != kind) return std::nullopt;
      return static_cast<Value>(found->value);
    }
    const std::optional<Value> value = read();
    const std::optional<std::int64_t> id = ParseDecimal(node.attribute("id").value(), 0);
    if (id && value) definitions_[*id] = {static_cast<std::int64_t>(*value), kind};
    return value;
  }

 private:
  struct Definition {
    std::int64_t value = 0;
    Kind kind = Kind::kNone;
  };

  IdMap<Definition> definitions_;
};

class XctraceReader {
 public:
  XctraceReader(const Detail& detail, ProfileBuilder& out) : detail_(detail), out_(out) {}

  void Add(const XmlDocument& document) {
    for (const pugi::xml_node table : document.root().children("node")) {
      for (const pugi::xml_node row : table.children("row")) AddRow(row, document);
    }
  }

 private:
  using Kind = Definitions::Kind;

  struct Row {
    std::optional<std::int64_t> time;
    std::optional<std::int64_t> weight;
    std::optional<StackId> stack = kRootStack;
    std::optional<ThreadId> thread;
    bool has_weight = false;
    bool in_cycles = false;
    bool tagged = false;
  };

  struct Source {
    std::size_t path = 0;
    std::uint32_t line = 0;
  };

  void AddRow(pugi::xml_node node, const XmlDocument& document) {
    Row row;
    for (const pugi::xml_node cell : node) {
      if (ReadCell(cell, row)) continue;
      // Later rows may refer to what is defined inside any cell.
      cell.find_node([&](pugi::xml_node inner) {
        Row unused;
        ReadCell(inner, unused);
        return false;
      });
    }
    if (!row.has_weight) return;  // Of some other table.
    if (!row.weight || *row.weight < 0 || !row.stack) {
      return out_.Skip(document.ErrorAt(node, "this row's weight or backtrace is not defined"));
    }
    std::optional<MetricId>& metric = row.in_cycles ? cycles_ : time_;
    if (!metric) {
      metric =
          out_.AddMetric(row.in_cycles ? Metric{"cycles", "events", 0, true}
                                       : Metric{"time", "nanoseconds", 0, true, MetricKind::kCpu});
    }
    const Sample sample{*row.stack, row.thread.value_or(kNoThread), *metric, false, *row.weight, 1};
    out_.AddSample(sample);
    if (detail_.timeline) out_.AddMoment({sample, row.time.value_or(0)});
  }

  /// False for an element of no known kind.
  bool ReadCell(pugi::xml_node cell, Row& row) {
    const std::string_view name = cell.name();
    if (name == "sample-time") {
      row.time = NumberOf(cell);
    } else if (name == "weight" || name == "cycle-weight") {
      const std::optional<std::int64_t> weight = NumberOf(cell);
      if (!row.in_cycles) row.weight = weight;
      row.in_cycles |= name != "weight";
      row.has_weight = true;
    } else if (name == "backtrace" || name == "tagged-backtrace") {
      const std::optional<StackId> stack = StackOf(cell);
      if (!row.tagged) row.stack = stack;
      row.tagged |= name != "backtrace";
    } else if (name == "thread") {
      row.thread = ThreadOf(cell);
    } else if (name == "process") {
      PidOf(cell);
    } else if (name == "pid" || name == "tid") {
      NumberOf(cell);
    } else if (name == "binary") {
      BinaryOf(cell);
    } else {
      return false;
    }
    return true;
  }

  std::optional<std::int64_t> NumberOf(pugi::xml_node node) {
    return definitions_.Get<std::int64_t>(node, Kind::kNumber,
                                          [&] { return ParseInteger(Trim(node.text().get())); });
  }

  std::optional<std::int64_t> PidOf(pugi::xml_node process) {
    return definitions_.Get<std::int64_t>(process, Kind::kProcess,
                                          [&] { return NumberOf(process.child("pid")); });
  }

  std::optional<ThreadId> ThreadOf(pugi::xml_node thread) {
    return definitions_.Get<ThreadId>(thread, Kind::kThread, [&] {
      // "main  0x8480c1 (app, pid: 49374)", and in newer versions "main (0x8480c1) (app, ...".
      std::string_view name = thread.attribute("fmt").value();
      name = name.substr(0, name.find("0x"));
      ConsumeSuffix(name, "(");
      const std::optional<std::int64_t> tid = NumberOf(thread.child("tid"));
      return out_.AddThread(
          {.name = std::string(Trim(name)), .pid = PidOf(thread.child("process")), .tid = tid});
    });
  }

  std::optional<StackId> StackOf(pugi::xml_node backtrace) {
    return definitions_.Get<StackId>(backtrace, Kind::kStack, [&]() -> std::optional<StackId> {
      // Some versions put a backtrace inside the tagged one.
      const pugi::xml_node inner = backtrace.child("backtrace");
      if (!inner) return AddStack(backtrace);
      return definitions_.Get<StackId>(inner, Kind::kStack, [&] { return AddStack(inner); });
    });
  }

  StackId AddStack(pugi::xml_node backtrace) {
    for (pugi::xml_node node = backtrace.first_child(); node; node = node.next_sibling()) {
      const std::string_view name = node.name();
      if (name == "frame") {
        const auto frame =
            definitions_.Get<FrameId>(node, Kind::kFrame, [&] { return AddFrame(node); });
        PushFrame(path_, frame ? *frame : AddPlace({}, detail_, out_));
      } else if (name == "text-addresses") {
        out_.Report(DiagnosticCode::kMissingDetail,
                    "this export has addresses but no names; xctrace adds them from Xcode 14.3 on");
      } else if (name == "process") {
        PidOf(node);
      }
    }
    return TakeLeafFirstStack(path_, out_);
  }

  FrameId AddFrame(pugi::xml_node frame) {
    const std::size_t module = BinaryOf(frame.child("binary"));
    const Source source = SourceOf(frame.child("source"));
    const Place place{.name = SymbolOf(frame.attribute("name").value()),
                      .module = texts_[module],
                      .file = texts_[source.path],
                      .line = source.line,
                      .file_of_line_only = true};
    return AddPlace(place, detail_, out_);
  }

  std::size_t BinaryOf(pugi::xml_node binary) {
    return TextOf(binary, binary.attribute("path").as_string(binary.attribute("name").value()));
  }

  Source SourceOf(pugi::xml_node source) {
    const auto index = definitions_.Get<std::size_t>(source, Kind::kSource, [&] {
      const pugi::xml_node path = source.child("path");
      sources_.push_back(
          {TextOf(path, path.text().get()), ParseLineNumber(source.attribute("line").value())});
      return sources_.size() - 1;
    });
    return index ? sources_[*index] : Source{};
  }

  /// An index in `texts_`: of `text`, unless `node` is a reference.
  std::size_t TextOf(pugi::xml_node node, const char* text) {
    const auto index = definitions_.Get<std::size_t>(node, Kind::kText, [&] {
      texts_.emplace_back(text);
      return texts_.size() - 1;
    });
    return index.value_or(0);
  }

  Detail detail_;
  ProfileBuilder& out_;
  Definitions definitions_;
  std::vector<std::string> texts_ = {""};
  std::vector<Source> sources_;
  std::vector<FrameId> path_;
  std::optional<MetricId> time_;
  std::optional<MetricId> cycles_;
};

}  // namespace

Confidence SniffXctrace(std::string_view head) {
  return XmlRootName(head) == kExportRoot ? Confidence::kCertain : Confidence::kNo;
}

void ParseXctrace(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  XctraceReader reader(options.detail, out);
  ForEachPieceOfRows(input, [&](const XmlDocument& rows) { reader.Add(rows); });
}

}  // namespace fg
