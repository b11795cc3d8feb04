// Look-ups against real servers while their databases are updated, and while servers, writers and
// clients are killed. $BLINDFETCH_SOAK_LOOKUPS makes it longer.
#include <csignal>
#include <future>
#include <random>

#include "tests/defaults/fixture.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using std::chrono::milliseconds;

// Each key's values, by the update from which it has them. An empty one means that it is absent.
class History {
 public:
  static constexpr size_t kKeys = 20000;

  History() {
    for (size_t key = 0; key < kKeys; ++key) values_[key][0] = concat("value", key);
  }

  void set(size_t key, size_t serial, const std::string& value) {
    const std::scoped_lock lock(mutex_);
    values_[key][serial] = value;
  }

  // Returns the line that `get --json` prints.
  std::string line(size_t key, size_t serial) const {
    const std::scoped_lock lock(mutex_);
    const std::string& value = std::prev(values_[key].upper_bound(serial))->second;
    const std::string name = "key" + std::to_string(key);
    if (value.empty()) return R"({"key": ")" + name + R"(", "found": false, "records": []})";
    return R"({"key": ")" + name + R"(", "found": true, "records": [{"key": ")" + name +
           R"(", "value": ")" + value + R"("}]})";
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::map<size_t, std::string>> values_{kKeys};
};

// The first party and a lone server share one file, and are never killed. The second party has its
// own, and is.
class Soak : public Defaults {
 protected:
  Soak() {
    build("t.csv", numbered_csv(History::kKeys) + "serial,0\n");
    std::filesystem::copy(database_, second_database_);
  }

  static Command party(const std::string& path, const char* number) {
    return {path, "--party",         number, "--scheme", "cip,goldberg,chor", "--threads",
            "1",  "--keep-previous", "5"};
  }

  void start_second() {
    second_ = nullptr;
    second_ = std::make_unique<Process>(
        Command{"blindfetch-server", "serve", "--allow-swap", "--listen", second_address_} +
        party(second_database_, "2/2"));
    second_->address();
  }

  // A writer is killed now and then, and is run again as its operator would.
  void update_both(size_t serial, std::mt19937_64& random) {
    std::map<size_t, std::string> changes;
    while (changes.size() < 300)
      changes[random() % History::kKeys] = random() % 5 == 0 ? "" : concat('v', serial);
    std::string upserts = concat("key,value\nserial,", serial, '\n');
    std::string deletes;
    for (const auto& [key, value] : changes) {
      history_.set(key, serial, value);
      (value.empty() ? deletes : upserts) +=
          concat("key", key, value.empty() ? "" : ",", value, '\n');
    }
    const Command files{"--delta", "--upsert", folder_.write("u.csv", upserts), "--delete",
                        folder_.write("d.txt", deletes)};
    for (const std::string& path : {database_, second_database_}) {
      const Command update = Command{"blindfetch-server", "update", path} + files;
      if (random() % 4 == 0) {
        const Process killed(update);
        std::this_thread::sleep_for(milliseconds(random() % 60));
      }
      const Finished finished = run(update);
      EXPECT_EQ(finished.code, 0) << finished.err;
      std::this_thread::sleep_for(milliseconds(random() % 200));
    }
  }

  void disturb_until_done(const Served& first, const Served& alone) {
    std::mt19937_64 random(1);
    for (serial_ = 1; !is_done_; ++serial_) {
      update_both(serial_, random);
      if (serial_ % 3 == 0) (random() % 2 == 0 ? first : alone).process.signal(SIGHUP);
      if (serial_ % 8 != 2) continue;
      ++outages_;
      start_second();
      // The second has lost its earlier versions, so the first must catch up with it.
      const std::string version = short_version(Snapshot::open(database_).manifest().version());
      await([&] { return first.process.log().find(version) != std::string::npos; });
      ++outages_;
    }
  }

  // Returns how many keys were answered.
  size_t ask(const Command& servers, size_t count, std::mt19937_64& random) {
    std::vector<size_t> keys(count);
    std::string text = "serial\n";
    for (size_t& key : keys) text += concat("key", key = random() % History::kKeys, '\n');
    const Command get = Command{"blindfetch", "get", "--json", "--keys-from", "-"} + servers;
    if (random() % 8 == 0) {
      const Process hanging_up(get, text);
      std::this_thread::sleep_for(milliseconds(random() % 100));
    }
    const size_t outages = outages_;
    const Finished got = run(get, text);
    const bool met_outage = servers.size() > 4 && (outages % 2 == 1 || outages != outages_);
    EXPECT_THAT(got.code, ::testing::AnyOf(0, 1, met_outage ? 3 : 0)) << got.err;
    const std::vector<std::string> lines = lines_of(got.out);
    if (got.code != 3) {
      EXPECT_EQ(lines.size(), count + 1);
    }
    if (lines.empty()) return 0;
    const size_t serial =
        std::stoul(nlohmann::json::parse(lines[0])["records"][0]["value"].get<std::string>());
    serials_.insert(serial);
    size_t wrong = 0;
    for (size_t i = 1; i < lines.size(); ++i)
      wrong += lines[i] == history_.line(keys[i - 1], serial) ? 0 : 1;
    EXPECT_EQ(wrong, 0) << "at serial " << serial;
    return lines.size();
  }

  History history_;
  std::string second_database_ = folder_ / "second/live.bfdb";
  std::string second_folder_ = folder_.write("second/README", "");
  std::string second_address_ = free_address();
  std::unique_ptr<Process> second_;
  std::atomic<size_t> serial_ = 0;
  std::atomic<size_t> outages_ = 0;  // odd during one
  std::atomic<bool> is_done_ = false;
  std::set<size_t> serials_;
};

TEST_F(Soak, NoAnswerIsWrongAndMemoryIsFlat) {
  const char* wanted = secure_getenv("BLINDFETCH_SOAK_LOOKUPS");
  const uint64_t total = from_decimal(wanted == nullptr ? "" : wanted).value_or(10000);
  const Served first(party(database_, "1/2"));
  const Served alone({database_, "--scheme", "lwe", "--threads", "1", "--no-cache"});
  start_second();
  auto disturbing = std::async(std::launch::async, [&] { disturb_until_done(first, alone); });
  std::mt19937_64 random(2);
  std::array<std::array<uint64_t, 2>, 4> peaks{};  // in each quarter, of each lasting server
  uint64_t answered = 0;
  for (size_t round = 0; (answered < total || serials_.size() < 4) && !HasFailure(); ++round) {
    const char* scheme = std::array{"cip", "goldberg", "chor"}.at(round % 3);
    answered += ask({"--scheme", scheme, "--server", first.address, "--server", second_address_},
                    1 + (random() % 4000), random);
    answered +=
        ask({"--server", alone.address}, 1 + (random() % (round % 2 == 0 ? 3 : 100)), random);
    auto& [of_party, of_alone] = peaks.at(std::min<uint64_t>(3, 4 * answered / total));
    of_party = std::max(of_party, resident_bytes(first.process.id()));
    of_alone = std::max(of_alone, resident_bytes(alone.process.id()));
  }
  is_done_ = true;
  disturbing.get();
  std::cout << answered << " look-ups in " << serials_.size() << " of " << serial_
            << " versions, with " << outages_ / 2 << " kills of a party\n";
  for (size_t server = 0; server < 2; ++server) {
    std::cout << (server == 0 ? "the party's" : "the lone server's") << " peak memory by quarters:";
    for (const auto& quarter : peaks) std::cout << ' ' << format_size(quarter.at(server));
    std::cout << '\n';
    // A short run is still filling its pools.
    if (total >= 500000) {
      EXPECT_LT(peaks[3].at(server), peaks[1].at(server) * 5 / 4);
    }
  }
}

}  // namespace
}  // namespace blindfetch::testing
