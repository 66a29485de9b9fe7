#include "base/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/compression.h"
#include "base/descriptor.h"
#include "base/encoding.h"
#include "base/errors.h"
#include "base/limits.h"

namespace fg {
namespace {

class FileSource final : public ByteSource {
 public:
  FileSource(Descriptor file, std::string name, ProgressHandler on_progress)
      : file_(std::move(file)), name_(std::move(name)), on_progress_(std::move(on_progress)) {
    struct stat status {};
    if (fstat(file_.get(), &status) != 0) ThrowSystemError(name_);
    if (S_ISREG(status.st_mode)) size_ = status.st_size;
    // The usual 64 KiB would have the writer and the reader wake each other far more often. A
    // refusal costs only speed.
    constexpr int kPipeBytes = 256 << 10;
    if (S_ISFIFO(status.st_mode)) fcntl(file_.get(), F_SETPIPE_SZ, kPipeBytes);
  }

  int SeekableDescriptor() const {
    return size_ != 0 && lseek(file_.get(), 0, SEEK_CUR) == 0 ? file_.get() : -1;
  }

  std::size_t ReadSome(std::span<char> out) override {
    const std::size_t size = fg::ReadSome(file_.get(), out, name_);
    done_ += size;
    if (size == 0) RefuseIfShrunk();
    if (!on_progress_) return size;
    // Readers of a plain file may take parts with pread, and seek past them.
    on_progress_(size_ != 0 ? lseek(file_.get(), 0, SEEK_CUR) : done_, size_);
    return size;
  }

 private:
  void RefuseIfShrunk() const {
    struct stat status {};
    if (fstat(file_.get(), &status) == 0 && static_cast<std::uint64_t>(status.st_size) < size_) {
      throw Error(
          fmt::format("{}: the file shrank while it was read; is it being rewritten?", name_));
    }
  }

  Descriptor file_;
  std::string name_;
  ProgressHandler on_progress_;
  std::uint64_t size_ = 0;
  std::uint64_t done_ = 0;
};

}  // namespace

Input::Input(std::unique_ptr<ByteSource> raw, std::string name, int seekable_descriptor)
    : source_(std::make_unique<PeekableSource>(std::move(raw))), name_(std::move(name)) {
  const bool was_compressed = Decompress(source_, name_);
  const PeekableSource* undecoded = source_.get();
  source_ = DecodeText(std::move(source_));
  if (!was_compressed && source_.get() == undecoded) seekable_descriptor_ = seekable_descriptor;
}

Input Input::Open(const std::string& path, ProgressHandler on_progress) {
  const bool is_stdin = path == "-";
  const std::string name = is_stdin ? "<stdin>" : path;
  Descriptor file(is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) ThrowSystemError(fmt::format("{}: cannot open", name));
  auto source = std::make_unique<FileSource>(std::move(file), name, std::move(on_progress));
  const int seekable_descriptor = source->SeekableDescriptor();
  Input input(std::move(source), name, seekable_descriptor);
  if (!is_stdin) input.path_ = path;
  return input;
}

Input Input::FromBytes(std::string bytes, std::string name) {
  return FromSource(std::make_unique<MemorySource>(std::move(bytes)), std::move(name));
}

Input Input::FromSource(std::unique_ptr<ByteSource> source, std::string name) {
  return {std::move(source), std::move(name), -1};
}

std::size_t Input::Read(std::span<char> out) {
  std::size_t filled = 0;
  while (filled < out.size()) {
    const std::size_t size = source_->ReadSome(out.subspan(filled));
    if (size == 0) break;
    filled += size;
  }
  offset_ += filled;
  return filled;
}

std::string Input::ReadAll() {
  constexpr std::size_t kStep = std::size_t{256} << 10;
  std::string bytes = source_->TakeWhole().value_or("");
  offset_ += bytes.size();
  for (std::size_t got = kStep;
       bytes.size() > kMaxWholeInputBytes || (got == kStep && !Peek(1).empty());) {
    if (bytes.size() >= kMaxWholeInputBytes) {
      throw ParseError(name_, {.byte = offset_},
                       fmt::format("this format is read whole, and the limit for that is {} MiB",
                                   kMaxWholeInputBytes >> 20));
    }
    const std::size_t filled = bytes.size();
    bytes.resize(filled + kStep);
    got = Read(std::span(bytes).subspan(filled));
    bytes.resize(filled + got);
  }
  return bytes;
}

}  // namespace fg
