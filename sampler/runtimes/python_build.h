#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "symbols/code_module.h"

namespace fg {

/// Where one version of CPython keeps its frames: offsets into its structures. Those that it does
/// not have are zero.
struct PythonLayout {
  int minor = 0;  ///< The 11 of 3.11.
  struct {
    std::uint64_t first, next, first_thread;
  } interpreter{};
  struct {
    std::uint64_t next, frame, pthread, native_id;
  } thread{};
  /// In 3.11 and 3.12 a thread points to a structure on the C stack, which has the frame here.
  std::optional<std::uint64_t> frame_in_c_frame;
  struct {
    std::uint64_t caller, code, instruction, owner;
  } frame{};
  struct {
    std::uint64_t file, name, lines, first_line, bytecode;
  } code{};
  struct {
    std::uint64_t type = 8, size = 16, bytes = 32;
  } object;
  struct {
    std::uint64_t length = 16, state = 32, ascii = 48, wide = 72;
    unsigned kind_bit = 2;
  } text;
};

/// A program or library that holds the CPython interpreter. Its addresses are the linker's.
class PythonBuild {
 public:
  /// Nothing if `module` is anything else.
  static std::optional<PythonBuild> Of(const CodeModule& module);

  const CodeModule& module() const { return *module_; }
  /// Absent for a version that cannot be read.
  const std::optional<PythonLayout>& layout() const { return layout_; }
  /// "Python 3.15", or as much of that as is known.
  const std::string& title() const { return title_; }

  std::uint64_t runtime() const { return runtime_; }
  std::uint64_t code_type() const { return code_type_; }
  std::uint64_t loop() const { return loop_; }

  enum class Role : std::uint8_t {
    kShown,    ///< Other code, or a part of the interpreter that explains a cost.
    kHidden,   ///< The interpreter's own.
    kLoop,     ///< Runs Python frames.
    kHandler,  ///< Runs one instruction for the loop, in a build that uses tail calls.
  };
  Role RoleAt(const CodeLocation& location) const;

 private:
  explicit PythonBuild(const CodeModule& module) : module_(&module) {}

  const CodeModule* module_;
  std::optional<PythonLayout> layout_;
  std::string title_;
  std::uint64_t runtime_ = 0;
  std::uint64_t code_type_ = 0;
  std::uint64_t loop_ = 0;
  std::uint64_t cold_loop_ = 0;
};

}  // namespace fg
