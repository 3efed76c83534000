#include <algorithm>
#include <deque>

#include "drivers/rknn/buffer.h"
#include "drivers/rknn/exchange.h"

namespace triga::rknn {
namespace {

/// One port, with memory of its own for the tensors that cannot be used where they lie.
class Attachment {
 public:
  Attachment(const Context& context, const MatchedPort& port, const Form& form)
      : context_(context),
        port_(port),
        form_(form),
        alike_(port.native && AreAlike(port.layout, form.layout, port.extent)),
        own_(context, form.bytes) {
    std::fill_n(own_.data(), own_.bytes(), std::byte{0});
    Bind({});
  }

  /// Binds the operand itself if possible, and otherwise the port's own memory.
  void Attach(const triga_driver_operand& given, bool written) {
    const Operand operand = Operand::Of(given, port_.bytes);
    const std::optional<Piece> piece = alike_ ? operand.InPlace(form_.bytes, written) : std::nullopt;
    const View view = piece ? context_.views().Find(context_, *piece) : View{};
    const View wanted = view.memory ? view : View{};
    if (!bound_ || bound_->serial != wanted.serial) Bind(wanted);
    // An output too, or lines that the CPU has written might later be evicted over the result.
    if (in_place()) context_.Sync(*bound_, abi::Sync::kToDevice);
  }

  bool in_place() const { return bound_->memory != nullptr; }

  void Write(const triga_driver_operand& input) const {
    if (!in_place()) Convert(Theirs(input), {form_.layout, own_.data()}, port_.extent);
  }

  void Read(const triga_driver_operand& output) const {
    if (in_place()) return context_.Sync(*bound_, abi::Sync::kFromDevice);
    Convert({form_.layout, own_.data()}, Theirs(output), port_.extent);
  }

 private:
  Placed Theirs(const triga_driver_operand& operand) const {
    return {port_.layout, static_cast<std::byte*>(operand.data)};
  }

  /// A view with no memory stands for the port's own.
  void Bind(const View& view) {
    bound_.reset();
    abi::Port port = form_.port;
    context_.Call("bind a tensor", &abi::Functions::set_io_mem, view.memory ? view.memory : own_.allocation(), &port);
    bound_ = view;
  }

  const Context& context_;
  MatchedPort port_;
  Form form_;
  bool alike_;
  Memory own_;
  std::optional<View> bound_;
};

class ZeroCopyExchange final : public Exchange {
 public:
  ZeroCopyExchange(const Context& context, const MatchedPorts& ports) {
    for (const MatchedPort& input : ports.inputs) inputs_.emplace_back(context, input, input.native.value());
    for (const MatchedPort& output : ports.outputs) {
      // The library unpacks an output whose native layout is in doubt.
      Form unpacked = output.plain;
      unpacked.bytes = std::max<size_t>(unpacked.bytes, unpacked.port.padded_bytes);
      outputs_.emplace_back(context, output, output.native.value_or(unpacked));
    }
  }

  bool Send(const triga_driver_run& run) override {
    for (size_t index = 0; index < outputs_.size(); ++index) outputs_[index].Attach(*run.outputs[index], true);
    for (size_t index = 0; index < inputs_.size(); ++index) {
      inputs_[index].Attach(*run.inputs[index], false);
      inputs_[index].Write(*run.inputs[index]);
    }
    return !std::ranges::all_of(inputs_, &Attachment::in_place);
  }

  bool Receive(const triga_driver_run& run) override {
    for (size_t index = 0; index < outputs_.size(); ++index) outputs_[index].Read(*run.outputs[index]);
    return !std::ranges::all_of(outputs_, &Attachment::in_place);
  }

 private:
  std::deque<Attachment> inputs_;
  std::deque<Attachment> outputs_;
};

}  // namespace

std::unique_ptr<Exchange> MakeZeroCopyExchange(const Context& context, const MatchedPorts& ports) {
  return std::make_unique<ZeroCopyExchange>(context, ports);
}

}  // namespace triga::rknn
