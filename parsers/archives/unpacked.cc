#include "parsers/archives/unpacked.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/descriptor.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"

namespace fg {
namespace {

/// The limit holds for an archive with all those inside it, so none of them can be passed over.
class TooLarge : public Error {
 public:
  using Error::Error;
};

/// A relative path that stays below its folder.
std::string SafeName(std::string_view stored) {
  std::vector<std::string> parts;
  for (const std::string_view part : Split(stored, '/')) {
    if (!part.empty() && part != ".") parts.emplace_back(part == ".." ? "__" : part);
  }
  return parts.empty() ? "_" : Join(parts, "/");
}

/// perf keeps a build's files in MODULE/ID/, and links .build-id/I/D to that. Gives the place of
/// such a file by the second path, and nothing for any other member.
std::string PlaceInBuildIdCache(std::string_view name) {
  constexpr std::size_t kFewestDigits = 16;
  constexpr std::array<std::string_view, 5> kFiles = {"elf", "debug", "vdso", "kallsyms", "probes"};
  const std::vector<std::string_view> parts = Split(name, '/');
  const std::size_t size = parts.size();
  if (size < 3 || std::ranges::count(kFiles, parts.back()) == 0) return {};
  const bool by_link = size > 3 && parts[size - 4] == ".build-id";
  const std::string id = fmt::format("{}{}", by_link ? parts[size - 3] : "", parts[size - 2]);
  if (id.size() < kFewestDigits || !std::ranges::all_of(id, IsHexDigit)) return {};
  return fmt::format(".build-id/{}/{}/{}", id.substr(0, 2), id.substr(2), parts.back());
}

void MakeRoomFor(const std::filesystem::path& path) {
  constexpr std::ptrdiff_t kMostFolders = 200;
  if (std::ranges::count(path.native(), '/') > kMostFolders) {
    throw BadMember(fmt::format("it lies more than {} folders deep", kMostFolders));
  }
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (error) throw BadMember(error.message());
}

}  // namespace

void Unpacked::Add(Input& input) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(input.path(), error);
  outermost_ = &input;
  file_size_ = error ? 0 : size;
  written_ = 0;
  std::set<std::string> names = AddMembers(input, "");
  for (int layer = 2; !names.empty(); ++layer) {
    std::set<std::string> inner;
    for (const std::string& name : names) AddIfArchive(name, layer, inner);
    names = std::move(inner);
  }
}

bool Unpacked::has_symbols() const { return access(symbols().c_str(), F_OK) == 0; }

std::set<std::string> Unpacked::AddMembers(Input& input, const std::string& prefix) {
  std::set<std::string> added;
  ForEachMember(input, folder_.path(), [&](const ArchiveMember& member, ByteSource& bytes) {
    constexpr std::uint64_t kBytesOfAnyFile = 4096;
    Charge(kBytesOfAnyFile);
    const std::string name = prefix + SafeName(member.name);
    if (!member.is_file) {
      if (!Contains(name, ".build-id/")) non_files_.insert(name);
      return;
    }
    // tar stores a file that it was given twice as a link to itself.
    if (!member.same_as.empty() && SafeName(member.same_as) == SafeName(member.name)) return;
    try {
      Write(member, bytes, prefix);
      if (PlaceInBuildIdCache(name).empty() && !added.insert(name).second) replaced_.insert(name);
    } catch (const BadMember& fault) {
      unlink(PathOf(name).c_str());
      added.erase(name);
      failures_[name] = fmt::format("{}{}: cannot be unpacked: {}", root(), name, fault.what());
    }
  });
  return added;
}

void Unpacked::AddIfArchive(const std::string& name, int layer, std::set<std::string>& added) {
  const std::string path = root() + name;
  try {
    Input input = Input::Open(path);
    if (!IsArchive(input)) {
      files_.insert(name);
    } else if (layer > kMaxArchiveLayers) {
      throw Error(fmt::format("{}: archives lie more than {} deep, which is the limit", path,
                              kMaxArchiveLayers));
    } else {
      unlink(path.c_str());
      added.merge(AddMembers(input, name + "/"));
    }
  } catch (const TooLarge&) {
    throw;
  } catch (const Error& error) {
    failures_[name] = error.what();
  }
}

std::string Unpacked::PathOf(const std::string& name) const {
  const std::string cached = PlaceInBuildIdCache(name);
  return cached.empty() ? root() + name : symbols() + "/" + cached;
}

void Unpacked::Write(const ArchiveMember& member, ByteSource& bytes, const std::string& prefix) {
  const std::string path = PathOf(prefix + SafeName(member.name));
  const std::string original = PathOf(prefix + SafeName(member.same_as));
  const bool is_link = !member.same_as.empty();
  if (is_link && original == path) return;
  MakeRoomFor(path);
  unlink(path.c_str());
  const auto fail = [] { throw BadMember(std::generic_category().message(errno)); };
  if (is_link) {
    struct stat status {};
    if (link(original.c_str(), path.c_str()) != 0 || stat(path.c_str(), &status) != 0) fail();
    return Charge(status.st_size);
  }
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file.valid()) fail();
  while (const std::size_t size = bytes.ReadSome(block_)) {
    Charge(size);
    WriteAll(file.get(), {block_.data(), size}, path);
  }
  // A profile's age tells whether a program that has no build id has changed since.
  const std::array<timespec, 2> times = {{{.tv_sec = member.mtime}, {.tv_sec = member.mtime}}};
  futimens(file.get(), times.data());
}

void Unpacked::Charge(std::uint64_t bytes) {
  written_ += bytes;
  const std::uint64_t packed = file_size_ != 0 ? file_size_ : outermost_->offset();
  if (written_ <= kFreeExpansionBytes + kMaxExpansion * packed) return;
  throw TooLarge(fmt::format("{}: the archive expands more than {} times, which is the limit",
                             outermost_->name(), kMaxExpansion));
}

}  // namespace fg
