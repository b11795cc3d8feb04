// A file as people save it is read rightly, or refused with the cause.
#include "client/core/password.h"
#include "tests/defaults/fixture.h"

namespace blindfetch::testing {
namespace {

using Reading = Defaults;
using nlohmann::json;

std::string hash_line(const std::string& password, size_t count) {
  return concat(hash_password(password, "sha1"), ':', count, '\n');
}

TEST_F(Reading, PasswordsAreLinesOfText) {
  const Served served({folder_.write("p.txt", hash_line("password", 7) + hash_line("letmein", 5) +
                                                  hash_line("Müller", 3) + hash_line(" a b ", 2) +
                                                  hash_line("  ", 1)),
                       "--scheme", "trivial"});
  for (const std::string& input :
       {std::string("password\rletmein\r"), std::string("\npassword\r\n\r\nletmein\n\n"),
        utf16("password\r\nletmein\r\n"),
        std::string("\xEF\xBB\xBFpassword\n\xEF\xBB\xBFletmein")}) {
    const Finished finished = served.client({"password"}, input);
    EXPECT_EQ(finished.out, "7\n5\n");
    EXPECT_EQ(finished.code, 0);
  }
  EXPECT_EQ(served.client({"password"}, " a b \n  \n").out, "2\n1\n");
  const Finished western = served.client({"password"}, "M\xFCller\n");
  expect_error(western, 2, "--encoding");
  EXPECT_THAT(western.err, Not(HasSubstr("ller")));
  EXPECT_EQ(served.client({"password", "--encoding", "latin1"}, "M\xFCller\n").out, "3\n");
}

TEST_F(Reading, EveryTextInputTakesTheSameEncodings) {
  const std::string token(32, 't');
  const Served served({folder_.write("t.csv", numbered_csv(3)), "--config",
                       folder_.write("c.toml", utf16("scheme = \"trivial\"\r\n")), "--token-file",
                       folder_.write("tokens", utf16("# ours\r" + token + '\r'))});
  const Command get{"get",         "--json", "--token-file", folder_.write("token", utf16(token)),
                    "--keys-from", "-"};
  for (const std::string& keys :
       {utf16("key1\r\nkey2\r\n"), std::string("key1\n  \n\t\n\u00A0\nkey2")}) {
    const Finished finished = served.client(get, keys);
    EXPECT_EQ(finished.code, 0) << finished.err;
    EXPECT_EQ(lines_of(finished.out).size(), 2);
  }
  expect_error(served.client(get, "key1\ncaf\xE9\n"), 2, "line 2");
}

TEST_F(Reading, NoEncodingIsGuessed) {
  const std::string polish =
      "city\n\xA3\xF3"
      "d\x9F\n";
  const Finished refused = build("t.csv", polish);
  expect_error(refused, 2, "line 2");
  EXPECT_THAT(refused.err, HasSubstr("--encoding"));
  EXPECT_EQ(records("t.csv", polish, "Łódź", {"--encoding", "windows-1250"}).size(), 1);
  EXPECT_EQ(records("t.csv",
                    "\xEF\xBB\xBF"
                    "city\nŁódź\n",
                    "Łódź", {"--encoding", "cp1250"})
                .size(),
            1);
}

TEST_F(Reading, AListOfHashesWithAPartMissingIsRefused) {
  std::vector<std::string> lines;
  lines.reserve(20000);
  for (size_t i = 0; i < 20000; ++i) lines.push_back(hash_line(concat(i), 1));
  std::ranges::sort(lines);
  const auto without = [&](std::string_view start) {
    std::vector<std::string> kept = lines;
    std::erase_if(kept, [&](const std::string& line) { return line.starts_with(start); });
    return join(kept, "");
  };
  expect_error(build("p.txt", without("f")), 2, "to FFFFFFFF");
  expect_error(build("p.txt", without("00")), 2, "gap from 00000000");
  expect_error(build("p.txt", without("7a")), 2, "--force");
  for (size_t i = 0; i < 2000; ++i) {
    const std::string name = "ranges/" + lines[i].substr(0, 5);
    const bool is_new = !std::filesystem::exists(folder_ / name);
    if (is_new) folder_.write(name, lines[i].substr(5));
  }
  expect_error(run({"blindfetch-server", "build", folder_ / "ranges", "-o", database_}), 2, "gap");
  EXPECT_EQ(build("p.txt", without("f"), {"--force"}).code, 0);
  EXPECT_EQ(build("p.txt", join(lines, "")).code, 0);
}

TEST_F(Reading, PaddingOfThePasswordApiIsDropped) {
  build("p.txt", hash_line("made up", 0) + hash_line("password", 7));
  EXPECT_EQ(inspect().at("record_count"), 1);
  EXPECT_EQ(
      Served({database_, "--scheme", "trivial"}).client({"password", "--json"}, "made up").out,
      "{\"found\": false, \"count\": 0}\n");
}

TEST_F(Reading, AFirstRowOfDataIsNotTakenForAHeader) {
  const std::string callers = "+15555550100,Ann\n+15555550101,Bob\n";
  for (const std::string text :
       {callers.c_str(), "Ann,42\nBob,17\n", "a.example;spam\nb.example;malware\n",
        "192.0.2.1\n192.0.2.2\n", "ann@a.example,Ann\nbob@b.example,Bob\n",
        "LHR,Heathrow\nCDG,Roissy\n", "SKU-1\tnut\nSKU-22\tbolt\n",
        "00:1A:2B,Acme\n00:1A:2C,Apex\n", "CVE-2021-44228,log4j\nCVE-2014-0160,heartbleed\n",
        "a.example,spam\n192.0.2.1,phish\nb.example,worm\n", "ann,42\nbob,\ncy,7\n"}) {
    expect_error(build("t.csv", text), 2, "--columns");
  }
  const json ann = json::parse(R"([{"number": "+15555550100", "name": "Ann"}])");
  EXPECT_EQ(records("t.txt", callers, "+15555550100", {"--columns", "number,name"}), ann);
  EXPECT_EQ(records("t.csv", "Number,Name\n" + callers, "Ann",
                    {"--columns", "number,name", "--key", "name"}),
            ann);
  expect_error(build("t.csv", callers, {"--columns", "a,b,c"}), 2, "--columns has 3");
  for (const char* text : {"country,2019,2020\nFR,67,68\n", "ID,Sepal.Length\nUS,5.1\n",
                           ",0,1\n0,5,7\n", "IATA,ICAO,name\nLHR,EGLL,Heathrow\n",
                           "SKU,ITEM,QTY\nABC,Bolt,5\n", "region,2020-01,1/22/20\nFrance,12,15\n",
                           "time,src.ip,host.name\n1,192.0.2.1,a.example\n"}) {
    EXPECT_EQ(build("t.csv", text, {"--force"}).code, 0) << text;
  }
  EXPECT_EQ(records("t.csv", "ISO,Land\nFRA,France\n", "FRA", {"--key", "ISO"}).size(), 1);
}

TEST_F(Reading, DigitsThatAreNotOneNumberAreRefused) {
  const Command phone{"--key-format", "phone"};
  for (const std::string key :
       {"15555550100.0", "+15555550100.00", "911.0", "555-0100 / 555-0101", "5550100/01",
        "555-0100 555-0101", "+1 555 0100 +44 20", "(555) 555-0100 555.555.0101"}) {
    expect_error(build("t.csv", "number\n555-0199\n" + key, phone), 2, "line 3");
  }
  for (const char* key : {"0:1a:2b:3c:4d:5e", "001122.0"}) {
    expect_error(build("t.csv", concat("mac\n", key), {"--key-format", "hex"}), 2, "line 2");
  }
  ASSERT_EQ(build("t.csv",
                  "number\n555.0100\n+1.5555550100\n030/1234567\n+49 (0)6221/123456\n"
                  "01.23.45.67.00\n0049 6221 1234567\n1.555.010.9999\n020 7946 0000\n",
                  phone)
                .code,
            0);
  expect_error(Served({database_, "--scheme", "trivial"}).client({"get", "5550100.0"}), 2,
               "decimal");
}

TEST_F(Reading, QuotesInTabSeparatedTextAreTextUnlessTheRowsShowOtherwise) {
  const auto cell = [&](const std::string& rows, const std::string& key,
                        const Command& options = {}) {
    const json found = records("t.tsv", "id\tt\n" + rows, key, options);
    return found.empty() ? "absent" : found[0].at("t").get<std::string>();
  };
  const std::string stray = "1\t\"Open\n2\tx\n3\t12\"\n";
  EXPECT_EQ(cell(stray, "1"), "\"Open");
  EXPECT_EQ(cell(stray, "2"), "x");
  EXPECT_EQ(cell("1\t\"Open\n2\tx\n", "2"), "x");
  EXPECT_EQ(cell("\"Heroes\"\tBowie\n", "\"Heroes\""), "Bowie");
  // As spreadsheets and data frames write them.
  EXPECT_EQ(cell("1\t\"two\nlines\"\n", "1"), "two\nlines");
  EXPECT_EQ(cell("1\t\"a\tb\"\n", "1"), "a\tb");
  EXPECT_EQ(cell("1\t\"Lee, Ann\"\n2\t\"5\"\" pipe\"\n", "1"), "Lee, Ann");
  EXPECT_EQ(records("t.tsv", "\"id\"\t\"t\"\n\"a\"\t\"b\"\n", "a").size(), 1);

  const std::string either = "1\t\"Lee, Ann\"\n";
  expect_error(build("t.tsv", "id\tt\n" + either), 2, "--quoting");
  expect_error(build("t.tsv", "id\tt\n1\t\"Heroes\"\n2\t\"two\nlines\"\n"), 2, "--quoting");
  expect_error(build("t.tsv", "id\tt\n\"1\"\t\"a\"\n"), 2, "--quoting");
  EXPECT_EQ(cell(either, "1", {"--quoting", "csv"}), "Lee, Ann");
  EXPECT_EQ(cell(either, "1", {"--quoting", "none"}), "\"Lee, Ann\"");
  EXPECT_EQ(cell(stray, "2", {"--quoting", "csv"}), "absent");
}

TEST_F(Reading, SpacesMayStandRoundAQuotedCell) {
  EXPECT_EQ(records("t.csv", "id, \"ioc\",note\n\"1\" , \"a.example\" , \"x, \"\"y\"\"\"\n",
                    "a.example", {"--key", "ioc"}),
            json::parse(R"([{"id": "1", "ioc": "a.example", "note": "x, \"y\""}])"));
  EXPECT_EQ(records("t.csv", "id,t\n1,\t\"a\"\t\n", "a", {"--key", "t"}).size(), 1);
  EXPECT_EQ(records("t.csv", "id,t\n1, \"Q\" branch\n", "1")[0].at("t"), " \"Q\" branch");
}

TEST_F(Reading, WordsAreFoundInScriptsWithoutSpaces) {
  const Served served(
      {folder_.write(
           "t.csv",
           "title\n東京タワー物語\n白鲸记\n吾輩は猫である\nภาษาไทยง่ายนิดเดียว\n新iPhone手机\n"
           "我们今天一起去北京大学图书馆看书\n"),
       "--keywords", "title", "--scheme", "trivial"});
  for (const char* word : {"白鲸", "白鲸记", "猫", "鲸", "タワー", "ภาษา", "ภาษาไทย", "iphone",
                           "手机", "北京大学", "图书馆"}) {
    EXPECT_EQ(served.client({"get", word}).code, 0) << word;
  }
  EXPECT_EQ(served.client({"get", "红楼"}).code, 1);
  expect_error(served.client({"get", "今天一起去北京大学图书馆"}), 2, "ask for fewer");
}

TEST_F(Reading, ABlankLineDoesNotMoveALogsLeaves) {
  const Command log{"--layout", "ct-log"};
  expect_error(build("leaves", "YQ==\n\nYg==\n", log), 2, "line 2");
  build("leaves", "YQ==\n\nYg==\n\n", log + Command{"--force"});
  EXPECT_EQ(inspect().at("record_count"), 3);
}

}  // namespace
}  // namespace blindfetch::testing
