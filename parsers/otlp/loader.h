#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fgkit/parser.h"
#include "parsers/otlp/dictionary.h"
#include "parsers/otlp/message.h"

namespace fg::otlp {

/// Sums the profiles of any number of messages.
class Loader {
 public:
  Loader(std::string_view input_name, const ParseOptions& options, ProfileBuilder& out)
      : input_name_(input_name), options_(options), out_(out), code_(options, out) {}

  void Add(const Message& message);
  /// Call it after the last message.
  void Finish();

 private:
  /// One metric of one profile.
  struct Column {
    MetricId id{};
    Metric metric;
    std::size_t source = 0;       ///< Which of the profile's types has its values.
    std::int64_t multiplier = 1;  ///< With the divisor, turns those into stored values.
    std::int64_t divisor = 1;
    bool counts_samples = false;  ///< It is those times their period.
  };

  /// What the samples of one profile share.
  struct Context {
    const Message& message;
    Dictionary& dictionary;
    const Message::Profile& profile;
    const std::set<std::string_view>& measured;  ///< The types of all profiles in its scope.
    Thread thread;                               ///< What its resource and its own attributes say.
    bool is_ours = false;
    std::vector<Column> columns;
  };

  /// One value of a sample.
  struct Observation {
    std::int64_t value = 0;
    std::int64_t time = 0;
    bool has_time = false;
  };

  void AddProfile(Context context);
  Column ColumnOf(const Context& context, std::size_t source) const;
  void AddColumns(Context& context);
  void AddLabels(const Message::Attribute& attribute, const Dictionary& dictionary, bool is_ours,
                 Thread& thread);
  ThreadId ThreadOf(const Context& context, const Message::Sample& sample);
  static std::vector<Observation> ObservationsOf(const Context& context,
                                                 const Message::Sample& sample, std::size_t source);
  void AddSample(const Context& context, const Message::Sample& sample);

  std::string_view input_name_;
  const ParseOptions& options_;
  ProfileBuilder& out_;
  NativeCode code_;
  bool has_default_ = false;
  std::set<std::string, std::less<>> hosts_;
  std::int64_t start_ = INT64_MAX;
  std::int64_t end_ = 0;
  std::vector<Moment> timeline_;
  std::vector<int> decimals_;  // That each moment's metric had when it was added.
  std::set<MetricId> timed_;
};

}  // namespace fg::otlp
