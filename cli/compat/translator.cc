#include "cli/compat/translator.h"

#include <fmt/format.h>

#include "base/errors.h"

namespace fg {

Translator::Translator(CommandInfo original) : flags_(std::move(original)) {
  flags_.AllowAbbreviations();
  flags_.Operands(operands_);
}

void Translator::Same(const std::string& names, const std::string& placeholder) {
  Renamed(names, placeholder, LastName(names));
}

void Translator::Renamed(const std::string& names, const std::string& placeholder,
                         const std::string& ours) {
  flags_.Value(names, placeholder, fmt::format("As fgkit's {}", ours),
               [this, ours, is_switch = placeholder.empty()](const std::string& value) {
                 Add(is_switch ? Arguments{ours} : Arguments{ours, value});
               });
}

void Translator::Refused(const std::string& names, const std::string& placeholder,
                         const std::string& advice) {
  flags_.Value(names, placeholder, "", [=](const std::string&) {
    throw UsageError(fmt::format("{} is not supported: {}", LastName(names), advice));
  });
}

void Translator::Add(const Arguments& ours) {
  translated_.insert(translated_.end(), ours.begin(), ours.end());
}

Arguments Translator::FlagsAfter(Arguments defaults) const {
  defaults.emplace_back("--recorded-spelling");
  defaults.insert(defaults.end(), translated_.begin(), translated_.end());
  return defaults;
}

Arguments Translator::CommandLine(Arguments defaults) const {
  Arguments line = FlagsAfter(std::move(defaults));
  line.emplace_back("--");
  line.insert(line.end(), operands_.begin(), operands_.end());
  return line;
}

}  // namespace fg
