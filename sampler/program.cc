#include "sampler/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/descriptor.h"
#include "base/text.h"
#include "model/names/word_lists.h"

namespace fg {
namespace {

constexpr int kMaxInterpreters = 4;  // As in the kernel.

bool IsExecutable(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) && access(path.c_str(), X_OK) == 0;
}

std::string SearchPath(const std::string& command) {
  if (Contains(command, "/")) return IsExecutable(command) ? command : "";
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : Split(path != nullptr ? path : "/bin:/usr/bin", ':')) {
    std::string candidate = fmt::format("{}/{}", folder.empty() ? "." : folder, command);
    if (IsExecutable(candidate)) return candidate;
  }
  return "";
}

/// The program that a "#!" line names, looking through env; empty for a file without one.
std::string ScriptInterpreter(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 256> head{};
  const ssize_t size = read(file.get(), head.data(), head.size());
  std::string_view text(head.data(), size > 0 ? static_cast<std::size_t>(size) : 0);
  std::string_view line = TakeLine(text);
  if (!ConsumePrefix(line, "#!")) return "";
  const std::string_view interpreter = TakeWord(line);
  const std::string_view argument = TakeWord(line);
  const bool through_env =
      Basename(interpreter) == "env" && !argument.empty() && !argument.starts_with('-');
  return std::string(through_env ? argument : interpreter);
}

struct Linkage {
  std::string loader;  ///< Its file name; empty for a static program.
  bool is_go = false;
  bool has_allocator = false;
};

std::string LoaderName(Elf* elf) {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf, &size);
  GElf_Phdr header{};
  for (int i = 0; bytes != nullptr && gelf_getphdr(elf, i, &header) != nullptr; ++i) {
    if (header.p_type != PT_INTERP || header.p_offset >= size) continue;
    std::string_view path = std::string_view(bytes, size).substr(header.p_offset, header.p_filesz);
    return std::string(Basename(TakeUntil(path, '\0')));
  }
  return "";
}

bool HasSection(Elf* elf, std::string_view wanted) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return false;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    if (name != nullptr && name == wanted) return true;
  }
  return false;
}

/// The linker exports a program's own malloc, since the C library calls it. A sanitizer's runtime
/// is an allocator too.
bool HasOwnAllocator(Elf* elf) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name == nullptr) continue;
      if (IsAny(name, {"__asan_init", "__tsan_init", "__lsan_init"}) ||
          (IsAny(name, {"malloc"}) && symbol.st_shndx != SHN_UNDEF)) {
        return true;
      }
    }
  }
  return false;
}

std::optional<Linkage> ReadLinkage(const std::string& path) {
  elf_version(EV_CURRENT);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), &elf_end);
  if (elf == nullptr || elf_kind(elf.get()) != ELF_K_ELF) return std::nullopt;
  return Linkage{.loader = LoaderName(elf.get()),
                 .is_go = HasSection(elf.get(), ".go.buildinfo"),
                 .has_allocator = HasOwnAllocator(elf.get())};
}

bool ChangesUser(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 &&
         (((info.st_mode & S_ISUID) != 0 && info.st_uid != getuid()) ||
          ((info.st_mode & S_ISGID) != 0 && info.st_gid != getgid()));
}

}  // namespace

std::string FindProgram(const std::string& command) {
  std::string path = SearchPath(command);
  for (int depth = 0; depth < kMaxInterpreters; ++depth) {
    const std::string interpreter = ScriptInterpreter(path);
    if (interpreter.empty()) break;
    path = SearchPath(interpreter);
  }
  return path;
}

std::optional<Obstacle> PreloadObstacle(const std::string& path) {
  const auto because = [&path](std::string_view reason) {
    return Obstacle{fmt::format("{} {}", path, reason), "use --backend ptrace"};
  };
  if (ChangesUser(path)) {
    return Obstacle{path + " is set-user-ID or set-group-ID", "run fg-record as its owner"};
  }
  const std::optional<Linkage> linkage = ReadLinkage(path);
  if (!linkage) return std::nullopt;
  if (linkage->is_go) return because("is a Go program, which manages signals by itself");
  if (linkage->loader.empty()) return because("is statically linked, so it loads no agent");
  const std::optional<Linkage> ours = ReadLinkage("/proc/self/exe");
  if (ours && !ours->loader.empty() && ours->loader != linkage->loader) {
    return because("is built for another C library or processor than the agent");
  }
  return std::nullopt;
}

std::optional<std::string> MallocObstacle(const std::string& path) {
  const std::optional<Linkage> linkage = ReadLinkage(path);
  if (linkage && linkage->is_go) return path + " is a Go program, which has a heap of its own";
  if (const std::optional<Obstacle> obstacle = PreloadObstacle(path)) return obstacle->cause;
  if (linkage && linkage->has_allocator) return path + " has an allocator linked in";
  return std::nullopt;
}

}  // namespace fg
