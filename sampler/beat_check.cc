#include "sampler/beat_check.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <complex>
#include <numbers>
#include <numeric>

#include "sampler/clock.h"

namespace fg {
namespace {

constexpr std::size_t kMostWatches = 4;
constexpr std::size_t kWindowWords = 512;
constexpr std::size_t kWindowBytesBelow = 1024;
constexpr std::size_t kMostWordsKept = 1024;
constexpr std::size_t kMostWordsJudged = 12;
constexpr std::size_t kProbesOfAWatch = 1600;
constexpr std::size_t kFewestSightings = 16;
constexpr int kMostSamplesOutside = 16;
constexpr std::chrono::microseconds kMeanProbeInterval{2500};
constexpr std::chrono::milliseconds kLongestSilence{250};
constexpr std::chrono::seconds kRestAfterWatch{20};

/// The square of the sightings' Fourier sum, less what the choice of times alone would give.
double Power(std::span<const double> times, std::span<const std::uint16_t> sightings,
             double frequency) {
  const double share = 1.0 * sightings.size() / times.size();
  std::complex<double> sum;
  auto next = sightings.begin();
  for (std::size_t i = 0; i < times.size(); ++i) {
    const bool seen = next != sightings.end() && *next == i;
    if (seen) ++next;
    sum += ((seen ? 1 : 0) - share) * std::polar(1.0, 2 * std::numbers::pi * frequency * times[i]);
  }
  return std::norm(sum);
}

/// Whether the sightings have a sharp beat at `frequency`, with at least this amplitude.
bool HasPeak(std::span<const double> times, std::span<const std::uint16_t> sightings,
             double frequency, double amplitude) {
  // Chance gives this many times the usual power once in three million tries.
  constexpr double kPastChance = 15;
  constexpr int kNeighbours = 8;
  const double count = times.size();
  const double power = Power(times, sightings, frequency);
  const double white_noise = sightings.size() * (1 - sightings.size() / count);
  if (power < kPastChance * white_noise || 2 * std::sqrt(power) / count < amplitude) return false;
  // Long stretches of one kind of work raise all low frequencies alike.
  const double resolution = 1 / (times.back() - times.front());
  double around = 0;
  for (int step = 2; step < 2 + kNeighbours; ++step) {
    around += Power(times, sightings, frequency + step * resolution) +
              Power(times, sightings, frequency - step * resolution);
  }
  return power > kPastChance * around / (2 * kNeighbours);
}

}  // namespace

bool KeepsStep(std::span<const double> times, std::span<const std::uint16_t> sightings) {
  // If `rounds` rounds take as long as `samples` samples, those see only so many points of a round.
  constexpr int kMostSamples = 12;
  constexpr int kMostRounds = 16;
  constexpr double kTolerableError = 0.02;
  for (int samples = 1; samples <= kMostSamples; ++samples) {
    for (int rounds = 1; rounds <= kMostRounds; ++rounds) {
      if (std::gcd(samples, rounds) == 1 && (samples <= 3 || rounds < samples) &&
          HasPeak(times, sightings, 1.0 * rounds / samples, kTolerableError * samples)) {
        return true;
      }
    }
  }
  return false;
}

bool BeatCheck::Watch::HasBeat() const {
  const auto rarer_side = [this](const std::vector<std::uint16_t>* seen) {
    return std::min(seen->size(), times.size() - seen->size());
  };
  std::vector<const std::vector<std::uint16_t>*> changing;
  for (const auto& [word, seen] : sightings) {
    if (rarer_side(&seen) >= kFewestSightings) changing.push_back(&seen);
  }
  std::ranges::sort(changing, std::greater(), rarer_side);
  changing.resize(std::min(changing.size(), kMostWordsJudged));
  return std::ranges::any_of(changing,
                             [this](const auto* seen) { return KeepsStep(times, *seen); });
}

void BeatCheck::NoteSample(int pid, int tid, std::uint64_t stack_pointer, Time time, Time spacing) {
  if (!watches_.contains(tid)) {
    if (found_ || watches_.size() >= kMostWatches || time < resting_until_) return;
    watches_[tid] = {.pid = pid,
                     .window = stack_pointer / 8 * 8 - kWindowBytesBelow,
                     .start = time,
                     .spacing = spacing};
  }
  Watch& watch = watches_[tid];
  const bool inside = stack_pointer - watch.window < kWindowWords * sizeof(std::uint64_t);
  watch.samples_outside = inside ? 0 : watch.samples_outside + 1;
  watch.last_sample = time;
  if (watch.times.empty() && !watch.memory.valid()) {
    watch.memory = Descriptor(open(fmt::format("/proc/{}/mem", tid).c_str(), O_RDONLY | O_CLOEXEC));
  }
}

void BeatCheck::Read(Watch& watch) {
  std::array<std::uint64_t, kWindowWords> words{};
  const Time time = MonotonicNow();
  if (pread(watch.memory.get(), words.data(), sizeof words, static_cast<off_t>(watch.window)) <=
      0) {
    watch.samples_outside = kMostSamplesOutside;  // It has ended or called exec, or is not ours.
    return;
  }
  const std::shared_ptr<const AddressSpace> code = processes_.Snapshot(watch.pid);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == 0 || code->Find(words[i]) == nullptr) continue;
    const std::pair word(i, words[i]);
    if (watch.sightings.size() < kMostWordsKept || watch.sightings.contains(word)) {
      watch.sightings[word].push_back(static_cast<std::uint16_t>(watch.times.size()));
    }
  }
  watch.times.push_back(1.0 * (time - watch.start).count() / watch.spacing.count());
}

BeatCheck::Time BeatCheck::Probe() {
  const Time now = MonotonicNow();
  if (watches_.empty()) return Time::max();
  if (now < next_probe_) return next_probe_ - now;
  for (auto entry = watches_.begin(); entry != watches_.end();) {
    Watch& watch = entry->second;
    Read(watch);
    const bool complete = watch.times.size() >= kProbesOfAWatch;
    if (complete) resting_until_ = now + kRestAfterWatch;
    if (complete || watch.samples_outside >= kMostSamplesOutside ||
        now - watch.last_sample > kLongestSilence) {
      found_ = found_ || watch.HasBeat();
      watches_.erase(entry);
      break;  // Judging takes milliseconds, so one is enough for now.
    }
    ++entry;
  }
  const Time pause = Time(kMeanProbeInterval) * static_cast<int>(random_() % 2048) / 1024;
  next_probe_ = now + pause;
  return pause;
}

bool BeatCheck::FoundBeat() const {
  return found_ ||
         std::ranges::any_of(watches_, [](const auto& entry) { return entry.second.HasBeat(); });
}

}  // namespace fg
