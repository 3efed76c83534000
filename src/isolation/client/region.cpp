#include "isolation/client/region.h"

#include "device/outline.h"
#include "device/output_shapes.h"
#include "device/staging.h"
#include "isolation/wire/parcel.h"

namespace triga::isolation {
namespace {

/// Something that the host keeps for as long as this lives.
class Handle {
 public:
  Handle(Connection& connection, uint64_t id) : connection_(connection), id_(id) {}
  Handle(const Handle&) = delete;
  ~Handle() { connection_.Release(id_); }

  uint64_t id() const { return id_; }

 private:
  Connection& connection_;
  uint64_t id_;
};

const SharedBuffer* SharedBufferOf(const Location& location) {
  return dynamic_cast<const SharedBuffer*>(location.buffer);
}

class RemoteBinding final : public BoundRegion {
 public:
  /// The shapes are worked out here, so nothing that the host says decides how much memory is read or written.
  RemoteBinding(Connection& connection, uint64_t id, const Graph& region, const ResolvedShapes& shapes)
      : connection_(connection),
        handle_(connection, id),
        output_shapes_(OutputShapes(region, shapes)),
        staging_(region, shapes) {}

  std::span<const Shape> output_shapes() const override { return output_shapes_; }

  void Run(const RunContext& context) override {
    context.cancellation.Check();
    try {
      AsDeviceWork([&] {
        FindPlaces(context);
        RunInHost(context);
      });
    } catch (const Error&) {
      context.cancellation.Check();
      throw;
    }
    staging_.CopyOut(context);
  }

 private:
  void FindPlaces(const RunContext& context) {
    const std::span<const Location> locations = staging_.CopyIn(
        context, [](const Location& location) { return SharedBufferOf(location) != nullptr; },
        [&](size_t size) { return connection_.Allocate(size); });
    places_.clear();
    for (const Location& location : locations) {
      places_.emplace_back(connection_.IdOf(*SharedBufferOf(location)), location.data - location.buffer->data());
    }
  }

  void RunInHost(const RunContext& context) {
    Connection::Call call(connection_, "running", connection_.deadlines().run);
    const uint64_t number = call.MakeCancellable(context.cancellation);
    const auto& ran = call.Make<wire::Ran>(
        wire::CreateRunDirect(call.writer(), handle_.id(), number, &places_, context.profile != nullptr));
    if (context.profile != nullptr && ran.profile() != nullptr) ReadProfile(*ran.profile(), *context.profile);
  }

  Connection& connection_;
  Handle handle_;
  std::vector<Shape> output_shapes_;
  Staging staging_;
  std::vector<wire::Place> places_;
};

class RemoteRegion final : public PreparedRegion {
 public:
  RemoteRegion(std::shared_ptr<Connection> connection, const Graph& region, uint64_t id, std::vector<ShapeRange> ranges)
      : connection_(std::move(connection)),
        handle_(*connection_, id),
        outline_(OutlineOf(region)),
        resolver_(*outline_),
        ranges_(std::move(ranges)) {}

  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override {
    const ResolvedShapes shapes = resolver_.Resolve(inputs);
    return std::make_unique<RemoteBinding>(*connection_, AsDeviceWork([&] { return BindInHost(inputs); }), *outline_,
                                           shapes);
  }

  std::vector<Blob> Save() const override {
    Connection::Call call(*connection_, "saving a program", connection_->deadlines().compile);
    call.Make<wire::Done>(wire::CreateSave(call.writer(), handle_.id()));
    const os::Descriptor file = call.TakeDescriptor();
    return file ? std::vector{os::MapFrozenFile(file)} : std::vector<Blob>{};
  }

  std::vector<ShapeRange> InputRanges() const override { return ranges_; }

 private:
  uint64_t BindInHost(std::span<const TensorView> inputs) const {
    Connection::Call call(*connection_, "binding shapes", connection_->deadlines().compile);
    Writer& writer = call.writer();
    std::vector<Offset<wire::Input>> list;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Offset<flatbuffers::Vector<uint8_t>> value;
      if (resolver_.NeedsValue(i)) value = writer.CreateVector(inputs[i].as<uint8_t>(), inputs[i].bytes());
      list.push_back(wire::CreateInput(writer, WriteShape(writer, inputs[i].shape), value));
    }
    return call.Make<wire::Done>(wire::CreateBindDirect(writer, handle_.id(), &list)).id();
  }

  std::shared_ptr<Connection> connection_;
  Handle handle_;
  std::shared_ptr<const Graph> outline_;
  ShapeResolver resolver_;
  std::vector<ShapeRange> ranges_;
};

}  // namespace

std::unique_ptr<PreparedRegion> PrepareRemotely(std::shared_ptr<Connection> connection, const DeviceInfo& device,
                                                const Graph& region, const PrepareOptions& options) {
  using Contents = PackedParcel::Contents;
  const bool needs_weights = !options.saved || !device.saves_programs;
  const PackedParcel parcel(region, needs_weights ? Contents::kWithWeights : Contents::kOutline, options.saved);
  uint64_t id = 0;
  std::vector<ShapeRange> ranges;
  {
    Connection::Call call(*connection, "compiling", connection->deadlines().compile);
    Writer& writer = call.writer();
    const auto request =
        wire::CreatePrepare(writer, parcel.Write(writer), options.threads.size(), options.allow_fp16,
                            static_cast<uint8_t>(options.performance), static_cast<uint8_t>(options.priority));
    const auto& prepared = call.Make<wire::Prepared>(request, parcel.descriptor());
    id = prepared.id();
    for (const wire::Range* range : *prepared.ranges()) {
      ranges.push_back({ReadShape(*range->least()), ReadShape(*range->most())});
    }
  }
  return std::make_unique<RemoteRegion>(std::move(connection), region, id, std::move(ranges));
}

}  // namespace triga::isolation
