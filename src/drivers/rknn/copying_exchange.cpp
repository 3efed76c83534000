#include "base/aligned_bytes.h"
#include "drivers/rknn/exchange.h"

namespace triga::rknn {
namespace {

/// One port, with room for its plain form unless the region's tensor has that form already.
class Relay {
 public:
  explicit Relay(const MatchedPort& port)
      : port_(port), room_(AreAlike(port.layout, port.plain.layout, port.extent) ? 0 : port.plain.bytes) {}

  abi::Input AsInput(const triga_driver_operand& input) const {
    if (room_.size() != 0) Convert(RegionSide(input), LibrarySide(input), port_.extent);
    return {.index = index(),
            .data = LibrarySide(input).data,
            .bytes = static_cast<uint32_t>(port_.plain.bytes),
            .type = port_.plain.port.type,
            .format = port_.plain.port.format};
  }

  abi::Output AsOutput(const triga_driver_operand& output) const {
    return {.preallocated = 1,
            .index = index(),
            .data = LibrarySide(output).data,
            .bytes = static_cast<uint32_t>(port_.plain.bytes)};
  }

  void Finish(const triga_driver_operand& output) const {
    if (room_.size() != 0) Convert(LibrarySide(output), RegionSide(output), port_.extent);
  }

  uint32_t index() const { return port_.plain.port.index; }

 private:
  Placed RegionSide(const triga_driver_operand& operand) const {
    return {port_.layout, static_cast<std::byte*>(operand.data)};
  }
  Placed LibrarySide(const triga_driver_operand& operand) const {
    return {port_.plain.layout, room_.size() != 0 ? room_.data() : RegionSide(operand).data};
  }

  MatchedPort port_;
  AlignedBytes room_;
};

class CopyingExchange final : public Exchange {
 public:
  CopyingExchange(const Context& context, const MatchedPorts& ports)
      : context_(context),
        inputs_(ports.inputs.begin(), ports.inputs.end()),
        outputs_(ports.outputs.begin(), ports.outputs.end()),
        sent_(inputs_.size()),
        received_(outputs_.size()) {}

  bool Send(const triga_driver_run& run) override {
    for (size_t i = 0; i < inputs_.size(); ++i) sent_.at(inputs_[i].index()) = inputs_[i].AsInput(*run.inputs[i]);
    context_.Call("take the inputs", &abi::Functions::inputs_set, sent_.size(), sent_.data());
    return true;
  }

  bool Receive(const triga_driver_run& run) override {
    for (size_t i = 0; i < outputs_.size(); ++i)
      received_.at(outputs_[i].index()) = outputs_[i].AsOutput(*run.outputs[i]);
    context_.Call("give the outputs", &abi::Functions::outputs_get, received_.size(), received_.data(), nullptr);
    for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i].Finish(*run.outputs[i]);
    context_.Call("release the outputs", &abi::Functions::outputs_release, received_.size(), received_.data());
    return true;
  }

 private:
  const Context& context_;
  std::vector<Relay> inputs_;
  std::vector<Relay> outputs_;
  std::vector<abi::Input> sent_;  ///< In the blob's order.
  std::vector<abi::Output> received_;
};

}  // namespace

std::unique_ptr<Exchange> MakeCopyingExchange(const Context& context, const MatchedPorts& ports) {
  return std::make_unique<CopyingExchange>(context, ports);
}

}  // namespace triga::rknn
