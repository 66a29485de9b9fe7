#include "analysis/diff/quantiles.h"

#include <cassert>
#include <cmath>
#include <numbers>

namespace fg {
namespace {

/// Where the decreasing function `tail_at` equals `tail`, between 0 and `high`.
template <typename Function>
double Bisect(Function tail_at, double tail, double high) {
  constexpr int kSteps = 60;
  double low = 0;
  for (int step = 0; step < kSteps; ++step) {
    const double middle = (low + high) / 2;
    (tail_at(middle) > tail ? low : high) = middle;
  }
  return high;
}

/// P(|T| > t) for t = sqrt(freedom) tan(angle). Whole degrees of freedom make it a finite series
/// in the angle's cosine.
double StudentTail(double angle, std::size_t freedom) {
  const bool odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double series = 0;
  for (std::size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
    series += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  series *= std::sin(angle);
  return 1 - (odd ? (angle + series) * 2 / std::numbers::pi : series);
}

}  // namespace

double NormalCriticalValue(double tail) {
  constexpr double kBeyondAnyTail = 40;
  return Bisect([](double z) { return std::erfc(z / std::numbers::sqrt2); }, tail, kBeyondAnyTail);
}

double StudentCriticalValue(double tail, std::size_t degrees_of_freedom) {
  assert(degrees_of_freedom >= 1);
  const double angle = Bisect([&](double at) { return StudentTail(at, degrees_of_freedom); }, tail,
                              std::numbers::pi / 2);
  return std::sqrt(static_cast<double>(degrees_of_freedom)) * std::tan(angle);
}

}  // namespace fg
