#include "parsers/json/chrome_events.h"

#include "base/text.h"
#include "parsers/common/numbers.h"

namespace fg {

TraceEventReader::TraceEventReader(const JsonScope& data,
                                   std::function<void(const TraceEvent&)> on_event) {
  list_.children = {{JsonScope::kAny, &fields_}};
  fields_.children = {{"args", &arguments_}};
  fields_.on_open = [this](auto) { Clear(); };
  fields_.on_value = [this](auto key, auto text) { ReadField(key, text); };
  fields_.on_close = [this, handle = std::move(on_event)] { handle(event_); };
  arguments_.children = {{"data", &data}};
  arguments_.on_open = [this](auto) { event_.has_arguments = true; };
  arguments_.on_value = [this](auto key, auto text) { ReadArgument(key, text); };
}

/// Keeps the strings' memory.
void TraceEventReader::Clear() {
  TraceEvent& e = event_;
  for (std::string* text :
       {&e.name, &e.category, &e.pid, &e.tid, &e.id, &e.given_name, &e.detail, &e.file}) {
    text->clear();
  }
  e.time = e.duration = e.thread_duration = e.stack_frame = e.weight = std::nullopt;
  e.numbers.clear();
  e.phase = '\0';
  e.damaged = e.has_average = e.has_arguments = false;
}

void TraceEventReader::ReadField(std::string_view key, std::string_view text) {
  if (key == "ph") event_.phase = text.empty() ? '\0' : text.front();
  if (key == "ts") event_.time = Fixed(text, 3);
  if (key == "dur") event_.duration = Fixed(text, 3);
  if (key == "tdur") event_.thread_duration = Fixed(text, 3);
  if (key == "sf") event_.stack_frame = Fixed(text, 0);
  if (key == "weight") event_.weight = Fixed(text, 0);
  if (key == "name") event_.name = text;
  if (key == "cat") event_.category = text;
  if (key == "pid") event_.pid = text;
  if (key == "tid") event_.tid = text;
  if (key == "id") event_.id = text;
}

void TraceEventReader::ReadArgument(std::string_view key, std::string_view text) {
  if (key == "name") event_.given_name = text;
  if (key == "detail") event_.detail = text;
  if (key == "filename") event_.file = text;
  if (key == "avg ms") event_.has_average = true;
  if (!keeps_numbers_ || (event_.phase != 'C' && event_.phase != '\0')) return;
  if (const auto number = ParseFixed(text, 3)) event_.numbers.emplace_back(key, *number);
}

std::optional<std::int64_t> TraceEventReader::Fixed(std::string_view text, int decimals) {
  const std::optional<std::int64_t> value =
      text.starts_with('-') ? ParseFixed(text, decimals) : ParseDecimal(text, decimals);
  event_.damaged |= !value;
  return value;
}

}  // namespace fg
