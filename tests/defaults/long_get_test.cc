// A `get` of many keys keeps its answers, and has them from one version.
#include <csignal>

#include "tests/defaults/fixture.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

class LongGet : public Defaults {
 protected:
  static constexpr size_t kKeys = 2000;

  LongGet() { build("t.csv", numbered_csv(kKeys)); }

  // A burst of 16 calls and then one a second, so a `get` that has begun is far from its end.
  Command paced() const {
    return {database_, "--scheme", "lwe", "--max-rate", "1", "--metrics", metrics_};
  }

  Command get(const std::string& server, size_t keys) const {
    return {"blindfetch",
            "get",
            "--json",
            "--server",
            server,
            "--keys-from",
            folder_.write("keys", numbered_keys(keys))};
  }

  void await_streams(size_t count) const {
    const std::string start = R"(blindfetch_calls_total{code="OK",method="Fetch"} )";
    await([&] {
      const std::string page = http_get("http://" + metrics_ + "/metrics");
      const size_t at = page.find(start);
      return at != std::string::npos && std::stoul(page.substr(at + start.size())) >= count;
    });
  }

  static void expect_answers(const Finished& finished, size_t count,
                             const std::string& value = "value") {
    const std::vector<std::string> lines = lines_of(finished.out);
    ASSERT_EQ(lines.size(), count) << finished.err;
    for (size_t i = 0; i < count; ++i)
      ASSERT_THAT(lines[i], HasSubstr(concat(": \"", value, i, '"')));
  }

  std::string metrics_ = free_address();
};

TEST_F(LongGet, AnUnfitKeyCostsNoOtherAnswer) {
  const Served served({folder_.write("p.csv", "number,name\n555-0100,Ann\n"), "--key-format",
                       "phone", "--scheme", "trivial"});
  const Finished finished = served.client({"get", "Anonymous", "5550100", "5550199", "--json"});
  EXPECT_EQ(finished.code, 2);
  EXPECT_THAT(lines_of(finished.out),
              ::testing::ElementsAre(HasSubstr(R"("error": )"), HasSubstr("Ann"),
                                     HasSubstr(R"("found": false, "records": [])")));
  EXPECT_THAT(finished.err, HasSubstr("Anonymous"));

  const Served array({folder_.write("a", "abcd"), "--record-size", "2", "--scheme", "trivial"});
  EXPECT_EQ(array.client({"get", "1", "2", "0"}).out, "cdab");
}

TEST_F(LongGet, IsPacedToTheServersRate) {
  const Served served(paced());
  const Finished finished = run(get(served.address, 18 * 64));
  EXPECT_EQ(finished.code, 0);
  expect_answers(finished, 18 * 64);
}

TEST_F(LongGet, AsksForLessOfAServerThatRefusesSoMuch) {
  const Served served({database_, "--scheme", "lwe", "--max-queries", "10"});
  expect_answers(run(get(served.address, 200)), 200);
}

TEST_F(LongGet, FinishesWhileItsServerStops) {
  Served served(paced());
  Process client(get(served.address, 19 * 64));
  await_streams(2);
  served.process.signal(SIGTERM);
  const Finished finished = client.wait();
  EXPECT_EQ(finished.code, 0);
  expect_answers(finished, 19 * 64);
  EXPECT_EQ(served.process.wait().code, 0);
}

TEST_F(LongGet, GoesOnAfterARestart) {
  const std::string address = free_address();
  const Command serve{"blindfetch-server", "serve", "--listen", address};
  Process first(serve + paced());
  Process client(get(first.address(), kKeys));
  await_streams(2);
  first.signal(SIGKILL);
  first.wait();
  const Process second(serve + Command{database_, "--scheme", "lwe"});
  expect_answers(client.wait(), kKeys);
}

TEST_F(LongGet, GivesWhatItHasWhenTheServerIsGoneForGood) {
  const Served served(paced());
  Process client(get(served.address, kKeys) + Command{"--timeout", "8"});
  await_streams(3);
  served.process.signal(SIGKILL);
  const Finished finished = client.wait();
  EXPECT_EQ(finished.code, 3);
  const size_t answered = lines_of(finished.out).size();
  EXPECT_GE(answered, 128);
  expect_answers(finished, answered);
  EXPECT_THAT(finished.err, HasSubstr(concat(kKeys - answered, " keys at the end have no answer")));
}

TEST_F(LongGet, HasOneVersionAcrossAReplacement) {
  std::string next = "key,value\n";
  for (size_t i = 0; i < kKeys; ++i) next += concat("key", i, ",new", i, '\n');
  Served served({database_, "--scheme", "lwe", "--metrics", metrics_, "--keep-previous", "0"});
  Process client(get(served.address, 10000));
  await_streams(1);
  client.signal(SIGSTOP);
  build("t.csv", next);
  served.process.await_log("serving version", 2);
  client.signal(SIGCONT);
  Finished finished = client.wait();
  finished.out.resize(finished.out.find(concat(R"({"key": "key)", kKeys, '"')));
  expect_answers(finished, kKeys, "new");
}

}  // namespace
}  // namespace blindfetch::testing
