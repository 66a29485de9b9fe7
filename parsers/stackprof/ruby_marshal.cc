// The format is described in doc/marshal.rdoc in Ruby's source.
#include "parsers/stackprof/ruby_marshal.h"

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "parsers/common/word_reader.h"

namespace fg {
namespace {

class RubyMarshalReader {
 public:
  explicit RubyMarshalReader(Input& input)
      : name_(input.name()), bytes_(input.ReadAll()), words_(bytes_, /*big_endian=*/false) {}

  void Run(const JsonScope& root) {
    Take(kRubyMarshalMagic.size());
    Read(&root, {}, 0);
  }

 private:
  /// A profile nests five deep, and the rest is for its metadata.
  static constexpr int kMostDepth = 100;

  /// Text, a whole number, or neither.
  struct Scalar {
    std::optional<std::string_view> text;
    std::optional<std::int64_t> number;

    std::string Spelled() const {
      return number ? std::to_string(*number) : std::string(text.value_or(""));
    }
  };

  ParseError ErrorHere(std::string_view problem) const {
    return {name_, {.byte = bytes_.size() - words_.rest().size()}, problem};
  }

  std::string_view Take(std::uint64_t size) {
    const std::string_view bytes = words_.Bytes(size);
    if (words_.overran()) throw ErrorHere("the dump stops before its end; the file was cut");
    return bytes;
  }

  std::int64_t Long() {
    const std::int64_t first =
        std::int64_t{static_cast<unsigned char>(Take(1).front()) ^ 128} - 128;
    if (first > 4 || first < -4) return first > 0 ? first - 5 : first + 5;
    const auto size = static_cast<std::size_t>(first < 0 ? -first : first);
    const auto value = static_cast<std::int64_t>(WordReader(Take(size), false).Word(size));
    return first < 0 ? value - (std::int64_t{1} << 8 * size) : value;
  }

  std::size_t Count() {
    const std::int64_t count = Long();
    if (count < 0) throw ErrorHere("the dump is damaged: a length is negative");
    return static_cast<std::size_t>(count);
  }

  Scalar Bignum() {
    const bool is_negative = Take(1) == "-";
    const std::string_view digits = Take(2 * Count());
    if (digits.size() > sizeof(std::uint64_t)) return {};
    const std::uint64_t size = WordReader(digits, false).Word(digits.size());
    return {.number = static_cast<std::int64_t>(is_negative ? 0 - size : size)};
  }

  Scalar Linked(const std::vector<Scalar>& table) {
    const std::size_t index = Count();
    if (index >= table.size()) throw ErrorHere("the dump is damaged: a link leads nowhere");
    return table[index];
  }

  void PassOver(std::size_t values, int depth) {
    for (; values > 0; --values) Read(nullptr, {}, depth + 1);
  }

  void ReadMembers(const JsonScope* scope, std::string_view own_key, bool is_hash, int depth) {
    objects_.emplace_back();
    if (scope != nullptr && scope->on_open) scope->on_open(own_key);
    for (std::size_t left = Count(); left > 0; --left) {
      const std::string key = is_hash ? Read(nullptr, {}, depth + 1).Spelled() : "";
      const Scalar value = Read(scope != nullptr ? ChildOf(*scope, key) : nullptr, key, depth + 1);
      if (scope != nullptr && scope->on_value && (value.text || value.number)) {
        scope->on_value(key, value.Spelled());
      }
    }
    if (scope != nullptr && scope->on_close) scope->on_close();
  }

  static const JsonScope* ChildOf(const JsonScope& scope, std::string_view key) {
    for (const auto& [name, child] : scope.children) {
      if (name == key || name == JsonScope::kAny) return child;
    }
    return nullptr;
  }

  /// `scope` hears of the value if it is a hash or an array.
  Scalar Read(const JsonScope* scope, std::string_view key, int depth) {
    if (depth > kMostDepth) throw ErrorHere(fmt::format("the dump nests over {} deep", kMostDepth));
    switch (const char type = Take(1).front()) {
      case '0':
      case 'T':
      case 'F':
        return {};
      case 'i':
        return {.number = Long()};
      case 'l':
        return objects_.emplace_back(Bignum());
      case ':':
        return symbols_.emplace_back(Scalar{.text = Take(Count())});
      case ';':
        return Linked(symbols_);
      case '@':
        return Linked(objects_);
      case '"':
      case 'f':
      case 'c':  // A class.
      case 'm':  // A module.
        return objects_.emplace_back(Scalar{.text = Take(Count())});
      case '/':  // A regular expression and its flags.
        Take(Count() + 1);
        return objects_.emplace_back();
      case 'I': {  // A value and its instance variables, such as a string's encoding.
        // An object that dumps itself, as a Time does, gets its number after those.
        const bool is_numbered_last = words_.rest().starts_with('u');
        const Scalar value = Read(scope, key, depth + 1);
        if (is_numbered_last) objects_.pop_back();
        PassOver(2 * Count(), depth);
        return is_numbered_last ? objects_.emplace_back() : value;
      }
      case '[':
      case '{':
      case '}':  // A hash and its default.
        ReadMembers(scope, key, type != '[', depth);
        PassOver(type == '}' ? 1 : 0, depth);
        return {};
      case 'C':  // The name of a subclass, or of a module that extends it, and a value.
      case 'e':
        PassOver(1, depth);
        return Read(scope, key, depth + 1);
      case 'o':  // An object or struct: its class and its fields.
      case 'S':
        objects_.emplace_back();
        PassOver(1, depth);
        PassOver(2 * Count(), depth);
        return {};
      case 'U':  // A class and the value that stands for its object.
        objects_.emplace_back();
        PassOver(2, depth);
        return {};
      case 'u':  // A class and the bytes that stand for its object.
        PassOver(1, depth);
        Take(Count());
        return objects_.emplace_back();
      default:
        throw ErrorHere(
            "the dump has a value of an unknown type; try: stackprof --json FILE > profile.json");
    }
  }

  std::string name_;
  std::string bytes_;
  WordReader words_;
  std::vector<Scalar> symbols_;
  std::vector<Scalar> objects_;
};

}  // namespace

void ReadRubyMarshal(Input& input, const JsonScope& root) { RubyMarshalReader(input).Run(root); }

}  // namespace fg
