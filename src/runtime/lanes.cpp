#include "runtime/lanes.h"

#include <algorithm>
#include <map>

namespace triga {

Lanes::Lanes(const Graph& boundary, std::span<const std::unique_ptr<Step>> steps, bool concurrent) {
  std::map<const Device*, int> lane_of_device;
  for (const auto& step : steps) {
    const auto next = static_cast<int>(lane_of_device.size());
    lane_of_.push_back(lane_of_device.try_emplace(concurrent ? &step->device() : nullptr, next).first->second);
  }
  steps_of_.resize(std::max<size_t>(1, lane_of_device.size()));

  std::vector<int> writer(boundary.tensors.size(), kNone);
  for (int step = 0; step < std::ssize(steps); ++step) {
    std::vector<int> last(count(), kNone);
    const auto follow = [&](int earlier) {
      std::ranges::transform(last, last_before_[earlier], last.begin(), std::ranges::max);
      last[LaneOf(earlier)] = std::max(last[LaneOf(earlier)], earlier);
    };
    std::vector<int>& lane = steps_of_[LaneOf(step)];
    if (!lane.empty()) follow(lane.back());
    for (const TensorId input : steps[step]->inputs) {
      if (input != kNone && writer[input] != kNone) follow(writer[input]);
    }
    for (const TensorId output : steps[step]->outputs) writer[output] = step;
    lane.push_back(step);
    last_before_.push_back(std::move(last));
  }
}

void LaneRunner::Run(FunctionRef<void(int step)> run_step) {
  std::ranges::fill(progress_, Progress());
  unstarted_ = 0;
  for (int lane = 0; lane < lanes_.count(); ++lane) unstarted_ += lanes_.StepsOf(lane).size();
  threads_.For(lanes_.count(), [&](int64_t, int) { Work(run_step); });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

int LaneRunner::ReadyStep() const {
  for (int lane = 0; lane < lanes_.count(); ++lane) {
    if (progress_[lane].busy || progress_[lane].ended == lanes_.StepsOf(lane).size()) continue;
    const int step = lanes_.StepsOf(lane)[progress_[lane].ended];
    bool ready = true;
    for (int other = 0; other < lanes_.count(); ++other)
      ready &= lanes_.LastBefore(step, other) <= progress_[other].last_ended;
    if (ready) return step;
  }
  return kNone;
}

void LaneRunner::Work(FunctionRef<void(int step)> run_step) {
  std::unique_lock lock(mutex_);
  while (unstarted_ > 0 && !error_) {
    const int step = ReadyStep();
    if (step == kNone) {
      changed_.wait(lock);
      continue;
    }
    Progress& lane = progress_[lanes_.LaneOf(step)];
    lane.busy = true;
    --unstarted_;
    lock.unlock();
    std::exception_ptr error;
    try {
      run_step(step);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!error_) error_ = std::move(error);
    lane = {.ended = lane.ended + 1, .last_ended = step};
    changed_.notify_all();
  }
}

}  // namespace triga
