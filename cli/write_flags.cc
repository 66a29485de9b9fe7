#include "cli/write_flags.h"

#include "cli/console.h"

namespace fg {
namespace {

/// pprof names the type of output by a flag of its own.
void AddPprofTypeFlags(Flags& flags, WriteRequest& request) {
  const auto add = [&](const char* names, const char* help, const char* type,
                       const char* extension) {
    flags.Switch(names, help, [&request, type, extension] {
      request.type = type;
      request.emit.extension = extension;
    });
  };
  add("--top,--text", "Short for -t top", "top", "");
  add("--dot", "Short for -t dot", "dot", "");
  add("--svg", "The call graph as SVG, whatever the file's name; also --png and --pdf", "graph",
      ".svg");
  add("--png", "", "graph", ".png");
  add("--pdf", "", "graph", ".pdf");
  add("--proto", "", "pprof", "");
  add("--callgrind", "", "callgrind", "");
  add("--collapsed", "", "folded", "");
}

void AddFoldedFlags(Flags& flags, FoldedOptions& folded) {
  flags.Section("Folded stacks");
  flags.Switch("--kernel", "Add _[k] to kernel frames", folded.mark_kernel);
  flags.Switch("--jit", "Add _[j] to JIT frames, and _[i] to those that the JIT inlined",
               folded.mark_jit);
  flags.Switch("--all", "Both of these", [&] { folded = {.mark_kernel = true, .mark_jit = true}; });
}

}  // namespace

void AddOutputFlags(Flags& flags, WriteRequest& request, Arguments types) {
  flags.Section("Output");
  flags.Value("-o,--output", "FILE",
              "Write FILE, of the type that its extension tells; may be repeated", request.outputs);
  flags.Value("-t,--type", "TYPE", "The type of every output", request.type);
  flags.Suggest(std::move(types));
  AddPprofTypeFlags(flags, request);
  flags.Value("--title", "TEXT", "The heading of a picture or report", request.emit.title);
  flags.Value("--subtitle", "TEXT", "A second heading", request.emit.subtitle);
  flags.Switch("--embed", "Draw a small picture with no script, for a README or a manual",
               request.emit.embed);
  flags.Switch("-q,--quiet", "Print errors, but no notes or progress", SilenceNotes);
}

void AddWriteFlags(Flags& flags, WriteRequest& request, bool short_e_and_p) {
  Arguments types;
  for (const Emitter& emitter : request.emitters) types.emplace_back(emitter.name);
  AddOutputFlags(flags, request, types);
  AddTransformFlags(flags, request.transforms, short_e_and_p);
  AddFlameFlags(flags, request);
  AddFoldedFlags(flags, request.emit.folded);
  AddDotFlags(flags, request);
  AddTopFlags(flags, request);
  AddListingFlags(flags, request);
  AddRuleFlags(flags, request);
}

}  // namespace fg
