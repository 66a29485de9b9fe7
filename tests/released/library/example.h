#pragma once

#include <utility>

#include "model/builder.h"

namespace released {

inline constexpr fg::FunctionId kMain{0}, kParse{1}, kDraw{2};
inline constexpr fg::MetricId kTime{0}, kBytes{1};

/// The time is `main 10`, `main;parse 60` and `main;draw 30`, which is cut, in 10 samples. The
/// bytes are `main;parse 7`.
inline fg::Profile Example() {
  fg::ProfileBuilder builder;
  builder.AddMetric({.name = "time", .unit = "nanoseconds", .sampled = true});
  builder.AddMetric({.name = "space", .unit = "bytes"});
  const auto add = [&](fg::StackId parent, const char* name) {
    return builder.AddStack(parent, builder.AddFrame({.function = builder.AddFunction(name)}));
  };
  const fg::StackId root = add(fg::kRootStack, "main");
  const fg::StackId parse = add(root, "parse");
  const fg::StackId draw = add(root, "draw");
  builder.AddSample({.stack = root, .metric = kTime, .value = 10, .count = 1});
  builder.AddSample({.stack = parse, .metric = kTime, .value = 60, .count = 6});
  builder.AddSample({.stack = draw, .metric = kTime, .cut = true, .value = 30, .count = 3});
  builder.AddSample({.stack = parse, .metric = kBytes, .value = 7});
  return std::move(builder).Finish();
}

}  // namespace released
