#include "base/archive/members.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>
#include <string_view>

#include "base/archive/archive_reader.h"
#include "base/descriptor.h"

namespace fg {
namespace {

constexpr std::size_t kCopyBytes = std::size_t{128} << 10;

/// It starts with the record that ends a zip. libarchive does not know it for one.
bool IsEmptyZip(Input& input) { return input.Peek(4) == "PK\5\6"; }

bool IsZip(Input& input) { return input.Peek(4) == "PK\3\4" || IsEmptyZip(input); }

bool IsTar(Input& input) {
  using std::string_view_literals::operator""sv;
  constexpr std::size_t kMagicOffset = 257;
  const std::string_view head = input.Peek(kMagicOffset + 8);
  if (head.size() < kMagicOffset) return false;
  const std::string_view magic = head.substr(kMagicOffset);
  return magic.starts_with("ustar\0"sv) || magic == "ustar  \0"sv;
}

/// libarchive gives names in the thread's character set, and none where they do not fit it.
class Utf8Scope {
 public:
  Utf8Scope() : before_(uselocale(Utf8())) {}
  Utf8Scope(const Utf8Scope&) = delete;
  Utf8Scope& operator=(const Utf8Scope&) = delete;
  ~Utf8Scope() { uselocale(before_); }

 private:
  static locale_t Utf8() {
    static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return utf8;
  }

  locale_t before_;
};

Descriptor Spool(Input& input, const std::string& folder) {
  std::string path = folder + "/zip-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.valid()) ThrowSystemError(fmt::format("{}: cannot copy it", input.name()));
  unlink(path.c_str());
  std::string block(kCopyBytes, '\0');
  while (const std::size_t size = input.Read(block)) {
    WriteAll(file.get(), {block.data(), size}, path);
  }
  return file;
}

class MemberStream final : public ByteSource {
 public:
  MemberStream(Input& input, const std::string& spool_folder)
      : input_(input), is_zip_(IsZip(input)) {
    int status = ARCHIVE_OK;
    if (is_zip_) {
      if (input.seekable_descriptor() < 0) copy_ = Spool(input, spool_folder);
      const int file = copy_.valid() ? copy_.get() : input.seekable_descriptor();
      lseek(file, 0, SEEK_SET);
      archive_read_support_format_zip_seekable(reader_.get());
      status = archive_read_open_fd(reader_.get(), file, kCopyBytes);
    } else {
      archive_read_support_format_tar(reader_.get());
      // Reading to the very end also has the checksum of a compressed tar checked.
      archive_read_set_format_option(reader_.get(), "tar", "read_concatenated_archives", "1");
      status = reader_.Open([&input](std::span<char> out) { return input.Read(out); });
    }
    if (status != ARCHIVE_OK) Fail();
  }

  /// Null at the end.
  archive_entry* Next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    // Warnings are about names and attributes.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) Fail();
    return entry;
  }

  std::size_t ReadSome(std::span<char> out) override {
    const la_ssize_t size = archive_read_data(reader_.get(), out.data(), out.size());
    if (size >= 0) return size;
    if (size == ARCHIVE_FATAL && !is_zip_) Fail();
    throw BadMember(reader_.Problem());
  }

 private:
  [[noreturn]] void Fail() const {
    throw Error(
        fmt::format("{}: this {} archive is damaged or cut short ({}); was it copied whole?",
                    input_.name(), is_zip_ ? "zip" : "tar", reader_.Problem()));
  }

  Input& input_;
  bool is_zip_;
  Descriptor copy_;
  ArchiveReader reader_;
};

}  // namespace

bool IsArchive(Input& input) { return IsZip(input) || IsTar(input); }

void ForEachMember(Input& input, const std::string& spool_folder,
                   const std::function<void(const ArchiveMember&, ByteSource&)>& visit) {
  if (IsEmptyZip(input)) return;
  const Utf8Scope utf8;
  MemberStream stream(input, spool_folder);
  std::int64_t number = 0;
  while (archive_entry* const entry = stream.Next()) {
    ++number;
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const char* const name = archive_entry_pathname(entry);
    const char* const same_as = archive_entry_hardlink(entry);
    visit({.name = name != nullptr ? name : fmt::format("member {}", number),
           .is_file = same_as != nullptr || archive_entry_filetype(entry) == AE_IFREG,
           .same_as = same_as != nullptr ? same_as : "",
           .mtime = archive_entry_mtime(entry)},
          stream);
  }
}

}  // namespace fg
