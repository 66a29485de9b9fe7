#pragma once

// What perf adds to the kernel's records to make a file. The reference is
// tools/perf/Documentation/perf.data-file-format.txt in the Linux sources.

#include <array>
#include <cstdint>
#include <string_view>

namespace fg::perf_data {

inline constexpr std::string_view kMagic = "PERFILE2";
inline constexpr std::string_view kBigEndianMagic = "2ELIFREP";
inline constexpr std::string_view kVersion1Magic = "PERFFILE";

struct FileSection {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// `perf record -o -` writes only the first two fields, and the rest as records.
struct FileHeader {
  std::uint64_t magic = 0;
  std::uint64_t size = 0;
  std::uint64_t attr_size = 0;
  FileSection attrs;
  FileSection data;  ///< Its size stays zero until perf ends in good order.
  FileSection event_types;
  std::array<std::uint64_t, 4> features{};  ///< A bit for each table that follows the data.
};

inline constexpr std::uint64_t kPipeHeaderSize = 16;

/// PERF_RECORD_CALLCHAIN_DEFERRED, which is newer than the kernel headers that we build with.
inline constexpr std::uint32_t kDeferredCallchainRecord = 22;

/// In the `misc` of a PERF_RECORD_LOST_SAMPLES: `perf record --filter` dropped them on purpose.
inline constexpr std::uint16_t kDroppedByFilter = 1U << 15U;

/// Record types that perf itself writes.
enum RecordType : std::uint32_t {
  kFirstToolRecord = 64,
  kAttrRecord = 64,
  kTracingDataRecord = 66,
  kBuildIdRecord = 67,
  kFinishedRoundRecord = 68,
  kAuxtraceInfoRecord = 70,
  kAuxtraceRecord = 71,
  kStatRecord = 76,
  kEventUpdateRecord = 78,
  kFeatureRecord = 80,
  kCompressedRecord = 81,
  kCompressed2Record = 83,
  kSimpleperfEventIdRecord = 32774,
};

enum Feature : std::uint64_t {
  kBuildIdFeature = 2,
  kHostFeature = 3,
  kOsReleaseFeature = 4,
  kArchFeature = 6,
  kCommandLineFeature = 11,
  kEventDescFeature = 12,
  kDirFormatFeature = 24,
  kClockFeature = 29,
  // Android's simpleperf adds these.
  kFilesFeature = 128,
  kMetaInfoFeature = 129,
  kProtobufFilesFeature = 132,
};

inline constexpr std::array kWantedFeatures = {
    kBuildIdFeature,     kHostFeature,      kOsReleaseFeature,    kArchFeature,
    kCommandLineFeature, kEventDescFeature, kDirFormatFeature,    kClockFeature,
    kFilesFeature,       kMetaInfoFeature,  kProtobufFilesFeature};

/// In the protection of a mapping by simpleperf: its symbols have the addresses of the process.
inline constexpr std::uint32_t kGeneratedCodeFlag = 0x4000;

}  // namespace fg::perf_data
