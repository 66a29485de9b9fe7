#include "sampler/runtimes/python_build.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "base/text.h"
#include "model/names/word_lists.h"
#include "symbols/fields.h"

namespace fg {
namespace {

constexpr std::string_view kLoopName = "_PyEval_EvalFrameDefault";

std::uint64_t Exported(const ObjectFile& object, std::string_view name) {
  const Exports found = object.FindExports(name);
  return found.empty() ? 0 : found.front().value_or(0);
}

// The minor version of a Python 3, or zero. Before 3.11, only what each version added tells.
int MinorVersion(const ObjectFile& object) {
  if (const std::uint64_t version = Exported(object, "Py_Version")) {
    const auto hex = FieldReader(AsBytes(object.Bytes(version, 4))).Read<std::uint32_t>();
    return hex >> 24U == 3 ? static_cast<int>(hex >> 16U & 0xffU) : 0;
  }
  if (Exported(object, "PyGC_Enable") != 0) return 10;
  return Exported(object, "PyCMethod_New") != 0 ? 9 : 0;
}

// From 3.13 on, the runtime's state begins with a table of offsets, in a group for each structure.
// A group's first word is its structure's size.
std::optional<PythonLayout> PublishedLayout(int minor, std::string_view table) {
  struct Groups {
    std::size_t thread, frame, code, object, bytes, text;
  };
  const Groups at = minor == 13 ? Groups{19, 28, 34, 44, 64, 67} : Groups{22, 31, 39, 50, 74, 77};
  FieldReader fields(AsBytes(table));
  const auto word = fields.Read<std::array<std::uint64_t, 81>>();
  if (!fields.ok() || !table.starts_with("xdebugpy")) return std::nullopt;
  const bool is_free_threaded = word[2] != 0;
  return PythonLayout{
      .minor = minor,
      .interpreter = {word[5], word[8], word[9]},
      .thread = {word[at.thread + 2], word[at.thread + 4], word[at.thread + 5],
                 word[at.thread + 6]},
      .frame = {word[at.frame + 1], word[at.frame + 2], word[at.frame + 3], word[at.frame + 5]},
      .code = {word[at.code + 1], word[at.code + 2], word[at.code + 4], word[at.code + 5],
               word[at.code + 9]},
      .object = {word[at.object + 1], word[at.bytes + 1], word[at.bytes + 2]},
      .text = {word[at.text + 2], word[at.text + 1], word[at.text + 3], word[at.text + 3] + 16,
               is_free_threaded && minor > 13 ? 8U : 2U}};
}

std::optional<PythonLayout> LayoutOf(int minor, std::string_view runtime) {
  switch (minor) {
    case 9:
    case 10:
      return PythonLayout{.minor = minor,
                          .interpreter = {32, 0, 8},
                          .thread = {8, 24, 176, 0},
                          .frame = {24, 32, minor == 9 ? 104U : 96U, 0},
                          .code = {104, 112, 120, 40, 48}};
    case 11:
      return PythonLayout{.minor = minor,
                          .interpreter = {40, 0, 16},
                          .thread = {8, 56, 152, 160},
                          .frame_in_c_frame = 8,
                          .frame = {48, 32, 56, 68},  // `is_entry` stands in for the owner.
                          .code = {112, 120, 136, 72, 184}};
    case 12:
      return PythonLayout{.minor = minor,
                          .interpreter = {40, 0, 72},
                          .thread = {8, 56, 136, 144},
                          .frame_in_c_frame = 0,
                          .frame = {8, 0, 56, 70},
                          .code = {112, 120, 136, 68, 192},
                          .text = {.ascii = 40, .wide = 56}};
    case 13:
    case 14:
      return PublishedLayout(minor, runtime);
    default:
      return std::nullopt;
  }
}

// GCC moves a function's rare paths to a piece of their own, which has no name in a stripped file.
// It is where most of the loop's conditional jumps to other code go.
std::uint64_t FindColdPiece(const ObjectFile& object, std::uint64_t loop) {
  constexpr std::size_t kLongestLoop = 256 << 10;
  constexpr std::size_t kJumpSize = 6;
  if (object.arch() != Arch::kX86_64 || !object.stripped()) return 0;
  const auto start_of = [&](std::uint64_t address) {
    return object.FunctionAt(address).value_or(FunctionStart{}).address;
  };
  const std::string_view code = object.Bytes(loop, kLongestLoop);
  std::map<std::uint64_t, int> jumps;
  for (std::size_t at = 0; at + kJumpSize <= code.size(); ++at) {
    if (code[at] != 0x0f || (static_cast<unsigned char>(code[at + 1]) & 0xf0U) != 0x80) continue;
    if (start_of(loop + at) != loop) break;
    std::int32_t distance = 0;
    std::memcpy(&distance, &code[at + 2], sizeof distance);
    const std::uint64_t piece =
        start_of(loop + at + kJumpSize + static_cast<std::uint64_t>(distance));
    if (piece != 0 && piece != loop) ++jumps[piece];
  }
  const auto most = std::ranges::max_element(jumps, {}, [](const auto& row) { return row.second; });
  return most != jumps.end() && most->second > 3 ? most->first : 0;
}

}  // namespace

std::optional<PythonBuild> PythonBuild::Of(const CodeModule& module) {
  const ObjectFile* const object = module.object();
  if (object == nullptr || Exported(*object, "PyEval_EvalCode") == 0) return std::nullopt;
  PythonBuild build(module);
  const int minor = MinorVersion(*object);
  build.title_ = minor != 0 ? fmt::format("Python 3.{}", minor) : "a Python before 3.9";
  build.runtime_ = Exported(*object, "_PyRuntime");
  build.code_type_ = Exported(*object, "PyCode_Type");
  build.loop_ = Exported(*object, kLoopName);
  if (object->arch() == kHostArch && build.runtime_ != 0 && build.loop_ != 0) {
    constexpr std::size_t kTableBytes = 1024;
    build.layout_ = LayoutOf(minor, object->Bytes(build.runtime_, kTableBytes));
    build.cold_loop_ = FindColdPiece(*object, build.loop_);
  }
  return build;
}

PythonBuild::Role PythonBuild::RoleAt(const CodeLocation& location) const {
  if (location.module != module_) return Role::kShown;
  const FunctionStart function =
      module_->object()->FunctionAt(module_->Address(location.offset)).value_or(FunctionStart{});
  const std::string_view name = function.name != nullptr ? function.name : "";
  if (name.starts_with(kLoopName) || (cold_loop_ != 0 && function.address == cold_loop_)) {
    return Role::kLoop;
  }
  if (name.starts_with("_TAIL_CALL_")) return Role::kHandler;
  if (StartsWithAny(name, {"take_gil", "drop_gil", "gc_collect_main", "_PyGC_Collect"})) {
    return Role::kShown;
  }
  // A program that embeds the interpreter has functions of its own beside it.
  const bool is_all_python = Contains(Basename(module_->path()), "python");
  return is_all_python || StartsWithAny(name, {"Py", "_Py"}) ? Role::kHidden : Role::kShown;
}

}  // namespace fg
