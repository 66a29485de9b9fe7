#include "tests/support.h"

#include <cstdlib>
#include <filesystem>

#include "analysis/advice.h"
#include "analysis/call_graph.h"
#include "base/atomic_file.h"
#include "base/errors.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "fgkit/emitter.h"
#include "fgkit/filter.h"
#include "fgkit/read.h"
#include "model/metrics.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

Costs NodeCosts(const Profile& profile, std::string_view event,
                std::int64_t CallGraph::Node::*cost) {
  Costs costs;
  for (const CallGraph::Node& node : BuildCallGraph(profile, FindMetric(profile, event)).nodes) {
    if (node.*cost != 0) costs[profile.functions[node.function].name] += node.*cost;
  }
  return costs;
}

}  // namespace

Profile Read(std::string_view bytes, std::string_view format, const ParseOptions& options) {
  Input input = Input::FromBytes(std::string(bytes));
  return ReadProfile(input, {.format = std::string(format), .parse = options});
}

std::string ReadError(std::string_view bytes, std::string_view format,
                      const ParseOptions& options) {
  try {
    Read(bytes, format, options);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

View ViewOf(Profile profile, std::string_view event) {
  return MakeView(std::move(profile), {.event = std::string(event)});
}

Costs StackCosts(const Profile& profile, std::string_view event) {
  const MetricId metric = FindMetric(profile, event);
  Costs costs;
  std::vector<FrameId> frames;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != metric) continue;
    FramesOf(profile.stacks().nodes, sample.stack, frames);
    std::vector<std::string> names;
    names.reserve(frames.size());
    for (const FrameId frame : frames) {
      names.push_back(profile.functions[profile.frames[frame].function].name);
    }
    costs[Join(names, ";")] += sample.value;
  }
  return costs;
}

Costs SelfCosts(const Profile& profile, std::string_view event) {
  return NodeCosts(profile, event, &CallGraph::Node::self);
}

Costs InclusiveCosts(const Profile& profile, std::string_view event) {
  return NodeCosts(profile, event, &CallGraph::Node::inclusive);
}

std::vector<std::string> Advice(const Profile& profile, std::string_view event) {
  std::vector<std::string> messages;
  for (const Diagnostic& advice : AdviseOn(profile, event)) messages.push_back(advice.message);
  return messages;
}

std::string Emit(const View& view, std::string_view type) { return Emit(view, type, {}); }

std::string Emit(const View& view, std::string_view type, const EmitOptions& options) {
  Output out;
  FindEmitter(type).emit(view, options, out);
  return out.Take();
}

std::string CorpusPath(std::string_view relative) {
  const char* corpus = std::getenv("FGKIT_CORPUS");
  return corpus != nullptr && *corpus != '\0' ? corpus + ("/" + std::string(relative)) : "";
}

ProcessResult RunTool(std::vector<std::string> arguments, std::string_view input) {
  std::string& program = arguments.front();
  if (program.starts_with("fg-")) program = BuildPath("bin/" + program);
  const std::optional<ProcessResult> result = RunProcess(arguments, input);
  if (!result) throw Error(program + " is not installed; ./dev test installs what the tests need");
  return *result;
}

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "fgkit-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) ThrowSystemError("cannot make a temporary folder");
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Write(std::string_view name, std::string_view bytes) const {
  AtomicFile file(Path(name));
  file.Write(bytes);
  file.Commit();
  return Path(name);
}

ProcessResult TempDir::Shell(const std::string& script) const {
  return RunTool({"bash", "-o", "pipefail", "-c", "cd \"$1\" || exit; PATH=$2:$PATH; " + script,
                  "bash", path_, BuildPath("bin")});
}

}  // namespace fg
