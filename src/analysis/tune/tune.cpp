#include "analysis/tune/tune.h"

#include <algorithm>
#include <list>

#include "analysis/compare.h"
#include "analysis/tune/costs.h"
#include "analysis/tune/methods.h"
#include "analysis/tune/oracle.h"
#include "analysis/tune/packaged_regions.h"
#include "analysis/tune/timed_plan.h"
#include "base/clock.h"
#include "base/error.h"
#include "runtime/chip_extras.h"
#include "runtime/describe_devices.h"
#include "runtime/shape_arithmetic.h"
#include "runtime/support.h"
#include "runtime/workload.h"

namespace triga {
namespace {

/// The reference loops may have about a quarter of the budget, at the least speed that they have on a board.
constexpr double kReferenceOperationsPerBudgetSecond = 1e8;
/// A plan on several devices must be this much faster than one device, or noise would decide.
constexpr double kLeastGain = 0.02;
constexpr int kRounds = 5;
constexpr double kLongestTurn = 0.2;

class Tuner {
 public:
  Tuner(const TuningSubject& subject, const TuneOptions& options, std::vector<Device> devices)
      : subject_(subject),
        end_(Now() + options.seconds),
        devices_(std::move(devices)),
        host_(static_cast<int>(std::ranges::find_if(devices_, &Device::host) - devices_.begin())),
        oracle_(subject.model, ChooseOracle(options), subject.options, subject.inputs),
        problem_(OutlineProblem(oracle_.graph(), devices_.size())) {
    Support support(subject.model.graph, devices_, subject.options);
    for (int device = 0; device < std::ssize(devices_); ++device) {
      std::vector<std::string>& refusals = refusals_.emplace_back();
      for (NodeId node = 0; node < std::ssize(problem_.tasks); ++node)
        refusals.push_back(support.Refusal(device, node));
    }
  }

  Tuning Run() && {
    ChooseHostMethods(Now() + (end_ - Now()) / static_cast<double>(devices_.size()));
    Measure(host_, end_);
    for (int device = 0; device < std::ssize(devices_); ++device) {
      // Each has an even share of what is left, less a share for the race.
      const auto shares = static_cast<double>(devices_.size() - device + (device < host_ ? 0 : 1));
      if (device != host_) MeasureAccelerator(device, Now() + (end_ - Now()) / shares);
    }
    Enter("mixed", Propose(false));
    Enter("concurrent", Propose(true));
    Race();
    tuning_.placement = entrants_.front().timed.Placement();
    return std::move(tuning_);
  }

 private:
  struct Entrant {
    Entrant(std::string called, const TuningSubject& subject, planning::Schedule chosen, Plan plan)
        : name(std::move(called)), schedule(std::move(chosen)), timed(subject, std::move(plan)) {}

    std::string name;
    planning::Schedule schedule;
    TimedPlan timed;
    bool single = false;
  };

  std::shared_ptr<const Driver> ChooseOracle(const TuneOptions& options) {
    double operations = 0;
    for (const Node& node : subject_.model.graph.nodes) operations += GuessOperations(subject_.model.graph, node);
    const bool slow = options.fast_reference && operations > kReferenceOperationsPerBudgetSecond * options.seconds;
    const std::shared_ptr<const Driver>& driver = slow ? options.fast_reference : options.reference;
    tuning_.checked_against = driver->Describe().name;
    return driver;
  }

  double Tolerance() const {
    return UsualTolerance(subject_.model, subject_.model, subject_.drivers, subject_.options.allow_fp16);
  }

  std::vector<NodeId> NodesFor(int device) const {
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < std::ssize(problem_.tasks); ++node) {
      if (refusals_[device][node].empty()) nodes.push_back(node);
    }
    return nodes;
  }

  /// All that it accepts on `device`, and the rest on the CPU, or where a pin puts it.
  planning::Schedule Alone(int device) const {
    std::vector<int> device_of;
    for (size_t node = 0; node < problem_.tasks.size(); ++node) {
      const auto accepts = [&](const std::vector<std::string>& refusals) { return refusals[node].empty(); };
      const auto any = static_cast<int>(std::ranges::find_if(refusals_, accepts) - refusals_.begin());
      if (any == std::ssize(refusals_)) {
        Unsupported("{} cannot run where it is pinned: {}", subject_.model.graph.nodes[node], Reason(host_, node));
      }
      device_of.push_back(accepts(refusals_[device]) ? device : (accepts(refusals_[host_]) ? host_ : any));
    }
    return planning::MakeSchedule(problem_, std::move(device_of), false);
  }

  std::string Reason(int device, size_t node) const {
    std::vector<std::string> refusals;
    for (int other = 0; other < std::ssize(devices_); ++other) {
      const std::string& refusal = refusals_[other][node];
      if (other != device && !refusal.empty())
        refusals.push_back(fmt::format("{}: {}", devices_[other].info.name, refusal));
    }
    return refusals.empty() ? "measured to be fastest here" : Join(refusals, "; ");
  }

  Plan PlanOf(const planning::Schedule& schedule) const {
    Plan plan{.concurrent = schedule.concurrent};
    for (size_t node = 0; node < schedule.device_of.size(); ++node) {
      // A serial plan leaves the cuts to the session, so that they are those for which a package has vendors' programs.
      const int device = schedule.device_of[node];
      plan.nodes.push_back({devices_[device].info.name, schedule.concurrent ? schedule.region_of[node] : 0,
                            Reason(device, node), device == host_ ? host_methods_[node] : ""});
    }
    return plan;
  }

  void ChooseHostMethods(double deadline) {
    const Plan plan = ChooseMethods(subject_, oracle_.graph(), devices_[host_].info, PlanOf(Alone(host_)), deadline);
    std::ranges::transform(plan.nodes, host_methods_.begin(), &PlannedNode::methods);
  }

  /// Adds an entrant, having run it once. Throws kDevice if its results are wrong, and kCancelled at `deadline`.
  Entrant& Admit(const std::string& name, const planning::Schedule& schedule, double deadline) {
    std::list<Entrant> entrant;
    entrant.emplace_back(name, subject_, schedule, PlanOf(schedule));
    Cancellation cancellation;
    cancellation.SetDeadline(deadline);
    const std::string fault = oracle_.JudgeOutputs(entrant.back().timed.RunAfresh(cancellation), Tolerance());
    // The first is the CPU's, beside which there is no choice.
    if (!fault.empty() && !entrants_.empty()) Fail(ErrorCode::kDevice, "the model's output is wrong: {}", fault);
    entrants_.splice(entrants_.end(), entrant);
    return entrants_.back();
  }

  /// Enters the device alone, and takes the planner's numbers from it.
  void Measure(int device, double deadline) {
    const std::string& name = devices_[device].info.name;
    if (device != host_)
      problem_.devices[device] = MeasureAccess({devices_[device].driver, devices_[host_].driver}, subject_.options);
    Entrant& entrant = Admit(name, Alone(device), device == host_ ? 0 : deadline);
    entrant.single = true;
    const std::vector<NodeId> nodes = NodesFor(device);
    const std::vector<ProfileEntry> profile = entrant.timed.Profile(std::min(1.0, (deadline - Now()) / 4));
    const std::vector<double> seconds =
        NodeSeconds(oracle_.graph(), nodes, profile, name, problem_.devices[device].call_seconds);
    for (const NodeId node : nodes) problem_.tasks[node].seconds[device] = seconds[node];
  }

  void MeasureAccelerator(int device, double deadline) try {
    if (devices_[device].info.emulated) return LeaveOut(device, "it is an emulator, whose times say nothing");
    if (NodesFor(device).empty()) return;
    const bool offline = devices_[device].info.offline_only;
    if (offline) {
      packaged_.emplace_back(subject_.model.graph, devices_, device, host_, subject_.options).Narrow(refusals_[device]);
    }
    if (!LacksTaps(device)) RefuseWrongNodes(device, Now() + (deadline - Now()) / 2);
    if (offline) packaged_.back().Narrow(refusals_[device]);
    if (!NodesFor(device).empty()) Measure(device, deadline);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice && error.code() != ErrorCode::kCancelled) throw;
    if (error.code() == ErrorCode::kCancelled) return LeaveOut(device, "too slow to measure in its share of the time");
    LeaveOut(device,
             fmt::format("{}{}", error.what(), LacksTaps(device) ? "; to check its nodes, compile with --taps" : ""));
  }

  bool LacksTaps(int device) const {
    const DeviceInfo& info = devices_[device].info;
    return info.offline_only && !FindExtra(subject_.options.extras, info, kTappedRegionKind);
  }

  void RefuseWrongNodes(int device, double deadline) {
    std::vector<NodeId> nodes = NodesFor(device);
    const std::vector<bool> arithmetic = FindShapeArithmetic(subject_.model.graph);
    std::erase_if(nodes, [&](NodeId node) { return arithmetic[node] || oracle_.graph().nodes[node].op.dynamic(); });
    Cancellation cancellation;
    cancellation.SetDeadline(deadline);
    const Drivers drivers{devices_[device].driver, devices_[host_].driver};
    const std::vector<WrongNode> wrong =
        devices_[device].info.offline_only
            ? oracle_.FindWrongNodesByTaps(subject_.model, drivers, nodes, Tolerance(), cancellation)
            : oracle_.FindWrongNodes(drivers, nodes, Tolerance(), cancellation);
    for (const auto& [node, reason] : wrong) {
      tuning_.findings.push_back({devices_[device].info.name, oracle_.graph().nodes[node].origins, reason});
      refusals_[device][node] = reason;
    }
  }

  /// Nodes that are pinned to the device stay on it.
  void LeaveOut(int device, const std::string& reason) {
    tuning_.findings.push_back({devices_[device].info.name, {}, reason});
    for (const NodeId node : NodesFor(device)) {
      const bool pinned = !refusals_[host_][node].empty();
      problem_.tasks[node].seconds[device] = pinned ? 0 : planning::kImpossible;
      if (!pinned) refusals_[device][node] = reason;
    }
  }

  planning::Schedule Propose(bool concurrent) const {
    const planning::Schedule best = planning::Search(problem_, concurrent);
    std::vector<int> device_of = best.device_of;
    for (const PackagedRegions& regions : packaged_) regions.MakeWhole(device_of);
    return device_of == best.device_of ? best : planning::MakeSchedule(problem_, std::move(device_of), concurrent);
  }

  void Enter(const std::string& name, const planning::Schedule& schedule) try {
    const auto serve = [&](const PackagedRegions& regions) { return regions.Serve(PlanOf(schedule)); };
    if (!std::ranges::all_of(packaged_, serve)) return;
    const auto is_as_good = [&](const Entrant& other) {
      return other.schedule.device_of == schedule.device_of &&
             planning::MakeSchedule(problem_, schedule.device_of, false).seconds <= schedule.seconds;
    };
    if (std::ranges::none_of(entrants_, is_as_good)) Admit(name, schedule, std::max(end_, Now() + 1));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice && error.code() != ErrorCode::kCancelled) throw;
    tuning_.findings.push_back({name, {}, error.what()});
  }

  /// They take turns, so that a change in the machine's speed touches all. One that is far behind drops out.
  void Race() {
    const auto handicapped = [](const Entrant& entrant) {
      return entrant.timed.seconds() * (entrant.single ? 1 : 1 + kLeastGain);
    };
    const double turn = std::min(kLongestTurn, (end_ - Now()) / static_cast<double>(kRounds * entrants_.size()));
    for (int round = 0; round == 0 || (round < kRounds && Now() < end_); ++round) {
      for (Entrant& entrant : entrants_) {
        if (round == 0 || entrant.timed.seconds() < 2 * entrants_.front().timed.seconds()) entrant.timed.TimeFor(turn);
      }
      entrants_.sort([&](const Entrant& a, const Entrant& b) { return handicapped(a) < handicapped(b); });
    }
    for (const Entrant& entrant : entrants_) tuning_.candidates.push_back({entrant.name, entrant.timed.seconds()});
    tuning_.plan = PlanOf(entrants_.front().schedule);
  }

  const TuningSubject& subject_;
  double end_;
  std::vector<Device> devices_;
  int host_;
  Tuning tuning_;
  Oracle oracle_;
  planning::Problem problem_;
  std::vector<std::vector<std::string>> refusals_;  ///< By device and node, with what tuning has found.
  std::vector<PackagedRegions> packaged_;           ///< Of each device that has no compiler.
  std::vector<std::string> host_methods_ = std::vector<std::string>(problem_.tasks.size());
  std::list<Entrant> entrants_;
};

}  // namespace

Tuning Tune(const Model& model, const Drivers& drivers, const SessionOptions& session,
            std::span<const TensorView> inputs, const TuneOptions& options) {
  if (!(options.seconds > 0))
    InvalidArgument("the time for tuning is {} seconds, but must be positive", options.seconds);
  std::vector<Device> devices = DescribeDevices(drivers);
  if (std::ranges::none_of(devices, &Device::host)) {
    InvalidArgument("tuning needs cpu among the devices, to take what the others get wrong or do slowly");
  }
  RequireValidPins(model.graph, devices, session.pins);
  const TuningSubject subject{model, drivers, session, inputs};
  return Tuner(subject, options, std::move(devices)).Run();
}

}  // namespace triga
