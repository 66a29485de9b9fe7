#include "symbols/runtimes/jit_names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/descriptor.h"
#include "base/limits.h"
#include "symbols/runtimes/jit_map.h"

namespace fg {

std::string JitNames::ReadNewLines() {
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat info {};
  if (fstat(file.get(), &info) != 0 || !S_ISREG(info.st_mode)) return {};
  const auto read_at = [&](std::int64_t offset, std::size_t size) {
    std::string text(size, '\0');
    text.resize(std::max<ssize_t>(pread(file.get(), text.data(), size, offset), 0));
    return text;
  };
  // A JVM writes its map anew each time that it is asked.
  if (info.st_size < bytes_read_ ||
      read_at(bytes_read_ - std::ssize(last_bytes_), last_bytes_.size()) != last_bytes_) {
    bytes_read_ = 0;
    last_bytes_.clear();
  }

  std::string text =
      read_at(bytes_read_, std::min<std::size_t>(info.st_size - bytes_read_, kMaxRecordBytes));
  text.resize(text.rfind('\n') + 1);
  constexpr std::size_t kBytesCompared = 256;
  if (!text.empty()) last_bytes_ = text.substr(text.size() - std::min(text.size(), kBytesCompared));
  bytes_read_ += static_cast<std::int64_t>(text.size());
  return text;
}

void JitNames::Update() {
  const SymbolTable added = ParseJitMap(ReadNewLines());
  for (const Symbol& symbol : added.symbols()) {
    auto old = by_end_.upper_bound(symbol.start);
    while (old != by_end_.end() && old->second.start < symbol.end) old = by_end_.erase(old);
    by_end_[symbol.end] = {symbol.start, std::string(symbol.name)};
  }
}

std::string_view JitNames::Find(std::uint64_t address) {
  if (std::exchange(expired_, false)) Update();
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || found->second.start > address) return {};
  return found->second.name;
}

}  // namespace fg
