#include "analysis/diff/stable_name.h"

#include <gtest/gtest.h>

namespace fg::stable_name_test {

TEST(StableName, OfUnnamedCodeAndOfMoldsStubs) {
  EXPECT_EQ(StableName("[cc1plus+0x1a2b30]"), "[cc1plus]");
  EXPECT_EQ(StableName("strlen$plt"), "strlen@plt");
}

TEST(NameFamily, JoinsTheCLibrarysNamesForOneFunction) {
  EXPECT_EQ(NameFamily("__GI___libc_malloc"), NameFamily("malloc"));
  EXPECT_EQ(NameFamily("__GI___libc_free"), NameFamily("cfree"));
  EXPECT_EQ(NameFamily("__libc_start_main_impl"), NameFamily("__libc_start_main"));
  EXPECT_EQ(NameFamily("_IO_new_file_write"), NameFamily("_IO_file_write"));
  EXPECT_EQ(NameFamily("__libc_pread64"), NameFamily("__libc_pread"));
  EXPECT_NE(NameFamily("parse_impl"), NameFamily("parse"));
  EXPECT_NE(NameFamily("_int_malloc"), NameFamily("malloc"));
  EXPECT_NE(NameFamily("hash64"), NameFamily("hash"));
}

}  // namespace fg::stable_name_test
