#include "base/subprocess.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/descriptor.h"
#include "base/errors.h"

namespace fg {
namespace {

/// The streams are files in memory, not pipes, so neither side ever waits for the other.
Descriptor MakeStream() {
  Descriptor stream(memfd_create("fgkit", MFD_CLOEXEC));
  if (!stream.valid()) ThrowSystemError("cannot make a temporary file");
  return stream;
}

std::string ReadBack(const Descriptor& stream) {
  lseek(stream.get(), 0, SEEK_SET);
  return ReadRest(stream.get(), "temporary file");
}

}  // namespace

std::optional<ProcessResult> RunProcess(const std::vector<std::string>& arguments,
                                        std::string_view input) {
  const std::array streams = {MakeStream(), MakeStream(), MakeStream()};
  WriteAll(streams[0].get(), input, "temporary file");
  lseek(streams[0].get(), 0, SEEK_SET);

  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd].get(), fd);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure == ENOENT) return std::nullopt;
  errno = failure;
  if (failure != 0) ThrowSystemError(fmt::format("cannot run {}", arguments.front()));

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) ThrowSystemError(fmt::format("cannot wait for {}", arguments.front()));
  }
  return ProcessResult{.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                       .out = ReadBack(streams[1]),
                       .err = ReadBack(streams[2])};
}

}  // namespace fg
