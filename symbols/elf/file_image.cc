#include "symbols/elf/file_image.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "symbols/object_file.h"

namespace fg {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{16} << 10;

std::atomic<std::uint64_t>& OpenImages() {
  static std::atomic<std::uint64_t> count;
  return count;
}

// A recording can name more files than a process may keep open.
std::uint64_t MostOpenImages() {
  constexpr rlim_t kPlenty = 2048;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min(limit.rlim_cur / 4, kPlenty);
}

[[noreturn]] void ThrowCannotOpen(std::string_view path) {
  throw ObjectError(
      fmt::format("cannot open {}: {}", path, std::generic_category().message(errno)));
}

}  // namespace

bool IsRegularFile(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

FileImage::FileImage(const std::string& path, bool always_copy) : always_copy_(always_copy) {
  if (access(path.c_str(), F_OK) == 0 && !IsRegularFile(path)) {
    throw ObjectError(fmt::format("{} is not a regular file", path));
  }
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file_.valid() || fstat(file_.get(), &status_) != 0) ThrowCannotOpen(path);
  Reserve(static_cast<std::size_t>(status_.st_size), path);
  if (OpenImages() < MostOpenImages()) {
    ++OpenImages();
  } else {
    ReadAll();
    file_ = Descriptor();
  }
}

FileImage::FileImage(std::span<const char> bytes) {
  Reserve(bytes.size(), "an image in memory");
  std::ranges::copy(bytes, memory_.begin());
  for (std::atomic<Block>& block : blocks_) block = Block::kRead;
}

FileImage::~FileImage() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
  if (file_.valid()) --OpenImages();
}

bool FileImage::HasRoomToSpare() { return OpenImages() < MostOpenImages() / 2; }

void FileImage::Reserve(std::size_t size, std::string_view name) {
  if (size == 0) return;
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) ThrowCannotOpen(name);
  memory_ = {static_cast<char*>(start), size};
  blocks_ = std::vector<std::atomic<Block>>((size - 1) / kBlockBytes + 1);
}

bool FileImage::IsCurrent() const {
  struct stat now {};
  return fstat(file_.get(), &now) == 0 && now.st_size == status_.st_size &&
         now.st_mtim.tv_sec == status_.st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec;
}

std::string_view FileImage::Read(std::uint64_t offset, std::uint64_t size) const {
  if (offset >= memory_.size() || size == 0) return {};
  size = std::min<std::uint64_t>(size, memory_.size() - offset);
  const std::size_t end = (offset + size - 1) / kBlockBytes + 1;
  std::size_t block = offset / kBlockBytes;
  while (block < end && blocks_[block].load(std::memory_order_acquire) == Block::kRead) ++block;
  if (block < end && !ReadBlocks(block, end)) return {};
  return {memory_.data() + offset, size};
}

std::string_view FileImage::View(std::uint64_t offset, std::uint64_t size) const {
  constexpr std::uint64_t kLargeBytes = std::uint64_t{256} << 10;
  if (!always_copy_ && offset < memory_.size() &&
      std::min<std::uint64_t>(size, memory_.size() - offset) >= kLargeBytes && IsCurrent()) {
    const std::scoped_lock lock(mutex_);
    if (!mapping_) mapping_.emplace(file_.get(), memory_.size());
    if (!mapping_->bytes().empty()) return mapping_->bytes().substr(offset, size);
  }
  return Read(offset, size);
}

bool FileImage::ReadBlocks(std::size_t first, std::size_t end) const {
  const std::scoped_lock lock(mutex_);
  for (; first < end; ++first) {
    std::size_t stop = first;
    while (stop < end && blocks_[stop] == Block::kUnread) ++stop;
    if (stop != first) {
      const std::size_t offset = first * kBlockBytes;
      const std::size_t size = std::min(stop * kBlockBytes, memory_.size()) - offset;
      // A writer sets the file's time before it writes, so the check comes last.
      const bool read = Copy(offset, memory_.subspan(offset, size)) && IsCurrent();
      for (std::size_t i = first; i < stop; ++i) blocks_[i] = read ? Block::kRead : Block::kLost;
    }
    if (blocks_[first] == Block::kLost) return false;
  }
  return true;
}

bool FileImage::Copy(std::size_t offset, std::span<char> out) const {
  // MADV_POPULATE_WRITE, which saves a fault for each page, and which old kernels just refuse.
  constexpr int kPopulate = 23;
  madvise(out.data(), out.size(), kPopulate);
  while (!out.empty()) {
    const ssize_t size = pread(file_.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return false;
    offset += static_cast<std::size_t>(size);
    out = out.subspan(static_cast<std::size_t>(size));
  }
  return true;
}

}  // namespace fg
