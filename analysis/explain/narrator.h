// Turns costs into the words, places and commands of findings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/explain/costs.h"
#include "analysis/explain/explain.h"

namespace fg::explain {

class Narrator {
 public:
  /// The view's profile is that of `claims`. All three must outlive this.
  Narrator(const View& view, const Claims& claims, const Options& options)
      : view_(view), claims_(claims), options_(options) {}

  const Options& options() const { return options_; }
  const View& view() const { return view_; }
  const Profile& profile() const { return claims_.profile(); }
  const Claims& claims() const { return claims_; }

  /// Of the last frame of `stack`; nothing is known of the root.
  Location Locate(StackId stack) const;

  /// The lines of the bundle's causes, the costliest first.
  std::vector<CostlyLine> LinesOf(const Bundle& bundle, const Scale& scale) const;

  /// A finding that has all but its summary and advice, and saves all of its share. `flags` are
  /// further ones for the command.
  Finding Begin(std::string_view rule, const Bundle& bundle, const Scale& scale,
                std::vector<std::string> flags = {}) const;

  /// fg-convert on the same view, of `metric`.
  std::string Command(MetricId metric, const std::vector<std::string>& flags) const;

  /// "31.0% of the CPU time (120 ms)".
  std::string Amount(double cost, const Scale& scale) const;

 private:
  std::vector<std::string> PathTo(StackId cause, StackId evidence) const;

  const View& view_;
  const Claims& claims_;
  const Options& options_;
};

/// ", in load_rows, at table.cc:41"; empty if nothing is known.
std::string In(const Location& location);

/// "1.20 s".
std::string FormatNanoseconds(double nanoseconds);

}  // namespace fg::explain
