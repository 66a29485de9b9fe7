#include "model/names/familiar.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "model/names.h"
#include "model/names/namesakes.h"
#include "model/names/syntax.h"
#include "model/names/word_lists.h"

namespace fg {
namespace {

using Spelling = std::optional<std::string>;
constexpr std::size_t kNowhere = std::string_view::npos;

// glibc defines `read` as `__libc_read`, and calls it as `__GI___libc_read`.
// `name` starts with two underscores.
std::string_view WithoutCLibraryPrefix(std::string_view name) {
  if (name.ends_with("__") || Contains(name, "::")) return name;
  const bool is_alias = ConsumePrefix(name, "__GI_");
  std::string_view bare = name.substr(std::min(name.find_first_not_of('_'), name.size()));
  if (!name.starts_with("__") || bare.empty()) return name.empty() ? "__GI_" : name;
  if (StartsWithAny(bare, {"libc_start_", "libc_csu_", "libc_early_", "libc_init_", "libc_setup_",
                           "cxa_", "tls_", "errno_", "ctype_", "stack_chk", "assert_"})) {
    return name;
  }
  if (ConsumePrefix(bare, "libc_")) return bare;
  ConsumePrefix(bare, "new_");
  const bool is_public =
      IsAny(bare, {"clone",       "clone3",   "clock_gettime", "clock_nanosleep",
                   "nanosleep",   "sleep",    "poll",          "select",
                   "mmap",        "mmap64",   "munmap",        "mremap",
                   "madvise",     "mprotect", "brk",           "sbrk",
                   "close",       "read",     "write",         "ioctl",
                   "sched_yield", "sem_wait", "sem_post",      "wait4",
                   "getrusage"}) ||
      (bare.starts_with("pthread_") && !ContainsAny(bare, {"_common", "_ex", "_full", "_usercnt"}));
  return is_alias || is_public ? bare : name;
}

Spelling SpellNative(std::string_view name) {
  std::string_view bare = name;
  // A version is in capitals, unlike `@plt`.
  if (const std::size_t at = bare.find('@'); at != kNowhere && at > 0) {
    const std::string_view version = bare.substr(bare.rfind('@') + 1);
    const auto fits = [](char c) { return IsIdentifierCharacter(c) || c == '.'; };
    if (!version.empty() && version[0] >= 'A' && version[0] <= 'Z' && Contains(version, "_") &&
        std::ranges::all_of(version, fits)) {
      bare = bare.substr(0, at);
    }
  }
  if (bare.size() > 5) ConsumeSuffix(bare, ".abi0");
  if (bare.starts_with("__")) bare = WithoutCLibraryPrefix(bare);
  return bare.size() != name.size() ? Spelling(bare) : std::nullopt;
}

std::string Dotted(std::string_view path) {
  std::string dotted(path);
  std::ranges::replace(dotted, '/', '.');
  return dotted;
}

// "(int, java.lang.String[])" for "(I[Ljava/lang/String;)V". Folded stacks have ':' for ';'.
std::string JavaArguments(std::string_view descriptor) {
  constexpr std::string_view kLetters = "ZBCSIJFD";
  constexpr std::array kTypes = {"boolean", "byte", "char",  "short",
                                 "int",     "long", "float", "double"};
  if (!ConsumePrefix(descriptor, "(")) return {};
  std::vector<std::string> arguments;
  std::string brackets;
  while (!descriptor.empty() && descriptor.front() != ')') {
    const char letter = descriptor.front();
    descriptor.remove_prefix(1);
    if (letter == '[') {
      brackets += "[]";
      continue;
    }
    const std::size_t primitive = kLetters.find(letter);
    const std::string type =
        primitive != kNowhere
            ? kTypes.at(primitive)
            : Dotted(TakeUntil(descriptor, Contains(descriptor, ";") ? ';' : ':'));
    arguments.push_back(type + brackets);
    brackets.clear();
  }
  return fmt::format("({})", Join(arguments, ", "));
}

// Agents write `Lpkg/Foo;.run()V`, `Lpkg/Foo;run()V` or `Lpkg/Foo;::run`. Folded stacks have
// `pkg/Foo:.run`, `pkg/Foo:::run` or `pkg/Foo.run`.
Spelling SpellJavaDescriptor(std::string_view name, bool in_full) {
  const auto is_in_type = [](char c) { return IsIdentifierCharacter(c) || c == '/' || c == '$'; };
  std::string_view type(name.begin(), std::ranges::find_if_not(name, is_in_type));
  std::string_view rest = name.substr(type.size());
  if (rest.starts_with(".0x")) {  // A hidden class, such as a lambda's.
    rest.remove_prefix(std::min(rest.find_first_of(";:"), rest.size()));
  }
  const char initial = Basename(type).empty() ? ' ' : Basename(type).front();
  if (rest.starts_with(';') || StartsWithAny(rest, {":.", ":::"})) {
    const bool has_letter = rest.starts_with(';') || (Contains(type, "/") && type[1] >= 'a');
    if (type.empty() || (has_letter && !ConsumePrefix(type, "L") && rest.starts_with(';'))) {
      return std::nullopt;
    }
    rest.remove_prefix(1);
    if (!Contains(type, "/") && rest.find_first_of(".:(") == kNowhere) return std::nullopt;
    if (!ConsumePrefix(rest, "::")) ConsumePrefix(rest, ".");
  } else if (!Contains(type, "/") || type.starts_with('/') || initial < 'A' || initial > 'Z' ||
             !ConsumePrefix(rest, ".") ||
             IsAny(rest, {"py", "js", "ts", "rb", "php", "java", "c", "cc", "cpp", "h", "go"})) {
    return std::nullopt;
  }
  const std::string_view method = rest.substr(0, rest.find('('));
  const auto is_in_method = [](char c) {
    return IsIdentifierCharacter(c) || Contains("$<>", {&c, 1});
  };
  if (method.empty() || !std::ranges::all_of(method, is_in_method)) return std::nullopt;
  return fmt::format("{}.{}{}", Dotted(type), method,
                     in_full ? JavaArguments(rest.substr(method.size())) : "");
}

// The JVM's own map has `int java.util.Map.size()`.
Spelling SpellJavaMethod(std::string_view name, bool in_full) {
  const std::size_t space = name.find(' ');
  const std::size_t open = name.find('(');
  if (!name.ends_with(')') || open == kNowhere || space > open || Contains(name, "::")) {
    return std::nullopt;
  }
  const std::string_view method = name.substr(space + 1, open - std::min(open, space + 1));
  if (!Contains(method, ".") || WithoutSignature(name) != method) return std::nullopt;
  return std::string(in_full ? name.substr(space + 1) : method);
}

// `instance void [Assembly] Space.Type::Run(int32)[OptimizedTier1]`
Spelling SpellDotNet(std::string_view name, bool in_full) {
  const std::size_t colons = name.find("::");
  const std::size_t type = name.rfind("] ", colons);
  if (colons == kNowhere || type == kNowhere || !Contains(name.substr(0, type), " ["))
    return std::nullopt;
  std::string_view method = name.substr(colons + 2);
  if (!IsIdentifierCharacter(name[type + 2]) && name[type + 2] != '<') return std::nullopt;
  if (!Contains(method, "(") || !Contains(method, ")")) return std::nullopt;
  method = method.substr(0, in_full ? method.rfind(')') + 1 : method.find('('));
  return fmt::format("{}.{}", name.substr(type + 2, colons - type - 2), method);
}

// A package's file keeps the package's name, as most are called index.js.
std::string_view ShortScriptPath(std::string_view path) {
  constexpr std::string_view kPackages = "node_modules/";
  if (path.starts_with("node:")) return path;
  const std::size_t packages = path.rfind(kPackages);
  return packages != kNowhere ? path.substr(packages + kPackages.size()) : Basename(path);
}

// `JS:*run /srv/app.js:3:9`, where the kind and the mark after it tell the tier.
Spelling SpellJavaScript(std::string_view name, bool in_full) {
  const std::string_view kind = TakeUntil(name, ':');
  if (name.starts_with(':') || name.empty() ||
      !IsAny(kind, {"JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval"})) {
    return std::nullopt;
  }
  name.remove_prefix(std::min(name.find_first_not_of("*~^+'"), name.size()));
  std::size_t space = std::min({name.find(" /"), name.find(" file:"), name.find(" node:")});
  if (space == kNowhere && WithoutLineSuffix(name) != name) space = name.rfind(' ');
  std::string_view function = TrimRight(name.substr(0, space));
  if (function.empty()) function = IsAny(kind, {"Script", "Eval"}) ? "(script)" : "(anonymous)";
  if (space == kNowhere) return std::string(function);
  std::string_view place = name.substr(space + 1);
  if (in_full) return fmt::format("{} ({})", function, place);
  const std::string_view path = WithoutLineSuffix(place);
  place.remove_prefix(path.size());
  return fmt::format("{} ({}{})", function, ShortScriptPath(path),
                     place.substr(0, place.find(':', 1)));
}

// `py::run:/srv/app.py`, from `python -X perf`.
Spelling SpellPython(std::string_view name, bool in_full) {
  if (!ConsumePrefix(name, "py::")) return std::nullopt;
  const std::string_view function = TakeUntil(name, ':');
  if (!name.ends_with(".py") && !name.starts_with('<')) return std::nullopt;
  return fmt::format("{} ({})", function, in_full ? name : Basename(name));
}

}  // namespace

std::optional<std::string> FamiliarName(const Profile& profile, const Function& function,
                                        bool in_full) {
  const std::string_view name = function.name;
  if (name == "Interpreter") {
    const bool is_generated = profile.modules[function.module].kind == ModuleKind::kJit ||
                              function.origin == ModuleKind::kJit;
    return is_generated ? Spelling("[interpreted Java method]") : std::nullopt;
  }
  // The kernel's own names begin with underscores too.
  if (profile.modules[function.module].kind == ModuleKind::kKernel ||
      function.origin == ModuleKind::kKernel) {
    return std::nullopt;
  }
  // Each of these needs one of the characters, which most names lack.
  const auto has = [name](char c) { return name.find(c) != kNowhere; };
  if (has(':') || has('/') || has(' ') || has(';')) {
    for (const auto spell :
         {SpellJavaScript, SpellPython, SpellJavaDescriptor, SpellJavaMethod, SpellDotNet}) {
      if (Spelling spelled = spell(name, in_full)) return spelled;
    }
  }
  return SpellNative(name);
}

}  // namespace fg
