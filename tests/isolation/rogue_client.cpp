// A client that breaks the protocol, for the tests' own service. It exits with 1 if the service lets it have its way.
// Usage: rogue_client SOCKET rubbish|shrink|trespass|misalign ROUNDS
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "base/os/shared_memory.h"
#include "formats/package/graph_codec.h"
#include "ir/builder.h"
#include "ir/ops/convolution.h"
#include "isolation/wire/parcel.h"

namespace triga::isolation {
namespace {

constexpr size_t kBufferBytes = 8192;
const Shape kInputShape = {1, 4, 4, 2};

std::mt19937 random_numbers;

void Require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", what);
  std::exit(1);
}

Graph Convolution() {
  Graph graph;
  Builder builder(graph);
  const TensorId x = builder.Input("x", DType::kFloat32, {kUnknown, 4, 4, 2});
  const TensorId weights = builder.Constant(Array::Of<float>({2, 2, 3, 3}, std::vector<float>(36, 1)));
  graph.outputs = {builder.Add(Conv{Window::Of({3, 3})}, {x, weights})};
  return graph;
}

void Damage(std::span<std::byte> bytes) {
  for (int changes = 1 + random_numbers() % 3; changes > 0; --changes) {
    bytes[random_numbers() % bytes.size()] = std::byte(random_numbers() % 2 ? random_numbers() : 0xff);
  }
}

/// An open device, and the calls on it.
class Rogue {
 public:
  explicit Rogue(const std::string& path) : control_(os::Socket::Connect(path)), lane_(Open()) {}

  Writer& writer() { return lane_.Compose(); }

  /// The id in the answer, or nothing if the call was refused.
  template <class Request>
  std::optional<uint64_t> Call(Offset<Request> request, int descriptor = -1) {
    lane_.Send(request, descriptor);
    const wire::Message* reply = &lane_.Receive();
    while (reply->body_as_Waiting()) reply = &lane_.Receive();
    if (reply->body_as_Failure()) return std::nullopt;
    return reply->body_as_Done()       ? reply->body_as_Done()->id()
           : reply->body_as_Prepared() ? reply->body_as_Prepared()->id()
                                       : 0;
  }

  std::optional<uint64_t> Share(const os::Descriptor& memory, size_t size = kBufferBytes) {
    return Call(wire::CreateShare(writer(), size), memory.get());
  }

  std::optional<uint64_t> Prepare(const os::Descriptor& file, size_t size) {
    const wire::Extent structure(0, size);
    const std::vector<wire::Extent> none;
    Writer& w = writer();
    return Call(wire::CreatePrepare(w, wire::CreateParcelDirect(w, &structure, &none)), file.get());
  }

  std::optional<uint64_t> Prepare(Bytes structure) {
    os::FrozenFileWriter file;
    file.Append(structure);
    return Prepare(std::move(file).Freeze(), structure.size());
  }

  Offset<wire::Bind> BindRequest(uint64_t region, const Shape& shape = kInputShape) {
    Writer& w = writer();
    const std::vector inputs = {wire::CreateInput(w, WriteShape(w, shape))};
    return wire::CreateBindDirect(w, region, &inputs);
  }

  Offset<wire::Run> RunRequest(uint64_t binding, const std::vector<wire::Place>& places) {
    return wire::CreateRunDirect(writer(), binding, 1, &places);
  }

  /// Sends the message that is being written, damaged, and waits briefly for whatever comes of it.
  template <class Request>
  void SendDamaged(Writer& w, Offset<Request> request, int descriptor = -1) {
    wire::FinishSizePrefixedMessageBuffer(
        w, wire::CreateMessage(w, wire::BodyTraits<Request>::enum_value, request.Union()));
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(w.GetBufferPointer(), w.GetSize()));
    Damage(bytes);
    lane_.socket().Send(bytes, descriptor);
    lane_.Receive(0.01);
  }

  void SendNoise(bool on_lane) {
    std::vector<std::byte> noise(1 + random_numbers() % 300);
    for (std::byte& byte : noise) byte = std::byte(random_numbers() % 3 ? 0 : random_numbers());
    (on_lane ? lane_ : control_).socket().Send(noise, STDIN_FILENO);
  }

 private:
  os::Socket Open() {
    control_.Send(wire::CreateAttachDirect(control_.Compose(), "example"));
    Expect<wire::Offer>(control_.Receive());
    Writer& w = control_.Compose();
    control_.Send(wire::CreateOpen(w, w.CreateString("example"), WriteOptions(w, {})));
    Expect<wire::Opened>(control_.Receive());
    auto [ours, theirs] = os::Socket::Pair();
    control_.Send(wire::CreateAddLane(control_.Compose()), theirs.get());
    return std::move(ours);
  }

  Channel control_;
  Channel lane_;
};

/// A client that is ready to run.
struct Ready : Rogue {
  using Rogue::Rogue;

  bool Runs(uint64_t with_binding, const std::vector<wire::Place>& at) {
    return Call(RunRequest(with_binding, at)).has_value();
  }

  Blob structure = package::EncodeGraph(Convolution()).structure;
  os::Descriptor memory = os::CreateMemoryFile(kBufferBytes);
  uint64_t buffer = Share(memory).value();
  uint64_t region = Prepare(structure.bytes()).value();
  uint64_t binding = Call(BindRequest(region)).value();
  std::vector<wire::Place> places = {{buffer, 0}, {buffer, kBufferBytes / 2}};
};

void SendRubbish(Ready& client, int round) try {
  Writer& writer = client.writer();
  if (round % 6 == 0) return client.SendNoise(round % 12 == 0);
  if (round % 6 == 1) return client.SendDamaged(writer, client.RunRequest(client.binding, client.places));
  if (round % 6 == 2) return client.SendDamaged(writer, client.BindRequest(client.region));
  if (round % 6 == 3) return client.SendDamaged(writer, wire::CreateShare(writer, kBufferBytes), client.memory.get());
  for (int attempt = 0; attempt < 10; ++attempt) {
    std::vector<std::byte> structure(client.structure.bytes().begin(), client.structure.bytes().end());
    Damage(structure);
    const auto region = client.Prepare(structure);
    const auto binding = region ? client.Call(client.BindRequest(*region)) : std::nullopt;
    if (binding) client.Runs(*binding, client.places);
  }
} catch (const ChannelBroken&) {
  std::puts("dropped");
}

void Shrink(Ready& client) {
  Require(ftruncate(client.memory.get(), 0) != 0, "a buffer in use was shrunk");
  Require(client.Runs(client.binding, client.places), "a run failed after the attempt");

  const os::Descriptor unsealable(memfd_create("rogue", 0));
  Require(ftruncate(unsealable.get(), kBufferBytes) == 0 && !client.Share(unsealable),
          "memory that can shrink was taken");
  Require(!client.Share(os::CreateMemoryFile(100)), "memory that is too short was taken");
  Require(!client.Share(os::Descriptor()), "a buffer without memory was taken");

  const os::Descriptor writable = os::CreateMemoryFile(0);
  Require(write(writable.get(), client.structure.bytes().data(), client.structure.size()) > 0, "cannot write");
  Require(!client.Prepare(writable, client.structure.size()), "a graph that can still change was taken");
}

/// A vector whose elements lie four bytes from their alignment, which the verifier lets pass.
template <class Stored, class Element>
Offset<flatbuffers::Vector<Stored>> Misaligned(Writer& writer, const std::vector<Element>& elements) {
  const size_t bytes = elements.size() * sizeof(Element);
  writer.Align(sizeof(uint64_t));
  writer.Pad(sizeof(uint32_t));
  writer.StartVector(bytes, 1);
  writer.PushBytes(reinterpret_cast<const uint8_t*>(elements.data()), bytes);
  return writer.EndVector(elements.size());
}

void Misalign(Ready& client) {
  os::FrozenFileWriter file;
  file.Append(client.structure.bytes());
  const wire::Extent structure(0, client.structure.size());
  Writer& w = client.writer();
  const auto parcel = wire::CreateParcel(w, &structure, Misaligned<const wire::Extent*>(w, std::vector{structure}));
  const uint64_t region = client.Call(wire::CreatePrepare(w, parcel), std::move(file).Freeze().get()).value();
  const Ints lengths(kInputShape.begin(), kInputShape.end());
  const std::vector inputs = {wire::CreateInput(w, Misaligned<int64_t>(client.writer(), lengths))};
  const uint64_t binding = client.Call(wire::CreateBindDirect(w, region, &inputs)).value();
  const auto places = Misaligned<const wire::Place*>(client.writer(), client.places);
  Require(client.Call(wire::CreateRun(w, binding, 1, places)).has_value(), "misaligned places were misread");
}

void Trespass(Ready& client, const std::string& path) {
  const uint64_t buffer = client.buffer;
  Require(client.Runs(client.binding, client.places), "a proper run failed");
  for (const uint64_t offset : {uint64_t{kBufferBytes - 4}, uint64_t{kBufferBytes + 4}, ~uint64_t{3}, uint64_t{1}}) {
    Require(!client.Runs(client.binding, {{buffer, offset}, {buffer, 4096}}), "an input was out of bounds");
    Require(!client.Runs(client.binding, {{buffer, 0}, {buffer, offset}}), "an output was out of bounds");
  }
  Require(!client.Runs(client.binding, {{buffer, 0}}), "a run had no output");
  Require(!client.Runs(client.region, client.places), "a region passed for a binding");
  Require(!client.Call(client.BindRequest(client.region, {1, 4, 4, 3})), "a wrong shape was bound");
  Require(!client.Call(client.BindRequest(client.region, {-1, 4, 4, 2})), "a negative length was bound");
  const uint64_t huge = client.Call(client.BindRequest(client.region, {100000, 4, 4, 2})).value();
  Require(!client.Runs(huge, client.places), "a tensor was larger than its buffer");

  // `client` holds all of these ids, and so do the other processes.
  Rogue stranger(path);
  for (uint64_t id = 1; id <= huge; ++id) {
    Require(!stranger.Call(wire::CreateSave(stranger.writer(), id)), "another's program was read");
    Require(!stranger.Call(stranger.BindRequest(id)), "another's region was bound");
    Require(!stranger.Call(stranger.RunRequest(id, client.places)), "another's binding was run");
    stranger.Call(wire::CreateRelease(stranger.writer(), id));
  }
  Require(client.Runs(client.binding, client.places), "another's objects were released");

  client.Call(wire::CreateRelease(client.writer(), client.region));
  Require(client.Runs(client.binding, client.places), "a binding did not keep its region");
  client.Call(wire::CreateRelease(client.writer(), buffer));
  Require(!client.Runs(client.binding, client.places), "a released buffer was used");
}

}  // namespace
}  // namespace triga::isolation

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const std::string path = arguments[1];
  const std::string mode = arguments[2];
  for (int round = 0; round < std::atoi(arguments[3]); ++round) {
    triga::isolation::Ready client(path);
    if (mode == "rubbish") SendRubbish(client, round);
    if (mode == "shrink") Shrink(client);
    if (mode == "misalign") Misalign(client);
    if (mode == "trespass") Trespass(client, path);
  }
}
