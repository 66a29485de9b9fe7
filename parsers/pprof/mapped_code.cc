#include "parsers/pprof/mapped_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "base/text.h"
#include "symbols/elf/file_age.h"
#include "symbols/unwind/call_sites.h"

namespace fg::pprof {
namespace {

/// The nameless locations in one file, which may be mapped in several pieces.
struct MappedFile {
  std::uint64_t inode = 0;
  std::vector<std::uint32_t> locations;
};

using FileKey = std::pair<std::string_view, std::string_view>;  // Path and build id.

std::string_view PathOf(const Message::Mapping& mapping) {
  std::string_view path = mapping.file;
  ConsumeSuffix(path, " (deleted)");
  return path;
}

/// The path in the mappings that --binary stands for: its namesake, else the main program.
std::string_view FindReplacedPath(const Message& message, std::string_view binary) {
  for (const Message::Mapping& mapping : message.mappings) {
    if (Basename(PathOf(mapping)) == Basename(binary)) return PathOf(mapping);
  }
  for (const Message::Mapping& mapping : message.mappings) {
    const std::string_view path = PathOf(mapping);
    const bool is_library = path.ends_with(".so") || Contains(Basename(path), ".so.");
    if (!path.empty() && !path.starts_with('[') && !is_library) return path;
  }
  return {};
}

class Locator {
 public:
  Locator(const Message& message, const ParseOptions& options, ModuleSet& modules,
          ProfileBuilder& out)
      : message_(message),
        options_(options),
        modules_(modules),
        out_(out),
        replaced_path_(FindReplacedPath(message, options.binary)),
        found_(message.locations.size()) {}

  std::vector<std::optional<CodeLocation>> Run() && {
    const std::map<FileKey, MappedFile> files = GroupByFile();
    if (!files.empty()) FindCallers();
    for (const auto& [key, file] : files) Locate(key.first, key.second, file);
    return std::move(found_);
  }

 private:
  std::map<FileKey, MappedFile> GroupByFile() const {
    std::map<FileKey, MappedFile> files;
    for (std::uint32_t i = 0; i < message_.locations.size(); ++i) {
      const Message::Location& location = message_.locations[i];
      if (location.lines.size != 0 || location.address == 0) continue;
      if (location.mapping != Message::kNone) {
        const Message::Mapping& mapping = message_.mappings[location.mapping];
        MappedFile& file = files[{PathOf(mapping), mapping.build_id}];
        file.inode = mapping.inode;
        file.locations.push_back(i);
      } else if (replaced_path_.empty()) {
        files[{}].locations.push_back(i);
      }
    }
    return files;
  }

  void FindCallers() {
    is_used_.resize(message_.locations.size());
    is_caller_.resize(message_.locations.size());
    for (const Message::Sample& sample : message_.samples) {
      const auto stack = sample.stack.In(message_.stacks);
      for (std::size_t i = 0; i < stack.size(); ++i) {
        if (stack[i] == Message::kNone) continue;
        is_used_[stack[i]] = true;
        if (i > 0) is_caller_[stack[i]] = true;
      }
    }
  }

  void Locate(std::string_view path, std::string_view build_id, MappedFile file) {
    std::erase_if(file.locations, [this](std::uint32_t i) { return !is_used_[i]; });
    if (file.locations.empty()) return;
    const bool replaced = !options_.binary.empty() && path == replaced_path_;
    if (path.empty() && !replaced) {
      if (replaced_path_.empty()) {
        out_.Report(DiagnosticCode::kMissingSymbols,
                    "the profile holds addresses but names no program; give it with --binary");
      }
      return;
    }
    const CodeModule* const module = modules_.Get(
        {.path = replaced ? options_.binary : std::string(path), .build_id = ToLower(build_id)});
    const ObjectFile* const object = module->object();
    for (const std::uint32_t i : file.locations) found_[i] = {module, OffsetOf(i, object)};
    if (object == nullptr || !build_id.empty()) return;

    const bool newer = ChangedAfter(object->path(), message_.end_time);
    // The user's word counts for a copy, but not for the recorded file itself once it is rewritten.
    const bool itself = file.inode != 0 && HasInode(object->path(), file.inode);
    const bool vouched_for = !options_.symfs.empty() || (replaced && !itself);
    if (vouched_for) file.inode = 0;
    std::string why = FindMismatch(*object, file);
    if (why.empty() && newer && !vouched_for) why = "it is newer than the profile";
    if (why.empty() && newer)
      out_.Report(DiagnosticCode::kUncheckedBinary, NewerBinaryWarning(object->path()));
    if (!why.empty()) {
      out_.AddModule({.path = std::string(path), .unreadable = true});
      out_.Report(DiagnosticCode::kUnusableBinary,
                  UnusableBinaryNote(fmt::format(
                      "{} is not the binary that was recorded, or was rebuilt since ({})",
                      object->path(), why)));
      for (const std::uint32_t i : file.locations) found_[i].reset();
    }
  }

  std::uint64_t OffsetOf(std::uint32_t index, const ObjectFile* object) const {
    const Message::Location& location = message_.locations[index];
    if (location.mapping != Message::kNone) {
      const Message::Mapping& mapping = message_.mappings[location.mapping];
      if (!mapping.is_identity()) return mapping.FileOffset(location.address);
    }
    if (object == nullptr) return location.address;
    return object->OffsetOfAddress(location.address).value_or(UINT64_MAX);
  }

  /// With no build id to go by, the addresses themselves must fit the file.
  std::string FindMismatch(const ObjectFile& object, const MappedFile& file) const {
    // Go makes up return addresses for inlined calls.
    const bool calls_can_be_checked =
        !object.FindSymbolValue("runtime.goexit") && !object.FindSymbolValue("runtime.goexit.abi0");
    std::size_t outside = 0;
    std::size_t checked = 0;
    std::size_t misplaced = 0;
    for (const std::uint32_t i : file.locations) {
      const std::optional<std::uint64_t> address = object.AddressOfOffset(found_[i]->offset);
      if (!address || !object.IsCode(*address)) {
        ++outside;
      } else if (const auto fits = IsReturnAddress(object, *address + 1);
                 fits && is_caller_[i] && calls_can_be_checked) {
        ++checked;
        // Writers disagree on whether to step back into the call.
        if (!*fits && !*IsReturnAddress(object, *address)) ++misplaced;
      }
    }
    // A few are expected: a signal interrupts anywhere, and unwinders go astray.
    const auto too_many = [](std::size_t bad, std::size_t all) {
      return bad * 2 > all || (bad > 1 && bad * 10 > all);
    };
    if (too_many(outside, file.locations.size())) {
      return fmt::format("{} of {} addresses lie outside its code", outside, file.locations.size());
    }
    if (too_many(misplaced, checked)) {
      return fmt::format("{} of {} return addresses follow no call", misplaced, checked);
    }
    // Callers that fit do not show that the leaves do, so only a copy that the user names will do.
    const bool is_named = !options_.binary.empty() || !options_.symfs.empty();
    const bool all_fit = is_named && checked > 1 && misplaced == 0;
    if (!all_fit && file.inode != 0 && !HasInode(object.path(), file.inode)) {
      return "another file has taken its place; if it is a true copy, name it with --binary";
    }
    return {};
  }

  const Message& message_;
  const ParseOptions& options_;
  ModuleSet& modules_;
  ProfileBuilder& out_;
  std::string_view replaced_path_;  // Empty if the profile names no program.
  std::vector<std::optional<CodeLocation>> found_;
  std::vector<bool> is_used_;
  std::vector<bool> is_caller_;
};

}  // namespace

std::vector<std::optional<CodeLocation>> LocateCode(const Message& message,
                                                    const ParseOptions& options, ModuleSet& modules,
                                                    ProfileBuilder& out) {
  return Locator(message, options, modules, out).Run();
}

}  // namespace fg::pprof
