#pragma once

#include <optional>

#include "cli/flags.h"
#include "cli/writing.h"
#include "fgkit/read.h"

namespace fg {

/// One run of fg-convert, as its command line describes it.
class ConvertJob {
 public:
  /// Gives nothing if there is no output to write, as after --help or --to-part, whose work it
  /// does at once. Throws UsageError.
  static std::optional<ConvertJob> Parse(const Arguments& arguments,
                                         ParserTable parsers = BuiltInParsers(),
                                         EmitterTable emitters = BuiltInEmitters());

  Profile Read() const;
  View Write(Profile profile) const;

 private:
  ConvertJob(Arguments paths, ReadOptions read, WritePlan plan, bool from_parts);

  Arguments paths_;
  ReadOptions read_;
  WritePlan plan_;
  bool from_parts_;
};

}  // namespace fg
