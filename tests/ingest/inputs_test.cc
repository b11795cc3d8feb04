// The kinds of text that users bring, several inputs at once, and records that are set aside.
#include "tests/ingest/read_inputs.h"
#include "tests/support/databases.h"
#include "tests/support/programs.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;

TEST(JsonInputs, AnArrayGivesEachElementWithItsNumbersAsWritten) {
  const Rows expected{{R"({"id":1.50,"t":"a ]\"\\\u0000"})"}, {R"({"id":"b","n":[1e3,{}]})"}};
  for (const std::string& text :
       {concat('[', expected[0][0], ',', expected[1][0], ']'),
        concat('[', expected[0][0], "]\n[]\n[", expected[1][0], "]\n"),
        concat("[\r\n  ", expected[0][0], ",\n {\n \"id\" : \"b\",\n \"n\": [ 1e3, { } ]\n }\n]\n"),
        concat(expected[0][0], expected[1][0])}) {
    for (const char* name : {"t.json", "export"}) {
      const ReadInputs read = read_as(name, text);
      EXPECT_EQ(read.rows, expected) << text;
      EXPECT_EQ(read.keys, (Names{"1.50", "b"}));
      EXPECT_EQ(read.places, (Names{"record 1", "record 2"}));
    }
  }
  EXPECT_EQ(read_as("t.json", R"(["a\u0000b", 1.0])").keys, (Names{{"a\0b", 3}, "1.0"}));
  EXPECT_EQ(read_as("t.jsonl", R"([{"a": 1}, {"a": 2}])").keys, (Names{"1", "2"}));
  EXPECT_EQ(read_as("log", "[1] started\n").keys, Names{"[1] started"});
}

TEST(JsonInputs, ALineOfAnyLengthIsStreamed) {
  std::string members = R"("k":"v")";
  const std::string value(1000, 'x');
  for (size_t i = 1; i < 9000; ++i) members += concat(",\"k", i, "\":\"", value, '"');
  EXPECT_EQ(read_as("t.json", concat('{', members, '}')).keys.size(), 9000);
  expect_refusal("t.json", concat("[{", members, "}]"), "--max-value");
}

TEST(JsonInputs, ALoneObjectIsAMapUnlessSomethingSaysOtherwise) {
  const std::string text = R"({"LHR":"Heathrow","CDG":"x"})";
  EXPECT_EQ(read_as("t.json", text).rows,
            (Rows{{R"({"key":"LHR","value":"Heathrow"})"}, {R"({"key":"CDG","value":"x"})"}}));
  EXPECT_EQ(read_as("export", text, {.key = "key"}).keys, (Names{"LHR", "CDG"}));
  EXPECT_EQ(read_as("t.jsonl", text).rows, Rows{{text}});
  EXPECT_EQ(read_as("t.json", text, {.key = "CDG"}).rows, Rows{{text}});
  EXPECT_EQ(read_as("t.json", text, {.format = "jsonl"}).rows, Rows{{text}});
  EXPECT_EQ(read_as("t.json", text + '\n' + text).keys, (Names{"Heathrow", "Heathrow"}));
  const std::string mixed = R"({"id": "a", "v": 1})";
  EXPECT_EQ(read_as("t.json", mixed).rows, Rows{{mixed}});
  EXPECT_EQ(read_as("t.json", mixed, {.format = "map"}).keys, (Names{"id", "v"}));
}

TEST(JsonInputs, FaultsAreNamed) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"([{"a":1},{"a":2})", "ends early"},
           {R"([{"a":1},])", "a value should come"},
           {R"([{"a":1}] x)", "the end of the file"},
           {"[{\"a\":1},\n{\"a\":1 2}]", "line 2: invalid JSON"},
           {R"([{"a":1},2])", "not a JSON object"},
           {R"([{"a":1},{"b":2}])", "record 2: the object has no member"},
           {"[{\"a\":\"caf\xE9\"}]", "--encoding"},
           {"[[1,2]]", "@csv"},
           {"[1,2]\n[3,4]\n", "@csv"},
           {R"({"count":1,"data":[{"a":1}]})", R"(jq -c '.["data"][]')"},
           {R"({"a":"x","b":tru})", "invalid JSON"}}) {
    expect_refusal("t.json", text, cause);
  }
}

TEST(ForeignInputs, AreRefusedByName) {
  using namespace std::string_literals;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"PAR1\x15\0\x15"s, "Parquet"},
           {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "(xls)"},
           {"%PDF-1.4\n", "pdftotext"},
           {"\n<!DOCTYPE html>\n<title>404</title>\n", "HTML"},
           {"<?xml version=\"1.0\"?>\n<a/>\n", "XML"},
           {"<rows>\n<row id=\"1\"/>\n</rows>\n", "XML"},
           {"BEGIN:VCARD\r\nTEL:1\r\nEND:VCARD\r\n", "vCard"},
           {"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n", "SQL dump"},
           {"--\n-- PostgreSQL database dump\n--\n", "SQL dump"},
           {"/* x */\ninsert into t values (1);\n", "SQL dump"},
           {"1\tAnn\n2\t\\N\n", "--format copy"}}) {
    for (const char* name : {"export", "t.csv", "t.txt"}) expect_refusal(name, text, cause);
  }
  EXPECT_EQ(read_as("t.txt", "<b>x</b>\n", {.format = "list"}).keys, Names{"<b>x</b>"});
  for (const std::string word : {"PAR1", "BZh9", "<3", "create table", "--", "!", "0.0.0.0"}) {
    EXPECT_EQ(read_as("t.txt", word + "\nb\n").keys, (Names{word, "b"}));
  }
}

TEST(ForeignInputs, CopyTextIsReadOnRequest) {
  const std::string text = "1\t\\N\n2\ta\\tb\\\\N\\101\\x42\n\\.\n";
  const BuildOptions copy{.format = "copy", .columns = {"id", "v"}};
  EXPECT_EQ(read_as("t", text, copy).rows, (Rows{{"1", ""}, {"2", "a\tb\\NAB"}}));
  expect_refusal("t", text + "3\tx\n", "line 4", copy);
  expect_refusal("t", text, "--columns", {.format = "copy"});
  std::string late = "id\tv\n";
  for (size_t i = 0; i < 100; ++i) late += concat(i, "\tx\n");
  expect_refusal("t.tsv", late + "a\t\\N\n", "line 102");
  EXPECT_EQ(read_as("t.tsv", late + "a\t\\N\n", {.format = "tsv"}).rows.back()[1], "\\N");
}

TEST(Blocklists, AHostsFileGivesItsDomains) {
  const ReadInputs read = read_as(
      "hosts",
      "# Title, with commas\n127.0.0.1\tlocalhost localhost.localdomain\nfe80::1%lo0 localhost\n"
      "0.0.0.0 0.0.0.0\n\n0.0.0.0 ads.example.com # x\n:: a.example b.example A.example#y\n");
  EXPECT_EQ(read.keys, (Names{"ads.example.com", "a.example", "b.example"}));
  EXPECT_EQ(read.columns(), Names{"domain"});
  EXPECT_EQ(read.implied, "domain");
  EXPECT_THAT(read.notices, HasSubstr("left out: 4"));
  expect_refusal("hosts", "0.0.0.0 a.example\nsome words\n", "line 2");
  EXPECT_EQ(read_as("access.txt", "127.0.0.1 - - [x] GET\n").implied, "");
}

TEST(Blocklists, AnAdblockListGivesOnlyWholeDomains) {
  const std::string rules =
      "||ads.example.com^\n@@||ok.example^\n||a.example/path^\n||b.example^$third-party\n"
      "c.example##.ad\n##.banner\n||*.d.example^\n||e.example^$important\n||f.example^*/x\n";
  for (const std::string start : {"", "[Adblock Plus 2.0]\n! Title: x, y\n"}) {
    const ReadInputs read = read_as("list.txt", start + rules);
    EXPECT_EQ(read.keys, (Names{"ads.example.com", "e.example"}));
    EXPECT_EQ(read.implied, "domain");
    EXPECT_THAT(read.notices, HasSubstr("left out: 7"));
  }
}

TEST(Comments, AListKeepsWhatCouldBeAKey) {
  EXPECT_EQ(read_as("t.txt", "#love\n# 1\na #b\n").keys, (Names{"#love", "# 1", "a #b"}));
  EXPECT_EQ(read_as("t", "# spam, ham\n+15555550100\n#end\n", {.key_format = "phone"}).keys,
            Names{"+15555550100"});
  EXPECT_EQ(read_as("t", "#x\nt.example.net\t#Tracker, bad\n", {.key_format = "domain"}).keys,
            Names{"t.example.net"});
}

TEST(Comments, MayStandAnywhereInATable) {
  std::string licence;
  for (size_t i = 0; i < 100; ++i) licence += "# Use it; share it, \"freely\n";
  for (const std::string& text :
       Names{"# Feed\n# id,url\n1,a.example\n# of entries: 1\n", "#id,url\n1,a.example\n",
             "Title\n\"# id\",\"url\"\n1,a.example\n",
             "# \"id\",\"url\"\n#\n# Made, today\n1,a.example\n",
             "id;url\n# a \"note\n1;a.example\n#end", licence + "id,url\n1,a.example\n",
             licence + "# id\turl\n1\ta.example\n"}) {
    const ReadInputs read = read_as("t.csv", text, {.key = "id"});
    EXPECT_EQ(read.columns(), (Names{"id", "url"})) << text;
    EXPECT_EQ(read.rows, (Rows{{"1", "a.example"}})) << text;
  }
  for (const char* text : {"# Feed, daily\nid,url\n1,a\n", "# Feed\n# id,url\n#\n1,a\n"}) {
    EXPECT_EQ(read_as("export", text).columns(), (Names{"id", "url"})) << text;
  }
  EXPECT_EQ(
      read_as("geoip", "# a, b, c\n#\n# d, e, f\n1,2,AU\n", {.columns = {"s", "e", "c"}}).rows,
      (Rows{{"1", "2", "AU"}}));
}

TEST(Comments, ATableKeepsWhatCouldBeARecord) {
  EXPECT_EQ(read_as("t.csv", "tag,n\n#love,\"1\n2\"\n# note\n#a,3\n").keys, (Names{"#love", "#a"}));
  EXPECT_EQ(read_as("t.csv", "#a,1\n#b,2\n", {.columns = {"tag", "n"}}).keys, (Names{"#a", "#b"}));
  EXPECT_EQ(read_as("t.csv", "#,name\n#1,Ann\n", {.key = "name"}).columns(), (Names{"#", "name"}));
  EXPECT_EQ(read_as("t.csv", "# of legs,name\n4,cat\n").columns(), (Names{"# of legs", "name"}));
  EXPECT_EQ(read_as("t.csv", "n,who\n#555,Ann\n556,Bob\n", {.key_format = "phone"}).keys,
            Names{"556"});
  EXPECT_EQ(read_as("t.csv", "a,b\n#1,2\n3,4\n", {.range = "a,b"}).rows, (Rows{{"3", "4"}}));
}

TEST(Rejects, AreSetAsideInAFormThatBuilds) {
  const Folder folder;
  const std::string input = folder.write("t.csv", "n,who\n555,a\nAnonymous,\"x,\t\"\"y\"\"\"\n");
  BuildOptions options{.key_format = "phone"};
  EXPECT_THAT([&] { read_path(input, options); },
              fails(ErrorKind::kInput, "t.csv: line 3: \"Anon"));
  EXPECT_THAT([&] { read_path(input, options); }, fails(ErrorKind::kInput, "--rejects FILE"));
  for (const char* name : {"r.csv", "r.tsv", "r.txt", "r"}) {
    options.rejects = folder / name;
    const ReadInputs read = read_path(input, options);
    EXPECT_EQ(read.keys, Names{"555"});
    EXPECT_THAT(read.notices, HasSubstr("1 of 2"));
    EXPECT_EQ(read_path(folder / name).rows, (Rows{{"Anonymous", "x,\t\"y\""}})) << name;
  }
  read_as("t.txt", "555\nno, one\n", options);
  EXPECT_EQ(read_file(options.rejects.value_or("")), "no, one\n");
  read_as("t.json", R"([{"n": 555}, {"n": null}, {"n": "x"}])", options);
  EXPECT_EQ(read_file(options.rejects.value_or("")), "{\"n\":null}\n{\"n\":\"x\"}\n");
  read_as("t.txt", "555\n", options);
  EXPECT_EQ(read_file(options.rejects.value_or("")), "");
}

TEST(Rejects, AreWrittenWholeAndReplaceNothingOfValue) {
  const Folder folder;
  BuildOptions options{.key_format = "phone", .rejects = folder.write("r", "earlier")};
  expect_refusal("t.txt", "a\nb\n", "every record", options);
  expect_refusal("t.csv", "n,v\n5,a\nx,b\n6\n", "line 4", options);
  EXPECT_EQ(read_file(folder / "r"), "earlier");
  EXPECT_THAT([&] { read_path(folder / "./r", options); }, fails(ErrorKind::kInput, "reads"));
  options.more_inputs = {folder / "r"};
  expect_refusal("t.txt", "5\n", "reads", options);

  const Command build{"blindfetch-server", "build", folder.write("t.txt", "5\n"), "-o"};
  const std::string database = folder / "t.bfdb";
  EXPECT_THAT(run(build + Command{database, "--rejects", database}).err, HasSubstr("writes"));
  ASSERT_EQ(run(build + Command{database}).code, 0);
  expect_refusal("t.txt", "5\n", "a database", {.rejects = database});
}

TEST(SeveralInputs, ShareTheFirstOnesColumns) {
  const Folder folder;
  const std::string first = folder.write("a.csv", "id,name\n1,Ann\n");
  const auto with = [&](const std::string& name, std::string_view text) {
    return read_path(first, {.more_inputs = {folder.write(name, text)}});
  };
  const ReadInputs read = with("b.tsv", "Name\tID\t\nBob\t2\t\n");
  EXPECT_EQ(read.rows, (Rows{{"1", "Ann"}, {"2", "Bob"}}));
  EXPECT_EQ(read.keys, (Names{"1", "2"}));
  EXPECT_EQ(read.places, (Names{"line 2 of " + first, "line 2 of " + folder / "b.tsv"}));
  EXPECT_THAT([&] { with("b.csv", "id,name,age\n2,Bob,3\n"); },
              fails(ErrorKind::kInput, "\"age\""));
  EXPECT_THAT([&] { with("b.jsonl", "{\"id\":2}\n"); }, fails(ErrorKind::kInput, "JSON objects"));
  EXPECT_THAT([&] { with("b.csv", ""); }, fails(ErrorKind::kInput, "--allow-empty"));
  EXPECT_EQ(read_as("hosts", "0.0.0.0 a.example\n",
                    {.more_inputs = {folder.write("b.txt", "# more\nb.example #x\n")}})
                .keys,
            (Names{"a.example", "b.example"}));
  expect_refusal("a.txt", "1\n2\n", "b.txt: line 1: \"x\"",
                 {.key_format = "phone", .more_inputs = {folder.write("b.txt", "x\n")}});
}

TEST(SeveralInputs, AreEachChecked) {
  const Folder folder;
  const std::string list = folder.write("a.txt", "a\n");
  const auto refused = [&](const std::string& path, const std::string& more, const char* cause) {
    EXPECT_THAT([&] { build_path(path, {.more_inputs = {more}}); },
                fails(ErrorKind::kInput, cause));
  };
  refused(list, folder.write("k", "-----BEGIN PRIVATE KEY-----\n"), "not for publishing");
  refused(list, list, "twice");
  refused(folder.write("h", std::string(40, 'A') + ":1\n"), list, "is hashes");
}

TEST(KeyParts, AreResolvedToTheirOwnNames) {
  const ReadInputs read = read_as("t.csv", "Title\nA,B,c\n1,2,3\n", {.key = "b, a"});
  EXPECT_EQ(read.key_parts(), (Names{"B", "A"}));
  EXPECT_EQ(read.schema.key_column(), "B,A");
  EXPECT_EQ(read.keys, Names{""});
  EXPECT_EQ(read_as("t.csv", "a,b,\"a,b\"\n1,2,3\n", {.key = "a,b"}).keys, Names{"3"});
  expect_refusal("t.csv", "a,b\n1,2\n", "no column \"x\"", {.key = "a,x"});

  const std::string record = R"({"user":{"id":7},"a.b":1,"n":2})";
  EXPECT_EQ(read_as("t.jsonl", record, {.key = "user.id"}).key_parts(), Names{"user.id"});
  EXPECT_EQ(read_as("t.json", record, {.key = "n,a.b"}).key_parts(), (Names{"n", "a.b"}));
  EXPECT_EQ(read_as("t.jsonl", record, {.key = "a.b"}).keys, Names{"1"});
  expect_refusal("t.jsonl", record, "no member \"user.x\"", {.key = "user.x"});
}

TEST(KeysFrom, TakesZeroBytesButNotWideText) {
  using namespace std::string_literals;
  const Folder folder;
  const Served served({folder.write("t.json", R"(["a\u0000b", "ab\u0000", "\u0000"])"),
                       "--key-format", "exact", "--scheme", "trivial"});
  const Command get{"get", "--keys-from", "-"};
  for (const std::string& keys : {"a\0b\n"s, "a\0b"s, "ab\0\n"s, "\0\na\0b\nab\0\n"s}) {
    const Finished finished = served.client(get, keys);
    EXPECT_EQ(finished.code, 0) << finished.err;
  }
  for (const std::string& wide :
       {"a\0b\0\n\0"s, "\0a\0b\0\r\0\n"s, "a\0b\0"s, "\x1C\x04\x3E\x04\n\0"s, "a\0\0\0\n\0\0\0"s}) {
    EXPECT_THAT(served.client(get, wide).err, HasSubstr("--encoding utf-16le"));
  }
}

}  // namespace
}  // namespace blindfetch::testing
