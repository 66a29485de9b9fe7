#include "symbols/runtimes/jit_names.h"

#include <gtest/gtest.h>

#include "tests/support.h"

namespace fg::jit_names_test {

TEST(JitNames, FollowAGrowingFile) {
  const TempDir dir;
  JitNames names(dir.Write("map", "1000 20 old\n2000 10 half"));
  EXPECT_EQ(names.Find(0x101f), "old");
  EXPECT_EQ(names.Find(0x1020), "");
  EXPECT_EQ(names.Find(0x2000), "");

  dir.Shell("printf ' written\\n1010 40 new\\n' >>map");
  names.Expire();
  EXPECT_EQ(names.Find(0x2000), "half written");
  EXPECT_EQ(names.Find(0x101f), "new");
  EXPECT_EQ(names.Find(0x1000), "");
}

}  // namespace fg::jit_names_test
