#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fg {

/// The arguments after a program's name.
using Arguments = std::vector<std::string>;

/// What --help, the man page and shell completion say about a command.
struct CommandInfo {
  struct Example {
    std::string command;
    std::string purpose;
  };

  std::string name;
  std::string summary;
  std::string usage;              ///< What follows the name, as in "[INPUT...] [options]".
  std::vector<Example> examples;  ///< Those of a command with a ShortHelp come from there.
  std::string epilogue;           ///< Lines that close the full help.
};

/// One flag, as the user sees it.
struct FlagSpec {
  std::string names;        ///< With commas between them: "-o,--output".
  std::string placeholder;  ///< For its value, as in "FILE"; empty for a switch.
  std::string help;         ///< Empty to hide the flag, as for another tool's spelling.
  std::string section;
  std::vector<std::string> choices;  ///< For completion.
  bool many = false;                 ///< Takes every value up to the next flag.
  std::function<void(const std::string& value)> apply;
};

/// A command's flags. Only this class sees CLI11, which is slow to compile, and it keeps the one
/// description from which help, man pages and completion are written.
///
/// A flag may be repeated. Handlers run in the order of the command line, and may throw UsageError.
/// A long flag may be written with one dash, as pprof's are.
class Flags {
 public:
  explicit Flags(CommandInfo command);

  /// Heads the flags that are added next.
  void Section(std::string title) { section_ = std::move(title); }

  void Switch(std::string names, std::string help, std::function<void()> apply);
  void Switch(std::string names, std::string help, bool& target);

  void Value(std::string names, std::string placeholder, std::string help,
             std::function<void(const std::string&)> apply);
  void Value(std::string names, std::string placeholder, std::string help, std::string& target);
  /// Collects one value from each use.
  void Value(std::string names, std::string placeholder, std::string help, Arguments& target);
  /// Collects every value up to the next flag.
  void Values(std::string names, std::string placeholder, std::string help, Arguments& target);

  /// A value outside `least` to `most` is refused.
  void Number(std::string names, std::string placeholder, std::string help, double least,
              double most, std::function<void(double)> apply);
  void Integer(std::string names, std::string placeholder, std::string help, int least, int most,
               std::function<void(int)> apply);

  /// One of `choices`; anything else is refused with a suggestion.
  void Choice(std::string names, std::string placeholder, std::string help, Arguments choices,
              std::function<void(const std::string&)> apply);

  /// Gives the last flag values for the shell to offer, without holding the user to them.
  void Suggest(Arguments choices) { specs_.back().choices = std::move(choices); }

  /// Takes any start of a long flag that fits no other, as Python's and Perl's parsers do.
  void AllowAbbreviations() { abbreviations_ = true; }

  /// Collects the arguments that are not flags.
  void Operands(Arguments& target) { operands_ = &target; }
  /// The same, but the first of them ends the flags: the rest is another program's command line.
  void TrailingCommand(Arguments& target);

  /// Returns false if it printed the help or the version, and nothing more is to be done.
  /// Throws UsageError.
  bool Parse(const Arguments& arguments);

  /// The flags that Parse met, in their order.
  const std::vector<const FlagSpec*>& given() const { return given_; }

  /// The value of each; empty for a switch.
  const Arguments& given_values() const { return given_values_; }

  const CommandInfo& command() const { return command_; }
  const std::vector<FlagSpec>& specs() const { return specs_; }
  /// By any of its names; null if there is none.
  const FlagSpec* Find(std::string_view name) const;

 private:
  /// Collects the operands, and gives the flags in one spelling: a name, then a value if it takes
  /// one.
  Arguments Normalize(const Arguments& arguments);
  /// The flags in one argument, of which only the last may have a value: "-swn20", "--title=x".
  Arguments Unbundle(std::string_view argument, std::optional<std::string>& value) const;
  std::string Unabbreviate(const std::string& name) const;

  CommandInfo command_;
  std::vector<FlagSpec> specs_;
  std::vector<const FlagSpec*> given_;
  Arguments given_values_;
  std::string section_;
  Arguments* operands_ = nullptr;
  bool operand_ends_flags_ = false;
  bool abbreviations_ = false;
};

/// "--output" of "-o,--output".
std::string LastName(std::string_view names);

}  // namespace fg
