// What every scheme must do, with every layout and on every device. A scheme joins by being in the
// registry, a layout by having samples, and a device by being in `test_devices`.
#include <gtest/gtest.h>

#include <future>
#include <set>

#include "base/text.h"
#include "crypto/field.h"
#include "kernels/cpu/dispatch.h"
#include "schemes/api/elements.h"
#include "schemes/api/scheme_client.h"
#include "schemes/dj/tree/params.h"
#include "schemes/lwe/choose.h"
#include "schemes/multiserver/goldberg/params.h"
#include "schemes/multiserver/hybrid/params.h"
#include "schemes/multiserver/rows/shape.h"
#include "schemes/rlwe/fold/params.h"
#include "schemes/rlwe/seal/params.h"
#include "schemes/rlwe/xpir/params.h"
#include "tests/schemes/samples.h"
#include "tests/support/devices.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/forgery.h"
#include "tests/support/local_server.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

void expect_answers(const Sample& sample, const std::vector<KeptAnswer>& answers) {
  ASSERT_EQ(answers.size(), sample.answers.size());
  for (size_t i = 0; i < answers.size(); ++i) {
    SCOPED_TRACE(sample.keys[i]);
    EXPECT_EQ(answers[i].found, sample.answers[i].found);
    EXPECT_EQ(answers[i].records, sample.answers[i].records);
    EXPECT_EQ(answers[i].bytes, sample.answers[i].bytes);
    EXPECT_EQ(answers[i].proof, sample.answers[i].proof);
  }
}

class Conformance : public ::testing::Test {
 public:
  Conformance(std::string scheme, const DeviceFactory& device)
      : scheme_(std::move(scheme)), server_({device, nullptr}) {}

  void gives_right_answers(const Sample& sample, const SchemeOptions& options = {}) {
    server_.publish(sample.database, {scheme_}, options);
    const Fetched fetched = get(server_, sample.keys, {.least_cover_bytes = 0});
    expect_answers(sample, fetched.answers);

    const v1::Database database = server_.describe({}).databases(0);
    ThreatModel threat_model = least_threat_model(database.offers(0));
    threat_model.least_cover_bytes = 0;
    threat_model.least_security = 0;
    std::vector<Traffic> promised;
    for (const v1::Offer& offer : database.offers()) {
      promised.push_back(get_traffic(*open_offer(database.manifest(), offer, threat_model),
                                     open_message(database, offer),
                                     sample.keys.size() * lookups_per_key(database.manifest())));
    }
    EXPECT_EQ(fetched.stats.traffic, std::ranges::min(promised, {}, &Traffic::total));
  }

  // A client would take revision 1 for so small a database.
  void gives_right_answers_through_levels(const Sample& sample, const SchemeOptions& options) {
    server_.publish(sample.database, {scheme_}, options);
    server_.on_describe = [](v1::DescribeResponse& description) {
      description.mutable_databases(0)->mutable_offers()->RemoveLast();
    };
    expect_answers(sample, get(server_, sample.keys).answers);
    const auto usual = transcript_of({sample.keys[0]});
    EXPECT_EQ(transcript_of({sample.keys.back()}), usual);
  }

  void answers_a_batch() {
    const Sample sample = array_sample(random_bytes(size_t{40} * 600), 600, {39, 0, 17});
    server_.publish(
        build("a.bin", random_bytes(size_t{40} * 600), {.batch = 3, .record_size = 600}),
        {scheme_});
    const Fetched fetched = get(server_, sample.keys);
    expect_answers(sample, fetched.answers);
    EXPECT_LT(fetched.stats.traffic.up, 2 * lwe::kKeyBytes);
  }

  void works_in_the_narrowest_stripes() {
    const Sample sample = array_sample(random_bytes(size_t{9} * 4000), 4000, {8});
    SchemeOptions options{.stripe_output_bytes = 1};
    if (scheme_ == "hybrid") options.set({hybrid::kBlockSizeOption, 8 * kKiB});
    gives_right_answers(sample, options);
  }

  void answers_clients_side_by_side() {
    const std::string records = random_bytes(size_t{600} * 700);
    server_.publish(build_array(records, 700), {scheme_});
    std::vector<std::future<void>> clients;
    clients.reserve(7);
    for (size_t i = 0; i < 7; ++i) {
      clients.push_back(std::async(std::launch::async, [&, i] {
        const Sample sample = array_sample(records, 700, {i * 83, 599 - i});
        expect_answers(sample, get(server_, sample.keys).answers);
      }));
    }
    for (auto& client : clients) client.get();
  }

  void traffic_does_not_depend_on_the_keys() {
    server_.publish(numbered_table(3000).database, {scheme_});
    const auto usual = transcript_of({"key1", "key2999"});
    EXPECT_EQ(transcript_of({"absent", "key7"}), usual);
    EXPECT_EQ(transcript_of({"key5", "key5"}), usual);
    EXPECT_EQ(transcript_of({"", std::string(5000, 'k')}), usual);
    const Fetched with_unfit = get(server_, {"key1", "\xFF"});
    EXPECT_TRUE(with_unfit.answers[0].found);
    EXPECT_THAT(with_unfit.answers[1].unfit, ::testing::HasSubstr("UTF-8"));
    EXPECT_EQ(server_.take_transcript(), usual);
  }

  void an_index_out_of_range_is_still_asked_for() {
    server_.publish(build_array(random_bytes(30000), 300), {scheme_});
    const auto usual = transcript_of({"0"});
    EXPECT_EQ(transcript_of({"99"}), usual);
    for (const char* key : {"100", "99999999999999999999999", "-1", "x"}) {
      EXPECT_THAT([&] { get(server_, {key}); }, fails(ErrorKind::kInput, key));
      EXPECT_EQ(server_.take_transcript(), usual);
    }
  }

  void every_file_costs_the_same() {
    server_.publish(build_files({{"empty", ""},
                                 {"small", "x"},
                                 {"large", random_bytes(50000)},
                                 {"other", random_bytes(40000)}}),
                    {scheme_});
    const auto usual = transcript_of({"large"});
    for (const char* name : {"empty", "small", "other", "absent", ""}) {
      EXPECT_EQ(transcript_of({name}), usual) << name;
    }
    EXPECT_THAT([&] { get(server_, {"\xFF"}); }, fails(ErrorKind::kInput, "UTF-8"));
    EXPECT_EQ(server_.take_transcript(), usual);
  }

  void every_proof_costs_the_same() {
    server_.publish(build_log(numbered_leaves(300)), {scheme_});
    const auto usual = transcript_of({"0"});
    const Digest leaf = merkle::leaf_hash(bytes_of(std::string("leaf9")));
    for (const std::string& key : {to_hex(leaf), to_hex(Digest{}), concat(299), concat(300)}) {
      EXPECT_EQ(transcript_of({key}), usual) << key;
    }
    EXPECT_THAT([&] { get(server_, {"leaf9"}); }, fails(ErrorKind::kInput, "neither"));
    EXPECT_EQ(server_.take_transcript(), usual);
  }

  // A server that corrupts replies learns nothing from what the client does next, and the client
  // never takes the damage for a record or an absence.
  void corrupt_replies_change_nothing_that_is_sent() {
    const Sample sample = numbered_table(3000);
    server_.publish(sample.database, {scheme_});
    const auto usual = transcript_of(sample.keys);
    server_.on_response = [](v1::Frame& frame) {
      frame.set_data(random_bytes(frame.data().size()));
    };
    EXPECT_THAT([&] { get(server_, sample.keys); }, fails(ErrorKind::kVerification, "not retry"));
    EXPECT_EQ(server_.take_transcript(), usual);

    // Damage in one place hits some keys and spares others.
    for (size_t part = 0; part < 8; ++part) {
      server_.on_response = [part](v1::Frame& frame) {
        const size_t size = frame.data().size() / 8;
        frame.mutable_data()->replace(part * size, size, random_bytes(size));
      };
      try {
        expect_answers(sample, get(server_, sample.keys).answers);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::kVerification);
      }
      EXPECT_EQ(server_.take_transcript(), usual);
    }
  }

  // One query decodes the whole of so small a table, so all keys must end alike.
  void no_spoiled_slot_singles_a_key_out() {
    const SharedDatabase honest = build("t.csv", numbered_csv(40), {.slot_size = 64});
    const uint64_t slots = honest->manifest().slot_count();
    SchemeOptions options{.given = {{rows::kSlotsPerRowOption, slots}}};
    if (server_scheme_named(scheme_).takes(kAggregationOption))
      options.set({kAggregationOption, slots});
    const auto spoil = [](ByteSpan contents) { std::ranges::fill(contents, 0xFF); };
    for (const bool has_valid_check : {false, true}) {
      File file = File::temporary();
      if (has_valid_check) {
        write_forged(*honest, 0, spoil, [](v1::Manifest&) {}, file);
      } else {
        write_with_damaged_slot(*honest, slots - 1, file);
      }
      server_.publish(std::make_shared<const Database>(std::move(file)), {scheme_}, options);
      std::set<std::pair<std::string, std::vector<std::string>>> endings;
      for (const char* key : {"key0", "key1", "key2", "absent"}) {
        std::string message;
        try {
          get(server_, {key});
          ADD_FAILURE() << key << " was answered";
        } catch (const Error& error) {
          EXPECT_EQ(error.kind(), ErrorKind::kVerification);
          message = error.what();
        }
        endings.emplace(message, server_.take_transcript());
      }
      EXPECT_EQ(endings.size(), 1);
    }
  }

  void misshapen_replies_are_refused() {
    server_.publish(numbered_table(10).database, {scheme_});
    const std::vector<std::function<void(v1::Frame&)>> faults{
        [](v1::Frame& frame) { frame.mutable_data()->pop_back(); },
        [](v1::Frame& frame) { frame.mutable_data()->push_back('x'); },
        [](v1::Frame& frame) { frame.set_offset(frame.offset() + 1); },
        [](v1::Frame& frame) { frame.set_query(frame.query() + 1); },
        [](v1::Frame& frame) { frame.set_kind(v1::KIND_QUERY); }};
    for (const auto& fault : faults) {
      server_.on_response = fault;
      EXPECT_THAT([&] { get(server_, {"key1"}); }, fails(ErrorKind::kVerification, "not trust"));
    }
  }

  void misshapen_queries_are_refused() {
    const Sample sample = numbered_table(3000);
    server_.publish(sample.database, {scheme_});
    const v1::Database database = server_.describe({}).databases(0);
    const v1::Open open = open_message(database, database.offers(0));
    const auto send = [&](v1::Kind kind, size_t size) {
      return [&, kind, size] {
        const auto stream = server_.fetch(open);
        stream->send({0, kind}, Bytes(size));
      };
    };
    EXPECT_THAT(send(v1::KIND_QUERY, 0), fails(ErrorKind::kInput, "malformed query"));
    EXPECT_THAT(send(v1::KIND_QUERY, 7), fails(ErrorKind::kInput, "malformed query"));
    EXPECT_THAT(send(v1::KIND_QUERY, kMaxMessageBytes + 1), fails(ErrorKind::kInput, " query"));
    EXPECT_THAT(send(v1::KIND_REPLY, 7), fails(ErrorKind::kInput, "malformed query"));
    v1::Open other = open;
    other.mutable_offer()->mutable_parameters()->append("\xF8\x07\x01");
    EXPECT_THAT([&] { server_.fetch(other); }, fails(ErrorKind::kStale));
    expect_answers(sample, get(server_, sample.keys).answers);
  }

  void a_replaced_database_gives_the_new_value() {
    server_.publish(build("t.csv", "key,value\na,old\n"), {scheme_});
    server_.on_describe = [&, replaced = false](v1::DescribeResponse&) mutable {
      if (std::exchange(replaced, true)) return;
      server_.publish(build("t.csv", numbered_csv(900) + "a,new\n"), {scheme_});
    };
    EXPECT_EQ(get(server_, {"a"}).answers[0].records, (std::vector<Record>{{"a", "new"}}));
  }

 private:
  std::vector<std::string> transcript_of(const std::vector<std::string>& keys) {
    server_.take_transcript();
    get(server_, keys);
    return server_.take_transcript();
  }

  std::string scheme_;
  LocalServer server_;
};

using Check = std::function<void(Conformance&)>;

class Case final : public Conformance {
 public:
  Case(const std::string& scheme, const DeviceFactory& device, Check check)
      : Conformance(scheme, device), check_(std::move(check)) {}
  void TestBody() override { check_(*this); }

 private:
  Check check_;
};

using Add = std::function<void(const std::string& name, Effort effort, const Check& check)>;

void add_hypercube_cases(const hypercube::Variant& scheme, const Add& add) {
  const auto with = [&](const std::string& name, Effort effort, const SchemeOptions& options,
                        const std::function<Sample()>& make) {
    add(name, effort, [=](Conformance& test) { test.gives_right_answers(make(), options); });
  };
  const auto some_of = [](size_t count, size_t size) {
    return
        [=] { return array_sample(random_bytes(count * size), size, {count - 1, 0, count / 3}); };
  };
  for (size_t count = 1; count <= scheme.most_dimensions; ++count) {
    const std::string depth = concat("_in_", count, "_dimensions");
    // 1,001 is no square and no cube.
    with("all_of_1001" + depth, Effort::kLarge,
         {.given = {{kDimensionsOption, count}, {kAggregationOption, 3}}},
         [] { return every_record(1001, 9); });
    with("some_of_1001" + depth, Effort::kLarge,
         {.given = {{kDimensionsOption, count}, {kAggregationOption, 1}}}, some_of(1001, 300));
    with("some_of_11" + depth, count == 2 ? Effort::kBrief : Effort::kSmall,
         {.given = {{kDimensionsOption, count}, {kAggregationOption, 1}}}, some_of(11, 300));
    with("dynamic" + depth, Effort::kLarge,
         {.dynamic = true, .given = {{kDimensionsOption, count}, {kAggregationOption, 1}}},
         some_of(150, 60000));
  }
  with("dynamic_in_narrow_stripes", Effort::kSmall,
       {.stripe_output_bytes = 1,
        .dynamic = true,
        .given = {{kDimensionsOption, 2}, {kAggregationOption, 1}}},
       some_of(7, 20000));
  with("overlapping_elements", Effort::kSmall, {.given = {{kAggregationOption, 3}}},
       [] { return numbered_table(3000); });
  for (const uint32_t level : {192U, 256U}) {
    with(concat("at_", level, "_bits"), Effort::kSmall,
         {.security = level, .given = {{kAggregationOption, 1}}}, some_of(5, 20000));
  }
}

void add_lwe_cases(const Add& add) {
  const auto with = [&](const std::string& name, Effort effort, uint64_t groups, uint64_t levels,
                        uint64_t stripe_bytes, const std::function<Sample()>& make) {
    const SchemeOptions options{
        .stripe_output_bytes = stripe_bytes,
        .given = {{lwe::kColumnsOption, groups * lwe::kDegree}, {lwe::kLevelsOption, levels}}};
    add(name, effort,
        [=](Conformance& test) { test.gives_right_answers_through_levels(make(), options); });
  };
  with("one_level", Effort::kBrief, 2, 1, kStripeOutputBytes, [] { return every_record(5, 2040); });
  with("three_levels", Effort::kLarge, 7, 3, kStripeOutputBytes,
       [] { return every_record(101, 300); });
  with("gathered_levels", Effort::kLarge, 4, 2, 1, [] { return every_record(101, 300); });
  with("levels_over_wide_slots", Effort::kLarge, 8, 1, kStripeOutputBytes,
       [] { return array_sample(random_bytes(35000), 5000, {6, 0, 2}); });
  add("answers_a_batch", Effort::kBrief, &Conformance::answers_a_batch);
}

void add_fold_cases(const Add& add) {
  const auto with = [&](const std::string& name, Effort effort, const SchemeOptions& options,
                        size_t count) {
    add(name, effort, [=](Conformance& test) {
      test.gives_right_answers(array_sample(random_bytes(count * 300), 300, {count - 1, count / 3}),
                               options);
    });
  };
  // At the last depth, the tree of 2,100 slots is whole.
  for (size_t depth = 0; depth <= 3; ++depth) {
    with(concat("at_depth_", depth), Effort::kLarge,
         {.given = {{kAggregationOption, 1}, {fold::kDepthOption, depth}}}, 2100);
  }
  with("with_uneven_leaves", Effort::kSmall,
       {.given = {{kAggregationOption, 1}, {fold::kDepthOption, 2}}}, 50);
  with("at_256_bits", Effort::kLarge, {.security = 256}, 500);
}

void add_field_cases(const Add& add) {
  for (const Field& field : Field::all()) {
    const auto with = [&](const std::string& name, Effort effort, uint64_t stripe_bytes,
                          const std::function<Sample()>& make) {
      const SchemeOptions options{.stripe_output_bytes = stripe_bytes,
                                  .given = {{goldberg::kFieldOption, std::string(field.name())}}};
      add(concat(name, "_over_", field.name()), effort,
          [=](Conformance& test) { test.gives_right_answers(make(), options); });
    };
    with("table", Effort::kBrief, kStripeOutputBytes, [] { return numbered_table(1000); });
    with("narrow_stripes", Effort::kSmall, 1, [] { return every_record(5, 1000); });
    with("wide_rows", Effort::kLarge, kStripeOutputBytes, [] { return every_record(3, 700001); });
    // Batches and tiles that are large enough for Strassen's recursion.
    with("all_of_2100", Effort::kLarge, kStripeOutputBytes,
         [] { return every_record(2100, 9000); });
  }
}

void add_hybrid_cases(const Add& add) {
  for (const char* outer : {"cip", "goldberg"}) {
    for (const char* inner : {"seal", "xpir"}) {
      const auto with = [&](const std::string& name, Effort effort, uint64_t block_bytes,
                            const std::function<Sample()>& make) {
        const SchemeOptions options{.given = {{hybrid::kOuterOption, outer},
                                              {hybrid::kInnerOption, inner},
                                              {hybrid::kBlockSizeOption, block_bytes}}};
        add(concat(name, "_by_", outer, "_and_", inner), effort,
            [=](Conformance& test) { test.gives_right_answers(make(), options); });
      };
      with("table", Effort::kSmall, 4 * kKiB, [] { return numbered_table(3000); });
      with("all_of_101", Effort::kLarge, 30000, [] { return every_record(101, 3001); });
    }
  }
}

void add_tree_cases(const std::string& scheme, const Add& add) {
  const auto with = [&](const std::string& name, const SchemeOptions& options) {
    add(name, Effort::kLarge,
        [=](Conformance& test) { test.gives_right_answers(every_record(67, 50), options); });
  };
  add("at_full_strength", Effort::kLarge, [](Conformance& test) {
    test.gives_right_answers(array_sample(random_bytes(5000), 500, {9}),
                             {.given = {{tree::kModulusBitsOption, 3072}}});
  });
  for (size_t count = 1; scheme == "paillier" && count <= 4; ++count) {
    with(concat("in_", count, "_dimensions"),
         {.given = {{kDimensionsOption, count}, {kAggregationOption, 1}}});
  }
  for (uint32_t children = 2; scheme == "dj" && children <= 8; children *= 2) {
    with(concat("with_", children, "_children"), {.given = {{kAggregationOption, 1},
                                                            {tree::kChildrenOption, children},
                                                            {tree::kSubtreesOption, 1}}});
    with(concat("collapsed_with_", children, "_children"),
         {.given = {{kAggregationOption, 1},
                    {tree::kChildrenOption, children},
                    {tree::kSubtreesOption, 3}}});
  }
}

void register_cases(const ServerScheme& server, const TestDevice& device) {
  const std::string scheme(server.name);
  // These use no device, so the fastest one stands for all.
  const bool is_tree = scheme == "paillier" || scheme == "dj";
  if (is_tree && device.name != "cpu_" + cpu::supported_isas()[0]) return;
  // Preparing even the smallest database for lwe takes a slow device many seconds.
  const bool short_of_time = scheme == "lwe" && device.affords == Effort::kSmall;
  const Add add = [&](const std::string& name, Effort effort, const Check& check) {
    if (!is_tree && effort > (short_of_time ? Effort::kBrief : device.affords)) return;
    ::testing::RegisterTest(concat(scheme, "_on_", device.name).c_str(), name.c_str(), nullptr,
                            nullptr, __FILE__, __LINE__,
                            [=]() -> Conformance* { return new Case(scheme, device.make, check); });
  };
  for (const NamedSample& sample : samples()) {
    add(sample.name, sample.effort,
        [make = sample.make](Conformance& test) { test.gives_right_answers(make()); });
  }
  if (scheme == "lwe") add_lwe_cases(add);
  if (scheme == "xpir") add_hypercube_cases(xpir::kVariant, add);
  if (scheme == "seal") add_hypercube_cases(seal::kVariant, add);
  if (scheme == "fold") add_fold_cases(add);
  if (scheme == "goldberg") add_field_cases(add);
  if (scheme == "hybrid") add_hybrid_cases(add);
  if (is_tree) add_tree_cases(scheme, add);
  add("works_in_the_narrowest_stripes", Effort::kBrief,
      &Conformance::works_in_the_narrowest_stripes);
#define ADD(check) add(#check, Effort::kSmall, &Conformance::check)
  ADD(answers_clients_side_by_side);
  ADD(traffic_does_not_depend_on_the_keys);
  ADD(every_file_costs_the_same);
  ADD(every_proof_costs_the_same);
  ADD(an_index_out_of_range_is_still_asked_for);
  ADD(corrupt_replies_change_nothing_that_is_sent);
  ADD(no_spoiled_slot_singles_a_key_out);
  ADD(misshapen_replies_are_refused);
  ADD(misshapen_queries_are_refused);
  ADD(a_replaced_database_gives_the_new_value);
#undef ADD
}

}  // namespace
}  // namespace blindfetch::testing

int main(int argc, char** argv) {
  using namespace blindfetch;
  ::testing::InitGoogleTest(&argc, argv);
  for (const ServerScheme& scheme : server_schemes()) {
    for (const auto& device : blindfetch::testing::test_devices()) {
      blindfetch::testing::register_cases(scheme, device);
    }
  }
  return RUN_ALL_TESTS();
}
