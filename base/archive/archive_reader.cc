#include "base/archive/archive_reader.h"

#include <archive.h>

#include <new>
#include <utility>

#include "base/text.h"

namespace fg {

ArchiveReader::ArchiveReader() : archive_(archive_read_new()) {
  if (archive_ == nullptr) throw std::bad_alloc();
}

ArchiveReader::~ArchiveReader() { archive_read_free(archive_); }

int ArchiveReader::Open(Fill fill) {
  constexpr std::size_t kBlockBytes = std::size_t{128} << 10;
  fill_ = std::move(fill);
  block_.resize(kBlockBytes);
  const auto read = [](archive*, void* data, const void** block) -> la_ssize_t {
    ArchiveReader& self = *static_cast<ArchiveReader*>(data);
    try {
      const std::size_t size = self.fill_(self.block_);
      self.starved_ = size == 0;
      if (size != 0) self.block_size_ = size;
      self.filled_ += size;
      *block = self.block_.data();
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  return archive_read_open(archive_, this, nullptr, read, nullptr);
}

std::string ArchiveReader::Problem() const {
  if (failure_) std::rethrow_exception(failure_);
  const char* const text = archive_error_string(archive_);
  return text != nullptr ? std::string(Trim(text)) : "unknown fault";
}

}  // namespace fg
