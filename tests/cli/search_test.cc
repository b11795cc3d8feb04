// Passwords, keywords, the stream filter and plans, as users run them.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

TEST(PasswordProgram, PrintsCountsAndNothingOfThePassword) {
  const Folder folder;
  const std::string hash = "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8";
  const Served served({folder.write("sha1.txt", hash + ":42\r\n"),
                       folder.write("ntlm.txt", "8846F7EAEE8FB117AD06BDD830B7586C:7"),
                       folder.write("t.csv", "a\nb\n")});
  const Finished known =
      served.client({"password", "--db", "sha1", "--scheme", "lwe"}, "password\n");
  EXPECT_EQ(known.out + known.err, "42\n");
  EXPECT_EQ(known.code, 0);
  const Finished two =
      served.client({"password", "--db", "ntlm", "--json"}, "password \r\npassword");
  EXPECT_EQ(two.out, "{\"found\": false, \"count\": 0}\n{\"found\": true, \"count\": 7}\n");
  EXPECT_EQ(two.code, 1);
  EXPECT_EQ(json::parse(served.client({"get", hash, "--db", "sha1", "--json"}).out).at("records"),
            (json{{{"hash", hash}, {"count", "42"}}}));
  EXPECT_THAT(served.client({"password", "--db", "t"}, "x").err, HasSubstr("layout table"));
  EXPECT_EQ(served.client({"password", "--db", "sha1"}).code, 2);
}

TEST(SearchProgram, FindsWordsInPartitionsAndSaysWhenThereAreTooMany) {
  const Folder folder;
  const Served served(
      {folder.write("t.csv", "city,text\nRome,red hat\nOslo,red car\nOslo,old car\n"), "--keywords",
       "text", "--partition", "city", "--max-value", "20"});
  EXPECT_EQ(served.client({"get", "RED", "--partition", "Oslo"}).out,
            "city: Oslo\ntext: red car\n");
  EXPECT_EQ(served.client({"get", "hat", "--partition", "Oslo"}).code, 1);
  const Finished common = served.client({"get", "red", "hat", "--json", "--stats"});
  EXPECT_THAT(common.err, ::testing::AllOf(HasSubstr("bytes_up"), HasSubstr("rarer word")));
  EXPECT_EQ(common.code, 2);
  EXPECT_THAT(common.out, ::testing::AllOf(HasSubstr("\"too_many\": 2"), HasSubstr("red hat")));
}

TEST(FilterProgram, GoesFromAPrivateKeyFileToTheMatches) {
  const Folder folder;
  const Command make{"blindfetch", "filter",     "new",        "tea",       "-o",
                     folder / "s", "--key-file", folder / "k", "--buckets", "1"};
  ASSERT_EQ(run(make).code, 0);
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(folder / "k").permissions(),
            perms::owner_read | perms::owner_write);
  const std::string key = read_file(folder / "k");
  EXPECT_THAT(run(make).err, HasSubstr("it exists"));
  EXPECT_EQ(read_file(folder / "k"), key);

  std::string input = folder / "t.csv";
  const auto filtered = [&](const std::string& stream, const Command& flags) {
    folder.write("t.csv", stream);
    EXPECT_EQ(run({"blindfetch-server", "filter", folder / "s", input, "-o", folder / "b",
                   "--capacity", "1"},
                  stream)
                  .code,
              0);
    Command open{"blindfetch", "filter", "open", folder / "b", "--key-file", folder / "k"};
    open.insert(open.end(), flags.begin(), flags.end());
    return run(open);
  };
  const std::string stream = "a,b\nmilk,1\n\"tea, \"\"green\"\"\",2\n";
  EXPECT_EQ(filtered(stream, {}).out, "a,b\n\"tea, \"\"green\"\"\",2\n");
  EXPECT_EQ(json::parse(filtered(stream, {"--json"}).out).at("b"), "2");
  input = "-";
  EXPECT_EQ(filtered("12:00,1 tea\n12:00,2 milk\n", {}).out, "12:00,1 tea\n");
  EXPECT_EQ(filtered("milk\n", {}).code, 1);
  EXPECT_EQ(filtered("tea\n" + std::string(900000, 'x'), {}).out, "tea\n");
}

TEST(PlanProgram, ForetellsTheBytesAndTheChoiceOfGet) {
  const Folder folder;
  const std::string input = folder.write("t.csv", numbered_csv(60000));
  const Served served({input});
  for (const char* rate : {"10Mbit", "1000Gbit"}) {
    const json stats =
        json::parse(served.client({"get", "key1", "--stats", "--up", rate, "--down", rate}).err);
    const json info =
        json::parse(served.client({"info", "--json", "--up", rate, "--down", rate}).out);
    EXPECT_EQ(info.at("databases").at(0).at("choice"), stats.at("scheme"));
  }
  const json stats = json::parse(served.client({"get", "key1", "--stats", "--scheme", "lwe"}).err);
  const json planned =
      json::parse(run({"blindfetch-server", "plan", input, "--json"}).out).at("schemes").at(0);
  for (const char* field : {"scheme", "bytes_up", "bytes_down"})
    EXPECT_EQ(planned.at(field), stats.at(field));
  EXPECT_THAT(run({"blindfetch-server", "plan", folder.write("tiny.csv", "a\n1\n")}).out,
              HasSubstr("downloading the whole database is cheapest"));
}

}  // namespace
}  // namespace blindfetch::testing
