#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <exception>
#include <optional>
#include <utility>

#include "model/names.h"

namespace fg {
namespace {

// libiberty keeps its parse tree on the stack. Its own guard refuses C++ symbols over 1 KB, which
// templates reach in ordinary programs, so this larger bound takes its place.
constexpr std::size_t kLongestSymbol = 8192;
// Back references let a short symbol stand for a name of exponential length.
constexpr std::size_t kLongestName = std::size_t{256} * 1024;

constexpr std::string_view kHashMark = "::h";
constexpr std::size_t kHashDigits = 16;

class NameTooLong : public std::exception {};

void Collect(const char* piece, std::size_t size, void* opaque) {
  auto& name = *static_cast<std::string*>(opaque);
  if (name.size() + size > kLongestName)
    throw NameTooLong();  // libiberty has no other way to stop.
  name.append(piece, size);
}

using Demangler = int (*)(const char*, int, demangle_callbackref, void*);

std::optional<std::string> Run(Demangler demangler, std::string_view symbol, int options) {
  std::string name;
  try {
    if (demangler(std::string(symbol).c_str(), options, Collect, &name) == 0) return std::nullopt;
  } catch (const NameTooLong&) {
    return std::nullopt;
  }
  if (name.empty()) return std::nullopt;
  return name;
}

bool HasManglingPrefix(std::string_view symbol) {
  if (symbol.starts_with("__")) symbol.remove_prefix(1);  // Mach-O adds an underscore.
  return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

std::optional<std::string> DemangleSymbol(std::string_view symbol) {
  if (symbol.size() > kLongestSymbol) return std::nullopt;
  if (symbol.starts_with("__")) symbol.remove_prefix(1);
  // Rust goes first, because its legacy scheme is also valid C++.
  if (symbol.starts_with("_R") || symbol.find("17h") != std::string_view::npos) {
    if (auto name = Run(rust_demangle_callback, symbol.substr(0, symbol.find(".llvm.")), 0))
      return name;
  }
  return Run(cplus_demangle_v3_callback, symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}

bool EndsWithRustHash(std::string_view name) {
  if (name.size() <= kHashMark.size() + kHashDigits) return false;
  const std::string_view tail = name.substr(name.size() - kHashDigits - kHashMark.size());
  return tail.starts_with(kHashMark) &&
         tail.find_first_not_of("0123456789abcdef", kHashMark.size()) == std::string_view::npos;
}

bool IsHalfDemangledRust(std::string_view name) {
  if (EndsWithRustHash(name)) return true;
  return name.find('$') != std::string_view::npos && (name.find("$LT$") != std::string_view::npos ||
                                                      name.find("$u7b$") != std::string_view::npos);
}

/// The character that `$code$` stands for in a legacy Rust symbol.
std::optional<char> RustEscape(std::string_view code) {
  static constexpr std::array<std::pair<std::string_view, char>, 8> kNamed{{
      {"LT", '<'},
      {"GT", '>'},
      {"LP", '('},
      {"RP", ')'},
      {"RF", '&'},
      {"BP", '*'},
      {"SP", '@'},
      {"C", ','},
  }};
  for (const auto& [name, character] : kNamed) {
    if (code == name) return character;
  }
  if (code.size() != 3 || code.front() != 'u') return std::nullopt;
  unsigned value = 0;
  const char* end = code.data() + code.size();
  if (std::from_chars(code.data() + 1, end, value, 16).ptr != end) return std::nullopt;
  if (value < ' ' || value > '~') return std::nullopt;
  return static_cast<char>(value);
}

std::string FinishRust(std::string_view name) {
  if (EndsWithRustHash(name)) name.remove_suffix(kHashMark.size() + kHashDigits);
  std::string out;
  while (!name.empty()) {
    // An underscore keeps a path component from starting with an escape.
    if (name.starts_with("_$") && (out.empty() || out.ends_with("::"))) name.remove_prefix(1);
    const std::size_t close = name.front() == '$' ? name.find('$', 1) : std::string_view::npos;
    const auto escaped =
        close == std::string_view::npos ? std::nullopt : RustEscape(name.substr(1, close - 1));
    if (escaped) {
      out += *escaped;
      name.remove_prefix(close + 1);
    } else if (name.starts_with("..")) {
      out += "::";
      name.remove_prefix(2);
    } else {
      out += name.front();
      name.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace

bool MayBeMangled(std::string_view symbol) {
  return HasManglingPrefix(symbol) || IsHalfDemangledRust(symbol);
}

std::string Demangle(std::string_view symbol) {
  if (HasManglingPrefix(symbol) && symbol.find('\0') == std::string_view::npos) {
    const std::size_t suffix = std::min(symbol.find('@'), symbol.size());
    if (auto name = DemangleSymbol(symbol.substr(0, suffix))) {
      return std::move(name->append(symbol.substr(suffix)));
    }
    return std::string(symbol);
  }
  return IsHalfDemangledRust(symbol) ? FinishRust(symbol) : std::string(symbol);
}

}  // namespace fg
