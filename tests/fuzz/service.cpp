#include <thread>

#include "base/os/shared_memory.h"
#include "drivers/cpu/driver.h"
#include "formats/package/package.h"
#include "fuzz/targets.h"
#include "isolation/service/client.h"
#include "isolation/wire/parcel.h"

namespace triga::fuzz {
namespace {

using isolation::Channel;
using isolation::Writer;
namespace wire = isolation::wire;

constexpr size_t kBufferBytes = 1 << 16;

/// Takes the next message off the front of a conversation. Empty if only the file is left.
Bytes TakeMessage(Bytes& conversation) {
  uint32_t size = 0;
  if (conversation.size() < sizeof size) return {};
  std::memcpy(&size, conversation.data(), sizeof size);
  const Bytes message = conversation.first(std::min(conversation.size(), sizeof size + size));
  conversation = conversation.subspan(message.size());
  return size > 0 && message.size() == sizeof size + size ? message : Bytes();
}

/// Reads a message as an application would, had a host sent it.
void ReadAsAnswer(const wire::Message& message) {
  std::vector<KernelTime> profile;
  if (const auto* settings = message.body_as_Configure()) isolation::ReadSettings(*settings);
  if (const auto* description = message.body_as_Description()) isolation::ReadDescription(*description);
  if (const auto* ran = message.body_as_Ran(); ran && ran->profile()) isolation::ReadProfile(*ran->profile(), profile);
}

/// A host of `cpu` on a thread of this process, with one connection and one lane.
class LocalHost {
 public:
  LocalHost() : control_(Connect()) {}
  ~LocalHost() {
    control_.socket().Shutdown();
    thread_.join();
  }

  void Hear(std::span<const Bytes> messages, const os::Descriptor& file) {
    Call(control_, messages[0], file);
    auto [ours, theirs] = os::Socket::Pair();
    control_.Send(wire::CreateAddLane(control_.Compose()), os::Socket(std::move(theirs)).get());
    Channel lane(std::move(ours));
    for (const Bytes message : messages.subspan(1)) Call(lane, message, file);
  }

 private:
  os::Socket Connect() {
    auto [ours, theirs] = os::Socket::Pair();
    thread_ = std::thread(isolation::ServeClient, std::ref(state_), std::move(theirs));
    return std::move(ours);
  }

  void Call(Channel& channel, Bytes bytes, const os::Descriptor& file) const {
    const Blob aligned = Blob::Copy(bytes);
    const auto* data = reinterpret_cast<const uint8_t*>(aligned.bytes().data());
    flatbuffers::Verifier verifier(data, bytes.size());
    const wire::Message* message =
        bytes.size() > 3 * sizeof(uint32_t) && wire::VerifySizePrefixedMessageBuffer(verifier)
            ? wire::GetSizePrefixedMessage(data)
            : nullptr;
    if (message) ReadAsAnswer(*message);
    channel.socket().Send(bytes, (message && message->body_as_Share() ? memory_ : file).get());
    ReadAsAnswer(channel.Receive());
  }

  isolation::HostState state_{{.driver = "cpu",
                               .shared = true,
                               .client_options = {"isa"},
                               .deadlines = {.run = 0.05},
                               .quotas = {.memory_bytes = 1 << 22, .objects = 16, .threads = 2}},
                              [](const std::string&, const DriverOptions& options) -> std::shared_ptr<const Driver> {
                                return cpu::OpenDriver(options);
                              }};
  os::Descriptor memory_ = os::CreateMemoryFile(kBufferBytes);
  std::thread thread_;
  Channel control_;
};

/// Writes a conversation.
class Script {
 public:
  template <class Body>
  void Add(flatbuffers::Offset<Body> body) {
    wire::FinishSizePrefixedMessageBuffer(
        writer, wire::CreateMessage(writer, wire::BodyTraits<Body>::enum_value, body.Union()));
    text_.append(reinterpret_cast<const char*>(writer.GetBufferPointer()), writer.GetSize());
    writer.Clear();
  }

  std::string EndWith(Bytes file) && {
    return text_.append(sizeof(uint32_t), '\0').append(reinterpret_cast<const char*>(file.data()), file.size());
  }

  Writer writer;

 private:
  std::string text_;
};

std::string ConversationThatRuns(const Graph& graph) {
  enum Id : uint8_t { kRegion = 1, kBinding, kBuffer };
  const isolation::PackedParcel parcel(graph, isolation::PackedParcel::Contents::kWithWeights);
  Script script;
  Writer& writer = script.writer;
  script.Add(wire::CreateOpen(writer, writer.CreateString("cpu"), isolation::WriteOptions(writer, {})));
  script.Add(wire::CreateAsk(writer, parcel.Write(writer)));
  script.Add(wire::CreatePrepare(writer, parcel.Write(writer), /*threads=*/1));
  std::vector<flatbuffers::Offset<wire::Input>> inputs;
  for (const TensorId id : graph.inputs) {
    Shape shape;
    for (const int64_t length : graph[id].shape) shape.push_back(std::abs(length));
    inputs.push_back(wire::CreateInput(writer, isolation::WriteShape(writer, shape)));
  }
  script.Add(wire::CreateBindDirect(writer, kRegion, &inputs));
  script.Add(wire::CreateShare(writer, kBufferBytes));
  const size_t tensors = graph.inputs.size() + graph.outputs.size();
  std::vector<wire::Place> places;
  for (size_t index = 0; index < tensors; ++index) {
    places.emplace_back(kBuffer, kBufferBytes / kAlignment / tensors * index * kAlignment);
  }
  script.Add(wire::CreateRunDirect(writer, kBinding, /*number=*/1, &places, /*profile=*/true));
  script.Add(wire::CreateSave(writer, kRegion));
  script.Add(wire::CreateRelease(writer, kRegion));
  return std::move(script).EndWith(os::MapFrozenFile(os::Duplicate(parcel.descriptor())).bytes());
}

}  // namespace

std::string AsConversation(const Blob& input) {
  if (package::IsPackage(input.bytes())) return ConversationThatRuns(package::Read(input).model.graph);
  return {reinterpret_cast<const char*>(input.bytes().data()), input.size()};
}

void TryService(const Blob& input) {
  const std::string conversation = AsConversation(input);
  Bytes rest = std::as_bytes(std::span(conversation));
  std::vector<Bytes> messages;
  for (Bytes message; !(message = TakeMessage(rest)).empty();) messages.push_back(message);
  if (messages.empty()) InvalidArgument("the conversation has no message");
  os::FrozenFileWriter file;
  file.Append(rest);
  LocalHost().Hear(messages, std::move(file).Freeze());
}

}  // namespace triga::fuzz
