// Sums of files that may be bad, and of the members of archives that the real tools made.
#include "fgkit/read.h"
#include "tests/parsers/fixtures.h"

namespace fg::archives_test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class Archives : public testing::Test {
 protected:
  Archives() {
    dir_.Write("a.folded", "main;work 3\n");
    dir_.Write("b.folded", "main;rest 5\nmain;work 4\n");
  }

  std::string Shell(const std::string& script) const {
    const ProcessResult result = dir_.Shell("set -e\n" + script);
    EXPECT_EQ(result.status, 0) << script << "\n" << result.err;
    return result.out;
  }

  Profile Sum(std::vector<std::string> names, const ReadOptions& options = {}) const {
    for (std::string& name : names) name = dir_.Path(name);
    return ReadProfiles(names, options);
  }

  std::string ErrorOf(const std::vector<std::string>& names,
                      const ReadOptions& options = {}) const {
    try {
      Sum(names, options);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  const Costs both_ = {{"main;rest", 5}, {"main;work", 7}};
  TempDir dir_;
};

std::vector<std::string> Unreadable(const Profile& profile) {
  std::vector<std::string> messages;
  for (const Diagnostic& diagnostic : DiagnosticsOf(profile)) {
    if (diagnostic.code == DiagnosticCode::kUnreadableInput) messages.push_back(diagnostic.message);
  }
  return messages;
}

using KeepGoing = Archives;

TEST_F(KeepGoing, NamesEachBadFileInOrder) {
  Shell("gzip -c b.folded | head -c 20 >cut.gz; echo Hello >prose");
  const std::vector<std::string> names = {"missing", "a.folded", "prose", "cut.gz", "b.folded"};
  EXPECT_THAT(ErrorOf(names), HasSubstr("missing: cannot open"));
  for (const int jobs : {1, 3}) {
    const Profile sum = Sum(names, {.parse = {.jobs = jobs}, .keep_going = true});
    EXPECT_EQ(StackCosts(sum), both_);
    EXPECT_EQ(sum.info.inputs, 2);
    EXPECT_THAT(Unreadable(sum),
                ElementsAre(StartsWith(dir_.Path("missing: cannot open")),
                            StartsWith(dir_.Path("prose: not a profile")),
                            AllOf(StartsWith(dir_.Path("cut.gz")), HasSubstr("cut short"))));
  }
}

TEST_F(KeepGoing, FailsIfNothingCanBeRead) {
  dir_.Write("empty", "");
  EXPECT_THAT(ErrorOf({"missing"}, {.keep_going = true}), HasSubstr("cannot open"));
  EXPECT_THAT(ErrorOf({"empty", "missing"}, {.keep_going = true}), HasSubstr("None of the 2"));
}

TEST_F(Archives, AreSummedFromFilesAndPipes) {
  Shell(
      "zip -q p.zip *.folded; zip -q - *.folded | cat >streamed.zip; tar -cf p.tar *.folded\n"
      "gzip -k p.tar p.zip; xz -1k p.tar; bzip2 -k p.tar; zstd -q p.tar\n"
      "(tar -c a.folded; tar -c --format=pax b.folded) >joined.tar; mkdir tmp");
  for (const std::string name : {"p.zip", "streamed.zip", "p.zip.gz", "p.tar", "p.tar.gz",
                                 "p.tar.xz", "p.tar.bz2", "p.tar.zst", "joined.tar"}) {
    const Profile sum = ReadProfile(dir_.Path(name));
    EXPECT_EQ(StackCosts(sum), both_) << name;
    EXPECT_EQ(sum.info.inputs, 2);
    EXPECT_THAT(sum.notes, IsEmpty());
  }
  EXPECT_EQ(Shell("export TMPDIR=$PWD/tmp; cat p.zip | fg-convert -t folded; "
                  "cat p.tar.xz | fg-convert -t folded; ls tmp"),
            Repeated("main;rest 5\nmain;work 7\n", 2));
  EXPECT_EQ(StackCosts(Sum({"a.folded", "p.tar", "p.tar"})),
            (Costs{{"main;rest", 10}, {"main;work", 17}}));
}

TEST_F(Archives, AreOneRunOfADiff) {
  EXPECT_THAT(Shell("zip -q p.zip *.folded; tar -cf p.tar a.folded; fg-diff p.zip p.tar -t folded"),
              HasSubstr("main;work 7 3"));
}

TEST_F(Archives, GiveTheSameInAnyOrder) {
  Shell("tar -cf ab.tar a.folded b.folded; zip -q ba.zip b.folded a.folded");
  EXPECT_TRUE(Sum({"ab.tar"}) == Sum({"ba.zip"}));
}

TEST_F(Archives, NameTheMembersThatAreNoProfile) {
  dir_.Write("status.txt", "exit code 1\n");
  dir_.Write("build.log", "Tests passed: 12\n");
  dir_.Write("ünï.md", "# Profiles\nOf the nightly run.\n");
  dir_.Write("flat.folded", "idle 2\n");
  Shell(
      "mkdir __MACOSX; printf '\\0\\5\\26\\7' >__MACOSX/._a.folded; touch stderr\n"
      "ln -s a.folded latest; export LC_ALL=C.UTF-8; zip -qry p.zip *; tar -cHpax -f p.tar "
      "--exclude 'p.*' *");
  for (const char* name : {"p.zip", "p.tar"}) {
    const Profile sum = Sum({name});
    EXPECT_EQ(StackCosts(sum), (Costs{{"idle", 2}, {"main;rest", 5}, {"main;work", 7}}));
    ASSERT_EQ(sum.diagnostics.size(), 1U) << NotesOf(sum);
    EXPECT_EQ(sum.diagnostics[0].count, 6);
    for (const char* member :
         {"__MACOSX/._a.folded", "build.log", "latest", "status.txt", "stderr", "ünï.md"}) {
      EXPECT_THAT(NotesOf(sum), HasSubstr(member));
    }
  }
  Shell("zip -q logs.zip build.log; cp logs.zip none.zip; zip -qd none.zip build.log");
  EXPECT_THAT(ErrorOf({"none.zip"}), HasSubstr("the archive is empty"));
  EXPECT_THAT(ErrorOf({"logs.zip"}), AllOf(HasSubstr("holds no profile"), HasSubstr("build.log")));
}

TEST_F(Archives, PassOnTheAdviceForAFormatThatIsNotRead) {
  dir_.Write("anchor.xml", "<?xml version=\"1.0\"?>\n<cube version=\"4.4\"/>\n");
  Shell("tar -cf profile.cubex anchor.xml");
  EXPECT_THAT(ErrorOf({"profile.cubex"}),
              AllOf(HasSubstr("profile.cubex/anchor.xml: this is a Cube profile"),
                    HasSubstr("SCOREP_ENABLE_TRACING")));
}

TEST_F(Archives, GiveOnlyTheNamedFormat) {
  Shell("fg-convert b.folded -o b.pb.gz; tar -cf p.tar a.folded b.pb.gz");
  const Profile sum = Sum({"p.tar"}, {.format = "folded"});
  EXPECT_EQ(StackCosts(sum), (Costs{{"main;work", 3}}));
  EXPECT_THAT(NotesOf(sum), AllOf(HasSubstr("no folded profile"), HasSubstr("b.pb.gz")));
}

TEST_F(Archives, NestUpToALimit) {
  Shell(
      "xz -1 a.folded; tar -czf 1.tgz a.folded.xz; zip -q 2.zip 1.tgz b.folded\n"
      "tar -cf 3.tar 2.zip; zip -q 4.zip 3.tar");
  EXPECT_EQ(StackCosts(Sum({"3.tar"})), both_);
  EXPECT_THAT(ErrorOf({"4.zip"}), StartsWith(dir_.Path("4.zip/3.tar/2.zip/1.tgz: archives lie")));
}

TEST_F(Archives, CountHardLinksAndTheLastOfOneName) {
  Shell("ln a.folded c.folded; tar -cf p.tar a.folded c.folded a.folded");
  EXPECT_EQ(StackCosts(Sum({"p.tar"})), (Costs{{"main;work", 6}}));
  Shell("mv b.folded a.folded; tar -rf p.tar a.folded");
  const Profile sum = Sum({"p.tar"});
  EXPECT_EQ(StackCosts(sum), both_);
  EXPECT_THAT(NotesOf(sum), HasSubstr("a later one of the same name"));
}

TEST_F(Archives, NameABadMemberByItsPlace) {
  Shell(
      "(cat a.folded a.folded a.folded a.folded a.folded; echo oops) >odd.folded\n"
      "gzip -c b.folded | head -c 20 >cut.gz; cp a.folded secret.folded\n"
      "tar -cf odd.tar odd.folded; zip -q p.zip ?.folded cut.gz; zip -qP word p.zip secret.folded");
  EXPECT_THAT(NotesOf(Sum({"odd.tar"})), HasSubstr(dir_.Path("odd.tar/odd.folded:6")));
  EXPECT_THAT(ErrorOf({"p.zip"}), StartsWith(dir_.Path("p.zip/cut.gz")));
  const Profile sum = Sum({"p.zip"}, {.keep_going = true});
  EXPECT_EQ(StackCosts(sum), both_);
  EXPECT_THAT(Unreadable(sum), ElementsAre(StartsWith(dir_.Path("p.zip/cut.gz")),
                                           StartsWith(dir_.Path("p.zip/secret.folded"))));
}

TEST_F(Archives, AreRefusedWhenDamaged) {
  Shell(
      "zip -q0 p.zip *.folded; head -c -30 p.zip >cut.zip; sed 's/rest 5/rest 6/' p.zip >bad.zip\n"
      "tar -cf p.tar *.folded; head -c 1540 p.tar >cut.tar; gzip p.tar; head -c -4 p.tar.gz "
      ">cut.tgz");
  for (const char* name : {"cut.zip", "cut.tar", "cut.tgz"}) {
    EXPECT_THAT(ErrorOf({name}), AllOf(StartsWith(dir_.Path(name)), HasSubstr("cut short")));
  }
  EXPECT_THAT(ErrorOf({"bad.zip"}), StartsWith(dir_.Path("bad.zip/b.folded: cannot be unpacked")));
}

TEST_F(Archives, StopAtTheExpansionLimit) {
  Shell(
      "truncate -s 4M zeros; for i in $(seq 99); do ln zeros zeros$i; done; tar -czf p.tgz zeros*");
  EXPECT_THAT(ErrorOf({"p.tgz"}, {.keep_going = true}), HasSubstr("expands more than"));
}

TEST_F(Archives, WriteNothingOutsideTheirFolder) {
  EXPECT_EQ(Shell("mkdir tmp outside; ln -s $PWD/outside link; tar -cf p.tar link\n"
                  "for to in ../../ $PWD/outside/ link/; do\n"
                  "  tar -rPf p.tar --transform \"s|^|$to|\" a.folded\n"
                  "done\n"
                  "TMPDIR=$PWD/tmp fg-convert p.tar -t folded; find tmp outside -mindepth 1"),
            "main;work 9\n");
}

TEST_F(Archives, GiveAPerfDataItsSymbols) {
  dir_.Write("spin.c",
             "#include <time.h>\n"
             "void SpinAway(void) { for (volatile int i = 0; i < 1000000; ++i) {} }\n"
             "int main(void) { while (clock() < CLOCKS_PER_SEC / 20) SpinAway(); }\n");
  Shell("cc -Wl,--build-id -static spin.c -o spin");
  const ProcessResult recorded = dir_.Shell(
      "export HOME=$PWD; perf record -q -e cpu-clock:u -o perf.data ./spin && "
      "perf archive perf.data");
  if (recorded.status != 0) GTEST_SKIP() << "perf cannot record here: " << recorded.err;
  // The second tar is laid out as by `perf archive --all`, which came with perf 6.8.
  Shell(
      "rm -r spin .debug; mkdir alone; cp perf.data alone; cp perf.data.tar.bz2 other.tar.bz2\n"
      "cp other.tar.bz2 perf.symbols.tar.bz2; tar -cjf all.tar.bz2 perf.data perf.symbols.tar.bz2\n"
      "rm perf.symbols.tar.bz2");
  EXPECT_EQ(SelfCosts(Sum({"alone/perf.data"})).count("SpinAway"), 0U);
  const Costs costs = SelfCosts(Sum({"perf.data"}));
  EXPECT_EQ(costs.count("SpinAway"), 1U);
  EXPECT_EQ(SelfCosts(Sum({"perf.data", "perf.data.tar.bz2"})), costs);
  EXPECT_EQ(SelfCosts(Sum({"other.tar.bz2", "alone/perf.data"})), costs);
  EXPECT_EQ(SelfCosts(Sum({"all.tar.bz2"})), costs);
  EXPECT_THAT(ErrorOf({"other.tar.bz2"}), HasSubstr("only the symbols"));
}

}  // namespace fg::archives_test
