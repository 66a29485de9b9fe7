#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/explain/explain.h"
#include "emitters/listing/source_files.h"
#include "emitters/text_table.h"
#include "model/units.h"

namespace fg {
namespace {

using explain::CostlyLine;

std::string Percentage(double share) { return FormatPercent(share, 1); }

/// The same few kinds of block, in plain text or Markdown.
class Prose {
 public:
  Prose(const EmitOptions& options, Output& out)
      : options_(options),
        is_markdown_(TableFormatFor(options) == TableFormat::kMarkdown),
        out_(out) {}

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

void WriteFinding(const explain::Finding& finding, std::size_t rank, const Profile& profile,
                  Prose& prose) {
  prose.Heading(fmt::format("{}. {}: up to {} of {} to save", rank, finding.rule,
                            Percentage(finding.saving), profile.metrics[finding.metric].name));
  prose.Lead(finding.summary);
  prose.Item("Path:", Join(finding.path, " → "));
  prose.Item("Holder:", Join(finding.holder_path, " → "));
  std::vector<std::string> others;
  others.reserve(finding.others.size());
  for (const CostlyLine& line : finding.others)
    others.push_back(fmt::format("{} ({})", line.at.Describe(), Percentage(line.share)));
  prose.Item("Also:", Join(others, "; "));
  std::vector<std::string> stalls;
  stalls.reserve(finding.stalls.size());
  for (const explain::Stall& stall : finding.stalls) {
    stalls.push_back(fmt::format(
        "{} at {:.3f} s", FormatValue(stall.duration, {.unit = "nanoseconds"}), stall.start / 1e9));
  }
  if (stalls.size() > 1) prose.Item("Stalls:", Join(stalls, "; "));
  prose.Item("Try:", finding.advice);
  prose.Command("See:", finding.command);
}

}  // namespace

explain::Explanation ExplanationOf(const View& view, const EmitOptions& options) {
  SourceFiles sources(options.listing);
  const auto source = [&](const std::string& file, std::uint32_t line) {
    return sources.Get(file).Line(line);
  };
  return explain::Explain(view, {options.rules, options.inputs, options.view_flags, source});
}

void EmitExplain(const View& view, const EmitOptions& options, Output& out) {
  const explain::Explanation explanation = ExplanationOf(view, options);
  Prose prose(options, out);
  if (!options.title.empty()) prose.Paragraph(options.title);
  if (!options.subtitle.empty()) prose.Paragraph(options.subtitle);
  View whole = view;
  whole.thresholds = {};
  whole.node_count.reset();
  prose.Paragraph(Join(Caption(whole), " · ") +
                  (view.profile->has_stacks() ? "" : " · stacks estimated from a call graph"));

  // These come first, as they tell how far to trust the rest.
  for (const explain::Finding& finding : explanation.findings) {
    if (!finding.IsAboutProfile()) continue;
    prose.Heading("Beware: " + finding.rule);
    prose.Lead(finding.summary);
    prose.Item("Try:", finding.advice);
  }
  std::size_t rank = 0;
  for (const explain::Finding& finding : explanation.findings) {
    if (!finding.IsAboutProfile()) WriteFinding(finding, ++rank, *view.profile, prose);
  }
  if (rank == 0) prose.Paragraph("There is no known pattern in this profile.");
  if (explanation.hot_lines.empty()) return;
  prose.Heading(rank == 0 ? "The hottest lines" : "The hottest lines besides");
  for (const CostlyLine& line : explanation.hot_lines)
    prose.Item(Percentage(line.share), line.at.Describe());
}

}  // namespace fg
