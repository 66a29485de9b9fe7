#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/descriptor.h"
#include "emitters/listing/listing.h"
#include "tests/fuzz/exercise.h"
#include "tests/support.h"

namespace fg::replay_test {

namespace fs = std::filesystem;

std::vector<std::string> FilesIn(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(SourcePath(folder), missing)) {
    paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

TEST(Fuzz, EveryParserHasSeeds) {
  for (const Parser& parser : BuiltInParsers()) {
    EXPECT_FALSE(FilesIn("tests/data/" + std::string(parser.name)).empty()) << parser.name;
  }
}

TEST(Fuzz, InputsOfOneSizeReachEveryTarget) {
  std::set<std::string> reached;
  for (int i = 10'000; i < 20'000; ++i) {
    if (const auto target = PlanFor(std::to_string(i)).target) reached.insert(target->name());
  }
  EXPECT_EQ(reached.size(), AllTargets().size());
  for (const char* name : {"html", "html of a diff", "graph", "flame of a diff"}) {
    EXPECT_TRUE(reached.contains(name)) << name;
  }
}

// Each seed takes the next few targets, so that each target meets several formats.
TEST(Fuzz, SeedsGoThroughEveryTarget) {
  constexpr int kTargetsPerSeed = 4;
  std::map<std::string, std::size_t> bytes_written;
  std::size_t turn = 0;
  for (const Parser& parser : BuiltInParsers()) {
    for (const std::string& path : FilesIn("tests/data/" + std::string(parser.name))) {
      const std::string bytes = ReadFile(path);
      Plan plan = PlanFor(bytes);
      for (int i = 0; i < kTargetsPerSeed; ++i) {
        plan.target = AllTargets()[turn++ % AllTargets().size()];
        const std::string name = plan.target->name();
        EXPECT_NO_THROW(bytes_written[name] += Exercise(parser.name, bytes, plan).size())
            << path << " as " << name;
      }
    }
  }
  EXPECT_EQ(bytes_written.size(), AllTargets().size());
  // Listings may refuse every seed, whose sources and binaries are not here.
  bytes_written.erase(std::string(kSourceListingEmitter.name));
  bytes_written.erase(std::string(kAssemblyListingEmitter.name));
  for (const auto& [name, size] : bytes_written) EXPECT_GT(size, 0) << name;
}

// A finding's plan moves to another target when the table of emitters grows.
TEST(Fuzz, FindingsEndInAnOutputOrARefusal) {
  for (const Parser& parser : BuiltInParsers()) {
    for (const std::string& path : FilesIn("tests/fuzz/findings/" + std::string(parser.name))) {
      const std::string bytes = ReadFile(path);
      Plan plan = PlanFor(bytes);
      for (const Target& target : AllTargets()) {
        plan.target = target;
        EXPECT_NO_THROW(Exercise(parser.name, bytes, plan)) << path << " as " << target.name();
      }
    }
  }
}

}  // namespace fg::replay_test
