#include "isolation/service/lane.h"

#include <algorithm>

#include "base/clock.h"
#include "base/os/processor.h"
#include "device/shared_buffer.h"
#include "formats/package/flat.h"
#include "isolation/service/replies.h"
#include "isolation/wire/parcel.h"

namespace triga::isolation {
namespace {

constexpr uint64_t kRunsThatProve = 3;
/// How often a queued run tells its client that the host is alive.
constexpr double kWaitingSeconds = 0.004;

std::shared_ptr<HeldBuffer> ChargeForBuffer(Account& account, uint64_t size) {
  return std::make_shared<HeldBuffer>(HeldBuffer{account.objects.Take(1), account.memory.Take(size)});
}

}  // namespace

Lane::Lane(HostState& host, Account& account, OpenDevice& device, os::Socket socket)
    : host_(host), account_(account), device_(device), channel_(std::move(socket)) {
  try {
    thread_charge_ = account_.threads.Take(1);
  } catch (const Error& error) {
    channel_.SendFailure(error.code(), error.what());
    throw;
  }
  thread_ = std::thread([this] { Serve(); });
}

Lane::~Lane() {
  Close();
  thread_.join();
}

void Lane::Cancel(uint64_t run) {
  const std::lock_guard lock(run_mutex_);
  if (cancellation_ && run == run_) cancellation_->Cancel();
}

void Lane::Close() {
  const std::lock_guard lock(run_mutex_);
  closed_ = true;
  if (cancellation_) cancellation_->Cancel();
  channel_.socket().Shutdown();
}

void Lane::Serve() try {
  while (true) {
    const wire::Message& message = channel_.Receive();
    AnswerOrRefuse(channel_, [&] { Dispatch(message); });
    buffers_.clear();
  }
} catch (const std::exception&) {
  channel_.socket().Shutdown();
}

void Lane::Dispatch(const wire::Message& message) {
  switch (message.body_type()) {
    case wire::Body::Describe: {
      const DeviceInfo info = Watched(device_.deadlines.other(), [&] { return device_.driver->Describe(); });
      return channel_.Send(WriteDescription(channel_.Compose(), info));
    }
    case wire::Body::Release:
      Watched(device_.deadlines.other(), [&] { device_.holdings.Release(message.body_as_Release()->id()); });
      return SendDone(0);
    case wire::Body::Ask:
      return Answer(*message.body_as_Ask());
    case wire::Body::Prepare:
      return Answer(*message.body_as_Prepare());
    case wire::Body::Save:
      return Answer(*message.body_as_Save());
    case wire::Body::Bind:
      return Answer(*message.body_as_Bind());
    case wire::Body::Allocate:
      return Answer(*message.body_as_Allocate());
    case wire::Body::Share:
      return Answer(*message.body_as_Share());
    case wire::Body::Run:
      return Answer(*message.body_as_Run());
    default:
      Unsupported("the service does not know this call; it may be older than the library");
  }
}

void Lane::SendDone(uint64_t id, int descriptor) {
  channel_.Send(wire::CreateDone(channel_.Compose(), id), descriptor);
}

void Lane::Answer(const wire::Ask& request) {
  const ReceivedParcel parcel(*request.graph(), channel_.TakeDescriptor());
  const Quota::Charge memory = account_.memory.Take(parcel.bytes());
  const Graph graph = parcel.Decode();
  const auto refusals = Watched(device_.deadlines.compile, [&] { return device_.driver->Refusals(graph); });
  Writer& writer = channel_.Compose();
  channel_.Send(wire::CreateRefusals(writer, writer.CreateVectorOfStrings(refusals)));
}

std::shared_ptr<HeldThreads> Lane::ThreadsFor(int wanted) {
  // A plug-in is not lent threads.
  const int count = device_.info.plug_in ? 1 : std::clamp(wanted, 1, os::AvailableProcessors());
  const std::lock_guard lock(device_.threads_mutex);
  std::shared_ptr<HeldThreads> threads = device_.threads[count].lock();
  if (!threads) threads.reset(new HeldThreads{account_.threads.Take(count - 1), ThreadPool(count)});
  device_.threads[count] = threads;
  return threads;
}

void Lane::Answer(const wire::Prepare& request) {
  const ReceivedParcel parcel(*request.region(), channel_.TakeDescriptor());
  const auto region = std::make_shared<HeldRegion>();
  region->object = account_.objects.Take(1);
  region->memory = account_.memory.Take(parcel.bytes());
  region->threads = ThreadsFor(request.threads());
  region->priority = static_cast<Priority>(request.priority());
  auto graph = std::make_shared<const Graph>(parcel.Decode());
  for (const TensorId id : graph->inputs) region->input_types.push_back((*graph)[id].dtype);

  // A built-in driver trusts what it once saved, which a stranger's bytes do not deserve.
  const bool may_use_saved = device_.info.saves_programs || !host_.settings.shared;
  const PrepareOptions options{.saved = may_use_saved ? parcel.saved() : Blob(),
                               .threads = region->threads->pool,
                               .cache = host_.cache,
                               .allow_fp16 = request.allow_fp16(),
                               .performance = static_cast<PerformanceMode>(request.performance()),
                               .priority = region->priority};
  region->prepared = Watched(device_.deadlines.compile, [&] { return device_.driver->Prepare(graph, options); });

  Writer& writer = channel_.Compose();
  std::vector<Offset<wire::Range>> ranges;
  for (const ShapeRange& range : region->prepared->InputRanges()) {
    ranges.push_back(wire::CreateRange(writer, WriteShape(writer, range.least), WriteShape(writer, range.most)));
  }
  channel_.Send(wire::CreatePreparedDirect(writer, device_.holdings.Add(region), &ranges));
}

void Lane::Answer(const wire::Save& request) {
  const auto region = device_.holdings.Get<HeldRegion>(request.region());
  const std::vector<Blob> pieces = Watched(device_.deadlines.compile, [&] { return region->prepared->Save(); });
  if (pieces.empty()) return SendDone(0);
  os::FrozenFileWriter file;
  for (const Blob& piece : pieces) file.Append(piece.bytes());
  SendDone(0, std::move(file).Freeze().get());
}

void Lane::Answer(const wire::Bind& request) {
  const auto binding = std::make_shared<HeldBinding>();
  binding->object = account_.objects.Take(1);
  binding->region = device_.holdings.Get<HeldRegion>(request.region());
  const std::vector<DType>& types = binding->region->input_types;
  if (request.inputs()->size() != types.size()) InvalidArgument("the region has {} inputs", types.size());

  std::vector<TensorView> inputs;
  for (const wire::Input* given : *request.inputs()) {
    TensorView& input = inputs.emplace_back(TensorView{types[inputs.size()], ReadShape(*given->shape())});
    if (std::ranges::any_of(input.shape, [](int64_t n) { return n < 0; })) InvalidArgument("a length is negative");
    if (given->value() == nullptr) continue;
    if (given->value()->size() != input.bytes()) InvalidArgument("a value is not the size of {}", input);
    // It may be misaligned here, but the guard only copies it.
    input.data = const_cast<uint8_t*>(given->value()->data());
  }
  binding->bound = Watched(device_.deadlines.compile, [&] { return binding->region->prepared->Bind(inputs); });
  SendDone(device_.holdings.Add(binding));
}

void Lane::Answer(const wire::Allocate& request) {
  const auto held = ChargeForBuffer(account_, request.size());
  held->buffer = Watched(device_.deadlines.other(), [&] { return device_.driver->Allocate(request.size()); });
  const int descriptor = held->buffer->descriptor();
  if (descriptor < 0) {
    *held = {};
    return SendDone(0);
  }
  // A driver's allocator may hand out again what another client has used.
  if (host_.settings.shared) std::fill_n(held->buffer->data(), held->buffer->size(), std::byte{0});
  SendDone(device_.holdings.Add(held), descriptor);
}

void Lane::Answer(const wire::Share& request) {
  const auto held = ChargeForBuffer(account_, request.size());
  held->buffer = std::make_shared<SharedBuffer>(channel_.TakeDescriptor(), request.size());
  SendDone(device_.holdings.Add(held));
}

/// The guard checks that each tensor ends within its buffer.
void Lane::FindLocations(const wire::Run& request) {
  locations_.clear();
  package::ForEachElement(*request.places(), [&](const wire::Place& place) {
    const Buffer& buffer = *buffers_.emplace_back(device_.holdings.Get<HeldBuffer>(place.buffer()))->buffer;
    if (place.offset() > buffer.size()) InvalidArgument("a tensor starts past the end of its buffer");
    locations_.push_back({buffer.data() + place.offset(), &buffer});
  });
}

void Lane::ReserveScratch(size_t bytes) {
  if (bytes <= scratch_.size()) return;
  scratch_ = AlignedBytes(0);
  scratch_charge_ = {};
  scratch_charge_ = account_.memory.Take(bytes);
  scratch_ = AlignedBytes(bytes);
  // The heap may still hold another client's tensors.
  if (host_.settings.shared) std::ranges::fill(scratch_.span(), std::byte{0});
}

void Lane::Answer(const wire::Run& request) {
  // The client may use or release the binding on another lane as soon as it has the answer, so Run has let go by then.
  const std::vector<KernelTime> profile = Run(request);
  buffers_.clear();
  if (++host_.good_runs == kRunsThatProve) host_.on_proven();
  Writer& writer = channel_.Compose();
  channel_.Send(wire::CreateRan(writer, profile.empty() ? 0 : WriteProfile(writer, profile)));
}

std::vector<KernelTime> Lane::Run(const wire::Run& request) {
  const auto binding = device_.holdings.Get<HeldBinding>(request.binding());
  const std::unique_lock running(binding->running, std::try_to_lock);
  if (!running) InvalidArgument("the binding is already running");
  FindLocations(request);
  ReserveScratch(binding->bound->scratch_bytes());
  {
    const std::lock_guard lock(run_mutex_);
    if (closed_) throw ChannelBroken("the client has gone");
    run_ = request.number();
    cancellation_.emplace();
  }
  const size_t inputs = std::min(binding->region->input_types.size(), locations_.size());
  std::vector<KernelTime> profile;
  RunInTurn(*binding, {.inputs = std::span(locations_).first(inputs),
                       .outputs = std::span(locations_).subspan(inputs),
                       .scratch = scratch_.data(),
                       .threads = binding->region->threads->pool,
                       .cancellation = *cancellation_,
                       .profile = request.profile() ? &profile : nullptr});
  return profile;
}

void Lane::RunInTurn(HeldBinding& binding, const RunContext& context) {
  const int slots = host_.settings.concurrency > 0 ? host_.settings.concurrency : device_.info.concurrency;
  double told = Now();
  const Scheduler::Turn turn(host_.scheduler, slots, account_.usage, binding.region->priority, [&] {
    cancellation_->Check();
    if (Now() - told < kWaitingSeconds) return;
    // Sending must not wait here, where the whole queue would wait with it.
    if (channel_.socket().HasRoom()) channel_.Send(wire::CreateWaiting(channel_.Compose()));
    told = Now();
  });
  if (host_.settings.shared) cancellation_->SetDeadline(Now() + device_.deadlines.run);
  Watched(device_.deadlines.run, [&] { binding.bound->Run(context); });
}

}  // namespace triga::isolation
