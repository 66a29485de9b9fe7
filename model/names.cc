#include "model/names.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "model/names/syntax.h"

namespace fg {
namespace {

using Kind = NamePart::Kind;
constexpr std::size_t kNotFound = std::string_view::npos;
constexpr std::string_view kEllipsis = "…";

/// Copies `text` without the `open` brackets that directly follow an identifier or a quote.
void AppendWithoutBrackets(std::string_view text, char open, std::string& out) {
  for (std::size_t i = 0; i < text.size();) {
    if (text[i] == open && i > 0 && (IsIdentifierCharacter(text[i - 1]) || text[i - 1] == '\'')) {
      i = SkipBrackets(text, i);
    } else {
      out += text[i++];
    }
  }
}

void AppendPart(const NamePart& part, NameStyle style, std::string& out) {
  if (part.kind == Kind::kReturnType || part.kind == Kind::kArguments) return;
  if (style != NameStyle::kShort) {
    out += part.text;
  } else if (part.kind == Kind::kLambda) {
    AppendWithoutBrackets(part.text, '(', out);
  } else if (part.kind == Kind::kImpl || part.text.starts_with("operator ")) {
    AppendWithoutBrackets(part.text, '<', out);
  } else if (part.kind != Kind::kTemplate && part.kind != Kind::kTag &&
             part.kind != Kind::kVersion) {
    out += part.text;
  }
}

/// Empty for a name that is not written as C++ or Rust.
std::string StyleParts(std::string_view name, NameStyle style) {
  std::string styled;
  for (const NamePart& part : SplitName(name)) AppendPart(part, style, styled);
  return styled;
}

/// `void`, `int[]`, `java.lang.String`, or a class in no package.
bool IsJavaType(std::string_view type) {
  static constexpr auto kPrimitives = std::to_array<std::string_view>(
      {"void", "boolean", "byte", "char", "short", "int", "long", "float", "double"});
  while (ConsumeSuffix(type, "[]")) {
  }
  const auto may_be_in_class = [](char c) { return IsIdentifierCharacter(c) || c == '.'; };
  if (type.empty() || !std::ranges::all_of(type, may_be_in_class)) return false;
  return Contains(type, ".") || (type.front() >= 'A' && type.front() <= 'Z') ||
         std::ranges::find(kPrimitives, type) != kPrimitives.end();
}

/// The class and method in `Ljava/util/Map;.get(I)V`, `java.util.Map.get(int)` and the JDK's own
/// `int java.util.Map.size()`; other names whole.
std::string_view WithoutJavaSignature(std::string_view name) {
  const std::size_t open = name.find('(');
  if (open == kNotFound || open == 0) return name;
  std::string_view method = name.substr(0, open);
  if (!IsIdentifierCharacter(method.back()) && method.back() != '>') return name;
  if (const std::size_t space = method.find(' ');
      space != kNotFound && IsJavaType(method.substr(0, space))) {
    method.remove_prefix(space + 1);
  }
  const bool is_java = method.find_first_of(".;") != kNotFound &&
                       method.find_first_of(" [") == kNotFound && name.find(':', open) == kNotFound;
  return is_java ? method : name;
}

/// A name of another language without the place that follows it, as in `work (app.py:12)`,
/// `JS:*work /srv/app.js:3` and `py::work:/srv/app.py`.
std::string_view WithoutLocation(std::string_view name) {
  std::size_t end = name.size();
  if (name.find(' ') == kNotFound && name.find(':') == kNotFound) return WithoutJavaSignature(name);
  for (const std::string_view mark : {" (", " /", ":/", " node:", " file:"}) {
    if (const std::size_t at = name.find(mark); at != 0) end = std::min(end, at);
  }
  return WithoutJavaSignature(name.substr(0, end));
}

/// Whether what follows a dot only tells copies of one function apart, as in `.isra.0`.
bool IsCopySuffix(std::string_view text) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"isra", "constprop", "part", "cold", "llvm", "lto_priv", "localalias", "abi0"});
  if (text.empty() || (text.front() >= '0' && text.front() <= '9')) return true;
  return std::ranges::any_of(kWords, [text](std::string_view word) {
    return text.front() == word.front() && text.starts_with(word) &&
           (text.size() == word.size() || text[word.size()] == '.');
  });
}

/// Tells where each scope of a name of another language starts, and last the function's own name.
template <typename Found>
void FindForeignComponents(std::string_view name, Found found) {
  found(0);
  for (std::size_t i = 0; i + 1 < name.size();) {
    const char c = name[i];
    if (IsIdentifierCharacter(c)) {
      ++i;
      continue;
    }
    if (c == '(' || c == '[' || c == '<') {
      i = SkipBrackets(name, i);
      continue;
    }
    ++i;
    const bool separates =
        c == '/' || c == '\\' || c == '`' || (c == ':' && name[i] != ':') || c == '.';
    if (separates && !IsCopySuffix(name.substr(i, 16))) found(i);
  }
}

/// The parts that name a scope or the function, outermost first.
std::vector<std::string_view> ScopeComponents(const std::vector<NamePart>& parts) {
  std::vector<std::string_view> components;
  for (const NamePart& part : parts) {
    if (part.kind == Kind::kWord || part.kind == Kind::kLambda || part.kind == Kind::kImpl) {
      components.push_back(part.text);
    }
  }
  return components;
}

std::vector<std::size_t> ComponentStarts(std::string_view name) {
  std::vector<std::size_t> starts;
  for (const std::string_view component : ScopeComponents(SplitName(name))) {
    starts.push_back(static_cast<std::size_t>(component.data() - name.data()));
  }
  if (starts.empty()) FindForeignComponents(name, [&](std::size_t at) { starts.push_back(at); });
  return starts;
}

bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

/// The bytes that the first `characters` code points of `text` take.
std::size_t PrefixBytes(std::string_view text, std::size_t characters) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (StartsCharacter(text[i]) && characters-- == 0) return i;
  }
  return text.size();
}

bool Fits(std::string_view text, std::size_t characters) {
  return text.size() <= characters || PrefixBytes(text, characters) == text.size();
}

/// Every lambda is called `operator()`, so its scope says more than its own name does.
std::string_view WithoutLambdaCall(std::string_view name) {
  constexpr std::string_view kCall = "::operator()";
  if (!name.ends_with(kCall)) return name;
  const std::string_view scope = name.substr(0, name.size() - kCall.size());
  return scope.ends_with('}') || scope.ends_with('\'') ? scope : name;
}

std::string DropScopes(std::string_view name, std::size_t characters) {
  const std::vector<std::size_t> starts = ComponentStarts(name);
  for (const std::size_t start : starts) {
    if (start > 0 && Fits(name.substr(start), characters - 1)) {
      return std::string(kEllipsis).append(name.substr(start));
    }
  }
  const std::string_view own = name.substr(starts.back());
  if (Fits(own, characters)) return std::string(own);
  return std::string(own.substr(0, PrefixBytes(own, characters - 1))).append(kEllipsis);
}

}  // namespace

std::string StyleName(std::string_view name, NameStyle style) {
  const auto has = [name](char c) { return name.find(c) != kNotFound; };
  const bool may_change = style == NameStyle::kShort ? has('(') || has('<') || has('[') || has('@')
                                                     : style == NameStyle::kNoArguments && has('(');
  if (!may_change) return std::string(name);

  std::string styled = StyleParts(name, style);
  if (styled.empty()) styled = style == NameStyle::kShort ? WithoutJavaSignature(name) : name;
  return styled;
}

std::string WithoutSignature(std::string_view name) {
  if (!Contains(name, "(")) return std::string(name);
  std::string bare = StyleParts(name, NameStyle::kNoArguments);
  if (bare.empty()) bare = WithoutJavaSignature(name);
  return bare;
}

std::string_view OwnName(std::string_view name) {
  const std::vector<std::string_view> components = ScopeComponents(SplitName(name));
  if (!components.empty()) return components.back();
  const std::string_view bare = WithoutLocation(name);
  std::size_t last = 0;
  FindForeignComponents(bare, [&](std::size_t at) { last = at; });
  return bare.substr(last);
}

std::string FitLabel(std::string_view name, std::size_t max_characters) {
  if (Fits(name, max_characters)) return std::string(name);
  if (max_characters == 0) return {};
  std::string styled = StyleName(name, NameStyle::kNoArguments);
  if (Fits(styled, max_characters)) return styled;
  styled = StyleName(styled, NameStyle::kShort);
  if (Fits(styled, max_characters)) return styled;

  const std::string_view bare = WithoutLambdaCall(
      SplitName(styled).empty() || styled.ends_with(')') ? WithoutLocation(styled) : styled);
  if (Fits(bare, max_characters - 1)) return std::string(bare).append(kEllipsis);
  return Fits(bare, max_characters) ? std::string(bare) : DropScopes(bare, max_characters);
}

}  // namespace fg
