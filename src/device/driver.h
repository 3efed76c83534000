#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "base/named_enum.h"
#include "base/thread_pool.h"
#include "device/buffer.h"
#include "device/cache.h"
#include "ir/graph.h"

// The one interface between a session and any device, the CPU included.
//
// A *region* is a Graph with no dynamic node whose outputs are distinct, and each written by one of its nodes. It is
// prepared once, bound once for each set of input shapes, and then run. A failure of the device itself is a kDevice
// error, after which the session may move the work elsewhere; any other error is the caller's to see.
namespace triga {

TRIGA_NAMED_ENUM(DeviceKind, kCpu, kGpu, kNpu, kOther)
TRIGA_NAMED_ENUM(PerformanceMode, kDefault, kPowerSaving, kSustained, kBurst)
TRIGA_NAMED_ENUM(Priority, kLow, kNormal, kHigh)

/// A device's own layout for A and C of a matrix product, as triga/driver.h describes it. Zeros for plain rows.
struct MatMulLayout {
  int a_bytes = 0;
  int c_bytes = 0;
  int multiple = 0;
};

struct DeviceInfo {
  std::string name;  ///< As users list it: "cpu", "opencl:1".
  DeviceKind kind = DeviceKind::kOther;
  bool available = true;
  std::string reason;      ///< If not available: the cause and the remedy.
  std::string hardware;    ///< With `version`, everything on which saved regions depend.
  std::string version;     ///< Of the driver and what lies under it.
  bool automatic = false;  ///< Whether Triga may choose it when the user lists no devices.
  std::string vendor;
  std::string library_version;       ///< Of the vendor's library under the driver, if there is one.
  std::string core_version;          ///< Of the kernel driver or the firmware.
  std::vector<std::string> targets;  ///< The chips that it compiles for, given the option `target`.
  int concurrency = 0;               ///< How many runs it does at once without slowing them, or 0 for any number.
  bool emulated = false;             ///< Its times say nothing about a real device.
  bool plug_in = false;              ///< Written against triga/driver.h.
  bool isolated = false;             ///< In another process.
  bool fixed_shapes = false;         ///< It refuses nodes whose shapes are not yet known.
  bool always_fp16 = false;          ///< It computes float32 in fp16, allowed or not.
  bool saves_programs = false;       ///< Save holds the weights too, and Prepare checks it as untrusted input.
  bool offline_only = false;         ///< It has no compiler, so Prepare needs `saved`.
  bool has_matmul = false;           ///< With kMatMulOnlyOption it multiplies matrices, and needs no compiler.
  MatMulLayout matmul_layout;
  bool slow_answers = false;         ///< Refusals needs its compiler, so packages and the cache keep the answers.
  std::vector<std::string> methods;  ///< Other ways to compute a node than its own choice, for tuning to try.
};

/// A driver's own options, without the "DEVICE." in front. A driver refuses a key that it does not know.
using DriverOptions = std::map<std::string, std::string>;

inline constexpr const char* kMatMulOnlyOption = "matmul_only";

struct PrepareOptions {
  /// What Save gave for the same region, hardware and version, already verified; or nothing. A driver that cannot use
  /// it throws kDevice, and is then asked again without.
  Blob saved;
  ThreadPool& threads;  ///< Lent for this call. Runs get a pool of the same size.
  const Cache& cache;   ///< For what is not tied to one region, such as compiled programs.
  bool allow_fp16 = false;
  PerformanceMode performance = PerformanceMode::kDefault;
  Priority priority = Priority::kNormal;
  /// For each node, names from DeviceInfo::methods with spaces between them. Empty if no node has any.
  std::span<const std::string> methods;
};

/// One kernel's part in a profiled run.
struct KernelTime {
  std::string kernel;           ///< The driver's name for what ran: "conv winograd 4x4".
  std::vector<Origin> origins;  ///< The user's nodes that it computed.
  double seconds = 0;
  double operations = 0;  ///< Multiplications and additions of the plain algorithm, or 0.
};

/// Where a region's input or output lies.
struct Location {
  std::byte* data = nullptr;       ///< Aligned for the tensor's type.
  const Buffer* buffer = nullptr;  ///< The buffer that `data` points into; null for a caller's plain memory.
  /// If not 0, this is both ends of a Growth, and each matrix of the tensor starts so many rows after the one before.
  int64_t room = 0;
};

struct RunContext {
  std::span<const Location> inputs;
  std::span<const Location> outputs;  ///< None overlaps an input or another output, unless it has `room`.
  std::byte* scratch;                 ///< scratch_bytes() on a cache line. Its contents do not last between runs.
  ThreadPool& threads;
  const Cancellation& cancellation;
  std::vector<KernelTime>* profile = nullptr;  ///< If set, the driver appends to it.
};

/// A region with actual shapes. One thread uses it at a time, and it must not outlive its PreparedRegion.
class BoundRegion {
 public:
  virtual ~BoundRegion() = default;

  virtual std::span<const Shape> output_shapes() const = 0;
  virtual size_t scratch_bytes() const { return 0; }
  /// The part of the scratch that no plan could save: the largest sum of the driver's tensors alive at once.
  virtual size_t peak_live_bytes() const { return scratch_bytes(); }

  /// Returns when the outputs are written. Never changes the inputs, so a failed run can be repeated elsewhere.
  virtual void Run(const RunContext& context) = 0;

  /// Becomes the binding for other inputs, if the driver does that faster than Bind. After an error it must be dropped.
  virtual bool Rebind(std::span<const TensorView> /*inputs*/) { return false; }
};

/// The shapes that one input of a prepared region may have.
struct ShapeRange {
  Shape least;
  Shape most;
};

/// An output that is an input with rows added, as the keys of a decoder are. Rows are the last axis but one.
/// The session may give both one Location with `room`, and a run then writes only the new rows.
struct Growth {
  size_t input = 0;
  size_t output = 0;
};

/// A region with its weights packed or its program compiled. Safe to share between threads.
class PreparedRegion {
 public:
  virtual ~PreparedRegion() = default;

  /// `inputs` have known shapes, and data where ShapeResolver::NeedsValue says so. Repacks nothing.
  virtual std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const = 0;

  /// Pieces that, joined, let a later Prepare skip its work. None if there is nothing worth keeping.
  virtual std::vector<Blob> Save() const { return {}; }

  /// One for each input, or none if the device sets no bounds. Outside them Bind throws kDevice.
  virtual std::vector<ShapeRange> InputRanges() const { return {}; }

  /// Those that it can do in place. Only a device that never fails in a run may offer any.
  virtual std::vector<Growth> Growths() const { return {}; }
};

/// One device. Safe to share between threads, and must outlive its regions.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual DeviceInfo Describe() const = 0;

  /// For each node of `graph`, why the device cannot run it, or an empty string if it can. The answers for dynamic
  /// nodes are ignored. Reads no large constant.
  virtual std::vector<std::string> Refusals(const Graph& graph) const = 0;

  virtual std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                                  const PrepareOptions& options) const = 0;

  /// Memory for a tensor at the boundary of this device's regions, which the device can reach without a copy.
  virtual std::shared_ptr<Buffer> Allocate(size_t size) const { return AllocateHostBuffer(size); }
};

}  // namespace triga
