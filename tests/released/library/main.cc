// Uses every public header of release 0.1.0 through fgkit::fgkit.
#include <cstdio>
#include <exception>

namespace released {

void CheckBase();
void CheckStructs();
void CheckBuilders();
void CheckViews();
void CheckFormats();

}  // namespace released

int main() {
  try {
    released::CheckBase();
    released::CheckStructs();
    released::CheckBuilders();
    released::CheckViews();
    released::CheckFormats();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "unexpected exception: %s\n", error.what());
    return 1;
  }
}
