#include <gtest/gtest.h>

#include "runtime/plan.h"
#include "runtime/random_problem.h"

namespace triga::planning {
namespace {

double Optimum(const Problem& problem, bool concurrent, std::vector<int>& device_of) {
  if (device_of.size() == problem.tasks.size()) return MakeSchedule(problem, device_of, concurrent).seconds;
  double best = kImpossible;
  for (int device = 0; device < std::ssize(problem.devices); ++device) {
    if (problem.tasks[device_of.size()].seconds[device] == kImpossible) continue;
    device_of.push_back(device);
    best = std::min(best, Optimum(problem, concurrent, device_of));
    device_of.pop_back();
  }
  return best;
}

TEST(Planner, IsWithinFivePercentOfExhaustiveSearch) {
  std::mt19937 random(1);
  for (int round = 0; round < 120; ++round) {
    const Problem problem = RandomProblem(1 + round % 12, 2 + round / 12 % 2, random);
    for (const bool concurrent : {false, true}) {
      std::vector<int> device_of;
      const Schedule found = Search(problem, concurrent);
      EXPECT_LE(found.seconds, 1.05 * Optimum(problem, concurrent, device_of)) << round << ' ' << concurrent;
    }
  }
}

TEST(Planner, RegionsAreAcyclicAndNeverLoseToOneDevice) {
  std::mt19937 random(2);
  for (const bool concurrent : {false, true}) {
    const Problem problem = RandomProblem(300, 3, random);
    const Schedule found = Search(problem, concurrent);
    for (size_t task = 0; task < problem.tasks.size(); ++task) {
      for (const Operand& operand : problem.tasks[task].operands) {
        EXPECT_TRUE(operand.producer == kOutside || found.region_of[operand.producer] <= found.region_of[task]);
      }
    }
    for (int device = 0; device < 3; ++device) {
      EXPECT_LE(found.seconds, MakeSchedule(problem, AllOn(problem, device), concurrent).seconds);
    }
  }
}

TEST(Schedule, CountsCallsTransfersAndOverlap) {
  // A fork into two branches, one for each device, and their join.
  const Problem problem{.tasks = {{{1, 9}}, {{10, 50}, {{0, 4}}}, {{50, 12}, {{0, 4}}}, {{2, 9}, {{1, 8}, {2, 2}}}},
                        .devices = {{}, {.call_seconds = 3, .seconds_per_byte = 0.5}}};
  const double accelerator = 3 + 12 + 0.5 * (4 + 2);
  EXPECT_EQ(MakeSchedule(problem, {0, 0, 1, 0}, false).seconds, 1 + 10 + accelerator + 2);
  EXPECT_EQ(MakeSchedule(problem, {0, 0, 1, 0}, true).seconds, 1 + accelerator + 2);
  EXPECT_EQ(Search(problem, true).region_of, (std::vector{0, 1, 2, 3}));
}

TEST(Plan, SurvivesItsTextAndRefusesAnyOther) {
  const Plan plan{{{"cpu", 0, "example: no\tGelu"}, {"opencl:1", 1, "", "direct narrow"}}, true};
  const std::optional<Plan> decoded = DecodePlan(EncodePlan(plan));
  ASSERT_TRUE(decoded && decoded->concurrent);
  EXPECT_EQ(decoded->nodes, (std::vector<PlannedNode>{{"cpu", 0, "example: no Gelu"}, plan.nodes[1]}));
  for (const char* text : {"", "triga plan 2 serial", "triga plan 1 serial\ncpu", "triga plan 1 serial\ncpu\tx\t"}) {
    EXPECT_FALSE(DecodePlan(text)) << text;
  }
}

}  // namespace
}  // namespace triga::planning
