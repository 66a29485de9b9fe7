#include "analysis/diff/stable_name.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <mutex>
#include <optional>

#include "base/text.h"
#include "model/names.h"
#include "model/names/unnamed_code.h"

namespace fg {
namespace {

/// Replacements applied in order to the whole of a name.
class Rewriter {
 public:
  struct Rule {
    std::string_view hint;  ///< Text that every match holds; most names need no regex run at all.
    const char* pattern;
    const char* replacement;
  };

  Rewriter(std::initializer_list<Rule> rules) : rules_(rules), compiled_(rules.size()) {}

  /// A name that the rules would erase is left alone.
  [[nodiscard]] std::string Apply(std::string_view name) const {
    // Most hints are ruled out by a character that the name lacks, with no search.
    std::array<bool, 256> holds{};
    for (const unsigned char c : name) holds[c] = true;
    std::string text(name);
    bool changed = false;
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      const std::string_view hint = rules_[i].hint;
      const bool may_hold =
          changed || std::ranges::all_of(hint, [&](unsigned char c) { return holds[c]; });
      if (may_hold && Contains(text, hint)) {
        changed |= RE2::GlobalReplace(&text, PatternOf(i), rules_[i].replacement) > 0;
      }
    }
    if (text.empty()) text = name;
    return text;
  }

 private:
  struct Compiled {
    std::once_flag once;
    std::optional<RE2> pattern;
  };

  /// Compiled when first needed, since most rules are for other languages than a profile's.
  const RE2& PatternOf(std::size_t rule) const {
    Compiled& compiled = compiled_[rule];
    std::call_once(compiled.once,
                   [&] { compiled.pattern.emplace(rules_[rule].pattern, RE2::Latin1); });
    return *compiled.pattern;
  }

  std::vector<Rule> rules_;
  mutable std::vector<Compiled> compiled_;
};

/// A template that is given a lambda may have no mangled name, and compilers spell its other
/// arguments differently. So only the function that holds the lambda is kept of them.
std::string WithoutArgumentsBesideLambda(std::string family) {
  if (!Contains(family, "{lambda}") || !Contains(family, "<")) return family;
  static const RE2 kHolder(R"((\w+)(?:\([^()]*\))?(?: const)?::\{lambda\})", RE2::Latin1);
  const std::string bare = StyleName(family, NameStyle::kShort);
  std::string holder;
  if (Contains(bare, "{lambda}") || !RE2::PartialMatch(family, kHolder, &holder)) return family;
  return bare + "<" + holder + "::{lambda}>";
}

/// Removes ":12" from the end of `text`.
std::optional<std::int64_t> TakeLastNumber(std::string_view& text) {
  std::size_t start = text.size();
  while (start > 0 && IsDigit(text[start - 1])) --start;
  if (start < 2 || text[start - 1] != ':' || text[start - 2] == ':') return std::nullopt;
  const std::optional<std::int64_t> number = ParseInteger(text.substr(start));
  if (number) text = text.substr(0, start - 1);
  return number;
}

}  // namespace

std::string StableName(std::string_view name) {
  static const Rewriter kRewriter{
      // FlameGraph's marks for inlined and JIT frames, and async-profiler's for tiers.
      {"_[", R"(_\[[ij01]\]$)", ""},
      // Clones, as GNU's and LLVM's demanglers print them and as they stand in a symbol table.
      {" [clone ", R"( \[clone \.[^\]]*\])", ""},
      {" (.", R"( \((?:\.\w+)+\)$)", ""},
      {"@", R"(@@?[A-Z][A-Z_]*_[0-9A-Z][\w.]*$)", ""},
      {".",
       R"((?:\.(?:isra|constprop|part|cold|lto_priv|llvm|__uniq|specialized|clone|localalias)\.\d+)"
       R"(|\.cold|\.localalias)+$)",
       ""},
      {"[abi:", R"(\[abi:\w+\])", ""},
      // Rust: the legacy hash, and the crate's in the v0 scheme.
      {"::h", R"(::h[0-9a-f]{16}$)", ""},
      {"]::", R"((\w)\[[0-9a-f]{8,16}\]::)", R"(\1::)"},
      // Tiers of V8, and of .NET.
      {":", R"(^(?:JS|LazyCompile|Function|InterpretedFunction):[*~^+]?'?([^:]))", R"(JS:\1)"},
      {")[", R"(\)\[(?:PreJIT|QuickJitted|MinOptJitted|Optimized\w*|Instrumented\w*)\]$)", ")"},
      // The JVM names a lambda's class after its address.
      {"$$Lambda", R"((\$\$Lambda(?:\$\d+)?)[/._](?:0x[0-9a-f]+|\d+))", R"(\1)"},
      {"[perf-", R"(^\[perf-\d+\.map\]$)", "[perf.map]"},
      // mold's own symbols for its stubs, which perf prints.
      {"$plt", R"(\$plt(?:got)?$)", "@plt"},
  };
  // Unnamed functions move with every build, so only their sum can be compared.
  return kRewriter.Apply(WithoutFunctionStart(name));
}

bool IsSplitOff(std::string_view name) {
  return Contains(name, ".part.") || Contains(name, ".cold");
}

std::string NameFamily(std::string_view stable_name) {
  // A lambda's parameters can hold one level of brackets of their own, as a function type does.
  static const Rewriter kLambdas{
      {"{lambda", R"(\{lambda(?:<[^()]*>)?\((?:[^()]|\([^()]*\))*\)#\d+\})", "{lambda}"},
      {"'lambda", R"('lambda\d*'\((?:[^()]|\([^()]*\))*\))", "{lambda}"},
      {"<lambda(", R"(<lambda\((?:[^()]|\([^()]*\))*\)>)", "{lambda}"},
      {"(lambda at ", R"(\(lambda at [^()]*\))", "{lambda}"},
      {"$_", R"((^|[^\w$])\$_\d+\b)", R"(\1{lambda})"},
      {"{unnamed type#", R"(\{unnamed type#\d+\})", "{lambda}"},  // To clang, $_N as well.
      {"{closure", R"(\{\{closure\}\}|\{closure#\d+\})", "{lambda}"},
      {".func", R"(\.func\d+(?:\.\d+)*)", ".func"},
      {"$", R"((\$\$Lambda|\blambda\$\w+)\$\d+)", R"(\1)"},
  };
  static const Rewriter kSpellings{
      {"{anonymous}", R"(\{anonymous\})", "(anonymous namespace)"},
      {"::__", R"(\bstd::(?:__cxx11|__1|__ndk1)::)", "std::"},
      {"> >", R"(> )", ">"},
      {"_omp_fn.", R"(\._omp_fn\.\d+)", "._omp_fn"},
      {":", R"(([^:]):\d+(?::\d+)?(\)?)$)", R"(\1\2)"},
      // A script's folder, as in "JS:fib /srv/v2/app.js" and "work (/srv/v2/app.py)".
      {"/", R"(( \(?)[^ ()]*/([^ /()]+\)?)$)", R"(\1\2)"},
  };
  // The C library defines `__GI___libc_malloc` and exports it as `malloc`. perf script prints the
  // first where it has debug information, and we the second.
  static const Rewriter kAliases{
      {"_",
       R"(^(?:__GI_|__|_IO_)_*(?:(?:libc|IO|new|old)_+)*([a-zA-Z]\w*?)(?:_impl|_internal|_2_\d\w*)?$)",
       R"(\1)"},
      {"64",
       R"(^(p(?:read|write)v?|f?open(?:at)?|lseek|[fl]?stat(?:at)?|mmap|fcntl|readdir)64((?:_nocancel)?)$)",
       R"(\1\2)"},
      {"cfree", "^cfree$", "free"},
      {"memmove_", "^memmove_", "memcpy_"},
  };
  return WithoutArgumentsBesideLambda(
      kSpellings.Apply(WithoutSignature(kLambdas.Apply(kAliases.Apply(stable_name)))));
}

std::optional<NamedPosition> PositionInName(std::string_view name) {
  ConsumeSuffix(name, ")");
  const std::optional<std::int64_t> last = TakeLastNumber(name);
  if (!last) return std::nullopt;
  const std::optional<std::int64_t> line = TakeLastNumber(name);
  return NamedPosition{.stem = name, .line = line.value_or(*last), .column = line ? *last : 0};
}

bool HasUnnumberedLambda(std::string_view name) {
  return Contains(name, "<lambda(") || Contains(name, "{lambda}");
}

bool IsNumberedFamily(std::string_view family) {
  return Contains(family, "{lambda}") || Contains(family, "lambda$") ||
         Contains(family, "$$Lambda") || family.ends_with(".func") || family.ends_with("._omp_fn");
}

std::string MaskAddresses(std::string_view name) {
  static const Rewriter kRewriter{{"0x", R"(0x[0-9a-fA-F]+)", "0x..."}};
  return kRewriter.Apply(name);
}

}  // namespace fg
