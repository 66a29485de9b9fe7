#include "fgkit/command.h"

#include "cli/console.h"
#include "cli/convert/job.h"

namespace fg {

int ConvertMain(int argc, char** argv, ParserTable parsers, EmitterTable emitters) {
  return RunCommand("fg-convert", argc, argv, [&](const Arguments& arguments) {
    const std::optional<ConvertJob> job = ConvertJob::Parse(arguments, parsers, emitters);
    // Freeing a large profile name by name would add a twentieth to the command's time.
    static auto* const kept = new View;
    if (job) *kept = job->Write(job->Read());
    return 0;
  });
}

int RunConvert(const Arguments& arguments, ParserTable parsers, EmitterTable emitters) {
  const std::optional<ConvertJob> job = ConvertJob::Parse(arguments, parsers, emitters);
  if (job) job->Write(job->Read());
  return 0;
}

}  // namespace fg
