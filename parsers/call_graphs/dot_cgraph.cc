#include <absl/container/flat_hash_map.h>
#include <cgraph.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>

#include "base/errors.h"
#include "base/graphviz_lock.h"
#include "base/text.h"
#include "parsers/call_graphs/dot_graph.h"
#include "parsers/call_graphs/dot_text.h"

namespace fg {
namespace {

/// A file may make this many edges beyond one for each of its bytes.
constexpr std::size_t kFreeEdges = 1'000'000;

/// Graphviz 13 dropped agsetfile, and counts each graph's lines from one.
template <typename Char>
void RestartLineCount(Char* file_name) {
  if constexpr (requires { agsetfile(file_name); }) agsetfile(file_name);
}

/// Collects what cgraph would print, while it exists. The caller holds the Graphviz lock.
class Complaints {
 public:
  Complaints() : previous_(agseterrf(Collect)) {
    Text().clear();
    agreseterrors();
    RestartLineCount<char>(nullptr);
  }
  Complaints(const Complaints&) = delete;
  Complaints& operator=(const Complaints&) = delete;
  ~Complaints() { agseterrf(previous_); }

  /// Empty if there were only warnings.
  std::string_view FirstError() const {
    std::string_view text = Text();
    const std::size_t at = text.find("Error: ");
    if (at == std::string_view::npos) return {};
    text.remove_prefix(at + 7);
    return TakeLine(text);
  }

 private:
  static std::string& Text() {
    static std::string text;
    return text;
  }

  static int Collect(char* piece) {
    Text() += piece;
    return 0;
  }

  agusererrf previous_;
};

struct Unread {
  std::string_view graph;
  std::string_view later_graphs;
};

/// No piece goes past a graph's end, because from Graphviz 13 on agread forgets what it read ahead.
int ReadPiece(void* channel, char* buffer, int size) {
  auto& unread = *static_cast<Unread*>(channel);
  if (unread.graph.empty()) unread.graph = TakeDotGraph(unread.later_graphs);
  const std::size_t copied = unread.graph.copy(buffer, static_cast<std::size_t>(size));
  unread.graph.remove_prefix(copied);
  return static_cast<int>(copied);
}

DotGraph CopyGraph(Agraph_t* graph) {
  std::string attribute = "label";
  Agsym_t* labels = agattr(graph, AGNODE, attribute.data(), nullptr);
  DotGraph copy;
  absl::flat_hash_map<Agnode_t*, std::uint32_t> indexes;
  std::vector<std::pair<std::uint64_t, Agedge_t*>> edges;
  for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node)) {
    char* label = labels != nullptr ? agxget(node, labels) : nullptr;
    indexes[node] = static_cast<std::uint32_t>(copy.nodes.size());
    copy.nodes.push_back({agnameof(node), label != nullptr && aghtmlstr(label) == 0 ? label : ""});
    for (Agedge_t* edge = agfstout(graph, node); edge != nullptr; edge = agnxtout(graph, edge)) {
      edges.emplace_back(std::uint64_t{AGSEQ(edge)}, edge);
    }
  }
  std::ranges::sort(edges);
  for (const auto& [order, edge] : edges) {
    copy.edges.emplace_back(indexes.at(agtail(edge)), indexes.at(aghead(edge)));
  }
  return copy;
}

}  // namespace

std::vector<DotGraph> ReadDotGraphs(std::string_view text) {
  if (MostDotEdges(text) > static_cast<double>(kFreeEdges + text.size())) {
    throw Error(fmt::format(
        "edges between subgraphs make more calls than the limit of {} and one for each byte",
        kFreeEdges));
  }
  const auto lock = LockGraphviz();
  const Complaints complaints;
  Agiodisc_t io = AgIoDisc;
  io.afread = ReadPiece;
  Agdisc_t discipline = AgDefaultDisc;
  discipline.io = &io;
  // Reading to the end, whatever is found, leaves nothing in cgraph's buffer for its next user.
  Unread unread{.later_graphs = text};
  bool directed = true;
  std::vector<DotGraph> graphs;
  while (const auto graph =
             std::unique_ptr<Agraph_t, int (*)(Agraph_t*)>(agread(&unread, &discipline), agclose)) {
    directed &= agisdirected(graph.get()) != 0;
    graphs.push_back(CopyGraph(graph.get()));
  }
  if (const std::string_view error = complaints.FirstError(); !error.empty()) {
    throw Error(fmt::format("bad dot: {}", Excerpt(error)));
  }
  if (!directed) throw Error("the graph is undirected, so it does not say who calls whom");
  return graphs;
}

}  // namespace fg
