#!/usr/bin/env bash
# write_flags.sh BIN FILE: writes the manual's page of flags, from the commands in the folder BIN.
# Sections of one title are joined, so a flag that several commands share has one row.
set -euo pipefail
if (($# != 2)); then
  echo "usage: $0 BIN FILE, as in: $0 build/bin docs/flags.md" >&2
  exit 2
fi

page=$(
  for command in fg-record fg-convert fg-diff fg-view; do
    "$1/$command" --flags-markdown || exit
  done | awk '
    function add(list, item) { return list == "" ? item : list ", " item }
    /^# / { command = $2 }
    /^## / {
      section = $0
      if (!(section in commands)) sections[++count] = section
      commands[section] = add(commands[section], command)
    }
    /^\| `/ {
      if (!((section, $0) in users)) rows[section, ++size[section]] = $0
      users[section, $0] = add(users[section, $0], command)
    }
    END {
      for (i = 1; i <= count; i++) {
        section = sections[i]
        printf "\n%s\n\n| Flags of %s | Meaning |\n|---|---|\n", section, commands[section]
        for (j = 1; j <= size[section]; j++) {
          row = rows[section, j]
          only = users[section, row]
          if (only != commands[section]) sub(/ \|$/, " *(" only ")* |", row)
          print row
        }
      }
    }'
)

cat >"$2" <<PAGE
# Flags

\`--help\` shows a command's common flags, and \`--help-all\` and its man page show them all.
\`scripts/write_flags.sh\` writes this page from the same text. Where only some of a table's commands
take a flag, its row names them.
$page
PAGE
