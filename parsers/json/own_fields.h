// Reads the fields that model/viewer_fields.h describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/builder.h"
#include "parsers/json/stream.h"

namespace fg {

struct OwnFields {
  Metric metric;
  std::vector<Thread> threads;
  ProfileInfo info;
  std::int64_t origin = 0;
  std::map<std::string, std::vector<std::int64_t>, std::less<>> columns;

  /// Empty if the file has no such column.
  const std::vector<std::int64_t>& Column(std::string_view name) const;

  /// False if another program has since added samples to the track, or taken some away.
  bool Fits(std::size_t samples) const;
};

class OwnFieldsReader {
 public:
  /// `target` gives the place for the fields of the track that is being read.
  OwnFieldsReader(const JsonStream& json, std::function<std::unique_ptr<OwnFields>&()> target);
  OwnFieldsReader(const OwnFieldsReader&) = delete;
  OwnFieldsReader& operator=(const OwnFieldsReader&) = delete;

  const JsonScope& scope() const { return scope_; }

 private:
  void ReadMetricField(std::string_view key, std::string_view text);

  const JsonStream& json_;
  OwnFields* fields_ = nullptr;
  std::vector<std::int64_t>* column_ = nullptr;
  JsonScope scope_, metric_, threads_, thread_, labels_, numbers_;
};

/// Adds the samples of one track, whose fields fit it.
class OwnSamples {
 public:
  OwnSamples(const OwnFields& fields, const Detail& detail, ProfileBuilder& out);

  /// `value` is a stored value of the fields' metric, and `time` counts from their origin. Where
  /// the fields have their own, those are taken.
  void Add(std::size_t index, StackId stack, std::int64_t value, std::int64_t time);

  /// The one that marks belong to.
  ThreadId last_thread() const { return threads_.back(); }

 private:
  const std::vector<std::int64_t>&rows_, &counts_, &cuts_, &durations_, &times_, &values_;
  std::int64_t origin_;
  bool timeline_;
  ProfileBuilder& out_;
  MetricId metric_;
  int missing_decimals_;
  std::vector<ThreadId> threads_;
};

}  // namespace fg
