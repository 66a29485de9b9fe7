// The headers in base/.
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <type_traits>

#include "base/byte_source.h"
#include "base/checked.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/input.h"
#include "base/limits.h"
#include "base/line_reader.h"
#include "base/output.h"
#include "base/pattern.h"
#include "base/text.h"
#include "check.h"

namespace released {
namespace {

// A limit may be raised, but input that was within it must stay so.
static_assert(fg::kMaxLineBytes >= 16 << 20 && fg::kMaxRecordBytes >= 64 << 20);
static_assert(fg::kMaxStackDepth >= 100'000 && fg::kMaxNesting >= 250'000);
static_assert(fg::kMaxMetrics >= 4096 && fg::kMaxWholeInputBytes >= 1 << 30);
static_assert(fg::kMaxCompressionLayers >= 3);
static_assert(fg::kFreeExpansionBytes >= 256 << 20 && fg::kMaxExpansion >= 2000);

class EndlessSource final : public fg::ByteSource {
 public:
  std::size_t ReadSome(std::span<char> out) override {
    out[0] = 'x';
    return 1;
  }
};

void CheckSources() {
  std::array<char, 8> bytes{};
  fg::MemorySource memory("abc");
  CHECK(memory.ReadSome(bytes) == 3 && bytes[2] == 'c' && memory.ReadSome(bytes) == 0);

  fg::PeekableSource source(std::make_unique<EndlessSource>());
  CHECK(source.Peek(3) == "xxx");
  fg::PeekableSource finite(std::make_unique<fg::MemorySource>("abc"));
  CHECK(finite.Peek(9) == "abc");
  finite.Drop(1);
  CHECK(finite.ReadSome(bytes) > 0 && bytes[0] == 'b');
}

void CheckArithmetic() {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  CHECK(fg::CheckedAdd(2, 3) == 5 && fg::CheckedSubtract(2, 3) == -1);
  CHECK(fg::CheckedMultiply(2, 3) == 6 && fg::ScaleByPowerOfTen(2, 3) == 2000);
  std::int64_t sum = 1;
  fg::Accumulate(sum, 2);
  CHECK(sum == 3);
  CHECK_THROWS(fg::Error, fg::ThrowOverflow());
  CHECK_THROWS(fg::Error, fg::CheckedAdd(kMost, 1));
  CHECK_THROWS(fg::Error, fg::CheckedSubtract(kMost, -1));
  CHECK_THROWS(fg::Error, fg::CheckedMultiply(kMost, 2));
}

void CheckErrors() {
  static_assert(std::is_convertible_v<fg::Error*, std::runtime_error*>);
  static_assert(std::is_convertible_v<fg::UsageError*, fg::Error*>);
  static_assert(std::is_convertible_v<fg::ParseError*, fg::Error*>);
  CHECK(std::string(fg::Error("bad").what()) == "bad");
  CHECK(std::string(fg::UsageError(std::string("bad")).what()) == "bad");
  const std::string message = fg::ParseError("a.txt", {.line = 12}, "bad").what();
  CHECK(fg::Contains(message, "a.txt") && fg::Contains(message, "12"));
  const fg::UsageError choice = fg::UnknownChoice("colour", "gren", {"red", "green"});
  CHECK(fg::Contains(choice.what(), "green"));
  CHECK(fg::Contains(fg::Excerpt("text"), "text"));
  CHECK(fg::Excerpt(std::string(5000, 'x')).size() < 500);
  try {
    errno = ENOENT;
    fg::ThrowSystemError("open");
  } catch (const fg::Error& error) {
    CHECK(error.what() == "open: " + std::string(std::strerror(ENOENT)));
  }
}

void CheckEscaping() {
  CHECK(fg::ValidUtf8("a\xff") == "a\uFFFD");
  CHECK(fg::Printable("a\x1b") == "a\\x1b");
  CHECK(fg::CountCharacters("aé") == 2 && fg::TruncateUtf8("aé", 2) == "a");
  std::string text = "a";
  fg::AppendUtf8(U'é', text);
  CHECK(text == "aé");
}

void CheckInput() {
  fg::Input input = fg::Input::FromBytes("abcdef", "memory");
  CHECK(input.name() == "memory" && input.path().empty() && input.seekable_descriptor() == -1);
  CHECK(input.Peek(2) == "ab" && input.offset() == 0);
  std::array<char, 2> two{};
  CHECK(input.Read(two) == 2 && two[1] == 'b' && input.offset() == 2);
  CHECK(input.ReadAll() == "cdef");

  std::ofstream("input.txt") << "text";
  std::uint64_t told = 0;
  const fg::ProgressHandler handler = [&](std::uint64_t, std::uint64_t size) { told = size; };
  fg::Input file = fg::Input::Open("input.txt", handler);
  CHECK(file.name() == "input.txt" && file.path() == "input.txt");
  CHECK(pread(file.seekable_descriptor(), two.data(), 2, 1) == 2 && two[0] == 'e');
  CHECK(file.ReadAll() == "text" && told == 4);
  CHECK_THROWS(fg::Error, fg::Input::Open("no-such-file"));
}

void CheckLines() {
  fg::Input input = fg::Input::FromBytes("one\r\ntwo\n");
  fg::LineReader lines(input);
  std::string_view line;
  CHECK(lines.Next(line) && line == "one");
  lines.Unread();
  CHECK(lines.Next(line) && line == "one");
  CHECK(lines.Next(line) && line == "two" && lines.position().line == 2);
  const fg::ParseError here = lines.ErrorHere("odd");
  CHECK(fg::Contains(here.what(), "odd") && !lines.Next(line));
  const fg::ParseError too_long = fg::LineTooLong(input, 77);
  CHECK(fg::Contains(too_long.what(), "77"));
}

void CheckOutput() {
  static_assert(std::is_same_v<fg::Output::Ch, char>);
  fg::Output kept;
  kept.Write("a");
  kept.Print("{}-{}", 1, "b");
  kept.Put('c');
  kept.Flush();
  CHECK(kept.Take() == "a1-bc");

  std::string drained;
  fg::Output out(fg::Output::Sink([&](std::string_view bytes) { drained += bytes; }));
  out.Write("abc");
  out.Flush();
  CHECK(drained == "abc");
}

void CheckPattern() {
  const fg::Pattern pattern("b+", "--flag");
  CHECK(pattern.FoundIn("abbc") && !pattern.FoundIn("ac"));
  CHECK(pattern.MatchesWhole("bb") && !pattern.MatchesWhole("abb"));
  CHECK_THROWS(fg::UsageError, fg::Pattern("(", "--flag"));
}

static_assert(fg::IsSpace('\t') && fg::IsDigit('7') && fg::IsLetter('Q') && fg::IsHexDigit('f'));
static_assert(!fg::IsSpace('a') && !fg::IsDigit('a') && !fg::IsLetter('7') && !fg::IsHexDigit('g'));
static_assert(fg::Contains("abc", "bc") && !fg::Contains("abc", "ac"));
static_assert(fg::TrimLeft(" a ") == "a " && fg::TrimRight(" a ") == " a");
static_assert(fg::Trim(" a ") == "a" && fg::Basename("a/b.c") == "b.c");
static_assert(fg::IsDigits("12") && !fg::IsDigits(""));
static_assert([] {
  std::string_view text = "<one two,three\r\nfour five>";
  return fg::ConsumePrefix(text, "<") && fg::ConsumeSuffix(text, ">") &&
         fg::TakeWord(text) == "one" && fg::TakeLastWord(text) == "five" &&
         fg::TakeUntil(text, ',') == " two" && fg::TakeLine(text) == "three" && text == "four ";
}());

void CheckText() {
  using Words = std::vector<std::string_view>;
  CHECK(fg::SplitWords(" a  b ") == Words{"a", "b"});
  CHECK(fg::Split("a,,b", ',') == Words{"a", "", "b"});
  CHECK(fg::Join({"a", "b"}, ", ") == "a, b" && fg::ToLower("aB") == "ab");
  CHECK(fg::ParseInteger("-12").value() == -12 && !fg::ParseInteger("12x"));
  CHECK(fg::ParseHex("0x1f").value() == 31 && fg::ParseHex("1f").value() == 31);
  CHECK(fg::ParseDouble("1.5").value() == 1.5 && !fg::ParseDouble("inf"));
  CHECK(fg::ParseFixed("-2e-3", 4).value() == -20);
  CHECK(fg::ClosestWord("flme", {"dot", "flame"}) == "flame");
}

}  // namespace

void CheckBase() {
  CheckSources();
  CheckArithmetic();
  CheckErrors();
  CheckEscaping();
  CheckInput();
  CheckLines();
  CheckOutput();
  CheckPattern();
  CheckText();
}

}  // namespace released
