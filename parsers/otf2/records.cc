#include "parsers/otf2/records.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/descriptor.h"
#include "base/errors.h"
#include "base/limits.h"
#include "parsers/otf2/library.h"

namespace fg::otf2 {
namespace {

/// Far more than the library needs for a sound trace of this size.
rlim_t CpuSecondsFor(const std::string& stem) {
  namespace fs = std::filesystem;
  rlim_t tenths = 20;
  const auto add = [&](const fs::path& path) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (!error) tenths += 1 + size / 100'000;
  };
  add(stem + ".def");
  std::error_code error;
  for (fs::directory_iterator entry(stem, error), end; !error && entry != end;
       entry.increment(error)) {
    add(entry->path());
  }
  return tenths / 10;
}

class LibraryProcess {
 public:
  explicit LibraryProcess(const std::string& stem) {
    const rlim_t seconds = CpuSecondsFor(stem);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) ThrowSystemError("cannot start the OTF2 reader");
    pipe_ = Descriptor(ends[0]);
    const Descriptor sending(ends[1]);
    pid_ = fork();
    if (pid_ < 0) ThrowSystemError("cannot start the OTF2 reader");
    if (pid_ != 0) return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    const rlimit limit{seconds, seconds};
    setrlimit(RLIMIT_CPU, &limit);
    for (const int crash : {SIGABRT, SIGBUS, SIGFPE, SIGSEGV}) std::signal(crash, SIG_DFL);
    for (const int unused : {STDOUT_FILENO, STDERR_FILENO, pipe_.get()}) {
      if (unused != sending.get()) close(unused);
    }
    SendTraceAndExit(stem, sending.get());
  }
  LibraryProcess(const LibraryProcess&) = delete;
  LibraryProcess& operator=(const LibraryProcess&) = delete;

  ~LibraryProcess() {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) return;
    kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
  }

  /// The next `size` bytes, valid until the next call; null if the process ended first.
  const char* Take(std::size_t size) {
    constexpr std::size_t kBlockBytes = std::size_t{64} << 10;
    while (received_.size() - taken_ < size) {
      received_.erase(0, taken_);
      taken_ = 0;
      const std::size_t kept = received_.size();
      received_.resize(kept + kBlockBytes);
      const std::size_t got =
          ReadSome(pipe_.get(), std::span(received_).subspan(kept), "the OTF2 reader");
      received_.resize(kept + got);
      if (got == 0) return nullptr;
    }
    taken_ += size;
    return received_.data() + taken_ - size;
  }

 private:
  Descriptor pipe_;
  pid_t pid_ = 0;
  std::string received_;
  std::size_t taken_ = 0;
};

}  // namespace

void ReadRecords(const std::string& stem, const RecordHandler& handle) {
  LibraryProcess library(stem);
  std::string file;
  Record record;
  while (const char* bytes = library.Take(sizeof record)) {
    std::memcpy(&record, bytes, sizeof record);
    if (record.text_size > kMaxLineBytes) break;
    bytes = library.Take(record.text_size);
    if (bytes == nullptr) break;
    const std::string_view text(bytes, record.text_size);
    if (record.kind == Kind::kEnd) return;
    if (record.kind == Kind::kError) throw Error(std::string(text));
    if (record.kind == Kind::kFile) {
      file = text;
    } else {
      handle(record, text);
    }
  }
  throw Error(fmt::format(
      "{} is so damaged that the OTF2 library failed on it; copy or record the trace again", file));
}

}  // namespace fg::otf2
