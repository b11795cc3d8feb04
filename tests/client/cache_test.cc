// What a client keeps between look-ups, and the folder that holds it.
#include <sys/stat.h>

#include <thread>

#include "base/sizes.h"
#include "client/cache/folder_cache.h"
#include "client/core/cached_downloads.h"
#include "client/core/survey.h"
#include "tests/support/errors.h"
#include "tests/support/local_parties.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

std::map<std::string, std::string> contents_of(const Folder& folder) {
  std::map<std::string, std::string> files;
  for (const std::string& name : folder.names()) files[name] = read_file(folder / name);
  return files;
}

class CachedLookup : public ::testing::Test {
 protected:
  CachedLookup() { server_.publish(build("t.csv", numbered_csv(300)), {"trivial"}); }

  // Looks up a key of `numbered_csv`, checks the answer, and returns the bytes that were moved.
  uint64_t moved() {
    const Fetched fetched = get(server_, {"key7"}, options_);
    EXPECT_THAT(fetched.answers.at(0).records, ElementsAre(ElementsAre("key7", "value7")));
    return fetched.stats.traffic.total();
  }

  Folder folder_;
  LocalServer server_;
  LookupOptions options_{.cache = make_folder_cache(folder_.path(), kMiB)};
};

TEST_F(CachedLookup, TheSecondOnlyAsksForTheDescription) {
  EXPECT_GT(moved(), 0);
  server_.take_transcript();
  options_.most_download_bytes = 1;
  const Fetched again = get(server_, {"key299", "none", "key0"}, options_);
  EXPECT_THAT(server_.take_transcript(), ElementsAre("describe", "close"));
  EXPECT_EQ(again.stats.scheme, "trivial");
  EXPECT_EQ(again.stats.traffic.total(), 0);
  EXPECT_EQ(again.answers.at(0).records.at(0).at(1), "value299");
  EXPECT_FALSE(again.answers.at(1).found);
  EXPECT_EQ(again.answers.at(2).records.at(0).at(1), "value0");
}

TEST_F(CachedLookup, AnotherSchemeIsUsedOnlyWhenNamedAndKeepsNothing) {
  server_.publish(build("t.csv", numbered_csv(300)), {"lwe", "trivial"});
  options_.scheme = "lwe";
  EXPECT_GT(moved(), 0);
  EXPECT_THAT(folder_.names(), IsEmpty());
  options_.scheme = "trivial";
  EXPECT_GT(moved(), 0);
  options_.scheme = "lwe";
  EXPECT_GT(moved(), 0);
  options_.scheme = "";
  EXPECT_EQ(moved(), 0);
}

TEST_F(CachedLookup, ALargeDatabaseIsPreferredOnlyForEnoughKeys) {
  const v1::Manifest large = shaped(256, kMiB);
  EXPECT_TRUE(prefers_cached_slots(shaped(64, kMiB), {}, 1));
  EXPECT_FALSE(prefers_cached_slots(large, {}, 3));
  EXPECT_TRUE(prefers_cached_slots(large, {}, 4));
  EXPECT_TRUE(prefers_cached_slots(large, {.scheme = "trivial"}, 1));
  EXPECT_TRUE(prefers_cached_slots(large, {.most_download_bytes = kMiB}, 1));
}

TEST_F(CachedLookup, ALargeDatabaseIsNeverDownloadedTwice) {
  server_.publish(build_array(std::string(65 * kMiB, 'x'), kMiB), {"trivial"});
  options_.cache = make_folder_cache(folder_.path(), kGiB);
  EXPECT_GT(get(server_, {"3"}, options_).stats.traffic.down, 65 * kMiB);
  const Fetched again = get(server_, {"4"}, options_);
  EXPECT_EQ(again.stats.traffic.total(), 0);
  EXPECT_TRUE(again.answers.at(0).bytes == Bytes(kMiB, 'x'));
}

TEST_F(CachedLookup, ANewVersionReplacesTheOld) {
  moved();
  const std::vector<std::string> old = folder_.names();
  server_.publish(build("t.csv", "key,value\nkey7,changed\n"), {"trivial"});
  EXPECT_EQ(get(server_, {"key7"}, options_).answers.at(0).records.at(0).at(1), "changed");
  EXPECT_THAT(folder_.names(), ElementsAre(Not(old.at(0))));
}

TEST_F(CachedLookup, ADamagedFileIsAMissAndIsReplaced) {
  const uint64_t whole = moved();
  const std::string path = folder_ / folder_.names().at(0);
  const uint64_t size = fs::file_size(path);
  const std::vector<std::function<void()>> harms{
      [&] { flip_bit(path, 0); },
      [&] { flip_bit(path, size - 1); },
      [&] { fs::resize_file(path, size - 1); },
      [&] { fs::resize_file(path, size + 1); },
      [&] { fs::resize_file(path, 0); },
      [&] { ASSERT_TRUE(fs::remove(path) && fs::create_directory(path)); },
      [&] { ASSERT_TRUE(fs::remove(path) && mkfifo(path.c_str(), 0600) == 0); }};
  for (const auto& harm : harms) {
    harm();
    EXPECT_EQ(moved(), whole);
    EXPECT_EQ(moved(), 0);
  }
}

TEST_F(CachedLookup, DamageAfterTheCheckChangesNoAnswer) {
  moved();
  LocalDriver driver({borrowed(server_)});
  std::vector<std::string> values;
  look_up(driver, options_, std::vector<std::string>{"key1", "key2"},
          [&](const auto&, const auto&, const Answer& answer) {
            values.push_back(answer.records.at(0).at(1));
            fs::resize_file(folder_ / folder_.names().at(0), 0);
          });
  EXPECT_THAT(values, ElementsAre("value1", "value2"));
}

TEST_F(CachedLookup, ADownloadThatIsNotTheDescribedVersionIsNotKept) {
  // Another database of the same shape has valid check bytes, so only the version shows it.
  server_.publish(build_array("abcd", 2), {"trivial"});
  const Bytes forged = build_array("wxyz", 2)->slots().all();
  server_.on_response = [&](v1::Frame& frame) { frame.set_data(std::string(text_of(forged))); };
  EXPECT_EQ(text_of(get(server_, {"1"}, options_).answers.at(0).bytes), "yz");
  EXPECT_THAT(folder_.names(), IsEmpty());

  server_.on_response = [](v1::Frame& frame) { frame.mutable_data()->at(0) ^= 1; };
  EXPECT_THAT([&] { get(server_, {"1"}, options_); }, fails(ErrorKind::kVerification));
  EXPECT_THAT(folder_.names(), IsEmpty());
}

TEST_F(CachedLookup, ServersAndPartitionsShareNothing) {
  const uint64_t whole = moved();
  server_.label = "another server";
  EXPECT_EQ(moved(), whole);
  EXPECT_THAT(folder_.names(), SizeIs(2));

  server_.publish(build("t.csv", "k,city\na,Oslo\nb,Rome\n", {.partition = "city"}), {"trivial"});
  for (const bool is_first : {true, false}) {
    for (const std::string city : {"Oslo", "Rome"}) {
      options_.partition = city;
      const Fetched fetched = get(server_, {"a"}, options_);
      EXPECT_EQ(fetched.answers.at(0).found, city == "Oslo");
      EXPECT_EQ(fetched.stats.traffic.total() > 0, is_first);
    }
  }
}

TEST_F(CachedLookup, TheFilesAreTheSameWhateverTheKey) {
  server_.publish(build_files({{"a", "one"}, {"b", "two"}}), {"trivial"});
  get(server_, {"a"}, options_);
  const auto after_hit = contents_of(folder_);
  EXPECT_THAT(after_hit, SizeIs(2));
  const Folder miss;
  EXPECT_FALSE(
      get(server_, {"c"}, {.cache = make_folder_cache(miss.path(), kMiB)}).answers.at(0).found);
  EXPECT_EQ(contents_of(miss), after_hit);
  const Folder unfit;
  EXPECT_THAT([&] { get(server_, {"\xFF"}, {.cache = make_folder_cache(unfit.path(), kMiB)}); },
              fails(ErrorKind::kInput, "not UTF-8"));
  EXPECT_EQ(contents_of(unfit), after_hit);
}

TEST_F(CachedLookup, ACatalogIsKeptOnlyIfItMatchesItsHash) {
  server_.publish(build_files({{"a", "one"}, {"b", "two"}}), {"lwe"});
  const auto downloads_catalog = [&] {
    server_.take_transcript();
    EXPECT_EQ(text_of(get(server_, {"b"}, options_).answers.at(0).bytes), "two");
    return std::ranges::count(server_.take_transcript(), "catalog") > 0;
  };
  server_.on_catalog = [](Bytes& catalog) { catalog.back() ^= 4U; };
  EXPECT_THAT(downloads_catalog, fails(ErrorKind::kVerification, "catalog"));
  EXPECT_THAT(folder_.names(), IsEmpty());

  server_.on_catalog = nullptr;
  EXPECT_TRUE(downloads_catalog());
  EXPECT_FALSE(downloads_catalog());
  flip_bit(folder_ / folder_.names().at(0), 3);
  EXPECT_TRUE(downloads_catalog());

  LocalDriver driver({borrowed(server_)});
  options_.most_download_bytes = 1;
  EXPECT_THAT(fetch_public_version(driver, options_).catalog, Not(IsEmpty()));
  EXPECT_THAT(server_.take_transcript(), Not(Contains("catalog")));
}

TEST_F(CachedLookup, PartiesShareOneCatalogInAnyOrder) {
  LocalParties parties;
  parties.database = build_files({{"a", "one"}, {"b", "two"}});
  parties.start(2, {"chor"});
  parties.options.cache = options_.cache;
  get(parties.connections, {"a"}, parties.options);
  for (LocalServer& server : parties.servers) {
    EXPECT_THAT(server.take_transcript(), Contains("catalog"));
  }
  std::ranges::reverse(parties.connections);
  EXPECT_EQ(text_of(get(parties.connections, {"b"}, parties.options).answers.at(0).bytes), "two");
  for (LocalServer& server : parties.servers) {
    EXPECT_THAT(server.take_transcript(), Not(Contains("catalog")));
  }
  EXPECT_THAT(folder_.names(), SizeIs(1));
}

class CacheFolder : public ::testing::Test {
 protected:
  static DownloadId id(uint32_t origin, uint8_t version = 0,
                       DownloadId::Part part = DownloadId::Part::kSlots) {
    return {sha256({bytes_of(std::array{origin})}), {version}, part};
  }
  void store(const DownloadId& id, size_t size) const {
    cache_->store(id, ByteSource::holding(Bytes(size, id.origin[0])));
  }

  Folder folder_;
  std::shared_ptr<DownloadCache> cache_ = make_folder_cache(folder_.path(), 3000);
};

TEST_F(CacheFolder, TheLeastRecentlyUsedGoFirst) {
  for (const uint32_t origin : {1, 2, 3}) store(id(origin), 1000);
  EXPECT_TRUE(cache_->find(id(1)));
  store(id(4), 1000);
  EXPECT_FALSE(cache_->find(id(2)));
  for (const uint32_t origin : {1, 3, 4}) EXPECT_TRUE(cache_->find(id(origin)));

  store(id(5), 3001);
  EXPECT_FALSE(cache_->find(id(5)));
  EXPECT_THAT(folder_.names(), SizeIs(3));
  store(id(6), 3000);
  EXPECT_TRUE(cache_->find(id(6)));
  EXPECT_THAT(folder_.names(), SizeIs(1));
}

TEST_F(CacheFolder, TheNumberOfFilesIsLimited) {
  for (size_t i = 0; i < 1030; ++i) folder_.write(concat(i), "x");
  store(id(1), 1);
  EXPECT_THAT(folder_.names(), SizeIs(1024));
}

TEST_F(CacheFolder, ANewCatalogDropsTheSlotsOfAnOldVersion) {
  store(id(1, 1), 10);
  store(id(1, 1, DownloadId::Part::kCatalog), 10);
  EXPECT_THAT(folder_.names(), SizeIs(2));
  store(id(1, 2, DownloadId::Part::kCatalog), 10);
  EXPECT_THAT(folder_.names(), ElementsAre(::testing::EndsWith(".catalog")));
}

TEST_F(CacheFolder, ItIsPrivateAndClearsWhatAKilledCommandLeft) {
  fs::permissions(folder_.path(), fs::perms::all);
  folder_.write(".blindfetch-1234.tmp", "half");
  store(id(1), 10);
  ASSERT_THAT(folder_.names(),
              ElementsAre(::testing::MatchesRegex("[0-9a-f]{32}-[0-9a-f]{32}[.]slots")));
  EXPECT_EQ(fs::status(folder_.path()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(folder_ / folder_.names()[0]).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(CacheFolder, ThreadsSeeWholeFilesAndKeepToTheLimit) {
  const auto work = [&](uint32_t first) {
    for (uint32_t turn = first; turn < first + 50; ++turn) {
      store(id(turn % 5), 1000);
      const DownloadId other = id(turn * 3 % 5);
      if (const auto found = cache_->find(other)) {
        EXPECT_EQ(found->all(), Bytes(1000, other.origin[0]));
      }
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (uint32_t first = 0; first < 4; ++first) threads.emplace_back(work, first);
  for (std::thread& thread : threads) thread.join();
  EXPECT_LE(folder_.names().size(), 3);
}

}  // namespace
}  // namespace blindfetch::testing
