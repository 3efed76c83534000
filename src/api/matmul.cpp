#include "api/matmul.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace triga {
namespace {

void RequireUsableData(const TensorView& tensor, std::string_view name) {
  if (!tensor || tensor.bytes() == 0) return;
  if (tensor.data == nullptr) InvalidArgument("{} has no data", name);
  if (reinterpret_cast<uintptr_t>(tensor.data) % SizeOf(tensor.dtype) != 0) {
    InvalidArgument("the data of {} is not aligned for {}", name, tensor.dtype);
  }
}

void RequireOperand(const TensorView& given, const TensorView& wanted, std::string_view name) {
  if (given.dtype != wanted.dtype || given.shape != wanted.shape) {
    InvalidArgument("{} is {}, but with this B it must be {}", name, given, wanted);
  }
  RequireUsableData(given, name);
}

}  // namespace

struct MatrixProduct::Runner {
  Runner(Model model, const Drivers& drivers, const SessionOptions& options)
      : session(std::move(model), drivers, options), request(session) {}

  Session session;
  Request request;
};

MatrixProduct::MatrixProduct(const OpenOptions& options, bool native)
    : drivers_(OpenDevices(options.devices, options.device_options)), options_(options.session), native_(native) {
  ReopenForMatMul(drivers_, {}, !options.devices.empty(), options.device_options);
  for (const auto& driver : drivers_) {
    first_ = driver.get();
    first_info_ = driver->Describe();
    if (first_info_.available && !first_info_.offline_only) break;
  }
  options_.cache = Cache::OfUser();
  options_.pins.clear();
  options_.share_threads = true;
}

void MatrixProduct::SetB(const RightOperand& b) {
  RequireUsableData(b.values, "B");
  RequireUsableData(b.scales, "the scales");
  const ProductFormat format = FormatOf(b, native_ ? first_info_.matmul_layout : MatMulLayout{});
  runner_ =
      b.values.bytes() == 0 ? nullptr : std::make_shared<Runner>(ProductModel(b, format, *first_), drivers_, options_);
  format_ = format;
}

const ProductFormat& MatrixProduct::format() const {
  if (!format_) InvalidArgument("B has not been set");
  return *format_;
}

MatrixProduct::Operands MatrixProduct::Describe(int64_t rows) const {
  if (rows < 0) InvalidArgument("M is {}, but cannot be negative", rows);
  const auto describe = [&](const MatrixFormat& matrix) {
    return native_ && matrix.width == 0 ? TensorView{matrix.dtype, {1, rows, matrix.columns}} : matrix.WithRows(rows);
  };
  return {describe(format().a), describe(format().c)};
}

std::shared_ptr<Buffer> MatrixProduct::Allocate(size_t size) {
  if (size > kMaxTensorBytes) Fail(ErrorCode::kLimit, "{} bytes are over the limit of {}", size, kMaxTensorBytes);
  std::shared_ptr<Buffer> buffer = first_->Allocate(std::max<size_t>(size, 1));
  AddBuffer(buffer);
  return buffer;
}

void MatrixProduct::AddBuffer(const std::shared_ptr<Buffer>& buffer) {
  std::erase_if(buffers_,
                [&](const std::weak_ptr<Buffer>& known) { return known.expired() || known.lock() == buffer; });
  buffers_.push_back(buffer);
}

std::shared_ptr<Buffer> MatrixProduct::BufferHolding(const TensorView& tensor) const {
  for (const std::weak_ptr<Buffer>& known : buffers_) {
    std::shared_ptr<Buffer> buffer = known.lock();
    if (!buffer) continue;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(tensor.data) - reinterpret_cast<uintptr_t>(buffer->data());
    if (offset < buffer->size() && tensor.bytes() <= buffer->size() - offset) return buffer;
  }
  return nullptr;
}

void MatrixProduct::Run(const TensorView& a, const TensorView& c) {
  const int rank = native_ ? 3 : 2;
  if (a.shape.rank() != rank) InvalidArgument("A is {}, but in this layout it must have {} axes", a, rank);
  const int64_t rows = a.shape[rank - 2];
  const Operands wanted = Describe(rows);
  RequireOperand(a, wanted.a, "A");
  RequireOperand(c, wanted.c, "C");
  if (c.bytes() == 0) return;
  if (!runner_) {
    std::memset(c.data, 0, c.bytes());
    return;
  }
  const std::shared_ptr<Buffer> a_buffer = BufferHolding(a);
  const std::shared_ptr<Buffer> c_buffer = BufferHolding(c);
  Request& request = runner_->request;
  request.SetInput(0, {a.dtype, format().a.WithRows(rows).shape, a.data}, a_buffer.get());
  request.SetOutputMemory(0, {c.as<std::byte>(), c_buffer.get()}, c.bytes());
  request.Run();
}

std::string MatrixProduct::DeviceName() const {
  if (!runner_) return first_info_.name;
  // A device may take the nodes around a product that it refuses.
  const auto has_product = [](const PlacedRegion& region) {
    return std::ranges::count(region.nodes, kProductOperator, &Origin::type) != 0;
  };
  const std::vector<PlacedRegion> regions = runner_->session.Placement();
  return std::ranges::find_if(regions, has_product)->device;
}

}  // namespace triga
