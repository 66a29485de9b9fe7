// The file that holds a part of a sum. It lies here because no lower layer both reads and writes.
#pragma once

#include <string>

#include "model/partial_sum.h"
#include "parsers/read_each.h"

namespace fg {

struct Part {
  Detail detail;  ///< That its inputs were read with.
  Attendance attendance;
  /// One input is no sum, and is shown as it is. It is then `sum.rows`, and the rest is empty.
  bool is_lone = false;
  SumPart sum;
};

/// A part is for the release that wrote it. Both throw Error.
void WritePart(const Part& part, const std::string& path);
Part ReadPart(const std::string& path, int jobs);

}  // namespace fg
