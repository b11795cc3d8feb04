// Layouts and schemes on generated cases. The seed is fixed; RC_PARAMS="seed=N max_success=N" tries
// others, and more.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/text.h"
#include "proto/sha256.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

void expect_always(int cases, const std::function<void()>& property) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread is running
  setenv("RC_PARAMS", concat("seed=7077 max_success=", cases).c_str(), 0);
  EXPECT_TRUE(rc::check([&] { property(); }));
}

size_t from(size_t least, size_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

// Small sizes as often as large ones.
size_t size_up_to(size_t most) { return from(1, std::max<size_t>(1, most >> from(0, 10))); }

std::string awkward_text() {
  const auto piece = rc::gen::element<std::string>("a", "B", "0", " ", ",", ";", "\"", "\n", "\t",
                                                   "\\", "\xC3\xA9", "\xF0\x9F\x99\x82");
  return join(*rc::gen::container<std::vector<std::string>>(from(0, 6), piece), "");
}

std::string csv_cell(const std::string& text) {
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

TEST(Property, ATableGivesEachKeyItsRecordsInOrderAndNoOthers) {
  expect_always(60, [] {
    std::map<std::string, std::vector<Record>> expected{{"absent", {}}};
    std::string csv = "key,value\n";
    for (size_t rows = size_up_to(400); rows > 0; --rows) {
      const Record record{concat('k', from(0, 50), awkward_text()),
                          awkward_text() + std::string(size_up_to(2000), 'v')};
      expected[record[0]].push_back(record);
      csv += concat(csv_cell(record[0]), ',', csv_cell(record[1]), '\n');
    }
    BuildOptions options{.format = "csv", .key = "key", .key_format = "exact"};
    if (from(0, 1) == 1) options.slot_size = from(64, 3000);
    const SharedDatabase database = build("t.csv", csv, options);
    database->verify();
    for (const auto& [key, records] : expected)
      RC_ASSERT(read_key(*database, key).records == records);
    RC_ASSERT(build("t.csv", csv, options)->manifest().version() == database->manifest().version());
  });
}

TEST(Property, AnArrayGivesEachRecord) {
  expect_always(60, [] {
    const size_t size = size_up_to(3000);
    const size_t count = size_up_to(500);
    const std::string records = random_bytes(size * count, from(0, 999));
    BuildOptions options{.record_size = size};
    if (from(0, 1) == 1) options.slot_size = size + 8 + from(0, 2 * size);
    const SharedDatabase database = build("records", records, options);
    for (size_t i = 0; i < count; ++i) {
      RC_ASSERT(text_of(read_key(*database, concat(i)).bytes) == records.substr(i * size, size));
    }
  });
}

TEST(Property, AFolderGivesEachFile) {
  expect_always(40, [] {
    std::map<std::string, std::string> files;
    for (size_t i = size_up_to(60); i > 0; --i) {
      files[concat(from(0, 3), "/f", i, awkward_text())] = random_bytes(size_up_to(30000) - 1, i);
    }
    const SharedDatabase database = build_files(files);
    for (const auto& [name, contents] : files) {
      const KeptAnswer answer = read_key(*database, name);
      RC_ASSERT(answer.found && text_of(answer.bytes) == contents);
    }
    RC_ASSERT(!read_key(*database, "absent").found);
  });
}

TEST(Property, AListOfHashesGivesEachCount) {
  expect_always(40, [] {
    std::map<std::string, std::string> counts;
    std::string list;
    for (size_t i = size_up_to(1000); i > 0; --i) {
      const std::string hash = to_hex(bytes_of(random_bytes(20, i)));
      counts[hash] = concat(size_up_to(size_t{1} << from(1, 50)));
      list += concat(hash, ':', counts[hash], '\n');
    }
    const SharedDatabase database = build("hashes.txt", list, {.layout = "hashes"});
    for (const auto& [hash, count] : counts)
      RC_ASSERT(read_key(*database, hash).records.at(0).at(1) == count);
    RC_ASSERT(!read_key(*database, std::string(40, '0')).found);
  });
}

TEST(Property, ALogGivesEachLeafsProofByIndexAndByHash) {
  expect_always(30, [] {
    const Leaves leaves = numbered_leaves(from(1, 1500));
    const SharedDatabase database =
        build_log(leaves, from(0, 1) == 1 ? std::optional(from(512, 5000)) : std::nullopt);
    const size_t index = from(0, leaves.size() - 1);
    const merkle::Proof proof = plain_proof(leaves, index);
    RC_ASSERT(read_key(*database, concat(index)).proof == proof);
    RC_ASSERT(read_key(*database, to_hex(merkle::leaf_hash(bytes_of(leaves[index])))).proof ==
              proof);
  });
}

class SchemeProperty : public ::testing::TestWithParam<std::string> {};

std::vector<std::string> scheme_names() {
  std::vector<std::string> names;
  for (const ServerScheme& scheme : server_schemes()) names.emplace_back(scheme.name);
  return names;
}

TEST_P(SchemeProperty, AnyShapeGivesRightAnswersInTrafficThatNoKeyChanges) {
  const std::string& scheme = GetParam();
  const size_t most_bytes = scheme == "paillier" || scheme == "dj" ? 6000 : 600000;
  // A block in the narrowest stripes takes thousands of scans.
  const size_t narrow = scheme == "hybrid" ? 16 * kKiB : 1;
  expect_always(10, [&] {
    const size_t size = size_up_to(most_bytes / 30);
    const size_t count = size_up_to(most_bytes / size);
    const size_t fill = from(0, 3);  // constant bytes are the worst for noise
    const std::string records = fill == 0 ? std::string(size * count, "\x7F\x80\xFF"[from(0, 2)])
                                          : random_bytes(size * count, fill);
    LocalServer server;
    server.publish(build_array(records, size), {scheme},
                   {.stripe_output_bytes = from(0, 1) == 1 ? narrow : kStripeOutputBytes});
    std::vector<size_t> indices(from(1, 3));
    std::vector<std::string> keys;
    keys.reserve(indices.size());
    for (size_t& index : indices) keys.push_back(concat(index = from(0, count - 1)));
    const LookupOptions options{.least_cover_bytes = 0};
    const Fetched fetched = get(server, keys, options);
    for (size_t i = 0; i < keys.size(); ++i) {
      RC_ASSERT(text_of(fetched.answers[i].bytes) == records.substr(indices[i] * size, size));
    }
    const std::vector<std::string> seen = server.take_transcript();
    get(server, std::vector<std::string>(keys.size(), "0"), options);
    RC_ASSERT(server.take_transcript() == seen);
  });
}

INSTANTIATE_TEST_SUITE_P(Every, SchemeProperty, ::testing::ValuesIn(scheme_names()),
                         [](const auto& one) { return one.param; });

}  // namespace
}  // namespace blindfetch::testing
