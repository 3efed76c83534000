#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>

// The part of ONNX Runtime's C ABI that both its clients and its plug-ins use.
//
// The ABI is a table of function pointers that only ever grows at its end, so a function is known by its index and its
// signature. A function that can fail returns a Status, which is null for success.
namespace triga::ort {

/// The table of release 1.24, the oldest with all that Triga calls. Every later release serves it too.
inline constexpr uint32_t kVersion = 24;

// Known only by their addresses.
struct HardwareDevice;
struct KeyValuePairs;
struct ProviderDevice;  ///< A hardware device as one execution provider offers it.
struct Status;
struct TensorInfo;
struct TypeInfo;
struct Value;

enum class StatusCode : int32_t { kFailed = 1, kInvalidArgument = 2, kNotImplemented = 9, kProviderFailed = 11 };
enum class Severity : int32_t { kVerbose, kInfo, kWarning, kError, kFatal };
enum class HardwareKind : int32_t { kCpu, kGpu, kNpu };

/// Numbered as in ONNX files.
enum class ElementType : int32_t {
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13
};

using Slot = void (*)();

/// What the library's export `OrtGetApiBase` returns, and what a plug-in is given.
struct ApiBase {
  const Slot* (*table)(uint32_t version);  ///< Null if the library is older than that.
  const char* (*release)();                ///< "1.24.2".
};

/// One function of a table.
template <class Signature>
struct Entry {
  size_t index;
};

inline constexpr Entry<Status*(StatusCode, const char* message)> kCreateStatus{0};
inline constexpr Entry<const char*(const Status*)> kGetErrorMessage{2};
inline constexpr Entry<void(Status*)> kReleaseStatus{93};

inline constexpr Entry<Status*(Value*, void** data)> kGetTensorMutableData{51};
inline constexpr Entry<Status*(const Value*, const void** data)> kGetTensorData{378};
inline constexpr Entry<Status*(const Value*, size_t* bytes)> kGetTensorSizeInBytes{318};
inline constexpr Entry<Status*(const Value*, TensorInfo** owned)> kGetTensorTypeAndShape{65};
inline constexpr Entry<void(Value*)> kReleaseValue{96};

/// Gives null for a type that is no tensor's.
inline constexpr Entry<Status*(const TypeInfo*, const TensorInfo** borrowed)> kCastTypeInfoToTensorInfo{55};
inline constexpr Entry<void(TypeInfo*)> kReleaseTypeInfo{98};
inline constexpr Entry<Status*(const TensorInfo*, ElementType*)> kGetTensorElementType{60};
inline constexpr Entry<Status*(const TensorInfo*, size_t* rank)> kGetDimensionsCount{61};
/// A length that is not known is -1.
inline constexpr Entry<Status*(const TensorInfo*, int64_t* lengths, size_t rank)> kGetDimensions{62};
inline constexpr Entry<void(TensorInfo*)> kReleaseTensorTypeAndShapeInfo{99};

/// Gives null for a key that is absent.
inline constexpr Entry<const char*(const KeyValuePairs*, const char* key)> kGetKeyValue{297};
inline constexpr Entry<HardwareKind(const HardwareDevice*)> kHardwareDeviceType{307};

/// What ONNX Runtime said of a call that failed.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// A table of functions. Cheap to copy.
class Api {
 public:
  /// The main table. Throws Failure if the library is too old.
  explicit Api(const ApiBase& base) : main_(base.table(kVersion)), table_(main_) {
    if (table_ == nullptr) throw Failure("ONNX Runtime 1.24 or later is needed");
  }

  /// Another table, which that entry of this one gives.
  Api Part(Entry<const Slot*()> entry) const { return {main_, (*this)[entry]()}; }

  /// The function itself: `api[kReleaseValue](value)`.
  template <class Signature>
  Signature* operator[](Entry<Signature> entry) const {
    return reinterpret_cast<Signature*>(table_[entry.index]);
  }

  /// Releases a status, and throws Failure with its message unless it is success.
  void Check(Status* status) const {
    const Api main(main_, main_);
    if (const Owned<Status> owned(status, main[kReleaseStatus]); owned) throw Failure(main[kGetErrorMessage](status));
  }

  /// Calls a function that can fail.
  template <class... Parameters, class... Arguments>
  void Call(Entry<Status*(Parameters...)> entry, Arguments... arguments) const {
    Check((*this)[entry](arguments...));
  }

  /// Calls a function whose last parameter receives its result.
  template <class Result, class Signature, class... Arguments>
  Result Get(Entry<Signature> entry, Arguments... arguments) const {
    Result result{};
    Call(entry, arguments..., &result);
    return result;
  }

  /// As Get, for a result that `release` must end.
  template <class Object, class Signature, class... Arguments>
  Owned<Object> Make(Entry<void(Object*)> release, Entry<Signature> entry, Arguments... arguments) const {
    return {Get<Object*>(entry, arguments...), (*this)[release]};
  }

 private:
  Api(const Slot* main, const Slot* table) : main_(main), table_(table) {}

  const Slot* main_;
  const Slot* table_;
};

}  // namespace triga::ort
