#include "model/names/code_kind.h"

#include <gtest/gtest.h>

#include <array>

#include "model/builder.h"
#include "model/facts.h"

namespace fg::code_kind_test {

/// A profile whose first frame is in this function, as a reader would give it.
Profile ProfileOf(std::string_view name, std::string_view module, std::string_view file) {
  ProfileBuilder out;
  out.AddFrame({.function = out.AddFunction(name, out.AddModule(module), out.AddFile(file))});
  Profile profile = std::move(out).Finish();
  TakeMarksFromNames(profile);
  return profile;
}

CodeKind KindOfCode(std::string_view name, std::string_view module, std::string_view file) {
  return KindOfFrame(ProfileOf(name, module, file), FrameId{0});
}

bool IsOwnCode(std::string_view name, std::string_view module, std::string_view file) {
  return IsOwnFunction(ProfileOf(name, module, file), FunctionId{0});
}

struct Case {
  CodeKind kind;
  std::string_view name;
  std::string_view module{};
  std::string_view file{};
};

constexpr auto kCases = std::to_array<Case>({
    {CodeKind::kOwn, "main", "/opt/app"},
    {CodeKind::kOwn, "main", "/usr/bin/app"},
    {CodeKind::kOwn, "mix", "/opt/app/lib/libmix.so"},
    {CodeKind::kOwn, "std::vector<int> load<int>(std::string const&)", "/opt/app"},
    {CodeKind::kOwn, "_ZN4demo3putEi"},
    {CodeKind::kOwn, "core::Engine::run()"},
    {CodeKind::kOwn, "<demo::Grid as core::ops::Drop>::drop"},
    {CodeKind::kOwn, "<alloc::vec::Vec<T> as demo::Shape>::area"},
    {CodeKind::kOwn, "<&dyn demo::Shape as core::fmt::Debug>::fmt"},
    {CodeKind::kOwn, "<[u8; 4] as demo::Shape>::area"},
    {CodeKind::kOwn, "<lambda_1>::operator()"},
    {CodeKind::kOwn, "visit(int, node::Kind2)"},
    {CodeKind::kOwn, "rpc_stub", "/opt/app"},
    {CodeKind::kOwn, "hash.part.0"},
    {CodeKind::kOwn, "example.org/demo.(*Server).Run"},
    {CodeKind::kOwn, "__init__ (app.py:3)"},
    {CodeKind::kOwn, "free", "", "/srv/app.py"},
    {CodeKind::kLibrary, "inflate", "/usr/lib/libz.so.1"},
    {CodeKind::kLibrary, "[libc.so.6]"},
    {CodeKind::kLibrary, "__vdso_clock_gettime", "[vdso]"},
    {CodeKind::kLibrary, "void std::sort<Key*>(Key*, Key*)", "/opt/app"},
    {CodeKind::kLibrary, "_ZNSt6vectorIiSaIiEE5clearEv", "/opt/app"},
    {CodeKind::kLibrary, "push_back", "/opt/app", "/usr/include/c++/12/bits/stl_vector.h"},
    {CodeKind::kLibrary, "operator new(unsigned long)"},
    {CodeKind::kLibrary, "malloc", "/opt/static-app"},
    {CodeKind::kLibrary, "inflate@plt", "/opt/app"},
    {CodeKind::kLibrary,
     "<&dyn core::ops::Fn<()> + core::marker::Sync as core::ops::Fn<()>>::call"},
    {CodeKind::kLibrary, "<[demo::Grid] as core::fmt::Debug>::fmt"},
    {CodeKind::kLibrary, "<alloc::alloc::Global>::alloc_impl"},
    {CodeKind::kLibrary, "<[u8]>::reverse"},
    {CodeKind::kLibrary, "systrim"},
    {CodeKind::kLibrary, "resolve", "", "node:path"},
    {CodeKind::kLibrary, "JS:~resolve node:path:1097:10"},
    {CodeKind::kLibrary, "StubRoutines (1)"},
    {CodeKind::kLibrary, "<usize as core::ops::Add>::add"},
    {CodeKind::kLibrary, "net/http.(*conn).serve"},
    {CodeKind::kLibrary, "run (threading.py:870)"},
    {CodeKind::kKernel, "schedule", "[kernel.kallsyms]"},
    {CodeKind::kKernel, "xfs_read", "[xfs]"},
    {CodeKind::kKernel, "xfs_read", "/lib/modules/6.1/xfs.ko.zst"},
    {CodeKind::kKernel, "schedule_[k]"},
    {CodeKind::kKernel, "genunix`fop_read"},
    {CodeKind::kJit, "JS:fib", "/tmp/perf-12.map"},
    {CodeKind::kLibrary, "JS:*digest /srv/node_modules/hash/index.js:1:31", "/tmp/perf-12.map"},
    {CodeKind::kJit, "demo/Grid.get_[j]"},
    {CodeKind::kInlined, "clamp_[i]"},
    {CodeKind::kUnknown, "[unknown]"},
    {CodeKind::kUnknown, "0x0000000000401000", "/opt/app"},
});

TEST(CodeKind, FollowsFromNameModuleAndFile) {
  for (const Case& code : kCases) {
    EXPECT_EQ(CodeKindName(KindOfCode(code.name, code.module, code.file)), CodeKindName(code.kind))
        << code.name;
  }
}

TEST(CodeKind, OwnCodeMayBeCompiledLateInlinedOrUnnamed) {
  EXPECT_TRUE(IsOwnCode("Ldemo/Grid;.get", "/tmp/perf-12.map", ""));
  EXPECT_FALSE(IsOwnCode("Ljava/util/HashMap;.get", "/tmp/perf-12.map", ""));
  EXPECT_TRUE(IsOwnCode("clamp_[i]", "", ""));
  EXPECT_FALSE(IsOwnCode("std::min<int>_[i]", "", ""));
  EXPECT_TRUE(IsOwnCode("[app]", "/opt/app", ""));
  EXPECT_FALSE(IsOwnCode("[unknown]", "", ""));
}

TEST(CodeKind, KnowsTheNamesInTheJdksOwnPerfMap) {
  for (const std::string_view name :
       {"int App.fib(int)", "java.lang.String app.Grid.name()", "void io.demo.Server.run()",
        "app.Blob app.Store.readBlob()"}) {
    EXPECT_TRUE(IsOwnCode(name, "/tmp/perf-12.map", "")) << name;
  }
  for (const std::string_view name :
       {"void java.util.TimSort.mergeLo(int, int)", "java.lang.Object[] java.util.ArrayList.grow()",
        "StubRoutines (2)", "flush_icache_stub", "I2C/C2I adapters", "DeoptimizationBlob",
        "counter_overflow Runtime1 stub", "_new_array_Java", "Interpreter"}) {
    EXPECT_FALSE(IsOwnCode(name, "/tmp/perf-12.map", "")) << name;
  }
}

}  // namespace fg::code_kind_test
