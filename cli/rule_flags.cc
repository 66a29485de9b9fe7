#include "analysis/explain/rule.h"
#include "base/descriptor.h"
#include "cli/write_flags.h"

namespace fg {

void AddRuleFlags(Flags& flags, WriteRequest& request) {
  flags.Section("Findings");
  flags.Value("--rules", "FILE", "Look for the patterns in FILE too; may be repeated",
              [&](const std::string& path) {
                request.emit.rules.push_back(ReadFile(path));
                explain::CheckRuleFile(request.emit.rules.back(), path);
              });
}

}  // namespace fg
