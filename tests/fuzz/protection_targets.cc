// The messages and files of signed databases and hidden records.
#include "base/text.h"
#include "crypto/key_files.h"
#include "host/storage/head_file.h"
#include "ingest/secret_file.h"
#include "layouts/hiding/reader.h"
#include "layouts/registry.h"
#include "proto/canonical.h"
#include "proto/parse.h"
#include "server/evaluation.h"
#include "tests/fuzz/targets.h"
#include "tests/support/local_server.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

// A fixed time, so that what a run keeps is still signed in the next.
const WallTime kSigningTime(std::chrono::hours(500'000));

// The input is a description, which is taken only if it says what an honest one does.
FuzzTarget signed_description_target() {
  const Snapshot base = with_head(
      build("t.csv", "k,p\n1,b\n2,d\n3,f\n", with_signing({.partition = "p"})), kSigningTime);
  LocalServer server;
  server.publish(
      with_head(with_changes(base, "u.csv", "k,p\n2,c\n", "", with_signing()), kSigningTime),
      {"trivial"});
  std::vector<std::pair<v1::DescribeRequest, v1::Database>> honest;
  FuzzTarget target;
  for (const std::string partition : {"", "a", "b", "c", "d"}) {
    v1::DescribeRequest request;
    request.set_with_partitions(partition.empty());
    if (!partition.empty()) request.set_partition(partition);
    honest.emplace_back(request, server.describe(request).databases(0));
    target.seeds.push_back(honest.back().second.SerializeAsString());
  }
  PublisherTrust trust = trusting().publisher;
  trust.now = [] { return kSigningTime; };
  target.run = [honest, trust](std::string_view input) {
    v1::Database told;
    if (!parse_quietly(input, told)) return;
    const auto same = [](const auto& one, const auto& other) {
      return canonical_encoding(one) == canonical_encoding(other);
    };
    for (const auto& pair : honest) {
      if (!succeeds([&] { require_signed(told, pair.first, trust); })) continue;
      const v1::Database& truth = pair.second;
      require(same(told.manifest(), truth.manifest()) &&
                  same(told.base().manifest(), truth.base().manifest()) &&
                  same(told.head(), truth.head()) && told.name() == truth.name() &&
                  told.has_partition() == truth.has_partition() &&
                  (!truth.has_partitions() || same(told.partitions(), truth.partitions())),
              "only what was signed is taken");
    }
  };
  return target;
}

voprf::Request fixed_request() {
  voprf::Request request;
  for (const uint8_t input : {uint8_t{1}, uint8_t{2}})
    request.add(Bytes{input}, voprf::Scalar(32, 3));
  return request;
}

v1::EvaluateRequest fixed_message() {
  v1::EvaluateRequest message;
  message.set_public_key(std::string(text_of(owner_secret()->oprf().public_key())));
  message.set_blinded(std::string(text_of(fixed_request().blinded())));
  return message;
}

FuzzTarget evaluate_request_target() {
  return {{fixed_message().SerializeAsString()}, [secret = owner_secret()](std::string_view input) {
            v1::EvaluateRequest request;
            if (!parse_quietly(input, request)) return;
            const size_t keys = count_keys(request, secret.get());
            require(evaluate_keys(request, *secret).evaluated().size() == keys * 32,
                    "every key that is evaluated is counted");
          }};
}

FuzzTarget evaluate_response_target() {
  const v1::EvaluateResponse honest = evaluate_keys(fixed_message(), *owner_secret());
  return {{honest.SerializeAsString()},
          [honest, request = fixed_request(), secret = owner_secret()](std::string_view input) {
            v1::EvaluateResponse response;
            if (!parse_quietly(input, response)) return;
            require(!request.finalize(secret->oprf().public_key(), bytes_of(response.evaluated()),
                                      bytes_of(response.proof())) ||
                        response.evaluated() == honest.evaluated(),
                    "only the right elements have a proof");
          }};
}

// The input is a key's records, as a server that has the secret could encrypt them; and then a
// slot.
FuzzTarget hidden_entry_target(const std::string& name, const std::string& text,
                               const std::string& key) {
  v1::Manifest manifest = build(name, text, with_hiding({.slot_size = 512}))->manifest();
  const std::shared_ptr<Layout> layout = open_layout(manifest);
  const Digest oprf_input = layout->oprf_input(key, 0);
  const voprf::Output output = owner_secret()->oprf().evaluate(oprf_input);
  const auto outputs = std::make_shared<hiding::Outputs>();
  outputs->add(oprf_input, output);
  layout->set_outputs(outputs);
  const hiding::EntryKeys keys(output, bytes_of(manifest.hiding().label()));
  return {
      {"\x02"
       "a\x02"
       "1",
       "\x0B{\"k\": \"a\"}", "\x07"},
      [=](std::string_view input) {
        Bytes sealed(table::kSlotHeaderBytes);
        if (!input.empty()) table::append_cell(sealed, text_of(keys.seal(bytes_of(input))));
        for (Bytes slot : {sealed, Bytes(input.begin(), input.end())}) {
          slot.resize(contents_bytes(manifest));
          succeeds([&] {
            layout->check_slots(0, ByteSource::viewing(slot));
            for (const Record& cells : layout->resolve(key, ByteSource::viewing(slot)).records) {
              require(cells.size() == cell_names(manifest).size() &&
                          std::ranges::all_of(cells, is_utf8),
                      "a record can be printed");
            }
          });
        }
      }};
}

// The input is each of the small files in turn.
FuzzTarget key_file_target() {
  const auto folder = std::make_shared<Folder>();
  const KeyPair pair(*folder, "key");
  make_secret_file(*folder / "secret");
  const Snapshot snapshot = with_head(build("t.csv", "k\na\n", with_signing()), kSigningTime);
  const Snapshot renewed = with_head(snapshot, kSigningTime + std::chrono::hours(1));
  write_renewal(*folder / "db", renewed.head.value_or(v1::SignedHead()));
  return {
      {read_file(pair.private_path), read_file(pair.public_path), read_file(*folder / "secret"),
       read_file(*folder / "db.head")},
      [folder, snapshot](std::string_view input) {
        const std::string path = folder->write("db.head", input);
        succeeds([&] { read_signing_key(path); });
        succeeds([&] { require(!read_publisher_keys({&path, 1}).empty(), "a file has a key"); });
        succeeds([&] { read_secret_file(path); });
        Snapshot taker = snapshot;
        take_renewal(*folder / "db", taker);
        require(succeeds([&] { require_own_head(taker); }), "only a sound renewal is taken");
      }};
}

}  // namespace

FuzzTargets protection_targets() {
  const std::string hash(40, 'A');
  return {{"signed_description", signed_description_target},
          {"evaluate_request", evaluate_request_target},
          {"evaluate_response", evaluate_response_target},
          {"hidden_cells", [] { return hidden_entry_target("t.csv", "k,v\na,1\n", "a"); }},
          {"hidden_json", [] { return hidden_entry_target("t.jsonl", R"({"k": "a"})", "a"); }},
          {"hidden_hashes", [hash] { return hidden_entry_target("h.txt", hash + ":7\n", hash); }},
          {"key_files", key_file_target}};
}

}  // namespace blindfetch::testing
