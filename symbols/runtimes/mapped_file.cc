#include "symbols/runtimes/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/errors.h"
#include "symbols/elf/elf_file.h"

namespace fg {

MappedFile::MappedFile(const std::string& path) {
  if (!IsRegularFile(path)) return;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return;
  const auto size = static_cast<std::size_t>(status.st_size);
  if (void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
      mapping != MAP_FAILED) {
    mapping_ = mapping;
    text_ = {static_cast<const char*>(mapping), size};
    exists_ = true;
    return;
  }
  try {
    copy_ = ReadFile(path);
    text_ = copy_;
    exists_ = true;
  } catch (const Error&) {
    exists_ = false;
  }
}

MappedFile::~MappedFile() {
  if (mapping_ != nullptr) munmap(mapping_, text_.size());
}

}  // namespace fg
