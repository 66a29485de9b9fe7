#include "cli/flags.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/manual.h"
#include "cli/short_help.h"

namespace fg {
namespace {

bool IsFlag(std::string_view argument) { return argument.size() > 1 && argument.front() == '-'; }

UsageError UnknownFlag(std::string_view name, const std::vector<FlagSpec>& specs) {
  std::vector<std::string_view> known;
  for (const FlagSpec& spec : specs) {
    for (const std::string_view other : Split(spec.names, ',')) {
      if (other.starts_with("--")) known.push_back(other);
    }
  }
  const std::string_view closest =
      ClosestWord(name.starts_with("--") ? std::string(name) : fmt::format("-{}", name), known);
  const char* const listing = std::ranges::count(known, "--help-all") > 0 ? "--help-all" : "--help";
  return UsageError{closest.empty()
                        ? fmt::format("unknown flag {}; {} lists the flags", name, listing)
                        : fmt::format("unknown flag {}; did you mean {}?", name, closest)};
}

}  // namespace

std::string LastName(std::string_view names) {
  return std::string(names.substr(names.rfind(',') + 1));
}

Flags::Flags(CommandInfo command) : command_(std::move(command)) {
  if (const ShortHelp* help = FindShortHelp(command_.name)) command_.examples = help->examples;
}

void Flags::Switch(std::string names, std::string help, std::function<void()> apply) {
  Value(std::move(names), "", std::move(help),
        [apply = std::move(apply)](const std::string&) { apply(); });
}

void Flags::Switch(std::string names, std::string help, bool& target) {
  Switch(std::move(names), std::move(help), [&target] { target = true; });
}

void Flags::Value(std::string names, std::string placeholder, std::string help,
                  std::function<void(const std::string&)> apply) {
  specs_.push_back({.names = std::move(names),
                    .placeholder = std::move(placeholder),
                    .help = std::move(help),
                    .section = section_,
                    .apply = std::move(apply)});
}

void Flags::Value(std::string names, std::string placeholder, std::string help,
                  std::string& target) {
  Value(std::move(names), std::move(placeholder), std::move(help),
        [&target](const std::string& value) { target = value; });
}

void Flags::Value(std::string names, std::string placeholder, std::string help, Arguments& target) {
  Value(std::move(names), std::move(placeholder), std::move(help),
        [&target](const std::string& value) { target.push_back(value); });
}

void Flags::Values(std::string names, std::string placeholder, std::string help,
                   Arguments& target) {
  Value(std::move(names), std::move(placeholder), std::move(help), target);
  specs_.back().many = true;
}

void Flags::Number(std::string names, std::string placeholder, std::string help, double least,
                   double most, std::function<void(double)> apply) {
  const std::string name = LastName(names);
  Value(std::move(names), std::move(placeholder), std::move(help),
        [=, apply = std::move(apply)](const std::string& text) {
          const std::optional<double> value = ParseDouble(text);
          if (!value || *value < least || *value > most) {
            throw UsageError(fmt::format("{} takes a number from {} to {}, not {}", name, least,
                                         most, Excerpt(text)));
          }
          apply(*value);
        });
}

void Flags::Integer(std::string names, std::string placeholder, std::string help, int least,
                    int most, std::function<void(int)> apply) {
  const std::string name = LastName(names);
  Value(std::move(names), std::move(placeholder), std::move(help),
        [=, apply = std::move(apply)](const std::string& text) {
          const std::optional<std::int64_t> value = ParseInteger(text);
          if (!value || *value < least || *value > most) {
            throw UsageError(fmt::format("{} takes a whole number from {} to {}, not {}", name,
                                         least, most, Excerpt(text)));
          }
          apply(static_cast<int>(*value));
        });
}

void Flags::Choice(std::string names, std::string placeholder, std::string help, Arguments choices,
                   std::function<void(const std::string&)> apply) {
  const std::string kind = fmt::format("value for {}:", LastName(names));
  Value(std::move(names), std::move(placeholder), std::move(help),
        [kind, choices, apply = std::move(apply)](const std::string& value) {
          if (std::find(choices.begin(), choices.end(), value) == choices.end()) {
            throw UnknownChoice(kind, value, {choices.begin(), choices.end()});
          }
          apply(value);
        });
  Suggest(std::move(choices));
}

void Flags::TrailingCommand(Arguments& target) {
  Operands(target);
  operand_ends_flags_ = true;
}

const FlagSpec* Flags::Find(std::string_view name) const {
  for (const FlagSpec& spec : specs_) {
    for (std::string_view names = spec.names; !names.empty();) {
      if (TakeUntil(names, ',') == name) return &spec;
    }
  }
  return nullptr;
}

std::string Flags::Unabbreviate(const std::string& name) const {
  if (!abbreviations_ || Find(name) != nullptr) return name;
  Arguments fitting;
  for (const FlagSpec& spec : specs_) {
    if (Contains("," + spec.names, "," + name)) fitting.push_back(LastName(spec.names));
  }
  if (fitting.size() > 1)
    throw UsageError(fmt::format("{} could be {}", name, Join(fitting, " or ")));
  return fitting.empty() ? name : fitting.front();
}

Arguments Flags::Unbundle(std::string_view argument, std::optional<std::string>& value) const {
  const std::string written(argument.substr(0, argument.find('=')));
  const bool one_dash = !written.starts_with("--");
  if (!one_dash || (written.size() > 2 && Find("-" + written) != nullptr)) {
    const std::string name = one_dash ? "-" + written : Unabbreviate(written);
    if (Find(name) == nullptr) throw UnknownFlag(name, specs_);
    if (written.size() < argument.size()) value = argument.substr(written.size() + 1);
    return {name};
  }
  Arguments names;
  for (std::string_view rest = argument.substr(1); !rest.empty() && !value;) {
    const FlagSpec* spec = Find(names.emplace_back(std::string{'-', rest.front()}));
    if (spec == nullptr) throw UnknownFlag(written, specs_);
    rest.remove_prefix(1);
    if (!spec->placeholder.empty() && !rest.empty())
      value = rest.substr(rest.starts_with('=') ? 1 : 0);
  }
  return names;
}

Arguments Flags::Normalize(const Arguments& arguments) {
  Arguments flags;
  const auto add_operand = [&](const std::string& operand) {
    if (operands_ == nullptr) throw UsageError(fmt::format("unexpected {}", Excerpt(operand)));
    operands_->push_back(operand);
  };
  auto next = arguments.begin();
  while (next != arguments.end() && *next != "--" && (IsFlag(*next) || !operand_ends_flags_)) {
    const std::string& argument = *next++;
    if (!IsFlag(argument)) {
      add_operand(argument);
      continue;
    }
    std::optional<std::string> value;
    const Arguments names = Unbundle(argument, value);
    flags.insert(flags.end(), names.begin(), names.end() - 1);
    const std::string& name = names.back();
    const FlagSpec* spec = Find(name);
    if (spec->placeholder.empty()) {
      if (value) throw UsageError(fmt::format("{} takes no value", name));
      flags.push_back(name);
      continue;
    }
    if (!value && next == arguments.end()) {
      throw UsageError(fmt::format("{} needs a value: {} {}", name, name, spec->placeholder));
    }
    flags.insert(flags.end(), {name, value ? *value : *next++});
    while (spec->many && next != arguments.end() && !IsFlag(*next)) {
      flags.insert(flags.end(), {name, *next++});
    }
  }
  if (next != arguments.end() && *next == "--") ++next;
  std::for_each(next, arguments.end(), add_operand);
  return flags;
}

bool Flags::Parse(const Arguments& arguments) {
  std::string page;
  Section("About");
  const auto show_all = [&] { page = HelpPage(*this); };
  if (const ShortHelp* help = FindShortHelp(command_.name)) {
    Switch("-h,--help", "Print examples and the common flags",
           [&, help] { page = ShortHelpPage(*this, *help); });
    Switch("--help-all", "Print every flag", show_all);
    Switch("--flags-markdown", "", [&] { page = MarkdownPage(*this); });
  } else {
    Switch("-h,--help", "Print this help", show_all);
  }
  Switch("--version", "Print the version",
         [&] { page = fmt::format("{} (fgkit) {}\n", command_.name, FGKIT_VERSION); });
  Switch("--man", "", [&] { page = ManPage(*this, FGKIT_VERSION); });
  Choice("--completion", "SHELL", "Print a completion script for bash or zsh", {"bash", "zsh"},
         [&](const std::string& shell) {
           page = shell == "bash" ? BashCompletion(*this) : ZshCompletion(*this);
         });

  Arguments flags = Normalize(arguments);
  CLI::App app;
  app.set_help_flag();
  std::vector<const FlagSpec*> used;
  for (const std::string& flag : flags) used.push_back(IsFlag(flag) ? Find(flag) : nullptr);
  for (const FlagSpec& spec : specs_) {
    // CLI11 compares each new flag with all others, so it is told only of those in use.
    if (std::ranges::find(used, &spec) == used.end()) continue;
    const auto apply = [this, &spec](const CLI::results_t& values) {
      given_.push_back(&spec);
      spec.apply(given_values_.emplace_back(values.empty() ? "" : values.back()));
      return true;
    };
    app.add_option(spec.names, apply)
        ->expected(spec.placeholder.empty() ? 0 : 1)
        ->trigger_on_parse();
  }
  std::reverse(flags.begin(), flags.end());
  try {
    app.parse(flags);
  } catch (const CLI::Error& error) {
    throw UsageError(error.what());
  }
  PrintText(page);
  return page.empty();
}

}  // namespace fg
