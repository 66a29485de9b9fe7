#include "parsers/otf2/library.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <otf2/otf2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <map>
#include <vector>

#include "base/descriptor.h"
#include "base/errors.h"
#include "parsers/otf2/records.h"
#include "parsers/otf2/trace_files.h"

namespace fg::otf2 {
namespace {

using Id = std::uint32_t;
using U64 = std::uint64_t;

struct Sender {
  OTF2_CallbackCode Send(Kind kind, const std::array<U64, 4>& fields, std::string_view text = {}) {
    constexpr std::size_t kBatchBytes = std::size_t{32} << 10;
    const Record record{kind, static_cast<std::uint32_t>(text.size()), fields};
    unsent.append(reinterpret_cast<const char*>(&record), sizeof record).append(text);
    if (unsent.size() >= kBatchBytes || kind >= Kind::kFile) {
      WriteAll(pipe, unsent, "the pipe");
      unsent.clear();
    }
    return OTF2_CALLBACK_SUCCESS;
  }

  int pipe = -1;
  std::string unsent;
  std::map<U64, std::array<U64, 4>> locations;  ///< Their fields, by id.
};

Sender& SenderOf(void* data) { return *static_cast<Sender*>(data); }

U64 PeriodOf(bool is_time, OTF2_Base base, std::int64_t exponent, U64 period) {
  const double scale = std::pow(base == OTF2_BASE_BINARY ? 2 : 10, static_cast<double>(exponent));
  const double value = static_cast<double>(period) * scale * (is_time ? 1e9 : 1);
  return value < 1e18 ? std::llround(value) : 0;
}

// Callbacks end in `auto...` where the rest is unused, or differs between OTF2 2 and 3.
OTF2_GlobalDefReaderCallbacks* DefinitionCallbacks() {
  OTF2_GlobalDefReaderCallbacks* const all = OTF2_GlobalDefReaderCallbacks_New();
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      all, [](void* data, U64 resolution, U64 offset, U64, auto... date) {
        const U64 known = ((date == OTF2_UNDEFINED_TIMESTAMP ? 0 : date) + ... + U64{0});
        return SenderOf(data).Send(Kind::kClock, {resolution, offset, known});
      });
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(all, [](void* data, Id id, const char* text) {
    return SenderOf(data).Send(Kind::kString, {id}, text);
  });
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      all, [](void* data, Id id, Id name, Id, Id, OTF2_RegionRole, OTF2_Paradigm, OTF2_RegionFlag,
              Id file, auto...) {
        return SenderOf(data).Send(Kind::kRegion, {id, name, file});
      });
  OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(
      all, [](void* data, Id id, Id file, std::uint32_t line) {
        return SenderOf(data).Send(Kind::kSourceLine, {id, file, line});
      });
  OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(
      all, [](void* data, Id id, Id region, Id source_line, Id parent) {
        return SenderOf(data).Send(Kind::kContext, {id, region, source_line, parent});
      });
  OTF2_GlobalDefReaderCallbacks_SetInterruptGeneratorCallback(
      all, [](void* data, Id id, Id name, OTF2_InterruptGeneratorMode mode, OTF2_Base base,
              std::int64_t exponent, U64 period) {
        const bool is_time = mode == OTF2_INTERRUPT_GENERATOR_MODE_TIME;
        return SenderOf(data).Send(Kind::kGenerator,
                                   {id, name, is_time, PeriodOf(is_time, base, exponent, period)});
      });
  OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(
      all, [](void* data, Id id, Id name, Id, OTF2_MetricType, OTF2_MetricMode mode, OTF2_Type type,
              OTF2_Base base, std::int64_t exponent, Id unit) {
        constexpr std::int64_t kMostDecimals = 18;
        const bool is_count = mode == OTF2_METRIC_ACCUMULATED_START &&
                              (type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_INT64) &&
                              (exponent == 0 || (base == OTF2_BASE_DECIMAL && exponent < 0 &&
                                                 exponent >= -kMostDecimals));
        return SenderOf(data).Send(
            Kind::kCounter, {id, name, unit, is_count ? static_cast<U64>(-exponent) : kNone});
      });
  OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(
      all, [](void* data, Id id, std::uint8_t count, const Id* members,
              OTF2_MetricOccurrence occurrence, auto...) {
        for (const Id member : std::span(members, count)) {
          SenderOf(data).Send(Kind::kCounterInSet,
                              {id, member, occurrence == OTF2_METRIC_SYNCHRONOUS_STRICT});
        }
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(
      all, [](void* data, Id id, Id name, auto...) {
        return SenderOf(data).Send(Kind::kGroup, {id, name});
      });
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      all, [](void* data, U64 id, Id name, OTF2_LocationType, U64 events, Id group) {
        SenderOf(data).locations[id] = {id, name, group, events};
        return OTF2_CALLBACK_SUCCESS;
      });
  return all;
}

template <Kind kKind, typename... Unused>
OTF2_CallbackCode SendEvent(U64, U64 time, U64, void* data, OTF2_AttributeList*, Id id, Unused...) {
  return SenderOf(data).Send(kKind, {time, id});
}

OTF2_EvtReaderCallbacks* EventCallbacks() {
  OTF2_EvtReaderCallbacks* const all = OTF2_EvtReaderCallbacks_New();
  OTF2_EvtReaderCallbacks_SetEnterCallback(all, SendEvent<Kind::kEnter>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(all, SendEvent<Kind::kLeave>);
  OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(
      all, SendEvent<Kind::kEnterContext, std::uint32_t>);
  OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(all, SendEvent<Kind::kLeaveContext>);
  OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(
      all, [](U64, U64 time, U64, void* data, OTF2_AttributeList*, Id context, std::uint32_t,
              Id generator) {
        return SenderOf(data).Send(Kind::kSample, {time, context, generator});
      });
  OTF2_EvtReaderCallbacks_SetMetricCallback(
      all, [](U64, U64 time, U64, void* data, OTF2_AttributeList*, Id set, std::uint8_t count,
              const OTF2_Type*, const OTF2_MetricValue* values) {
        for (U64 index = 0; index < count; ++index) {
          SenderOf(data).Send(Kind::kReading, {time, set, index, values[index].unsigned_int});
        }
        return OTF2_CALLBACK_SUCCESS;
      });
  return all;
}

/// Nothing is freed that the end of the process frees.
class TraceReader {
 public:
  TraceReader(const std::string& stem, Sender& sender) : stem_(stem), sender_(sender) {}

  void Run() {
    OTF2_Error_RegisterCallback(
        [](void* data, const char*, U64, const char*, OTF2_ErrorCode code, const char*, va_list) {
          OTF2_ErrorCode& first = *static_cast<OTF2_ErrorCode*>(data);
          if (first <= OTF2_SUCCESS) first = code;
          return code;
        },
        &first_error_);
    Announce(stem_ + std::string(kOtf2AnchorSuffix));
    reader_ = OTF2_Reader_Open(file_.c_str());
    Check(reader_ != nullptr);
    Check(OTF2_Reader_SetSerialCollectiveCallbacks(reader_) == OTF2_SUCCESS);
    ReadDefinitions();
    for (const auto& [id, fields] : sender_.locations) OTF2_Reader_SelectLocation(reader_, id);
    Check(OTF2_Reader_OpenDefFiles(reader_) == OTF2_SUCCESS);
    Check(OTF2_Reader_OpenEvtFiles(reader_) == OTF2_SUCCESS);
    const OTF2_EvtReaderCallbacks* const callbacks = EventCallbacks();
    for (const auto& [id, fields] : sender_.locations) {
      sender_.Send(Kind::kLocation, fields);
      try {
        ReadLocation(id, /*has_events=*/fields.back() != 0, callbacks);
      } catch (const Error& error) {
        sender_.Send(Kind::kDamage, {}, error.what());
      }
    }
  }

 private:
  void Announce(std::string path) {
    file_ = std::move(path);
    first_error_ = OTF2_SUCCESS;
    sender_.Send(Kind::kFile, {}, file_);
  }

  /// Returns the file's size, which its records cannot outnumber. The library would take stale
  /// memory for the rest of a file that is cut short.
  U64 StartFile(std::string path) {
    constexpr std::array<char, 2> kEndOfFile = {2, 1};
    Announce(std::move(path));
    const Descriptor file(open(file_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (!file.valid() || fstat(file.get(), &status) != 0) ThrowSystemError("cannot open " + file_);
    std::array<char, 2> end{};
    if (pread(file.get(), end.data(), end.size(), status.st_size - 2) != 2 || end != kEndOfFile) {
      throw Error(fmt::format("{} is cut short; was it copied whole?", file_));
    }
    return status.st_size;
  }

  void Check(bool succeeded) const {
    if (succeeded) return;
    throw Error(fmt::format(
        "the OTF2 library (version {}) cannot read {}: {}", OTF2_VERSION, file_,
        first_error_ > OTF2_SUCCESS ? OTF2_Error_GetDescription(first_error_) : "it is damaged"));
  }

  void ReadDefinitions() {
    const U64 most = StartFile(stem_ + ".def");
    OTF2_GlobalDefReader* const definitions = OTF2_Reader_GetGlobalDefReader(reader_);
    Check(definitions != nullptr);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader_, definitions, DefinitionCallbacks(), &sender_);
    U64 count = 0;
    Check(OTF2_Reader_ReadGlobalDefinitions(reader_, definitions, most, &count) == OTF2_SUCCESS);
    Check(count < most);
  }

  void ReadLocation(U64 id, bool has_events, const OTF2_EvtReaderCallbacks* callbacks) {
    U64 count = 0;
    // These map the location's own ids and clock to those of the trace. Not every writer has any.
    std::string path = fmt::format("{}/{}.def", stem_, id);
    if (access(path.c_str(), F_OK) == 0) {
      const U64 most = StartFile(path);
      OTF2_DefReader* const definitions = OTF2_Reader_GetDefReader(reader_, id);
      Check(definitions != nullptr);
      Check(OTF2_Reader_ReadLocalDefinitions(reader_, definitions, most, &count) == OTF2_SUCCESS);
      Check(count < most);
      OTF2_Reader_CloseDefReader(reader_, definitions);
    }
    path = fmt::format("{}/{}.evt", stem_, id);
    if (!has_events && access(path.c_str(), F_OK) != 0) return;
    const U64 most = StartFile(path);
    OTF2_EvtReader* const events = OTF2_Reader_GetEvtReader(reader_, id);
    Check(events != nullptr);
    OTF2_Reader_RegisterEvtCallbacks(reader_, events, callbacks, &sender_);
    const OTF2_ErrorCode status = OTF2_Reader_ReadLocalEvents(reader_, events, most, &count);
    OTF2_Reader_CloseEvtReader(reader_, events);
    Check(status == OTF2_SUCCESS && count < most);
  }

  const std::string& stem_;
  Sender& sender_;
  OTF2_Reader* reader_ = nullptr;
  std::string file_;
  OTF2_ErrorCode first_error_ = OTF2_SUCCESS;  ///< Later ones only say that a call failed.
};

}  // namespace

void SendTraceAndExit(const std::string& stem, int pipe) noexcept {
  Sender sender{.pipe = pipe};
  try {
    TraceReader(stem, sender).Run();
    sender.Send(Kind::kEnd, {});
  } catch (const Error& error) {
    sender.Send(Kind::kError, {}, error.what());
  }
  _exit(0);
}

}  // namespace fg::otf2
