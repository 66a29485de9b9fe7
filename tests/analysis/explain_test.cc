#include "analysis/explain/explain.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "analysis/explain/claims.h"
#include "analysis/explain/subject.h"
#include "base/errors.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "model/builder.h"
#include "tests/support.h"

namespace fg::explain_test {
namespace {

using namespace explain;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// "rule in function", for each finding.
std::vector<std::string> Brief(const Explanation& explanation) {
  std::vector<std::string> brief;
  brief.reserve(explanation.findings.size());
  for (const Finding& finding : explanation.findings)
    brief.push_back(finding.rule + " in " + finding.at.function);
  return brief;
}

Explanation OfFolded(const std::string& folded, const Options& options = {}) {
  return Explain(ViewOf(Read(folded, "folded")), options);
}

constexpr std::int64_t kMs = 1'000'000;

/// Makes a recording as fg-record --waits does.
class Recording {
 public:
  explicit Recording(const std::string& metric = "wall-clock", const char* unit = "nanoseconds")
      : metric_(AddMetric(metric, unit)) {}

  MetricId AddMetric(const std::string& name, const char* unit) {
    return builder_.AddMetric({.name = name, .unit = unit});
  }
  ProfileBuilder& builder() { return builder_; }

  /// Frames are names, or `name:line` in app.cc.
  Sample Add(MetricId metric, std::string_view stack, std::int64_t value,
             const Thread& thread = {}) {
    std::vector<FrameId> frames;
    for (std::string_view name : Split(stack, ';')) {
      Frame frame;
      const std::size_t colon = name.rfind(':');
      if (colon != std::string_view::npos && IsDigits(name.substr(colon + 1))) {
        frame.line = static_cast<std::uint32_t>(*ParseInteger(name.substr(colon + 1)));
        frame.file = builder_.AddFile("app.cc");
        name = name.substr(0, colon);
      }
      frame.function = builder_.AddFunction({.name = std::string(name), .file = frame.file});
      frames.push_back(builder_.AddFrame(frame));
    }
    const Sample sample{.stack = builder_.AddStack(frames),
                        .thread = builder_.AddThread(thread),
                        .metric = metric,
                        .value = value};
    builder_.AddSample(sample);
    return sample;
  }

  /// Thread 1 is the main one. Times are milliseconds.
  void Spend(int tid, ThreadState state, std::string_view stack, std::int64_t from, std::int64_t to,
             const std::string& waited_for = "") {
    Thread thread{.name = "app", .pid = 1, .tid = tid};
    thread.labels.emplace_back(kStateLabel, StateName(state));
    if (!waited_for.empty()) thread.labels.emplace_back(kWaitedForLabel, waited_for);
    const std::int64_t step = state == ThreadState::kRunning ? 1 : to - from;
    for (std::int64_t time = from; time < to; time += step)
      timeline_.push_back({Add(metric_, stack, step * kMs, thread), time * kMs, step * kMs});
    builder_.activity().states.push_back(
        {builder_.AddThread(thread), state, from * kMs, (to - from) * kMs});
  }

  Explanation Explained(const Options& options = {}) && {
    Profile profile = std::move(builder_).Finish();
    profile.stacks().timeline = timeline_;
    return Explain(ViewOf(std::move(profile)), options);
  }

 private:
  ProfileBuilder builder_;
  MetricId metric_;
  std::vector<Moment> timeline_;
};

struct Example {
  const char* rule;  ///< Empty if there must be no finding.
  const char* stack;
};

const Example kExamples[] = {
    {"regex-construction", "std::__cxx11::basic_regex<char>::basic_regex;operator new;malloc"},
    {"regex-matching", "std::regex_search<char>;std::__detail::_Executor<char>::_M_dfs"},
    {"", "std::ostream::operator<<;std::use_facet<std::ctype<char> >;__dynamic_cast"},
    {"", "std::__1::basic_ostream<char>::operator<<;std::__1::locale::locale"},
    {"stream-construction", "std::basic_ios<char>::init;std::use_facet<C>;__dynamic_cast"},
    {"stream-construction", "std::ios_base::~ios_base"},
    {"thread-creation", "std::thread::_M_start_thread;pthread_create@@GLIBC_2.34"},
    {"dynamic-linking", "dlopen;_dl_relocate_object"},
    {"", "dlopen;_dl_init;init_tables"},
    {"vector-regrowth", "std::vector<int>::_M_realloc_insert<int const&>;operator new"},
    {"vector-regrowth", "std::__1::vector<int>::__push_back_slow_path[abi:ne180100]<int>"},
    {"vector-regrowth", "push_back;_M_realloc_insert<int>;allocate;malloc"},
    {"", "std::unordered_map<int, int>::reserve;std::_Hashtable<int>::_M_rehash"},
    {"rehashing", "std::_Hashtable<int, int>::_M_rehash"},
    {"container-copy", "Row::Row(Row const&);std::vector<int>::vector(std::vector<int> const&)"},
    {"container-copy", "std::vector<int>::vector;std::__uninitialized_copy_a<int*>"},
    {"", "std::vector<int>::vector(unsigned long);memset"},
    {"string-concatenation", "std::basic_string<char> std::operator+<char>(char const*, char)"},
    {"", "std::complex<double> std::operator+<double>(std::complex<double> const&, double)"},
    {"string-copy", "std::__cxx11::basic_string<char>::_M_construct<char*> [clone .isra.0]"},
    {"", "std::__cxx11::basic_string<char>::_M_construct(unsigned long, char)"},
    {"string-copy", "std::__1::basic_string<char>::basic_string;operator new"},
    {"string-regrowth", "std::__cxx11::basic_string<char>::_M_mutate"},
    {"element-shifting", "std::vector<int>::erase;__memmove_avx_unaligned_erms"},
    {"tree-lookup", "std::_Rb_tree<Key>::find;Key::operator<"},
    {"tree-lookup", "std::__1::map<int, int>::operator[]"},
    {"linear-search", "std::find<int*, int>;std::__find_if<int*>"},
    {"string-length", "__strlen_avx2"},
    {"shared-ptr-counting", "std::_Sp_counted_base<2>::_M_add_ref_copy"},
    {"shared-ptr-counting", "std::__1::__shared_weak_count::__release_shared"},
    {"", "std::_Sp_counted_base<2>::_M_release;Texture::~Texture;unload"},
    {"exceptions", "__cxa_throw;_Unwind_RaiseException"},
    {"exceptions", "_Unwind_Resume"},
    {"dynamic-cast", "__dynamic_cast;strcmp"},
    {"fsync", "__GI_fdatasync;entry_SYSCALL_64;ext4_sync_file"},
    {"frequent-flush", "std::endl<char>;std::ostream::flush;write"},
    {"small-io", "__GI___libc_read;entry_SYSCALL_64;vfs_read"},
    {"small-io", "fputc;_IO_new_file_write;write"},
    {"small-io", "puts;_IO_new_file_write;write;entry_SYSCALL_64;do_syscall_64;vfs_write"},
    {"file-lookups", "_IO_new_fopen;open64"},
    {"", "std::basic_stringbuf<char>::overflow;std::basic_string<char>::_M_mutate"},
    {"", "std::vector<int>::_M_realloc_insert;malloc;malloc_consolidate"},
    {"", "read;entry_SYSCALL_64;vfs_read;_copy_to_iter"},
    {"clock-reads", "std::chrono::_V2::steady_clock::now;[vdso]"},
    {"page-faults", "memset;asm_exc_page_fault;handle_mm_fault;clear_page_erms"},
    {"spinning", "sched_yield"},
    {"spinning", "std::atomic_flag::test_and_set"},
    {"atomic-updates", "std::__atomic_base<long>::fetch_add"},
    {"lock-contention", "pthread_mutex_lock;__lll_lock_wait"},
    {"lock-contention", "pthread_rwlock_wrlock;entry_SYSCALL_64;do_futex"},
    {"locking", "___pthread_mutex_unlock"},
    {"sleep-loop", "usleep;clock_nanosleep"},
    {"node-allocation", "std::_Rb_tree<int>::_M_get_node;operator new"},
    {"node-deallocation", "std::_Hashtable<int>::_M_deallocate_nodes;operator delete"},
    {"allocation-churn", "operator new;malloc;_int_malloc"},
    {"allocation-churn", "cfree@GLIBC_2.2.5;_int_free"},
    {"", "__memcpy_avx_unaligned"},
    {"", "Socket::read"},
};

TEST(ExplainRules, EachExampleGivesItsFinding) {
  for (const auto& [rule, stack] : kExamples) {
    SCOPED_TRACE(stack);
    const Explanation explained = OfFolded(fmt::format("main;work;{} 600\nmain;sum 400\n", stack));
    if (*rule == '\0') {
      EXPECT_THAT(Brief(explained), IsEmpty());
      continue;
    }
    ASSERT_THAT(Brief(explained), ElementsAre(std::string(rule) + " in work"));
    EXPECT_DOUBLE_EQ(explained.findings[0].share, 0.6);
    EXPECT_THAT(explained.findings[0].advice, Not(IsEmpty()));
  }
}

TEST(ExplainRules, EachRowWithFramesHasAnExample) {
  std::string folded = "main;SpinLock::lock 1\n";
  for (const Example& example : kExamples) folded += fmt::format("main;{} 1\n", example.stack);
  const View view = ViewOf(Read(folded, "folded"));
  const Claims claims(*view.profile, AllRules({}));
  std::set<RuleIndex> seen;
  for (const StackId stack : view.profile->stacks().nodes.ids()) seen.insert(claims.Of(stack).rule);
  for (RuleIndex row = 0; row < claims.rules().size(); ++row) {
    const Rule& rule = claims.rules()[row];
    EXPECT_TRUE(rule.match.empty() || seen.contains(row)) << rule.match;
  }
}

TEST(ExplainRules, EachStateHasItsFinding) {
  using enum ThreadState;
  for (const auto& [state, rule] : {std::pair(kLock, "lock-contention"),
                                    {kGil, "gil-contention"},
                                    {kNetwork, "blocking-io"},
                                    {kFile, "blocking-io"},
                                    {kPageFault, "page-faults"}}) {
    Recording run;
    run.Spend(1, state, "main:1;work:7;read", 0, 20);
    run.Spend(1, kRunning, "main:2", 20, 40);
    EXPECT_THAT(Brief(std::move(run).Explained()), ElementsAre(std::string(rule) + " in work"));
  }
}

TEST(ExplainRules, SubjectsAreAlikeInEveryLibrary) {
  EXPECT_EQ(SubjectOf("std::__1::vector<int>::operator=[abi:v15](std::__1::vector<int> const&)"),
            "std::vector::(copy)");
  EXPECT_EQ(SubjectOf("std::vector<int>::vector(std::vector<int>&&)"), "std::vector::vector");
  EXPECT_EQ(SubjectOf("libc.so.6`malloc"), "malloc");
  EXPECT_EQ(SubjectOf("parse.constprop.0"), "parse");
}

TEST(Explain, IsSilentOnSmallAndUncertainCosts) {
  EXPECT_THAT(Brief(OfFolded("main;f;malloc 2900\nmain;sum 97100\n")), IsEmpty());
  EXPECT_THAT(Brief(OfFolded("main;f;malloc 8\nmain;sum 192\n")), IsEmpty());
  EXPECT_THAT(Brief(OfFolded("main;f;malloc 400\nmain;sum 9600\n")),
              ElementsAre("allocation-churn in f"));
  const std::string text = Emit(ViewOf(Read("main;sum 900\nmain;mix 100\n")), "explain");
  EXPECT_THAT(text, HasSubstr("no known pattern"));
  EXPECT_THAT(text, HasSubstr("90.0%   sum\n"));
}

TEST(Explain, CountsNoCostTwiceAndGivesFreesToTheirCause) {
  const Explanation explained = OfFolded(
      "main;load;std::vector<S>::_M_realloc_insert;std::basic_string<char>::_M_construct;malloc "
      "200\n"
      "main;find;name;std::basic_string<char>::_M_construct;malloc 300\n"
      "main;find;free 200\nmain;sum 300\n");
  ASSERT_THAT(Brief(explained), ElementsAre("string-copy in name", "vector-regrowth in load"));
  EXPECT_DOUBLE_EQ(explained.findings[0].saving, 0.5);
  EXPECT_DOUBLE_EQ(explained.findings[1].saving, 0.2);
  ASSERT_EQ(explained.hot_lines.size(), 1U);
  EXPECT_EQ(explained.hot_lines[0].at.function, "sum");
}

TEST(Explain, LooksPastWrappersAndSumsWhatIsSpread) {
  std::string folded = "main;sum 8000\nmain;f0;xmalloc;malloc 20\n";
  for (int i = 0; i < 10; ++i) folded += fmt::format("main;f{};xmalloc;malloc 198\n", i);
  const Explanation explained = OfFolded(folded);
  ASSERT_THAT(Brief(explained), ElementsAre("allocation-churn in f0"));
  EXPECT_THAT(explained.findings[0].summary, HasSubstr("spread over 10 functions"));
  EXPECT_THAT(Brief(OfFolded("main;allocate_rows;malloc 500\n")),
              ElementsAre("allocation-churn in allocate_rows"));
}

TEST(Explain, TellsAnIdleLoopFromAShortOneByItsSource) {
  const auto is_spinning = [](const std::vector<std::string>& lines) {
    Recording run("cpu-clock");
    run.Add(MetricId{0}, "main:1", 100 * kMs);
    const auto source = [&](const std::string&, std::uint32_t line) {
      return line - 1 < lines.size() ? lines[line - 1] : "";
    };
    return !std::move(run).Explained({.source = source}).findings.empty();
  };
  EXPECT_TRUE(is_spinning({"  while (!ready) {  // soon", "  }"}));
  EXPECT_TRUE(is_spinning({"while (turn->load(std::memory_order_acquire) != me) /* spin */;"}));
  EXPECT_TRUE(is_spinning({"while (__sync_lock_test_and_set(&lock, 1))", "cpu_relax();"}));
  EXPECT_TRUE(is_spinning({"while (!done) ++spins;"}));
  EXPECT_FALSE(is_spinning({"while (a[++i] < pivot);"}));
  EXPECT_FALSE(is_spinning({"while (a[i] < pivot) ++i;"}));
  EXPECT_FALSE(is_spinning({"while ((node = node->next));"}));
  EXPECT_FALSE(is_spinning({"while (step()) {}"}));
  EXPECT_FALSE(is_spinning({"while (!stop.load()) {", "x = x * x + 1;", "}"}));
  EXPECT_FALSE(is_spinning({"} while (x < limit);"}));
}

TEST(Explain, NamesTheHolderOfALock) {
  Recording run;
  run.Spend(1, ThreadState::kLock, "main:1;get:10;pthread_mutex_lock", 0, 100, "table");
  run.Spend(2, ThreadState::kRunning, "rebuild:20", 0, 100);
  const MetricId held = run.AddMetric("lock-held", "nanoseconds");
  run.Add(held, "rebuild:20", 100 * kMs, {"app", 1, 2, {{"waited-for", "table"}}});
  run.Add(held, "log:30", 200 * kMs, {"app", 1, 2, {{"waited-for", "other"}}});
  const Explanation explained = std::move(run).Explained();
  ASSERT_THAT(Brief(explained), ElementsAre("lock-contention in get"));
  EXPECT_THAT(explained.findings[0].summary, HasSubstr("rebuild, at app.cc:20"));
}

TEST(Explain, JoinsThePiecesOfADeadlock) {
  Recording run;
  run.Spend(1, ThreadState::kLock, "main:1;pay:10;pthread_mutex_lock", 0, 150);
  run.Spend(1, ThreadState::kLock, "main:1;pay:10;pthread_mutex_lock", 150, 300);
  run.builder().Report(DiagnosticCode::kDeadlock, "deadlock: thread 1 waits for itself");
  const Explanation explained = std::move(run).Explained();
  ASSERT_THAT(Brief(explained), ElementsAre("deadlock in pay"));
  EXPECT_EQ(explained.findings[0].stalls.at(0).duration, 300 * kMs);
}

TEST(Explain, ReportsAStallHoweverSmallItsShare) {
  Recording run;
  run.Spend(1, ThreadState::kRunning, "main:1;serve:5", 0, 3000);
  run.Spend(1, ThreadState::kFile, "main:1;serve:6;rotate:9;open", 3000, 3040);
  const Explanation explained = std::move(run).Explained();
  ASSERT_THAT(Brief(explained), ElementsAre("long-stall in rotate"));
  EXPECT_LT(explained.findings[0].share, 0.02);
  EXPECT_THAT(explained.findings[0].summary, HasSubstr("40.0 ms, from 3.000 s"));
}

TEST(Explain, FindsNoStallInAServerWithNothingToDo) {
  Recording run;
  run.Spend(1, ThreadState::kRunning, "main:1;serve:5", 0, 50);
  run.Spend(1, ThreadState::kPoll, "main:1;serve:6;epoll_wait", 50, 500);
  run.Spend(2, ThreadState::kCondition, "start_thread;pthread_cond_wait", 0, 500);
  EXPECT_THAT(Brief(std::move(run).Explained()), IsEmpty());
}

TEST(Explain, TellsTheFunctionsOfAStrippedProgramApart) {
  ProfileBuilder builder;
  const MetricId metric = builder.AddMetric({.name = "cpu-clock", .unit = "nanoseconds"});
  const auto frame = [&](std::string_view name, std::string_view module) {
    return builder.AddFrame({.function = builder.AddFunction(name, builder.AddModule(module))});
  };
  const std::vector stack = {frame("[app+0x1b30]", "/opt/app"), frame("malloc", "/lib/libc.so.6")};
  builder.AddSample({.stack = builder.AddStack(stack), .metric = metric, .value = 900 * kMs});
  EXPECT_THAT(Emit(ViewOf(std::move(builder).Finish()), "explain"), HasSubstr("in [app+0x1b30]"));
}

TEST(Explain, IsSilentOnWaitsThatHoldNothingUp) {
  Recording run;
  run.Spend(1, ThreadState::kCondition, "main:1;std::future<int>::get", 0, 500);
  run.Spend(2, ThreadState::kRunning, "work:5", 0, 500);
  for (int time = 0; time < 500; time += 50)
    run.Spend(3, ThreadState::kSleep, "heartbeat:9;usleep", time, time + 50);
  EXPECT_THAT(Brief(std::move(run).Explained()), IsEmpty());
}

TEST(Explain, ReportsThrottlingOnlyIfTheRecorderSawIt) {
  for (const bool is_throttled : {true, false}) {
    Recording run;
    run.Spend(1, ThreadState::kRunning, "main:1", 0, 20);
    run.Spend(1, ThreadState::kRunnable, "main:1", 20, 100);
    if (is_throttled) run.builder().Report(DiagnosticCode::kThrottled, "the quota ran out");
    const std::vector<std::string> expected(is_throttled ? 1 : 0, "cpu-throttling in main");
    EXPECT_EQ(Brief(std::move(run).Explained()), expected);
  }
}

TEST(Explain, GuessesAtPageFaultsWithoutKernelFrames) {
  Recording run("cpu-clock");
  run.Add(MetricId{0}, "main:1;clear:4;memset", 80 * kMs);
  run.Add(MetricId{0}, "main:2", 20 * kMs);
  run.builder().Report(DiagnosticCode::kPageFaults, "many faults", 50'000);
  EXPECT_THAT(Brief(std::move(run).Explained()), ElementsAre("page-faults in clear"));
}

TEST(Explain, FindsALeakOnceAndASmallOneNever) {
  for (const std::int64_t bytes : {std::int64_t{64} << 20, std::int64_t{4096}}) {
    Recording run("heap-peak", "bytes");
    run.Add(MetricId{0}, "main:1;serve:5", bytes);
    run.Add(run.AddMetric("heap-unfreed", "bytes"), "main:1;serve:5", bytes);
    const std::vector<std::string> expected(bytes > 4096 ? 1 : 0, "memory-leak in serve");
    EXPECT_EQ(Brief(std::move(run).Explained()), expected);
  }
}

TEST(Explain, JudgesTheProfileItself) {
  EXPECT_THAT(Brief(OfFolded("main;sum 20\n")), ElementsAre("profile-few-samples in "));
  EXPECT_THAT(Brief(OfFolded("main;sum 900\nmain;__asan_memcpy 100\n")),
              ElementsAre("profile-sanitized in "));
  EXPECT_THAT(Brief(OfFolded("main;sum 500\nmain;[unknown] 500\n")),
              ElementsAre("profile-missing-symbols in "));
  for (const auto& [code, rule] : {std::pair(DiagnosticCode::kLostCallers, "lost-callers"),
                                   {DiagnosticCode::kUnsampledTime, "unsampled-time"},
                                   {DiagnosticCode::kCutStacks, "cut-stacks"}}) {
    Profile profile = Read("main;sum 500\n");
    profile.stacks().samples[0].cut = code == DiagnosticCode::kCutStacks;
    Report(profile, {code, "it is flawed"});
    EXPECT_THAT(Brief(Explain(ViewOf(profile))), ElementsAre(fmt::format("profile-{} in ", rule)));
  }
}

TEST(ExplainRuleFile, AddsExtendsAndTurnsOff) {
  const std::string folded =
      "main;serve;Log::Format;malloc 400\nmain;boot;Log::Format 100\n"
      "main;parse;pool_take 300\nmain;draw;__dynamic_cast 200\n";
  const std::string rules =
      "\xEF\xBB\xBF# Ours\r\n[logging]\r\nmatch = ^Log::\r\nunder = ^serve$\r\n"
      "summary = formatting logs\r\nadvice = Test the level first.\r\n\r\n"
      "[allocation-churn]\nmatch = ^pool_take$\n[dynamic-cast]\noff = yes\n";
  const Explanation explained = OfFolded(folded, {.rules = {rules}});
  ASSERT_THAT(Brief(explained), ElementsAre("logging in serve", "allocation-churn in parse"));
  EXPECT_THAT(explained.findings[0].summary, HasSubstr("goes to formatting logs, in serve."));
  EXPECT_EQ(explained.findings[0].advice, "Test the level first.");
  EXPECT_THAT(explained.findings[1].advice, HasSubstr("pool"));
}

TEST(ExplainRuleFile, NamesTheLineOfASlip) {
  for (const auto& [text, place] : {std::pair("match = x\n", "my.rules:1"),
                                    {"\n[a]\nadvice = b\n", "my.rules:2"},
                                    {"[a]\nmatch = (\n", "my.rules:2"},
                                    {"[a]\nmatch = x\nmatch = y\n", "my.rules:3"},
                                    {"[a]\nmach = x\n", "my.rules:2"},
                                    {"[profile-a]\n", "my.rules:1"}}) {
    const std::string rules = text;
    EXPECT_THAT([&] { CheckRuleFile(rules, "my.rules"); },
                testing::ThrowsMessage<UsageError>(HasSubstr(place)));
  }
}

TEST(ExplainCommand, ItsCommandRunsAndNamesStayText) {
  const TempDir dir;
  dir.Write("it's.folded", "main;a*b'<i>\x1b[31m;malloc 600\nmain;sum 400\n");
  const ProcessResult run = dir.Shell(R"(
      fg-convert "it's.folded" -t explain -o out.md && fg-convert "it's.folded" -t explain &&
      sed -n 's/^      //p' out.md > again.sh && sh again.sh > again.txt)");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(dir.Shell("grep -v '^      ' out.md").out, HasSubstr(R"(a\*b')"));
  EXPECT_THAT(dir.Shell("cat again.txt").out,
              testing::AllOf(HasSubstr("malloc"), Not(HasSubstr("sum"))));
}

TEST(ExplainCommand, JsonHasTheContractsFields) {
  const TempDir dir;
  dir.Write("a.folded", "main;Log::Format 600\nmain;sum 400\n");
  dir.Write("my.rules", "[logging]\nmatch = ^Log::\n");
  EXPECT_THAT(dir.Shell("fg-convert a.folded -t explain-json").out,
              HasSubstr(R"({"findings":[],)"));
  EXPECT_THAT(dir.Shell("fg-convert a.folded -t explain-json --rules my.rules").out,
              HasSubstr(R"({"findings":[{"rule":"logging","share":0.6,"saving":0.6,"metric":")"));
  EXPECT_EQ(dir.Shell("fg-convert a.folded -t explain --rules a.folded").status, 2);
}

TEST(ExplainCommand, DiffSaysWhatARegressionIsMadeOf) {
  const TempDir dir;
  const auto write = [&](const char* name, const char* function, int casts, int sums) {
    dir.Write(name, fmt::format("main;{};__dynamic_cast {}\nmain;load;malloc 2000\nmain;sum {}\n",
                                function, casts, sums));
  };
  write("before", "draw", 1000, 5000);
  write("after", "draw", 4000, 6000);
  write("moved", "paint", 1000, 9000);
  for (const char* flags : {"-t top", "-t explain", "-t json", "-t explain-json"}) {
    const std::string out = dir.Shell(fmt::format("fg-diff before after {}", flags)).out;
    EXPECT_THAT(out, HasSubstr("(75% of the rise) comes from dynamic_cast, in draw.")) << flags;
    EXPECT_THAT(out, Not(HasSubstr("allocating")));
  }
  EXPECT_THAT(dir.Shell("fg-diff before after --fail-over 5 -o d.svg").err, HasSubstr("in draw."));
  EXPECT_THAT(dir.Shell("fg-diff before moved -t explain").out, HasSubstr("no known pattern"));
}

}  // namespace
}  // namespace fg::explain_test
