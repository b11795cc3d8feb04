// Ranges, prefixes and the end of a build, as users of the programs and the library meet them.
#include <sqlite3.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/include/blindfetch/client.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;

TEST(BuildReport, ItsCommandFindsAKey) {
  const Folder folder;
  folder.write("photos/it's a -file", "x");
  const std::vector<Command> inputs{
      {folder.write("a.csv", "name,size\n-it's $(here),1\n")},
      {folder.write("b.csv", "a,b,c\n\"x,y\",z,1\n"), "--key", "a,b"},
      {folder.write("c.csv", "block,name\n10.1.0.0/16,lab\n"), "--range", "block"},
      {folder.write("d.csv", "id,text\n1,Black cat\n"), "--keywords", "text", "--show", "id"},
      {folder.write("e.csv", numbered_csv(50)), "--sorted"},
      {folder.write("f.bin", "abcd"), "--record-size", "2"},
      {folder / "photos"}};
  for (const Command& input : inputs) {
    const std::string database = input[0] + ".bfdb";
    const Finished built = run(Command{"blindfetch-server", "build", "-o", database} + input);
    ASSERT_EQ(built.code, 0) << built.err;
    EXPECT_THAT(built.out, HasSubstr("trivial is recommended"));
    EXPECT_THAT(built.out, ::testing::Not(HasSubstr("xpir")));
    constexpr std::string_view kStart = "try       blindfetch get ";
    const std::string arguments = built.out.substr(built.out.find(kStart) + kStart.size());
    const Served served({database, "--scheme", "trivial"});
    const Finished found =
        run({"/bin/sh", "-c",
             concat(program_path("blindfetch"), " get --server ", served.address, ' ', arguments)});
    EXPECT_EQ(found.code, 0) << arguments << found.err;
  }
}

TEST(SqliteProgram, IsServedUnderTheNameOfADatabase) {
  const Folder folder;
  sqlite3* shop = nullptr;
  sqlite3_open((folder / "shop.db").c_str(), &shop);
  ASSERT_EQ(
      sqlite3_exec(shop, "CREATE TABLE items(sku, price); INSERT INTO items VALUES('a1', 2.5)",
                   nullptr, nullptr, nullptr),
      SQLITE_OK);
  sqlite3_close(shop);
  EXPECT_EQ(Served({folder / "shop.db", "--scheme", "trivial"}).client({"get", "a1"}).out,
            "sku:   a1\nprice: 2.5\n");
}

TEST(SortedProgram, APrefixSaysWhetherThereAreMore) {
  const Folder folder;
  const Served served({folder.write("words.csv", "word\nwhat\nwhale\nwho\nwhack\n"), "--key",
                       "word", "--sorted", "--page", "2", "--scheme", "trivial"});
  EXPECT_EQ(served.client({"get", "--prefix", "wha"}).out,
            "word: whack\n\nword: whale\n\nwha: there are more; give --after whale\n");
  EXPECT_EQ(served.client({"get", "--prefix", "wha", "--after", "whale", "--json"}).out,
            R"({"key": "wha", "found": true, "records": [{"word": "what"}], "more": false})"
            "\n");
  EXPECT_EQ(
      nlohmann::json::parse(served.client({"get", "--prefix", "w", "--json"}).out).at("after"),
      "whale");
  EXPECT_EQ(served.client({"get", "--prefix", "x"}).code, 1);
  EXPECT_EQ(served.client({"get", "who"}).out, "word: who\n");

  ClientOptions options{.servers = {served.address}, .no_cache = true, .prefix = true};
  options.after = get("wh", options).more_after;
  const Result rest = get("wh", options);
  EXPECT_EQ(rest.records.at(1).at("word"), "who");
  EXPECT_EQ(rest.more_after, std::nullopt);
}

TEST(SortedProgram, EveryAddressCostsTheSameAloneOrInABatch) {
  const Folder folder;
  std::string text = "from,to,name\n";
  for (size_t i = 0; i < 2000; ++i) text += concat(i * 256, ',', (i * 256) + 99, ",net", i, '\n');
  const Served served(
      {folder.write("geo.csv", text), "--range", "from,to", "--batch", "3", "--scheme", "lwe"});
  const auto ask = [&](const Command& keys, int code) {
    const Finished finished = served.client(Command{"get", "--stats"} + keys);
    EXPECT_EQ(finished.code, code) << finished.err;
    const auto stats = nlohmann::json::parse(finished.err);
    return std::pair(finished.out,
                     stats.at("bytes_up").get<uint64_t>() + stats.at("bytes_down").get<uint64_t>());
  };
  const auto [found, bytes] = ask({"0.7.207.99"}, 0);
  EXPECT_THAT(found, HasSubstr("net1999"));
  EXPECT_EQ(ask({"8.8.8.8"}, 1).second, bytes);
  const auto [all, together] = ask({"0.0.0.0", "0.0.1.0", "0.3.0.5"}, 0);
  EXPECT_THAT(all, ::testing::ContainsRegex("net0.*net1.*net768"));
  EXPECT_LT(together, 2 * bytes);
  expect_error(served.client({"get", "--prefix", "0.0"}), 2, "--sorted");
}

}  // namespace
}  // namespace blindfetch::testing
