#pragma once

#include <random>

#include "runtime/planning/problem.h"

namespace triga::planning {

/// A branching graph with random costs. Device 0 runs everything, and the others refuse a fifth of the tasks.
inline Problem RandomProblem(int tasks, int devices, std::mt19937& random) {
  const auto uniform = [&](double most) { return std::uniform_real_distribution(0.0, most)(random); };
  Problem problem;
  for (int device = 0; device < devices; ++device) problem.devices.push_back({uniform(2), uniform(1)});
  std::vector<double> bytes;
  for (int index = 0; index < tasks; ++index) {
    Task& task = problem.tasks.emplace_back();
    for (int device = 0; device < devices; ++device) {
      task.seconds.push_back(device > 0 && random() % 5 == 0 ? kImpossible : 0.1 + uniform(10));
    }
    for (auto count = 1 + random() % 2; count > 0; --count) {
      const int producer = std::max(kOutside, index - 1 - static_cast<int>(random() % 4));
      task.operands.push_back({producer, producer == kOutside ? 1 : bytes[producer]});
    }
    bytes.push_back(uniform(3));
  }
  problem.tasks.back().result_bytes = bytes.back();
  return problem;
}

}  // namespace triga::planning
