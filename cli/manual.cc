#include "cli/manual.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace fg {
namespace {

constexpr std::size_t kHelpColumn = 26;
constexpr std::size_t kPageWidth = 80;

std::vector<std::string> NamesOf(const FlagSpec& spec) {
  const std::vector<std::string_view> names = Split(spec.names, ',');
  return {names.begin(), names.end()};
}

std::string Synopsis(const FlagSpec& spec) {
  std::string names = Join(NamesOf(spec), ", ");
  if (spec.placeholder.empty()) return names;
  return fmt::format("{} {}{}", names, spec.placeholder, spec.many ? "..." : "");
}

/// The flags that are not hidden, with each section's together.
std::vector<const FlagSpec*> VisibleFlags(const Flags& flags) {
  std::vector<const FlagSpec*> visible;
  for (const FlagSpec& spec : flags.specs()) {
    if (spec.help.empty()) continue;
    const auto last = std::find_if(visible.rbegin(), visible.rend(), [&](const FlagSpec* other) {
      return other->section == spec.section;
    });
    visible.insert(last == visible.rend() ? visible.end() : last.base(), &spec);
  }
  return visible;
}

/// Goes on from `line` with the words of `text`, none of which starts before `column`.
std::string Wrapped(std::string line, std::string_view text, std::size_t column) {
  std::string lines;
  for (const std::string_view word : SplitWords(text)) {
    if (line.size() + 1 + word.size() > kPageWidth) lines += std::exchange(line, {}) + '\n';
    line.resize(std::max(line.empty() ? 0 : line.size() + 1, column), ' ');
    line += word;
  }
  return lines + line + '\n';
}

std::string HelpEntry(const FlagSpec& spec) {
  const std::string synopsis = "  " + Synopsis(spec);
  return synopsis.size() + 2 > kHelpColumn ? synopsis + '\n' + Wrapped("", spec.help, kHelpColumn)
                                           : Wrapped(synopsis, spec.help, kHelpColumn);
}

/// The summary, the examples and the usage.
std::string HelpHeading(const CommandInfo& command) {
  std::string page = Wrapped(command.name + ":", command.summary, 2);
  if (!command.examples.empty()) page += "\nExamples:\n";
  for (const CommandInfo::Example& example : command.examples) {
    page += fmt::format("  {}\n      {}\n", example.command, example.purpose);
  }
  const std::string usage = "Usage: " + command.name;
  return page + '\n' + Wrapped(usage, command.usage, usage.size() + 1);
}

/// Puts a backslash before each of the `special` characters.
std::string Backslashed(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

/// The empty escape in front keeps a leading dot or quote from starting a request.
std::string Roff(std::string_view line) { return "\\&" + Backslashed(line, "\\-"); }

std::string SingleQuoted(std::string_view text) {
  std::string out = "'";
  for (const char c : text) out += c == '\'' ? "'\\''" : std::string(1, c);
  return out + "'";
}

bool TakesPath(const FlagSpec& spec) {
  return spec.placeholder == "FILE" || spec.placeholder == "DIR";
}

}  // namespace

std::string HelpPage(const Flags& flags) {
  const CommandInfo& command = flags.command();
  std::string page = HelpHeading(command);
  const std::string* section = nullptr;
  for (const FlagSpec* spec : VisibleFlags(flags)) {
    if (section == nullptr || *section != spec->section) {
      section = &spec->section;
      page += fmt::format("\n{}:\n", section->empty() ? "Options" : *section);
    }
    page += HelpEntry(*spec);
  }
  return command.epilogue.empty() ? page
                                  : fmt::format("{}\n{}\n", page, TrimRight(command.epilogue));
}

std::string ShortHelpPage(const Flags& flags, const ShortHelp& help) {
  std::string page = HelpHeading(flags.command()) + "\nCommon flags:\n";
  for (const std::string_view name : SplitWords(help.common_flags)) {
    const FlagSpec* const spec = flags.Find(name);
    if (spec != nullptr) page += HelpEntry(*spec);
  }
  for (const auto& [name, title] : {std::pair{"-f", "Input formats"}, {"-t", "Output types"}}) {
    if (const FlagSpec* const spec = flags.Find(name)) {
      page += '\n' + Wrapped(fmt::format("{} ({}):", title, name), Join(spec->choices, ", "), 2);
    }
  }
  return fmt::format("{}\n{}--help-all and `man {}` have every flag.\n", page,
                     Wrapped("", help.closing, 0), flags.command().name);
}

std::string MarkdownPage(const Flags& flags) {
  std::string page = fmt::format("# {}\n", flags.command().name);
  std::string_view section;
  for (const FlagSpec* spec : VisibleFlags(flags)) {
    if (std::exchange(section, spec->section) != spec->section) {
      page += fmt::format("\n## {}\n\n| Flag | Meaning |\n|---|---|\n", section);
    }
    page += fmt::format("| `{}` | {} |\n", Backslashed(Synopsis(*spec), "|"),
                        Backslashed(spec->help, "\\|<*["));
  }
  return page;
}

std::string ManPage(const Flags& flags, std::string_view version) {
  const CommandInfo& command = flags.command();
  std::string page = fmt::format(
      ".TH {0} 1 \"\" \"fgkit {1}\"\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n.B {0}\n{3}\n.SH "
      "EXAMPLES\n",
      Backslashed(command.name, "-"), version, command.summary, Roff(command.usage));
  for (const CommandInfo::Example& example : command.examples) {
    page += fmt::format(".TP\n\\fB{}\\fR\n{}\n", Roff(example.command), Roff(example.purpose));
  }
  page += ".SH OPTIONS\n";
  std::string_view section;
  for (const FlagSpec* spec : VisibleFlags(flags)) {
    if (std::exchange(section, spec->section) != spec->section) {
      page += fmt::format(".SS {}\n", Roff(section));
    }
    page += fmt::format(".TP\n\\fB{}\\fR\n{}\n", Roff(Synopsis(*spec)), Roff(spec->help));
  }
  if (command.epilogue.empty()) return page;
  page += ".SH NOTES\n.nf\n";
  for (const std::string_view line : Split(TrimRight(command.epilogue), '\n')) {
    page += Roff(line) + '\n';
  }
  return page + ".fi\n";
}

std::string BashCompletion(const Flags& flags) {
  std::string cases;
  std::vector<std::string> all;
  for (const FlagSpec* spec : VisibleFlags(flags)) {
    const std::vector<std::string> names = NamesOf(*spec);
    all.insert(all.end(), names.begin(), names.end());
    if (spec->choices.empty()) continue;
    cases += fmt::format("    {}) words={} ;;\n", Join(names, "|"),
                         SingleQuoted(Join(spec->choices, " ")));
  }
  std::string function = "_" + flags.command().name;
  std::replace(function.begin(), function.end(), '-', '_');
  return fmt::format(
      "{0}() {{\n  local words=\n  [[ $2 == -* ]] && words={1}\n  case $3 in\n{2}  esac\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}}\n"
      "complete -o default -F {0} {3}\n",
      function, SingleQuoted(Join(all, " ")), cases, flags.command().name);
}

std::string ZshCompletion(const Flags& flags) {
  std::string script = fmt::format("#compdef {}\n_arguments -s -S \\\n", flags.command().name);
  for (const FlagSpec* spec : VisibleFlags(flags)) {
    const std::string action = !spec->choices.empty()
                                   ? fmt::format("({})", Join(spec->choices, " "))
                               : TakesPath(*spec) ? "_files"
                                                  : " ";
    const std::string value =
        spec->placeholder.empty()
            ? ""
            : fmt::format(":{}:{}", Backslashed(spec->placeholder, ":"), action);
    for (const std::string& name : NamesOf(*spec)) {
      script += fmt::format(
          "  {} \\\n",
          SingleQuoted(fmt::format("*{}[{}]{}", name, Backslashed(spec->help, "[]\\"), value)));
    }
  }
  return script + "  '*:file:_files'\n";
}

}  // namespace fg
