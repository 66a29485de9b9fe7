#include "parsers/perf_data/early_lookups.h"

#include <numeric>

namespace fg::perf_data {

void EarlyLookups::Add(std::span<const CodeLocation> all, SymbolDetail detail) {
  const std::scoped_lock lock(mutex_);
  for (; count_ < all.size(); ++count_) {
    const CodeModule* const module = all[count_].module;
    // A JIT map is still growing.
    if (module == nullptr || module->identity().kind == ModuleIdentity::Kind::kJit) continue;
    Work& work = work_[module];
    work.waiting.emplace_back(count_, all[count_].offset);
    work.detail = detail;
    if (!std::exchange(work.claimed, true)) queue_.push_back(module);
  }
  if (!queue_.empty()) changed_.notify_one();
}

void EarlyLookups::LookUp(const CodeModule& module, std::span<const Place> places,
                          SymbolDetail detail, Work& work) {
  if (detail != SymbolDetail::kNames && module.object() != nullptr &&
      module.object()->has_lines()) {
    for (const auto& [index, offset] : places) module.Resolve(offset, detail);
    return;
  }
  for (const auto& [index, offset] : places) {
    const std::uint64_t symbol = module.FunctionKey(offset);
    work.stand_ins.emplace_back(index,
                                work.first_in_symbol.try_emplace(symbol, index).first->second);
  }
}

void EarlyLookups::Drain(std::unique_lock<std::mutex>& lock) {
  while (!queue_.empty()) {
    const CodeModule* const module = queue_.front();
    queue_.pop_front();
    if (!queue_.empty()) changed_.notify_one();
    Work& work = work_[module];
    const std::vector<Place> places = std::exchange(work.waiting, {});
    const SymbolDetail detail = work.detail;
    lock.unlock();
    LookUp(*module, places, detail, work);
    lock.lock();
    work.claimed = !work.waiting.empty();
    if (work.claimed) queue_.push_back(module);
  }
}

void EarlyLookups::CatchUp() {
  std::unique_lock lock(mutex_);
  Drain(lock);
}

void EarlyLookups::Serve() {
  std::unique_lock lock(mutex_);
  for (Drain(lock); !closed_; Drain(lock)) changed_.wait(lock);
}

void EarlyLookups::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

std::vector<std::uint32_t> EarlyLookups::StandIns() const {
  std::vector<std::uint32_t> all(count_);
  std::iota(all.begin(), all.end(), 0);
  for (const auto& [module, work] : work_) {
    for (const auto& [index, stand_in] : work.stand_ins) all[index] = stand_in;
  }
  return all;
}

}  // namespace fg::perf_data
