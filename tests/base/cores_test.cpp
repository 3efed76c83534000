#include "base/os/cores.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

#include "base/thread_pool.h"
#include "temporary_folder.h"

namespace triga::os {
namespace {

using Numbers = std::vector<int>;

/// A made-up /sys/devices/system/cpu.
class CoresOfAMachine : public testing::Test {
 protected:
  void Write(int core, const std::string& file, const std::string& text) const {
    const std::filesystem::path path = folder_ / ("cpu" + std::to_string(core) + "/" + file);
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }

  /// A capacity of 0 leaves that file out.
  void Add(int count, int capacity, int megahertz) {
    for (; count > 0; --count, ++cores_) {
      if (capacity > 0) Write(cores_, "cpu_capacity", std::to_string(capacity));
      Write(cores_, "cpufreq/cpuinfo_max_freq", std::to_string(megahertz * 1000));
    }
  }

  Cores Among(Numbers allowed) const { return {std::move(allowed), folder_.path()}; }

  Numbers FastOfAll() const {
    Numbers all(cores_);
    std::iota(all.begin(), all.end(), 0);
    return Among(all).Fast().numbers;
  }

 private:
  TemporaryFolder folder_;
  int cores_ = 0;
};

TEST_F(CoresOfAMachine, Rk3588WhoseBigClustersDifferALittle) {
  Add(4, 414, 1800);
  Add(2, 1002, 2304);
  Add(2, 1024, 2352);
  EXPECT_EQ(FastOfAll(), (Numbers{4, 5, 6, 7}));
  EXPECT_EQ(Among({0, 1, 5}).Fast().numbers, Numbers{5});
  EXPECT_EQ(Among({0, 1, 2}).Fast().numbers, (Numbers{0, 1, 2}));
}

TEST_F(CoresOfAMachine, SnapdragonOfThreeKinds) {
  Add(3, 280, 2016);
  Add(4, 855, 2803);
  Add(1, 1024, 3187);
  EXPECT_EQ(FastOfAll(), (Numbers{3, 4, 5, 6, 7}));
}

TEST_F(CoresOfAMachine, CapacityCountsBeforeFrequency) {
  Add(2, 792, 2400);
  Add(1, 1024, 3400);
  EXPECT_EQ(FastOfAll(), (Numbers{0, 1, 2}));
}

TEST_F(CoresOfAMachine, HybridIntelWithoutCapacities) {
  Add(2, 0, 4900);
  Add(2, 0, 5000);
  Add(4, 0, 3800);
  EXPECT_EQ(FastOfAll(), (Numbers{0, 1, 2, 3}));
}

TEST_F(CoresOfAMachine, HybridIntelWithEqualCapacities) {
  Add(2, 1024, 4700);
  Add(4, 1024, 3500);
  EXPECT_EQ(FastOfAll(), (Numbers{0, 1}));
}

TEST_F(CoresOfAMachine, FavouredCoresOfOneKindAreAlike) {
  Add(3, 0, 4600);
  Add(1, 0, 5100);
  EXPECT_EQ(FastOfAll(), (Numbers{0, 1, 2, 3}));
}

TEST_F(CoresOfAMachine, AllAreFastIfAnySpeedIsUnknown) {
  Add(1, 400, 1000);
  Add(1, 1024, 2000);
  EXPECT_EQ(Among({0, 1, 2}).Fast().numbers, (Numbers{0, 1, 2}));
  Write(2, "cpufreq/cpuinfo_max_freq", "<unknown>");
  EXPECT_EQ(Among({0, 1, 2}).Fast().numbers, (Numbers{0, 1, 2}));
}

TEST_F(CoresOfAMachine, OnlyACacheOfItsOwnCounts) {
  Write(0, "cache/index2/size", "1024K");
  Write(0, "cache/index2/shared_cpu_list", "0-3");
  Write(4, "cache/index2/size", "256K");
  Write(4, "cache/index2/shared_cpu_list", "4");
  EXPECT_EQ(Among({0}).OwnCacheBytes(), 0);
  EXPECT_EQ(Among({4}).OwnCacheBytes(), 256 * 1024);
  EXPECT_EQ(Among({5}).OwnCacheBytes(), 0);
}

TEST(Cores, TheCallersThreadIsNeverConfined) {
  const Numbers before = Cores::Allowed().numbers;
  std::thread([&] {
    Cores{{before.back()}}.ConfineThisThread();
    EXPECT_EQ(Cores::Allowed().numbers, Numbers{before.back()});
    EXPECT_EQ(DefaultThreads(), 1);
  }).join();
  ThreadPool(3).For(8, [](int64_t, int) {});
  EXPECT_EQ(Cores::Allowed().numbers, before);
}

}  // namespace
}  // namespace triga::os
