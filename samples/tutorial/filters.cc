// Three loops over an image, which compilers treat differently.
//
//   g++ -O2 -g filters.cc -o filters && ./filters [PIXELS]

#include <cstdio>
#include <cstdlib>
#include <vector>

void Brighten(unsigned char* pixels, int count) {
  for (int i = 0; i < count; ++i) pixels[i] = pixels[i] < 250 ? pixels[i] + 5 : pixels[i] / 2;
}

long Contrast(const unsigned char* pixels, int count) {
  long histogram[256] = {};
  for (int i = 0; i < count; ++i) ++histogram[pixels[i]];
  return histogram[255] - histogram[128];
}

unsigned long Fingerprint(const unsigned char* pixels, int count) {
  unsigned long hash = 14695981039346656037U;
  for (int i = 0; i < count; i += 2) hash = (hash ^ pixels[i]) * 1099511628211U;
  return hash;
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 100000;
  std::vector<unsigned char> image(count);
  for (int i = 0; i < count; ++i) image[i] = i * 2654435761U >> 24;
  unsigned long digest = 0;
  for (int frame = 0; frame < 3000; ++frame) {
    Brighten(image.data(), count);
    digest += Contrast(image.data(), count);
    digest ^= Fingerprint(image.data(), count);
  }
  std::printf("digest %016lx\n", digest);
}
