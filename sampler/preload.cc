#include "sampler/preload.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "sampler/obstacles.h"

namespace fg {
namespace {

/// A name for one of our descriptors that other processes can open, whatever they have closed.
std::string PathOf(const Descriptor& descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor.get());
}

/// A list variable's present value, with one more item.
std::string Extended(const char* variable, const std::string& item, PreloadedLibrary::Place place) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return item;
  return place == PreloadedLibrary::Place::kFirst ? fmt::format("{}:{}", item, value)
                                                  : fmt::format("{}:{}", value, item);
}

}  // namespace

PreloadedLibrary::PreloadedLibrary(std::string_view name) {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  path_ = (folder / FG_LIBRARIES_FROM_BIN / name).lexically_normal();
  if (access(path_.c_str(), R_OK) != 0) {
    throw Unavailable({"its agent is not at " + path_, "install fgkit again"});
  }
  if (path_.find_first_of(" :$") != std::string::npos) {  // LD_PRELOAD has no quoting.
    file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    path_ = PathOf(file_);
  }
}

Environment PreloadedLibrary::environment(Place place) const {
  return {{"LD_PRELOAD", Extended("LD_PRELOAD", path_, place)},
          // A program built with AddressSanitizer otherwise refuses to start after a preload.
          {"ASAN_OPTIONS", Extended("ASAN_OPTIONS", "verify_asan_link_order=0", Place::kLast)}};
}

SharedMemory::SharedMemory(const char* name, std::size_t size)
    : file_(memfd_create(name, MFD_CLOEXEC)) {
  if (file_.valid() && ftruncate(file_.get(), static_cast<off_t>(size)) == 0) {
    mapping_ = MapShared(file_.get(), size);
  }
  if (mapping_ == nullptr) {
    throw Unavailable({fmt::format("shared memory cannot be made: {}", std::strerror(errno)), ""});
  }
}

std::string SharedMemory::path() const { return PathOf(file_); }

void MergeEnvironments(Environment& environment, Environment more) {
  environment.merge(more);
  // What is left was in both. The dynamic linker skips a library that is named twice.
  const auto both = more.find("LD_PRELOAD");
  if (both != more.end()) environment[both->first] += ":" + both->second;
}

}  // namespace fg
