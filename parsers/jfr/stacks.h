#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

#include "model/builder.h"
#include "parsers/jfr/chunk.h"

namespace fg::jfr {

/// A java.lang.Class as Java's source spells it: "java.lang.String[]".
std::string NameOfClass(const Value& type);

/// Adds the stack traces of one chunk to a profile, each once.
class StackTraces {
 public:
  struct Trace {
    StackId stack = kRootStack;
    bool cut = false;
  };

  StackTraces(Detail detail, ProfileBuilder& out) : detail_(detail), out_(out) {}

  Trace Add(const Value& trace);

 private:
  enum class Code : std::uint8_t { kJava, kInlinedJava, kNative, kKernel };

  Code CodeOf(const Value& frame_type);
  FunctionId AddMethod(const Value& method, Code code);
  FrameId AddFrame(const Value& frame);

  Detail detail_;
  ProfileBuilder& out_;
  // By Value::identity.
  absl::flat_hash_map<const char*, Trace> traces_;
  absl::flat_hash_map<const char*, Code> codes_;
  absl::flat_hash_map<const char*, FunctionId> methods_;
  std::vector<FrameId> frames_;
};

}  // namespace fg::jfr
