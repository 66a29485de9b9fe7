#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fgkit/parser.h"
#include "parsers/common/code_frames.h"
#include "symbols/code_module.h"

namespace fg {

/// The stacks in a heaptrack file, and all that they are made of. Its tables count from 1, and 0
/// stands for none. Each Add returns false for a damaged record, which still takes its number.
class HeaptrackTraces {
 public:
  /// `written_at` is the file's time, as from WrittenAt.
  HeaptrackTraces(const ParseOptions& options, std::int64_t written_at, ProfileBuilder& out);

  // Of an interpreted file.
  void AddString(std::string_view text) { strings_.emplace_back(text); }
  /// Address, module, then function, file and line from the innermost outward.
  bool AddInstruction(std::span<const std::uint64_t> numbers);

  // Of a raw file.
  void SetProgram(std::string_view path) { program_ = path; }
  /// The load address, then each segment's address and size. The path "x" is the program's.
  bool AddModule(std::string_view path, std::span<const std::uint64_t> numbers);
  void ForgetModules() { mapped_.clear(); }

  /// An instruction's number or, in a raw file, its address; then the caller's trace.
  bool AddTrace(std::span<const std::uint64_t> numbers);
  std::size_t size() const { return traces_.size(); }

  /// From the root to the leaf.
  void FramesOf(std::size_t trace, std::vector<FrameId>& frames);

 private:
  struct Mapped {
    std::uint64_t start = 0;
    std::uint64_t base = 0;
    std::string path;
    const CodeModule* module = nullptr;  ///< Null until it is needed.
    std::vector<std::uint64_t> layout;   ///< The segments' addresses and sizes.
  };
  struct Trace {
    std::size_t instruction = 0;
    std::size_t parent = 0;
  };

  std::vector<FrameId> NameAddress(std::uint64_t address);
  bool IsTheRecordedFile(const Mapped& mapped);

  const ParseOptions& options_;
  std::int64_t written_at_;
  ProfileBuilder& out_;
  std::vector<std::string> strings_{1};
  std::vector<std::vector<FrameId>> instructions_{1};  ///< Each one's frames, outermost first.
  std::vector<Trace> traces_{1};

  std::string program_;
  bool is_raw_ = false;
  std::map<std::uint64_t, Mapped> mapped_;  ///< Each module's span, by its end.
  std::map<const CodeModule*, bool> verdicts_;
  ModuleSet modules_;
  CodeFrames named_;
};

}  // namespace fg
