#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "base/escape.h"
#include "base/output.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/text_table.h"

namespace fg {

/// Headings and paragraphs, in plain text or Markdown. Any bytes may be in any string.
class Prose {
 public:
  Prose(const EmitOptions& options, Output& out)
      : options_(options),
        is_markdown_(TableFormatFor(options) == TableFormat::kMarkdown),
        out_(out) {
    if (!options.title.empty()) Paragraph(options.title);
    if (!options.subtitle.empty()) Paragraph(options.subtitle);
  }

  void Heading(std::string_view text) {
    Gap();
    if (is_markdown_) {
      out_.Print("### {}\n\n", MarkdownWords(text));
    } else {
      out_.Print("{}{}{}\n", options_.color ? "\x1b[1m" : "", Printable(text),
                 options_.color ? "\x1b[0m" : "");
    }
  }

  void Paragraph(std::string_view text) {
    Gap();
    is_markdown_ ? out_.Print("{}\n", MarkdownWords(text)) : Wrap("", text);
  }

  /// What follows a heading.
  void Lead(std::string_view text) {
    is_markdown_ ? out_.Print("{}\n\n", MarkdownWords(text)) : Wrap("   ", text);
  }

  void Item(std::string_view label, std::string_view text) {
    if (text.empty()) return;
    if (is_markdown_) {
      out_.Print("- **{}** {}\n", label, MarkdownWords(text));
    } else {
      Wrap(fmt::format("   {:<7} ", label), text);
    }
  }

  /// Never broken, so that it can be copied.
  void Command(std::string_view label, std::string_view command) {
    if (is_markdown_) {
      out_.Print("- **{}**\n\n      {}\n", label, Printable(command));
    } else {
      out_.Print("   {:<7} {}\n", label, Printable(command));
    }
  }

 private:
  void Gap() {
    if (has_begun_) out_.Put('\n');
    has_begun_ = true;
  }

  void Wrap(std::string_view first_indent, std::string_view text) {
    constexpr int kWidest = 100;
    const auto width = static_cast<std::size_t>(std::min(options_.terminal_width, kWidest));
    const std::string printable = Printable(text);
    out_.Write(first_indent);
    std::size_t used = 0;
    for (const std::string_view word : Split(printable, ' ')) {
      const std::size_t size = CountCharacters(word);
      if (used > 0 && width > 0 && first_indent.size() + used + 1 + size > width) {
        out_.Print("\n{:{}}", "", first_indent.size());
        used = 0;
      } else if (used > 0) {
        out_.Put(' ');
        ++used;
      }
      out_.Write(word);
      used += size;
    }
    out_.Put('\n');
  }

  const EmitOptions& options_;
  bool is_markdown_;
  bool has_begun_ = false;
  Output& out_;
};

}  // namespace fg
