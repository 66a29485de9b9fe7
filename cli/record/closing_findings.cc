#include "cli/record/closing_findings.h"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "base/errors.h"
#include "emitters/explain/explain.h"
#include "fgkit/read.h"

namespace fg {
namespace {

std::string WhereToReadOn(const WriteRequest& request) {
  return request.emit.inputs.empty()
             ? "-t explain"
             : fmt::format("`fg-convert {} -t explain`", request.emit.inputs.front());
}

}  // namespace

std::vector<std::string> ClosingFindings(Profile profile, const WriteRequest& request) {
  constexpr std::size_t kMost = 3;
  const View view = MakeView(std::move(profile), {.advise = false});
  std::vector<std::string> lines;
  std::size_t count = 0;
  const explain::Explanation explanation = ExplanationOf(view, request.emit);
  for (const explain::Finding& finding : explanation.findings) {
    if (!finding.IsAboutProfile() && ++count <= kMost)
      lines.push_back(fmt::format("{}. {}", count, finding.summary));
  }
  if (count == 0) return {};
  // The notes have told of a profile's other flaws.
  for (const explain::Finding& finding : explanation.findings) {
    if (finding.rule == "profile-unoptimised" || finding.rule == "profile-sanitized")
      lines.push_back(finding.summary + " " + finding.advice);
  }
  lines.push_back(
      fmt::format("{} tells what helps{}", WhereToReadOn(request),
                  count > kMost ? fmt::format(", and has {} more", count - kMost) : ""));
  return lines;
}

std::vector<std::string> ClosingFindings(const WriteRequest& request) {
  constexpr std::uintmax_t kMostBytesWithTimes = 2 << 20;
  constexpr std::uintmax_t kMostBytes = 16 << 20;
  const std::string& path = request.emit.inputs.front();
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) return {};
  if (bytes > kMostBytes) return {WhereToReadOn(request) + " tells what is slow, and why"};
  ReadOptions read;
  read.parse.detail = {.timeline = bytes <= kMostBytesWithTimes, .lines = true};
  try {
    Input input = Input::Open(path);
    return ClosingFindings(ReadProfile(input, read), request);
  } catch (const Error&) {
    return {};  // The recording itself has succeeded.
  }
}

}  // namespace fg
