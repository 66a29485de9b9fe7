#include "base/input.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/compression.h"
#include "base/limits.h"
#include "base/line_reader.h"
#include "tests/support.h"

namespace fg::input_test {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string Decoded(std::string bytes) { return Input::FromBytes(std::move(bytes)).ReadAll(); }

std::string Through(std::vector<std::string> command, std::string_view bytes) {
  return RunTool(std::move(command), bytes).out;
}

/// Longer than any buffer, with characters of every UTF-8 length at every alignment.
std::string LongText() {
  std::string text;
  for (int i = 0; i < 20'000; ++i)
    text += "main;work;gr\u00f6\u00dfe;\u8a08;\U0001F525 " + std::to_string(i) + "\n";
  return text;
}

std::vector<std::string> LinesOf(std::string bytes) {
  Input input = Input::FromBytes(std::move(bytes));
  LineReader reader(input);
  std::vector<std::string> lines;
  for (std::string_view line; reader.Next(line);) lines.emplace_back(line);
  return lines;
}

TEST(Input, UnpacksWhatTheRealToolsPack) {
  const std::string text = LongText();
  const std::string gzipped = Through({"gzip", "-c"}, text);
  const std::string zstd = Through({"zstd", "-c"}, text);
  EXPECT_TRUE(Decoded(gzipped) == text);
  EXPECT_TRUE(Decoded(zstd) == text);
  EXPECT_TRUE(Decoded(gzipped + gzipped + std::string(512, '\0')) == text + text);
  EXPECT_TRUE(Decoded(zstd + zstd) == text + text);
  EXPECT_TRUE(Decoded(Gzip(zstd)) == text);
  EXPECT_TRUE(Through({"gzip", "-dc"}, Gzip(text)) == text);
}

TEST(Input, UnpacksXzAndBzip2) {
  const std::string text = LongText();
  for (const char* tool : {"xz", "bzip2"}) {
    SCOPED_TRACE(tool);
    const auto pack = [&](const std::string& bytes) { return Through({tool, "-1c"}, bytes); };
    const std::string packed = pack(text);
    EXPECT_TRUE(Decoded(packed) == text);
    EXPECT_TRUE(Decoded(fmt::format("{0}{1}{0}{2}", packed, pack(""), std::string(512, '\0'))) ==
                text + text);
    EXPECT_EQ(Decoded(pack("")), "");
    EXPECT_EQ(Decoded(pack(pack(Gzip("a 1")))), "a 1");
    EXPECT_THAT([&] { Decoded(pack(pack(pack(pack("a 1"))))); },
                ThrowsMessage<Error>(HasSubstr("limit")));
    for (const std::size_t size : {std::size_t{12}, packed.size() / 2, packed.size() - 1}) {
      EXPECT_THAT([&] { Decoded(packed.substr(0, size)); },
                  ThrowsMessage<ParseError>(HasSubstr("cut short")));
    }
    // The second place is the start of the second stream.
    for (const std::size_t place : {packed.size() / 2, packed.size()}) {
      std::string damaged = packed + packed;
      damaged[place] ^= 0x55;
      EXPECT_THAT([&] { Decoded(damaged); }, ThrowsMessage<ParseError>(HasSubstr("damaged")));
    }
  }
}

TEST(Input, StopsBzip2AtTheExpansionLimit) {
  const std::string stream = Through({"bzip2", "-c"}, std::string(kFreeExpansionBytes / 64, 'a'));
  std::string streams;
  for (int i = 0; i < 80; ++i) streams += stream;
  Input input = Input::FromBytes(streams);
  std::string block(1 << 20, '\0');
  const auto read_all = [&] {
    while (input.Read(block) != 0) {
    }
  };
  EXPECT_THAT(read_all, ThrowsMessage<ParseError>(HasSubstr("expands more than")));
}

TEST(Input, ReadsAllThatIsLeftOfUnpackedBytes) {
  const std::string text = LongText();
  Input peeked = Input::FromBytes(Gzip(text));
  EXPECT_EQ(peeked.Peek(9), "main;work");
  EXPECT_TRUE(peeked.ReadAll() == text);
  Input begun = Input::FromBytes(Gzip(text));
  std::string start(5, ' ');
  begun.Read(start);
  EXPECT_TRUE(start + begun.ReadAll() == text);
}

TEST(Input, ConvertsWideText) {
  const std::string text = LongText();
  for (const char* encoding : {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"}) {
    const std::string marked = Through({"iconv", "-f", "UTF-8", "-t", encoding}, "\uFEFF" + text);
    EXPECT_TRUE(Decoded(marked) == text) << encoding;
    EXPECT_TRUE(Decoded(Gzip(marked)) == text) << encoding;
  }
  EXPECT_TRUE(Decoded(Through({"iconv", "-f", "UTF-8", "-t", "UTF-16LE"}, text)) == text);
}

TEST(Input, LeavesBinaryDataAlone) {
  const std::string bytes = "\0\0\0\0\3\0\0\0\r\0\1\0 \0a\0"s;
  EXPECT_EQ(Decoded(bytes), bytes);
}

TEST(Input, SaysThatCompressedDataIsCutOrDamaged) {
  for (std::string packed : {Gzip(LongText()), Through({"zstd", "-c"}, LongText())}) {
    EXPECT_THAT([&] { Decoded(packed.substr(0, packed.size() / 2)); },
                ThrowsMessage<ParseError>(HasSubstr("cut short")));
    packed[packed.size() / 2] ^= 0x55;
    EXPECT_THROW(Decoded(packed), ParseError);
  }
}

TEST(Input, NamesPackagingThatItDoesNotRead) {
  EXPECT_THAT([] { Decoded("\x04\x22\x4D\x18"); }, ThrowsMessage<Error>(HasSubstr("lz4 -dc")));
  EXPECT_THAT([] { Decoded(Gzip(Gzip(Gzip(Gzip("a 1"))))); },
              ThrowsMessage<Error>(HasSubstr("limit")));
}

TEST(Input, CanSeekOnlyInAPlainFile) {
  const TempDir dir;
  EXPECT_GE(Input::Open(dir.Write("plain", "main 1\n")).seekable_descriptor(), 0);
  EXPECT_EQ(Input::Open(dir.Write("packed", Gzip("main 1\n"))).seekable_descriptor(), -1);
}

TEST(Input, FileThatShrinksIsAnError) {
  const TempDir dir;
  const std::string path = dir.Write("profile", LongText());
  Input input = Input::Open(path);
  std::filesystem::resize_file(path, 100'000);
  EXPECT_THAT([&] { input.ReadAll(); }, ThrowsMessage<Error>(HasSubstr("shrank")));
}

TEST(LineReader, TakesEveryLineEnding) {
  for (const char* text : {"a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\n\nb"}) {
    EXPECT_THAT(LinesOf(text), ElementsAre("a", "", "b"));
  }
}

TEST(LineReader, RefusesOnlyLinesPastTheLimit) {
  const std::string longest(kMaxLineBytes, 'x');
  EXPECT_EQ(LinesOf("a\n" + longest + "\nb").size(), 3U);
  EXPECT_THAT([&] { LinesOf("a\n" + longest + "x\n"); },
              ThrowsMessage<ParseError>(HasSubstr("input:2: this line is longer")));
}

TEST(Input, ReplacesWhatIsNoCharacterInWideText) {
  EXPECT_EQ(Decoded("\xFF\xFE"
                    "a\0\0\xD8"
                    "b\0\0\xDC\0\xD8"s),
            "a\uFFFDb\uFFFD\uFFFD");
  EXPECT_EQ(Decoded("\xFE\xFF\0a\0"s), "a\uFFFD");
}

}  // namespace fg::input_test
