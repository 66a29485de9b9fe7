#include "analysis/diff/profile_pool.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <protozero/varint.hpp>
#include <tuple>
#include <utility>

#include "model/stack_tree.h"

namespace fg {
namespace {

/// Rows are equal only if all of their fields are, but these tell nearly all apart.
struct PoolRowHash {
  template <typename... Fields>
  static std::size_t Of(const Fields&... fields) {
    return absl::Hash<std::tuple<const Fields&...>>()(std::tie(fields...));
  }
  std::size_t operator()(const std::string& file) const { return Of(file); }
  std::size_t operator()(const Module& row) const { return Of(row.path, row.build_id); }
  std::size_t operator()(const Function& row) const { return Of(row.name, row.module, row.file); }
  std::size_t operator()(const Frame& row) const {
    return Of(row.function, row.file, row.line, row.address);
  }
};

/// Keeps each row of a table once.
template <typename Id, typename Row>
class PooledRows {
 public:
  explicit PooledRows(Table<Id, Row>& rows) : rows_(rows) { rows = {}; }

  /// The ids of `rows`, once `to_pool` has given each the pool's ids for what it refers to.
  template <typename ToPool>
  Table<Id, Id> AddAll(const Table<Id, Row>& rows, ToPool to_pool) {
    Table<Id, Id> ids;
    ids.reserve(rows.size());
    for (Row row : rows) {
      to_pool(row);
      const auto [entry, added] = ids_.try_emplace(row);
      if (added) entry->second = rows_.Add(std::move(row));
      ids.Add(entry->second);
    }
    return ids;
  }

  Table<Id, Id> AddAll(const Table<Id, Row>& rows) {
    return AddAll(rows, [](const Row&) {});
  }

  /// For rows that were all added before: the way back from the pool's ids to theirs.
  absl::flat_hash_map<Id, Id> OwnIds(const Table<Id, Row>& rows) const {
    absl::flat_hash_map<Id, Id> own;
    for (const Id id : rows.ids()) own[ids_.at(rows[id])] = id;
    return own;
  }

 private:
  Table<Id, Row>& rows_;
  absl::flat_hash_map<Row, Id, PoolRowHash> ids_;
};

template <typename Id>
bool AreDistinct(const Table<Id, Id>& ids) {
  return absl::flat_hash_set<Id>(ids.begin(), ids.end()).size() == ids.size();
}

template <typename Id>
Table<Id, Id> InverseOf(const Table<Id, Id>& ids, std::size_t pool_size) {
  Table<Id, Id> inverse(pool_size);
  for (const Id id : ids.ids()) inverse[ids[id]] = id;
  return inverse;
}

template <typename... Numbers>
void PutNumbers(std::string& out, Numbers... numbers) {
  std::array<char, sizeof...(numbers) * protozero::max_varint_length> bytes;
  char* end = bytes.data();
  ((end += protozero::add_varint_to_buffer(end, protozero::encode_zigzag64(numbers))), ...);
  out.append(bytes.data(), end - bytes.data());
}

[[gnu::always_inline]] inline std::int64_t TakeNumber(std::string_view& in) {
  const char* next = in.data();
  const std::uint64_t number = protozero::decode_varint(&next, in.data() + in.size());
  in.remove_prefix(next - in.data());
  return protozero::decode_zigzag64(number);
}

/// A chain is a row of nodes in which each calls the next, and whose places in the pool are a row
/// too. Most of a tree lies in long ones.
void PutChains(const Table<StackId, StackNode>& nodes, const Table<StackId, StackId>& places,
               std::string& out) {
  const auto continues = [&](std::uint32_t i) {
    return i < nodes.size() && Index(nodes[StackId{i}].parent) == i - 1 &&
           Index(places[StackId{i}]) == Index(places[StackId{i - 1}]) + 1;
  };
  std::int64_t next_place = 1;
  for (std::uint32_t first = 1, length = 0; first < nodes.size(); first += length) {
    for (length = 1; continues(first + length);) ++length;
    const std::int64_t place = Index(places[StackId{first}]);
    PutNumbers(out, Index(nodes[StackId{first}].parent),
               place - std::exchange(next_place, place + length), length);
  }
}

void PutSamples(const std::vector<Sample>& samples, std::string& out) {
  std::int64_t last_stack = 0;
  for (const Sample& sample : samples) {
    const std::int64_t stack = Index(sample.stack);
    PutNumbers(out, stack - std::exchange(last_stack, stack), Index(sample.thread),
               std::int64_t{Index(sample.metric)} * 2 + (sample.cut ? 1 : 0), sample.value,
               sample.count);
  }
}

std::vector<Sample> TakeSamples(std::string_view& in, std::size_t count) {
  std::vector<Sample> samples(count);
  std::int64_t stack = 0;
  for (Sample& sample : samples) {
    sample.stack = static_cast<StackId>(stack += TakeNumber(in));
    sample.thread = static_cast<ThreadId>(TakeNumber(in));
    const std::int64_t metric_and_cut = TakeNumber(in);
    sample.metric = static_cast<MetricId>(metric_and_cut / 2);
    sample.cut = metric_and_cut % 2 != 0;
    sample.value = TakeNumber(in);
    sample.count = TakeNumber(in);
  }
  return samples;
}

}  // namespace

struct ProfilePool::State {
  std::mutex mutex;
  Profile tables;
  PooledRows<ModuleId, Module> modules{tables.modules};
  PooledRows<FileId, std::string> files{tables.files};
  PooledRows<FunctionId, Function> functions{tables.functions};
  PooledRows<FrameId, Frame> frames{tables.frames};
  StackTree tree;

  bool AddTables(const Profile& profile, PackedProfile& packed) {
    const Table<ModuleId, ModuleId> module_ids = modules.AddAll(profile.modules);
    const Table<FileId, FileId> file_ids = files.AddAll(profile.files);
    packed.functions = functions.AddAll(profile.functions, [&](Function& function) {
      function.module = module_ids[function.module];
      function.file = file_ids[function.file];
    });
    packed.frames = frames.AddAll(profile.frames, [&](Frame& frame) {
      frame.function = packed.functions[frame.function];
      frame.file = file_ids[frame.file];
    });
    return AreDistinct(module_ids) && AreDistinct(file_ids) && AreDistinct(packed.functions) &&
           AreDistinct(packed.frames);
  }

  void RestoreTables(const PackedProfile& packed, Profile& profile) const {
    const auto own_modules = modules.OwnIds(profile.modules);
    const auto own_files = files.OwnIds(profile.files);
    profile.functions.reserve(packed.functions.size());
    for (const FunctionId id : packed.functions) {
      Function& function = profile.functions[profile.functions.Add(tables.functions[id])];
      function.module = own_modules.at(function.module);
      function.file = own_files.at(function.file);
    }
    const auto own_functions = InverseOf(packed.functions, tables.functions.size());
    profile.frames.reserve(packed.frames.size());
    for (const FrameId id : packed.frames) {
      Frame& frame = profile.frames[profile.frames.Add(tables.frames[id])];
      frame.function = own_functions[frame.function];
      frame.file = own_files.at(frame.file);
    }
  }

  Table<StackId, StackNode> TakeChains(std::string_view& in, const PackedProfile& packed) const {
    const auto own_frames = InverseOf(packed.frames, tables.frames.size());
    Table<StackId, StackNode> nodes(1);
    nodes.reserve(packed.node_count);
    for (std::int64_t place = 1; nodes.size() < packed.node_count;) {
      auto parent = static_cast<StackId>(TakeNumber(in));
      place += TakeNumber(in);
      for (std::int64_t left = TakeNumber(in); left > 0; --left) {
        parent = nodes.Add({parent, own_frames[tree.nodes()[static_cast<StackId>(place++)].frame]});
      }
    }
    return nodes;
  }
};

ProfilePool::ProfilePool() : state_(std::make_unique<State>()) {}
ProfilePool::~ProfilePool() = default;

std::shared_ptr<const PackedProfile> ProfilePool::Pack(Profile& profile) {
  if (!profile.has_stacks()) return nullptr;
  Stacks& stacks = profile.stacks();
  PackedProfile packed{.node_count = stacks.nodes.size(), .sample_count = stacks.samples.size()};
  Table<StackId, StackId> places(stacks.nodes.size(), kRootStack);
  {
    const std::lock_guard lock(state_->mutex);
    if (!state_->AddTables(profile, packed)) return nullptr;
    for (const StackId id : places.ids()) {
      const auto [parent, frame] = stacks.nodes[id];
      if (id != kRootStack) places[id] = state_->tree.Add(places[parent], packed.frames[frame]);
    }
  }
  PutChains(stacks.nodes, places, packed.body);
  PutSamples(stacks.samples, packed.body);
  packed.body.shrink_to_fit();
  profile.functions = {};
  profile.frames = {};
  stacks = {.timeline = std::move(stacks.timeline)};
  return std::make_shared<const PackedProfile>(std::move(packed));
}

Profile ProfilePool::Unpack(Profile shell, const PackedProfile& packed) const {
  state_->RestoreTables(packed, shell);
  std::string_view body = packed.body;
  shell.stacks().nodes = state_->TakeChains(body, packed);
  shell.stacks().samples = TakeSamples(body, packed.sample_count);
  return shell;
}

const Profile& ProfilePool::tables() const { return state_->tables; }

}  // namespace fg
