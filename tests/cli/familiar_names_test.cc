#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "model/names/code_kind.h"
#include "model/names/familiar.h"
#include "tests/support.h"

namespace fg::familiar_names_test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string Spelled(const std::string& name, bool in_full = false) {
  return FamiliarName(Profile(), {.name = name}, in_full).value_or("same");
}

TEST(FamiliarNames, AreAsUsersWriteThem) {
  const std::pair<const char*, const char*> cases[] = {
      {"Lio/netty/channel/Foo;.run()V", "io.netty.channel.Foo.run"},
      {"Lio/netty/Foo$1;::<init>", "io.netty.Foo$1.<init>"},
      {"LMain;main([Ljava/lang/String;)V", "Main.main"},
      {"Lio/netty/Foo:.run", "io.netty.Foo.run"},
      {"io/netty/Foo:::run", "io.netty.Foo.run"},
      {"java/util/HashMap.get", "java.util.HashMap.get"},
      {"java.lang.Object java.util.Map.get(java.lang.Object)", "java.util.Map.get"},
      {"LazyCompile:*f /srv/my app/a.js:3", "f (a.js:3)"},
      {"JS:^get size /srv/node_modules/lru/index.js:3:9", "get size (lru/index.js:3)"},
      {"JS:~ node:fs:12:1", "(anonymous) (node:fs:12)"},
      {"LazyCompile:~f", "f"},
      {"instance void [App] Shop.Cart::Add(int32)[OptimizedTier1]", "Shop.Cart.Add"},
      {"py::work:/srv/app.py", "work (app.py)"},
      {"__GI___libc_read", "read"},
      {"__libc_malloc", "malloc"},
      {"___pthread_mutex_lock", "pthread_mutex_lock"},
      {"__GI__IO_file_xsputn", "_IO_file_xsputn"},
      {"clock_nanosleep@GLIBC_2.2.5", "clock_nanosleep"},
      {"__libc_start_main@@GLIBC_2.34", "__libc_start_main"},
      {"std::istream::get()@@GLIBCXX_3.4", "std::istream::get()"},
      {"runtime.memmove.abi0", "runtime.memmove"}};
  for (const auto& [name, familiar] : cases) EXPECT_EQ(Spelled(name), familiar);
  EXPECT_EQ(Spelled("La/B;.f(I[[Ljava/lang/String;J)V", true),
            "a.B.f(int, java.lang.String[][], long)");
}

TEST(FamiliarNames, LeaveOthersAlone) {
  for (const char* name : {"",
                           "L",
                           "L;",
                           "__",
                           "__GI_",
                           "JS:",
                           "@",
                           "malloc@plt",
                           "Function::Call(int)",
                           "__init__",
                           "__gnu_cxx::f",
                           "__cxa_throw",
                           "net/http.(*conn).serve",
                           "github.com/a/B.Run",
                           "encoding/json.Marshal",
                           "work (app.py:12)",
                           "lib/Parser.py",
                           "void f<int>(int)",
                           "py::class_<T>::def",
                           "GET /Users.list",
                           "user@Example_1 x",
                           "Interpreter",
                           "Loop;body",
                           "void f<char [3]>(char const (&) [3], std::string)",
                           "Copy<int, char [4] >::Run(int)"}) {
    EXPECT_EQ(Spelled(name), "same") << name;
  }
}

class FamiliarOutputsTest : public testing::Test {
 protected:
  std::string Out(const std::string& command) {
    dir_.Write("in",
               "main;LazyCompile:*f /srv/a.js:3;__GI___libc_read 30\n"
               "main;Function:~f /srv/a.js:3 20\n"
               "main;io/netty/Foo:.run 10\n");
    const ProcessResult result = dir_.Shell(command);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }
  TempDir dir_;
};

TEST_F(FamiliarOutputsTest, PeopleSeeOneFunctionForAllTiers) {
  EXPECT_THAT(Out("fg-convert in -t top | grep a.js"),
              testing::MatchesRegex(".* 20 +33.3% +50 +83.3% +f \\(a.js:3\\)\n"));
  for (const std::string type : {"flame", "dot", "tree", "top"}) {
    EXPECT_THAT(Out("fg-convert in -t " + type),
                AllOf(HasSubstr("io.netty.Foo.run"), testing::ContainsRegex("[ \">]read\\b")))
        << type;
  }
}

TEST_F(FamiliarOutputsTest, ProgramsGetTheRecordedSpelling) {
  for (const std::string command :
       {"fg-convert in -t folded", "fg-convert in -t json", "fg-convert in -t top --no-demangle",
        "fg-diff in in -t folded --exact-names",
        "ln -sf \"$(command -v fg-convert)\" gprof2dot && ./gprof2dot -f collapse in",
        "ln -sf \"$(command -v fg-convert)\" flamegraph.pl && ./flamegraph.pl in"}) {
    EXPECT_THAT(Out(command), AllOf(HasSubstr("__GI___libc_read"), HasSubstr("LazyCompile:*f")))
        << command;
  }
}

TEST_F(FamiliarOutputsTest, FiltersMatchEitherSpelling) {
  for (const std::string filter : {"--focus '^read$'", "--focus __GI_", "--leaf read"}) {
    EXPECT_THAT(Out("fg-convert in -t folded " + filter), testing::MatchesRegex("[^\n]*read 30\n"));
  }
  EXPECT_EQ(Out("fg-convert in -t folded --focus '^f$' | wc -l"), "2\n");
  EXPECT_EQ(Out("fg-convert in -t folded --focus 'netty[.]Foo[.]run' | wc -l"), "1\n");
}

TEST_F(FamiliarOutputsTest, ListsPythonSourceFromFoldedStacks) {
  dir_.Write("app.py", "def work():\n  first()\n  second()\n");
  EXPECT_THAT(
      Out("printf 'a;work (app.py:2) 7\\na;work (app.py:3);b 5\\n' | fg-convert --list '^work$'"),
      AllOf(testing::ContainsRegex("7 +7 +2 +first"), testing::ContainsRegex("5 +3 +second")));
}

TEST(OwnCode, LeavesOutEachLanguagesLibraries) {
  const auto is_own = [](const std::string& name, const std::string& file = "") {
    ProfileBuilder builder;
    const ModuleId module = builder.AddModule(file.empty() ? "/tmp/perf-1.map" : "");
    return IsOwnFunction(builder.profile(),
                         builder.AddFunction(name, module, builder.AddFile(file)));
  };
  EXPECT_TRUE(is_own("emit (logging/a.py:1)", "/srv/logging/a.py"));
  EXPECT_FALSE(is_own("emit (logging/a.py:1)", "/usr/lib64/python3.9/logging/a.py"));
  EXPECT_FALSE(is_own("dot (numpy/a.py:1)", "/srv/.venv/lib/python3.13/site-packages/numpy/a.py"));
  EXPECT_TRUE(is_own("JS:*f /srv/a.js:1:1"));
  EXPECT_FALSE(is_own("JS:*f /srv/node_modules/x/a.js:1:1"));
  EXPECT_TRUE(is_own("java.lang.String com.shop.Cart.name()"));
  EXPECT_FALSE(is_own("int java.util.HashMap.size()"));
  EXPECT_TRUE(is_own("class [System.Runtime]System.Uri [App] Shop::Home()[OptimizedTier1]"));
  EXPECT_FALSE(is_own("void [System.Private.CoreLib] System.GC::Collect()[PreJIT]"));
}

}  // namespace fg::familiar_names_test
