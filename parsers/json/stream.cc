#include "parsers/json/stream.h"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <cmath>
#include <cstring>

#include "base/limits.h"
#include "base/text.h"
#include "parsers/json/plain_values.h"

namespace fg {
namespace {

// Tracers write a comma after every event, and Python writes NaN.
constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag |
                            rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNanAndInfFlag;

/// Digits with a point or without, if they are so few that one division gives the nearest double.
std::optional<double> ParseShortNumber(std::string_view text) {
  constexpr std::size_t kMostDigits = 15;
  if (text.empty() || text.size() > kMostDigits || !IsDigit(text.front())) return std::nullopt;
  std::int64_t digits = 0;
  std::int64_t scale = 0;  // Zero before the point.
  for (const char c : text) {
    if (IsDigit(c)) {
      digits = digits * 10 + (c - '0');
      scale *= 10;
    } else if (c == '.' && scale == 0) {
      scale = 1;
    } else {
      return std::nullopt;
    }
  }
  return static_cast<double>(digits) / static_cast<double>(scale == 0 ? 1 : scale);
}

class OutlineHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, OutlineHandler> {
 public:
  explicit OutlineHandler(std::set<std::string, std::less<>>& paths) : paths_(paths) {}

  bool Key(const char* text, rapidjson::SizeType size, bool) {
    constexpr std::size_t kLevels = 3;
    constexpr std::size_t kLongestKey = 32;
    if (keys_.size() > kLevels) return true;
    keys_.back() = std::string_view(text, size).substr(0, kLongestKey);
    paths_.insert(Join(keys_, "/"));
    return true;
  }
  bool StartObject() { return StartArray(); }
  bool EndObject(rapidjson::SizeType count) { return EndArray(count); }
  bool StartArray() {
    keys_.emplace_back();
    return true;
  }
  bool EndArray(rapidjson::SizeType) {
    keys_.pop_back();
    return true;
  }

 private:
  std::set<std::string, std::less<>>& paths_;
  std::vector<std::string> keys_;
};

}  // namespace

/// An Input as RapidJSON's Stream concept.
class JsonStream::Bytes {
 public:
  using Ch = char;

  explicit Bytes(Input& input) : input_(input) { Refill(); }

  /// For the handler to count in. RapidJSON holds a whole token, so this must keep rising.
  std::uint64_t& tokens() { return tokens_; }

  char Peek() const { return *next_; }
  char Take() {
    const char c = *next_;
    if (++next_ >= end_) [[unlikely]] {
      Refill();
    }
    return c;
  }
  std::size_t Tell() const { return input_.offset() - (end_ - next_); }
  bool at_end() const { return next_ == end_; }

  /// The rest of the block, padded for the scanners of plain values.
  const char* next() const { return next_; }
  void SkipTo(const char* next) { next_ = next; }

  // Only parsing in place would write.
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  std::size_t PutEnd(char*) { return 0; }

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{64} << 10;

  [[gnu::noinline]] void Refill() {
    if (std::exchange(tokens_seen_, tokens_) != tokens_) last_token_at_ = input_.offset();
    if (input_.offset() - last_token_at_ > kMaxRecordBytes) {
      throw ParseError(
          input_.name(), {.byte = last_token_at_},
          fmt::format("a value is longer than the limit of {} MiB", kMaxRecordBytes >> 20));
    }
    const std::size_t size = input_.Read({buffer_.data(), kBlockBytes});
    std::memset(&buffer_[size], 0, plain_json::kPadding);
    next_ = buffer_.data();
    end_ = next_ + size;
  }

  Input& input_;
  std::uint64_t tokens_ = 0;
  std::uint64_t tokens_seen_ = 0;
  std::uint64_t last_token_at_ = 0;
  std::vector<char> buffer_ = std::vector<char>(kBlockBytes + plain_json::kPadding);
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

/// Routes RapidJSON's tokens to the scopes.
///
/// RapidJSON moves a byte at a time. So after each value that it finds, the plain ones that follow
/// are taken from under it: it sees `[1]` of `[1,2,3]`, and `{"a":1}` of `{"a":1,"b":"c"}`.
class JsonStream::Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(const JsonStream& stream, const JsonScope& root)
      : stream_(stream), bytes_(*stream.bytes_), root_(root) {}

  std::size_t depth() const { return open_.size(); }

  bool Null() { return Word("null"); }
  bool Bool(bool value) { return Word(value ? "true" : "false"); }
  bool Key(const char* text, rapidjson::SizeType size, bool) {
    if (open_.back().scope == &unheard_) return Done();
    if (key_buffer_.size() < size) key_buffer_.resize(size);
    key_ = {static_cast<char*>(std::memcpy(key_buffer_.data(), text, size)), size};
    return true;
  }
  bool String(const char* text, rapidjson::SizeType size, bool) {
    if (open_.empty()) return Done();
    const auto [scope, is_object] = open_.back();
    if (scope->on_value) scope->on_value(key_, {text, size});
    if (is_object) {
      TakeMembers(*scope);
    } else if (scope->on_naturals) {
      TakeNaturals(*scope);
    } else {
      TakeElements(*scope);
    }
    return Done();
  }
  bool StartObject() { return Start(/*is_object=*/true); }
  bool StartArray() { return Start(/*is_object=*/false); }
  bool EndObject(rapidjson::SizeType count) { return EndArray(count); }
  bool EndArray(rapidjson::SizeType) {
    const JsonScope* scope = open_.back().scope;
    open_.pop_back();
    if (scope->on_close) scope->on_close();
    return Done();
  }

 private:
  struct Open {
    const JsonScope* scope;
    bool is_object;
  };

  /// To pass over one in an array would move those after it to the wrong places.
  bool Word(std::string_view word) {
    if (open_.empty() || open_.back().is_object) return Done();
    return String(word.data(), static_cast<rapidjson::SizeType>(word.size()), false);
  }

  bool Start(bool is_object) {
    if (open_.size() == kMaxNesting) {
      throw stream_.ErrorHere(fmt::format("JSON nests deeper than the limit of {}", kMaxNesting));
    }
    const JsonScope* scope = open_.empty() ? &root_ : Child();
    open_.push_back({scope, is_object});
    if (scope->on_open) scope->on_open(key_);
    return Done();
  }

  const JsonScope* Child() const {
    for (const auto& [key, scope] : open_.back().scope->children) {
      if (key == key_ || key == JsonScope::kAny) return scope;
    }
    return &unheard_;
  }

  void TakeMembers(const JsonScope& scope) {
    for (std::string_view key, text;;) {
      const char* at = plain_json::ScanMark(bytes_.next(), ',');
      if (at != nullptr) at = plain_json::ScanString(at, key);
      if (at != nullptr) at = plain_json::ScanMark(at, ':');
      if (at != nullptr) at = plain_json::ScanValue(at, text);
      if (at == nullptr) return;
      bytes_.SkipTo(at);
      if (scope.on_value) scope.on_value(key, text);
    }
  }

  void TakeElements(const JsonScope& scope) {
    for (std::string_view text;;) {
      const char* at = plain_json::ScanMark(bytes_.next(), ',');
      if (at != nullptr) at = plain_json::ScanValue(at, text);
      if (at == nullptr) return;
      bytes_.SkipTo(at);
      if (scope.on_value) scope.on_value({}, text);
    }
  }

  void TakeNaturals(const JsonScope& scope) {
    naturals_.clear();
    const char* taken = bytes_.next();
    for (std::int64_t value = 0;; naturals_.push_back(value)) {
      const char* at = plain_json::ScanMark(taken, ',');
      if (at != nullptr) at = plain_json::ScanNatural(at, value);
      if (at == nullptr) break;
      taken = at;
    }
    bytes_.SkipTo(taken);
    scope.on_naturals(naturals_);
  }

  bool Done() {
    key_ = {};
    ++bytes_.tokens();
    return true;
  }

  const JsonStream& stream_;
  Bytes& bytes_;
  const JsonScope& root_;
  const JsonScope unheard_;
  std::vector<Open> open_;
  std::string key_buffer_;
  std::string_view key_;
  std::vector<std::int64_t> naturals_;
};

JsonStream::JsonStream(Input& input) : input_(input), bytes_(std::make_unique<Bytes>(input)) {}
JsonStream::~JsonStream() = default;

void JsonStream::Read(const JsonScope& root) {
  if (ReadUnfinished(root) > 0) {
    throw ErrorHere("the JSON stops before its end; the file was cut, or is still being written");
  }
}

std::size_t JsonStream::ReadUnfinished(const JsonScope& root) {
  Handler handler(*this, root);
  Bytes& bytes = *bytes_;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(bytes, handler);
  if (bytes.at_end() && (result || handler.depth() > 0)) return handler.depth();
  throw ErrorHere(fmt::format("bad JSON: {}", result ? "there is a zero byte"
                                                     : rapidjson::GetParseError_En(result.Code())));
}

ParseError JsonStream::ErrorHere(std::string_view problem) const {
  return {input_.name(), {.byte = bytes_->Tell()}, problem};
}

std::int64_t JsonStream::Integer(std::string_view text, std::string_view what) const {
  if (const auto value = ParseInteger(text)) return *value;
  // Some writers give every number a point.
  const std::optional<double> number = ParseDouble(text);
  if (number && std::abs(*number) < 0x1p53 && *number == std::trunc(*number)) {
    return static_cast<std::int64_t>(*number);
  }
  throw ErrorHere(fmt::format("{} must be a whole number, not {}", what, Excerpt(text)));
}

double JsonStream::Number(std::string_view text, std::string_view what) const {
  if (const auto value = ParseShortNumber(text)) return *value;
  if (const auto value = ParseDouble(text)) return *value;
  throw ErrorHere(fmt::format("{} must be a number, not {}", what, Excerpt(text)));
}

JsonOutline::JsonOutline(std::string_view head) {
  head = TrimLeft(head);
  if (!head.starts_with('{') && !head.starts_with('[')) return;
  rapidjson::MemoryStream bytes(head.data(), head.size());
  OutlineHandler handler(paths_);
  rapidjson::Reader().Parse<kFlags>(bytes, handler);  // The head is cut, so this fails in the end.
}

}  // namespace fg
