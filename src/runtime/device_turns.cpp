#include "runtime/device_turns.h"

#include <algorithm>

namespace triga {

DeviceTurns::Turn::Turn(const Ticket& ticket, const Device& device)
    : turns_(ticket.turns != nullptr && RunsAtOnce(device) > 0 ? ticket.turns : nullptr), device_(device) {
  if (turns_ == nullptr) return;
  std::unique_lock lock(turns_->mutex_);
  Queue& queue = turns_->queues_[&device];
  queue.waiting.insert(std::ranges::upper_bound(queue.waiting, ticket.number), ticket.number);
  const auto has_room = [&] { return queue.running < RunsAtOnce(device); };
  queue.changed.wait(lock, [&] { return has_room() && queue.waiting.front() == ticket.number; });
  queue.waiting.erase(queue.waiting.begin());
  ++queue.running;
  if (has_room()) queue.changed.notify_all();
}

DeviceTurns::Turn::~Turn() {
  if (turns_ == nullptr) return;
  const std::lock_guard lock(turns_->mutex_);
  Queue& queue = turns_->queues_[&device_];
  --queue.running;
  queue.changed.notify_all();
}

}  // namespace triga
