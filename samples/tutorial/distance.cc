// The C++ half of spell.py.
//
//   g++ -O2 -g -shared -fPIC distance.cc -o libdistance.so

#include <cstring>

namespace {

constexpr int kLongestWord = 255;

int Least(int a, int b) { return a < b ? a : b; }

void FillRow(int* row, char letter, const char* word, int length) {
  int diagonal = row[0]++;
  for (int i = 1; i <= length; ++i) {
    const int replace = diagonal + (letter == word[i - 1] ? 0 : 1);
    diagonal = row[i];
    row[i] = Least(replace, Least(row[i], row[i - 1]) + 1);
  }
}

}  // namespace

/// How many letters must be added, removed or replaced to turn `from` into `to`.
extern "C" int EditDistance(const char* from, const char* to) {
  const int length = static_cast<int>(strnlen(to, kLongestWord));
  int row[kLongestWord + 1];
  for (int i = 0; i <= length; ++i) row[i] = i;
  for (; *from != '\0'; ++from) FillRow(row, *from, to, length);
  return row[length];
}
