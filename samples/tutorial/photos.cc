// Makes thumbnails for albums of photos. It holds more memory than it needs, and it leaks.
//
//   g++ -O2 -g photos.cc -o photos && ./photos [ALBUMS]

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

using Image = std::vector<unsigned char>;

Image Decode(int photo) {
  Image pixels(1 << 20);
  for (unsigned i = 0; i < pixels.size(); i += 64) pixels[i] = photo + i / 64;
  return pixels;
}

std::vector<Image> LoadAlbum() {
  std::vector<Image> album;
  for (int photo = 0; photo < 16; ++photo) album.push_back(Decode(photo));
  return album;
}

Image Shrink(const Image& pixels) {
  Image thumbnail(pixels.size() / 4);
  for (unsigned i = 0; i < thumbnail.size(); i += 16) thumbnail[i] = pixels[4 * i];
  return thumbnail;
}

char* last_caption = nullptr;

void WriteCaption(int photo) {
  last_caption = static_cast<char*>(std::malloc(16 << 10));
  std::snprintf(last_caption, 16 << 10, "Photo %d", photo);
}

long PublishAlbum() {
  const std::vector<Image> album = LoadAlbum();
  std::vector<Image> thumbnails;
  long sum = 0;
  for (const Image& photo : album) {
    thumbnails.push_back(Shrink(photo));
    WriteCaption(photo[0]);
    sum += thumbnails.back()[16] + std::strlen(last_caption);
  }
  return sum;
}

int main(int argc, char** argv) {
  const int albums = argc > 1 ? std::atoi(argv[1]) : 10;
  long sum = 0;
  for (int album = 0; album < albums; ++album) {
    sum += PublishAlbum();
    usleep(50000);  // Stands for the wait for the next upload.
  }
  std::printf("%d albums, sum %ld\n", albums, sum);
}
