#pragma once

#include <cstdint>
#include <list>
#include <string>

#include "sampler/runtimes/python_build.h"
#include "sampler/runtimes/remote_memory.h"

namespace fg {

/// What was read of one code object: a function's body, or a module's.
struct PythonCode {
  /// The fields that tell it from a later one at the same address.
  struct Header {
    std::uint64_t file = 0, name = 0, lines = 0;
    std::int32_t first_line = 0;
    bool operator==(const Header&) const = default;
  };
  static Header ReadHeader(RemoteMemory& memory, const PythonLayout& layout, std::uint64_t address);
  static PythonCode Read(RemoteMemory& memory, const PythonLayout& layout, std::uint64_t address);

  /// The line of the instruction at `address`; the first line for any other address.
  std::uint32_t LineAt(std::uint64_t address) const;
  /// Whether `address` is that of an instruction, or follows the last.
  bool Holds(std::uint64_t address) const { return address >= start && address <= end; }

  Header header;
  std::string name;
  std::string file;
  std::uint64_t start = 0;  ///< Of its bytecode.
  std::uint64_t end = 0;
  int minor = 0;  ///< The version of Python, which decides the format of `line_table`.
  std::string line_table;

  /// A chain of callers under which it has been seen, back to one that native code called.
  struct Context {
    const PythonCode* code = nullptr;
    const Context* caller = nullptr;
    std::uint32_t caller_line = 0;
    const PythonCode* outside = nullptr;  ///< The Python function that called that native code.
    std::int64_t sightings = 0;
  };
  /// Counts a sighting. Past a limit, as under recursion, the last context stands for new ones.
  const Context* NoteContext(const Context& seen);
  std::list<Context> contexts;
  std::uint64_t last_seen = 0;  ///< Counts the stacks that were read.
};

}  // namespace fg
