// Where tiles live, and what becomes of look-ups when the disk lets them down.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <future>

#include "schemes/api/scheme_client.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Stands for a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

struct Shape {
  const char* scheme;
  size_t records;
  uint64_t tight;  // a budget that holds part of it
};

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.scheme; }

class Placing : public ::testing::TestWithParam<Shape> {
 protected:
  static constexpr size_t kRecord = 5000;

  SharedDatabase make(uint64_t seed) {
    records_ = random_bytes(GetParam().records * kRecord, seed);
    OutputFile output(path_);
    build_database(Input::open(folder_.write("in", records_)), {.record_size = kRecord},
                   {output.file()}, std::cerr);
    output.publish(Durability::kKill);
    return std::make_shared<const Database>(File::open(path_));
  }

  void start(std::optional<uint64_t> memory, bool cached = true) {
    server_.reset();
    const Warn warn = [this](const std::string& message) { warnings_ += message + '\n'; };
    server_ = std::make_unique<LocalServer>(plain_cpu(), Batcher::Events{.warn = warn},
                                            HostLimits{.memory = memory});
    if (cached) server_->cache_folder = folder_ / "cache";
    server_->publish(database_, {GetParam().scheme});
  }

  void expect_right(size_t index) {
    EXPECT_TRUE(text_of(get(*server_, {std::to_string(index)}).answers[0].bytes) ==
                records_.substr(index * kRecord, kRecord))
        << index;
  }

  void expect_right() {
    for (const size_t eighth : {0U, 3U, 8U}) expect_right((GetParam().records - 1) * eighth / 8);
  }

  std::string take_warnings() {
    const auto hold = server_->batcher.lock_devices();
    return std::exchange(warnings_, "");
  }

  Placement placed() const { return server_->batcher.placement(); }
  std::string cache() const {
    return folder_ / concat("cache/test.", short_version(database_->manifest().version()), '.',
                            GetParam().scheme, ".cpu.cache");
  }
  FileId cache_id() const { return File::open(cache()).id(); }

  Folder folder_;
  std::string path_ = folder_ / "test.bfdb";

  std::string records_;
  SharedDatabase database_ = make(1);
  std::string warnings_;
  std::unique_ptr<LocalServer> server_;
};

TEST_P(Placing, WhatFitsStaysAndTheRestStreams) {
  start({});
  const uint64_t all = placed().ram;
  EXPECT_EQ(placed().disk, 0);
  for (const bool cached : {false, true}) {
    start(GetParam().tight, cached);
    EXPECT_GT(placed().ram, 0);
    EXPECT_GT(placed().disk, 0);
    EXPECT_GE(placed().ram + placed().disk, all - (all / 1000));  // tiles are padded
    EXPECT_LE(placed().ram, GetParam().tight);
    std::vector<std::future<void>> clients(8);
    for (size_t i = 0; i < clients.size(); ++i) {
      clients[i] = std::async(std::launch::async, [&, i] {
        for (size_t turn = 0; turn < 2; ++turn) {
          expect_right(((2 * i) + turn) * GetParam().records / 16);
        }
      });
    }
    for (auto& client : clients) client.get();
  }
  EXPECT_THAT(take_warnings(), IsEmpty());
}

TEST_P(Placing, OneBudgetCoversBothVersionsAndPassesToTheNew) {
  start({});
  const uint64_t budget = placed().ram * 7 / 4;
  start(budget);
  EXPECT_EQ(placed().disk, 0);
  const v1::Database old = server_->describe({}).databases(0);
  auto in_flight = server_->fetch(open_message(old, old.offers(0)));
  server_->publish(make(2), {GetParam().scheme});
  EXPECT_LE(placed().ram, budget);
  EXPECT_GT(placed().disk, 0);
  expect_right();
  in_flight.reset();
  await([&] { return placed().disk == 0; });
  expect_right();
}

TEST_P(Placing, TooSmallABudgetIsRefusedWithAnEstimate) {
  EXPECT_THAT([&] { start(20000); }, fails(ErrorKind::kUnavailable, "raise --memory"));
  EXPECT_FALSE(fs::exists(cache()));
}

TEST_P(Placing, ABudgetThatIsAcceptedWithAWarmCacheServes) {
  size_t refused = 0;
  for (uint64_t budget = GetParam().tight; budget > kMiB; budget = budget * 2 / 3) {
    try {
      start(budget);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("raise --memory"));
      ++refused;
      continue;
    }
    expect_right(1);
  }
  EXPECT_GT(refused, 0);
}

TEST_P(Placing, AReplacementInATightBudgetFailsNoLookup) {
  start(GetParam().tight);
  const std::string first = records_.substr(0, kRecord);
  const SharedDatabase next = make(2);
  auto replacing = std::async(std::launch::async, [&] {
    try {
      server_->publish(next, {GetParam().scheme});
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("raise --memory"));
    }
  });
  do {
    const Bytes record = get(*server_, {"0"}).answers[0].bytes;
    EXPECT_TRUE(text_of(record) == first || text_of(record) == records_.substr(0, kRecord));
  } while (replacing.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
}

TEST_P(Placing, ARestartUsesTheCacheOfItsOwnVersionOnly) {
  start(GetParam().tight);
  const File first = File::open(cache());
  EXPECT_EQ(fs::status(cache()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  for (const uint64_t budget : {GetParam().tight, GetParam().tight * 11 / 10}) {
    start(budget);
    EXPECT_EQ(cache_id(), first.id());
    expect_right();
  }
  const std::string earlier = cache();
  database_ = make(2);
  fs::copy(earlier, cache());  // even under the new version's name
  const File copied = File::open(cache());
  start(GetParam().tight);
  EXPECT_NE(cache_id(), copied.id());
  EXPECT_FALSE(fs::exists(earlier));
  expect_right();
  EXPECT_THAT(take_warnings(), IsEmpty());
}

TEST_P(Placing, ACacheDamagedAnywhereIsRebuilt) {
  start({});
  const std::string whole = read_file(cache());
  for (const uint64_t offset :
       {size_t{20}, kPageBytes, whole.size() / 2, whole.size() - 1, whole.size()}) {
    server_.reset();
    if (offset < whole.size()) {
      flip_bit(cache(), offset);
    } else {
      fs::resize_file(cache(), offset / 2);
    }
    start({});
    EXPECT_THAT(take_warnings(), HasSubstr(cache() + " is damaged at offset "));
    EXPECT_TRUE(read_file(cache()) == whole) << offset;
    expect_right();
  }
}

TEST_P(Placing, ACacheLostUnderAServerCostsNoLookup) {
  start(GetParam().tight);
  {
    // Working memory pushes every tile out.
    const auto hold = server_->batcher.lock_devices();
    fs::resize_file(cache(), 0);
    hold.device.allocate(GetParam().tight - (2 * kMiB));
  }
  expect_right();
  EXPECT_THAT(take_warnings(), HasSubstr(cache() + " is truncated"));
  expect_right();
}

TEST_P(Placing, AFullDiskFailsOnlyWhatDoesNotFitInMemory) {
  const FileSizeLimit limit(kMiB);
  start({});
  EXPECT_THAT(take_warnings(), HasSubstr(cache() + " at offset 1048576: File too large"));
  EXPECT_FALSE(fs::exists(cache()));
  expect_right();
  EXPECT_THAT(
      [&] {
        start(GetParam().tight);
        server_->batcher.lock_devices().device.allocate(GetParam().tight - (2 * kMiB));
      },
      fails(ErrorKind::kUnavailable, "File too large"));
}

TEST_P(Placing, ACacheThatCannotBeMadeIsDoneWithout) {
  folder_.write("cache", "a file in the folder's place");
  start(GetParam().tight);
  EXPECT_THAT(take_warnings(), HasSubstr("going on without a cache"));
  expect_right();
}

INSTANTIATE_TEST_SUITE_P(Schemes, Placing,
                         ::testing::Values(Shape{"lwe", 22000, 125 * kMiB},
                                           Shape{"xpir", 3000, 40 * kMiB},
                                           Shape{"seal", 3000, 40 * kMiB}),
                         [](const auto& test) { return test.param.scheme; });

using PlacingSlots = Placing;

TEST_P(PlacingSlots, DamageOnDiskIsAnErrorThatNamesItsPlace) {
  start(GetParam().tight);
  const std::string whole = read_file(path_);
  for (uint64_t offset = kPageBytes; offset < whole.size() * 9 / 10; offset += kMiB) {
    flip_bit(path_, offset);
  }
  EXPECT_THAT([&] { expect_right(0); },
              fails(ErrorKind::kVerification, path_ + " is damaged in the block at offset "));
  fs::resize_file(path_, whole.size() / 2);
  EXPECT_THAT([&] { expect_right(0); }, fails(ErrorKind::kUnavailable, path_ + " was cut short"));
  folder_.write("test.bfdb", whole);
  expect_right();
}

TEST_P(PlacingSlots, WhatDoesNotFitIsReadFromTheDatabase) {
  start(GetParam().tight);
  const Placement placed = server_->batcher.placement();
  EXPECT_TRUE(placed.ram > 0 && placed.disk > 0);
  expect_right();
}

INSTANTIATE_TEST_SUITE_P(Schemes, PlacingSlots,
                         ::testing::Values(Shape{"lwe", 22000, 110 * kMiB},
                                           Shape{"goldberg", 22000, 60 * kMiB}),
                         [](const auto& test) { return test.param.scheme; });

}  // namespace
}  // namespace blindfetch::testing
