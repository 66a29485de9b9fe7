#include "fgkit/read.h"

namespace fg {

Profile ReadProfile(const std::string& path) {
  Input input = Input::Open(path);
  return ReadProfile(input,
                     {.parse = {.detail = {.timeline = true, .lines = true, .addresses = true}}});
}

}  // namespace fg
