#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fgkit/parser.h"
#include "parsers/otlp/message.h"
#include "symbols/code_module.h"
#include "symbols/symbolizer.h"

namespace fg::otlp {

/// An index that points past its table. Whoever catches it knows what is lost by that.
class BadIndex : public Error {
 public:
  explicit BadIndex(std::string_view table)
      : Error("uses " + std::string(table) + " that the dictionary does not have") {}
};

/// What names the addresses in all the messages of one input.
struct NativeCode {
  NativeCode(const ParseOptions& options, ProfileBuilder& out);

  ModuleSet modules;
  Symbolizer symbolizer;
};

/// Looks up the indexes of one message, and adds its frames to a profile as they are used.
/// Methods throw BadIndex.
class Dictionary {
 public:
  Dictionary(const Message& message, const ParseOptions& options, NativeCode& code,
             ProfileBuilder& out);

  std::string_view String(std::int64_t index) const;
  std::string_view String(const Message::Text& text) const;
  const Message::Attribute& Attribute(std::int64_t index) const;
  /// The value of the attribute `key` among `attributes`; empty if it is not there.
  std::string_view Find(const Message::Numbers& attributes, std::string_view key) const;

  StackId StackOf(const Message::Profile& profile, const Message::Sample& sample);

 private:
  std::span<const std::int64_t> LocationsOf(const Message::Profile& profile,
                                            const Message::Sample& sample) const;
  void LocateAddresses();
  std::vector<FrameId> FramesAt(const Message::Location& location);

  const Message& message_;
  const ParseOptions& options_;
  NativeCode& code_;
  ProfileBuilder& out_;
  // By location.
  std::vector<std::optional<CodeLocation>> located_;
  std::vector<std::vector<FrameId>> frames_;  // Innermost first; empty until it is used.
  std::vector<std::optional<StackId>> stacks_;
};

}  // namespace fg::otlp
