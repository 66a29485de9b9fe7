#include "fgkit/render.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/descriptor.h"
#include "fgkit/read.h"
#include "tests/support.h"

namespace fg::render_test {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kWithATinyFunction = "main;big 9990\nmain;tiny 10\n";

TEST(Render, GivesWhatTheCommandGives) {
  const std::string path = SourcePath("samples/profiles/workload.fgs");
  for (const char* type : {"dot", "flame", "top", "tree", "json", "chrome"}) {
    const RenderOptions options{.type = type, .transforms = {.focus = {"Index"}}};
    const Profile profile = ReadProfiles({&path, 1}, {.parse = {.detail = DetailFor(options)}});
    EXPECT_EQ(Render(profile, options),
              RunTool({"fg-convert", path, "-t", type, "--focus", "Index"}).out)
        << type;
  }
}

TEST(Render, PrunesGraphsUnlessToldNotTo) {
  const Profile profile = Read(kWithATinyFunction);
  EXPECT_THAT(Render(profile, {}), AllOf(HasSubstr("digraph"), Not(HasSubstr("tiny"))));
  EXPECT_THAT(Render(profile, {.transforms = {.node_threshold = 0}}), HasSubstr("tiny"));
  const std::string node = R"(data-name="tiny")";
  EXPECT_THAT(Render(profile, {.type = "html"}), Not(HasSubstr(node)));
  EXPECT_THAT(Render(profile, {.type = "html", .transforms = {.node_threshold = 0}}),
              HasSubstr(node));
}

TEST(Render, FollowsAFilesNameAndPassesNotesOn) {
  const TempDir dir;
  std::vector<std::string> notes;
  RenderOptions options{.transforms = {.hide = {"absent"}}};
  options.emit.note = [&](const std::string& note) { notes.push_back(note); };
  RenderFile(ReadProfile(dir.Write("in", kWithATinyFunction)), dir.Path("out.csv"), options);
  EXPECT_THAT(ReadFile(dir.Path("out.csv")), HasSubstr("big,,,9990,"));
  EXPECT_THAT(notes, testing::ElementsAre(HasSubstr("matches no function")));
}

}  // namespace fg::render_test
