#pragma once

#include "foreign/onnxruntime/abi.h"

// The entries with which a program opens and runs a model, perhaps on a plug-in execution provider.
namespace triga::ort {

struct Allocator;
struct Compilation;
struct Environment;
struct MemoryInfo;
struct RunOptions;
struct Session;
struct SessionOptions;

enum class Optimization : int32_t { kNone = 0, kBasic = 1 };

using Texts = const char* const*;
using WriteFunction = Status*(void* user, const void* bytes, size_t count);
using LogFunction = void(void* user, Severity, const char* category, const char* id, const char* place,
                         const char* message);

// A process has one environment, with the logger of whoever made it first. It must outlive its sessions.
inline constexpr Entry<Status*(Severity, const char* id, Environment**)> kCreateEnv{3};
inline constexpr Entry<Status*(LogFunction*, void* user, Severity, const char* id, Environment**)>
    kCreateEnvWithCustomLogger{4};
inline constexpr Entry<Status*(const Environment*)> kDisableTelemetryEvents{6};

inline constexpr Entry<Status*(SessionOptions**)> kCreateSessionOptions{10};
inline constexpr Entry<Status*(SessionOptions*, Optimization)> kSetSessionGraphOptimizationLevel{23};
inline constexpr Entry<Status*(SessionOptions*, int threads)> kSetIntraOpNumThreads{24};
inline constexpr Entry<Status*(SessionOptions*, const char* key, const char* value)> kAddSessionConfigEntry{130};
inline constexpr Entry<void(SessionOptions*)> kReleaseSessionOptions{100};

inline constexpr Entry<Status*(const Environment*, const void* model, size_t bytes, const SessionOptions*, Session**)>
    kCreateSessionFromArray{8};
inline constexpr Entry<void(Session*)> kReleaseSession{95};

// A name comes from the allocator, and goes back to it.
inline constexpr Entry<Status*(const Session*, size_t* count)> kSessionGetInputCount{30};
inline constexpr Entry<Status*(const Session*, size_t* count)> kSessionGetOutputCount{31};
inline constexpr Entry<Status*(const Session*, size_t index, TypeInfo** owned)> kSessionGetInputTypeInfo{33};
inline constexpr Entry<Status*(const Session*, size_t index, TypeInfo** owned)> kSessionGetOutputTypeInfo{34};
inline constexpr Entry<Status*(const Session*, size_t index, Allocator*, char** name)> kSessionGetInputName{36};
inline constexpr Entry<Status*(const Session*, size_t index, Allocator*, char** name)> kSessionGetOutputName{37};
inline constexpr Entry<Status*(Allocator** borrowed)> kGetAllocatorWithDefaultOptions{78};
inline constexpr Entry<Status*(Allocator*, void* memory)> kAllocatorFree{76};

/// Two zeros describe plain memory.
inline constexpr Entry<Status*(int32_t allocator_kind, int32_t memory_kind, MemoryInfo**)> kCreateCpuMemoryInfo{69};
inline constexpr Entry<void(MemoryInfo*)> kReleaseMemoryInfo{94};
/// The value refers to `data`, and does not copy it.
inline constexpr Entry<Status*(const MemoryInfo*, void* data, size_t bytes, const int64_t* shape, size_t rank,
                               ElementType, Value**)>
    kCreateTensorWithData{49};

/// The options may be null. An output that is null is allocated, for the caller to release; any other is written.
inline constexpr Entry<Status*(Session*, const RunOptions*, Texts input_names, const Value* const* inputs,
                               size_t input_count, Texts output_names, size_t output_count, Value** outputs)>
    kRun{9};

inline constexpr Entry<Status*(Environment*, const char* name, const char* path)> kRegisterProviderLibrary{301};
inline constexpr Entry<Status*(const Environment*, const ProviderDevice* const**, size_t* count)> kGetProviderDevices{
    303};
inline constexpr Entry<Status*(SessionOptions*, Environment*, const ProviderDevice* const*, size_t device_count,
                               Texts keys, Texts values, size_t option_count)>
    kAppendProvider{304};
inline constexpr Entry<const char*(const ProviderDevice*)> kProviderDeviceName{312};
inline constexpr Entry<const KeyValuePairs*(const ProviderDevice*)> kProviderDeviceMetadata{314};
inline constexpr Entry<const HardwareDevice*(const ProviderDevice*)> kProviderDeviceHardware{316};

// The table that compiles a model to one whose nodes hold the providers' binaries.
inline constexpr Entry<const Slot*()> kGetCompileApi{294};
inline constexpr Entry<void(Compilation*)> kReleaseCompilation{0};
inline constexpr Entry<Status*(const Environment*, const SessionOptions*, Compilation**)> kCreateCompilation{1};
inline constexpr Entry<Status*(Compilation*, const void* model, size_t bytes)> kSetCompilationInput{3};
/// Whether the binaries go inside the model, and not in files beside it.
inline constexpr Entry<Status*(Compilation*, bool)> kSetCompilationEmbedding{7};
inline constexpr Entry<Status*(const Environment*, const Compilation*)> kCompile{8};
inline constexpr Entry<Status*(Compilation*, Optimization)> kSetCompilationOptimization{11};
inline constexpr Entry<Status*(Compilation*, WriteFunction*, void* user)> kSetCompilationOutput{12};

}  // namespace triga::ort
