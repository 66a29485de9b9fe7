#include "base/line_batches.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace fg::line_batches_test {

std::vector<Vectors> AllUsable() {
  std::vector<Vectors> all = {Vectors::kNone, Vectors::kUsual, Vectors::kWithAes};
  std::erase_if(all, [](Vectors vectors) { return vectors > UsableVectors(); });
  return all;
}

/// Calls `visit(line, hash)`. What follows the text must not matter.
template <typename Visit>
void ForEachLine(const std::string& text, Vectors vectors, char padding, Visit visit) {
  const std::string padded = text + std::string(LineBatches::kPaddingBytes, padding);
  for (LineBatches lines(std::string_view(padded).substr(0, text.size()), vectors); lines.Next();) {
    for (std::size_t i = 0; i < lines.size(); ++i) visit(lines[i], lines.hashes()[i]);
  }
}

TEST(LineBatches, GivesBackEveryLineAndHashesEqualLinesAlike) {
  std::mt19937 random(5);
  const std::vector<std::size_t> choices = {0, 1, 31, 63, 64, 126, 127, 128, 129, 255, 256, 700};
  for (int round = 0; round < 40; ++round) {
    std::vector<std::size_t> sizes;
    std::string text;
    // In runs, so that a batch's guess of how long its lines are is often wrong.
    for (auto runs = random() % 6; runs > 0; --runs) {
      const std::size_t usual = choices[random() % choices.size()];
      for (auto lines = random() % 700; lines > 0; --lines) {
        sizes.push_back(random() % 8 == 0 ? choices[random() % choices.size()] : usual);
        text += std::string(sizes.back(), 'x') + '\n';
      }
    }
    for (const Vectors vectors : AllUsable()) {
      std::vector<std::size_t> found;
      std::map<std::size_t, std::uint64_t> hashes;
      bool alike = true;
      ForEachLine(text, vectors, round % 2 == 0 ? '\n' : 'x', [&](auto line, std::uint64_t hash) {
        found.push_back(line.size());
        alike &= hashes.try_emplace(line.size(), hash).first->second == hash && hash != 0;
      });
      EXPECT_TRUE(found == sizes) << round;
      EXPECT_TRUE(alike) << round;
    }
  }
}

// A line is known by its hash alone. One that is weak fails first on lines that are nearly equal.
TEST(LineBatches, HashesTellApartLinesThatDifferInAByteOrTwo) {
  const std::string plain(200, 'a');
  std::string text;
  for (std::size_t size = 0; size < 300; ++size) text += std::string(size, '\0') + '\n';
  for (std::size_t first = 0; first < plain.size(); ++first) {
    std::string line = plain;
    for (char c = 'b'; c <= 'z'; ++c) text += (line[first] = c, line) + '\n';
    for (std::size_t second = 0; second < first; ++second) {
      line[second] = '`';
      text += (line[first] = 'b', line) + '\n';
      line[second] = 'a';
    }
  }
  for (const Vectors vectors : AllUsable()) {
    // Of so few, no two should agree in even 48 of their bits.
    std::vector<std::uint64_t> high;
    std::vector<std::uint64_t> low;
    ForEachLine(text, vectors, 'x', [&](auto, std::uint64_t hash) {
      high.push_back(hash >> 16);
      low.push_back(hash << 16);
    });
    for (std::vector<std::uint64_t>* parts : {&high, &low}) {
      std::ranges::sort(*parts);
      EXPECT_TRUE(std::ranges::adjacent_find(*parts) == parts->end()) << static_cast<int>(vectors);
    }
  }
}

}  // namespace fg::line_batches_test
