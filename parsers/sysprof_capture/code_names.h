#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "parsers/common/code_frames.h"
#include "parsers/sysprof_capture/capture.h"
#include "symbols/process/process_table.h"
#include "symbols/runtimes/kallsyms.h"

namespace fg::syscap {

/// Names a capture's addresses: from the recorded programs where those are here, since they also
/// give lines and inlined calls, and else from the names that the capture carries.
class CodeNames {
 public:
  /// `written_at` is as RecordingOrigin::end_time.
  CodeNames(const Capture& capture, std::int64_t written_at, const ParseOptions& options,
            ProfileBuilder& out);

  /// From the root to the leaf.
  std::vector<FrameId> FramesOf(const Capture::Trace& trace);

  /// The process's own, else that of the nearest ancestor that has one.
  std::string_view CommandOf(std::int32_t pid) const;

 private:
  /// A range of addresses in the file "__symbols__".
  struct Bundled {
    std::int32_t pid = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::uint64_t name = 0;  ///< An offset in the file.
  };

  std::vector<std::int32_t> Lineage(std::int32_t pid) const;
  std::string_view BundledName(std::int32_t pid, std::uint64_t address) const;
  /// These give their frames outermost first. `code` is `address`, or within the call before it.
  std::vector<FrameId> InKernel(std::int32_t pid, std::uint64_t address, std::uint64_t code);
  std::vector<FrameId> InProcess(std::int32_t pid, std::uint64_t address, std::uint64_t code);

  const Capture& capture_;
  ProfileBuilder& out_;
  std::string bundle_;
  std::vector<Bundled> bundled_;
  std::string kernel_text_;
  Kallsyms kernel_;
  ModuleSet modules_;
  ProcessTable processes_;
  CodeFrames symbolizer_;
  /// By process, address, and whether that is one to return to.
  absl::flat_hash_map<std::tuple<std::int32_t, std::uint64_t, bool>, std::vector<FrameId>> known_;
};

}  // namespace fg::syscap
