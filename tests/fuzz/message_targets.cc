// The parsers of what a peer sends: each scheme's queries and replies, and a server's description.
#include "base/text.h"
#include "cli/common/summary.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/choose.h"
#include "tests/fuzz/targets.h"
#include "tests/support/forgery.h"
#include "tests/support/local_server.h"
#include "tests/support/logs.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

// Messages are too long to be inputs, so an input is changes to honest ones, 12 bytes each.
struct Edit {
  void apply(v1::Frame& to) const {
    std::string& data = *to.mutable_data();
    const size_t at = place % (data.size() + 1);
    switch (action % 8) {
      case 0:
        to.set_kind(static_cast<v1::Kind>(value % 8));
        break;
      case 1:
        to.set_offset(value);
        break;
      case 2:
        to.set_query(value);
        break;
      case 3:
        to.set_last(!to.last());
        break;
      case 4:
        data.resize(at);
        break;
      case 5:
        data.append(value % (data.size() + 16), static_cast<char>(fill));
        break;
      case 6:
        data.replace(at, sizeof value, reinterpret_cast<const char*>(&value),
                     std::min(sizeof value, data.size() - at));
        break;
      default:
        std::fill_n(&data[at], std::min<size_t>(value, data.size() - at), static_cast<char>(fill));
    }
  }

  uint8_t frame;
  uint8_t action;
  uint8_t fill;
  uint8_t copies;  // of a query's frame that are sent, modulo 3
  uint32_t place;
  uint32_t value;
};

std::vector<Edit> edits_of(std::string_view input) {
  std::vector<Edit> edits(std::min<size_t>(input.size() / sizeof(Edit), 8));
  std::copy_n(input.begin(), edits.size() * sizeof(Edit), writable_bytes_of(edits).begin());
  return edits;
}

std::vector<std::string> edit_seeds() {
  std::vector<std::string> seeds;
  for (uint8_t i = 0; i < 16; ++i) {
    const std::array<Edit, 1> edit{{{static_cast<uint8_t>(i / 8), i, 0xFF, 1, 0, UINT32_MAX}}};
    seeds.emplace_back(text_of(bytes_of(edit)));
  }
  return seeds;
}

const LookupOptions kLax{.security = 0, .least_cover_bytes = 0};

std::shared_ptr<LocalServer> serving(const std::string& scheme, const Snapshot& database,
                                     const SchemeOptions& options = {}) {
  auto server = std::make_shared<LocalServer>();
  server->publish(database, {scheme}, options);
  return server;
}

// A server, and how often a client asks it for the same key to get the stream that is fuzzed.
struct FuzzedStream {
  std::shared_ptr<LocalServer> server;
  size_t keys = 1;
  bool is_batch = false;
};

FuzzedStream plain_stream(const std::string& scheme) {
  return {serving(scheme, build("t.csv", numbered_csv(30)))};
}

FuzzedStream stream_with_levels() {
  const auto server =
      serving("lwe", build("t.csv", numbered_csv(300), {.slot_size = 512}),
              {.given = {{lwe::kColumnsOption, 3 * lwe::kDegree}, {lwe::kLevelsOption, 1}}});
  server->on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->mutable_offers()->RemoveLast();  // revision 1
  };
  return {server};
}

FuzzedStream batch_stream(const std::string& scheme, size_t rows, size_t keys) {
  return {serving(scheme, build("t.csv", numbered_csv(rows), {.slot_size = 256, .batch = keys})),
          keys, true};
}

FuzzTarget query_target(const FuzzedStream& stream) {
  const std::shared_ptr<LocalServer> server = stream.server;
  std::vector<v1::Frame> honest;
  server->on_request = [&](v1::Frame& frame) { honest.push_back(frame); };
  get(*server, std::vector<std::string>(std::max<size_t>(2, stream.keys), "key1"), kLax);
  server->on_request = nullptr;
  if (honest.empty()) honest.emplace_back();
  const v1::Database database = server->describe({}).databases(0);
  v1::Open open =
      open_message(database, stream.is_batch ? database.batch_offers(0) : database.offers(0));
  open.set_batch(stream.is_batch);
  return {edit_seeds(), [server, honest, open](std::string_view input) {
            std::vector<v1::Frame> frames = honest;
            for (const Edit& edit : edits_of(input)) {
              if (frames.empty()) break;
              const auto place =
                  frames.begin() + static_cast<ptrdiff_t>(edit.frame % frames.size());
              v1::Frame edited = *place;
              edit.apply(edited);
              frames.insert(frames.erase(place), edit.copies % 3, edited);
            }
            const auto server_stream = server->registry.open(open);
            for (const v1::Frame& frame : frames) {
              std::optional<Outgoing> reply = server_stream->receive(frame);
              while (reply && !reply->next_frame().last()) {
              }
            }
            server_stream->end();
          }};
}

FuzzTarget reply_target(const FuzzedStream& stream) {
  return {edit_seeds(), [server = stream.server, keys = stream.keys](std::string_view input) {
            size_t number = 0;
            server->on_response = [&](v1::Frame& frame) {
              for (const Edit& edit : edits_of(input)) {
                if (edit.frame % 2 == number % 2) edit.apply(frame);
              }
              ++number;
            };
            server->take_transcript();
            try {
              const Fetched fetched = get(*server, std::vector<std::string>(keys, "key1"), kLax);
              require(fetched.answers[0].records == std::vector<Record>{{"key1", "value1"}},
                      "an answer is right");
            } catch (const std::logic_error& error) {
              // Over a network, it would wait for the rest of that message until its deadline.
              if (!std::string_view(error.what()).starts_with("the client waits")) throw;
            }
          }};
}

// It describes itself as it is told to, and hangs up at the first word of any stream.
class Describing final : public Connection {
 public:
  Describing(v1::DescribeResponse description, uint32_t party)
      : description_(std::move(description)) {
    for (v1::Database& database : *description_.mutable_databases()) database.set_party(party);
  }

  v1::DescribeResponse describe(const v1::DescribeRequest&) override { return description_; }
  Bytes catalog(const v1::CatalogRequest&) override {
    return {description_.isa().begin(), description_.isa().end()};
  }
  std::unique_ptr<Transport> fetch(const v1::Open&) override { return std::make_unique<Closed>(); }

 private:
  class Closed final : public Transport {
   public:
    void write(v1::Frame) override { read(); }
    void end_writes() override {}
    std::optional<v1::Frame> read() override { fail(ErrorKind::kUnavailable, "closed"); }
  };

  v1::DescribeResponse description_;
};

// The catalog travels in the place of the instruction set's name.
FuzzTarget description_target() {
  FuzzTarget target;
  const auto add_seed = [&](const std::string& scheme, const Snapshot& database) {
    v1::DescribeResponse description = serving(scheme, database)->describe({});
    description.clear_speeds();
    description.set_isa(std::string(text_of(database.base->catalog().all())));
    target.seeds.push_back(description.SerializeAsString());
  };
  for (const ServerScheme& scheme : server_schemes())
    add_seed(std::string(scheme.name), build("t.csv", numbered_csv(300)));
  add_seed("lwe", build_array("abcdef", 2));
  add_seed("lwe", build("t.csv", numbered_csv(300), {.batch = 3}));
  add_seed("xpir", build_files({{"0", "x"}, {"b", "yy"}}));
  add_seed("trivial", build_log(numbered_leaves(9)));
  add_seed("trivial", build("h.txt", std::string(40, 'A') + ":7\n"));
  add_seed("lwe", with_head(build("t.csv", numbered_csv(30), with_hiding(with_signing()))));
  add_seed("trivial", build("h.txt", std::string(40, 'A') + ":7\n", with_hiding()));
  for (const char* scheme : {"lwe", "goldberg"}) {
    add_seed(scheme, with_changes(build("t.csv", numbered_csv(300)), "u.csv", "", "key1"));
  }
  target.run = [](std::string_view input) {
    v1::DescribeResponse description;
    if (!description.ParseFromString(std::string(input))) return;
    for (const v1::Database& database : description.databases()) {
      succeeds([&] {
        Summary summary = Summary::of(database.has_base() ? database.base() : database);
        if (database.has_base()) summary.add_delta(database);
        if (database.has_head()) summary.head = database.head();
        summary.cost_model = cost_model_for(description, {});
        require(summary.text().find('\x1B') == std::string::npos, "a summary is inert");
      });
    }
    Connections parties;
    for (uint32_t party = 1; party <= 2; ++party) {
      parties.push_back(std::make_shared<Describing>(description, party));
      for (const size_t keys : {1U, 3U}) {
        require(!succeeds([&] {
          get(parties, std::vector<std::string>(keys, "0"), {.least_cover_bytes = 0});
        }),
                "no answer comes from no reply");
      }
    }
  };
  return target;
}

// The input is the slot of a delta that deletes the key 1, under sound check bytes.
FuzzTarget delta_target(const std::string& name, const std::string& records,
                        const std::string& upserts, const BuildOptions& options) {
  const Snapshot honest = with_changes(build(name, records, options), name, upserts, "1");
  const uint64_t size = contents_bytes(honest.delta->manifest());
  const std::string seed(text_of(honest.delta->slots().slice(0, size).all()));
  return {{seed}, [honest, server = std::make_shared<LocalServer>()](std::string_view input) {
            File file = File::temporary();
            const auto overwrite = [&](ByteSpan slot) {
              std::copy_n(input.begin(), std::min(input.size(), slot.size()), slot.begin());
            };
            write_forged(*honest.delta, 0, overwrite, [](v1::Manifest&) {}, file);
            server->publish({honest.base, std::make_shared<const Database>(std::move(file))},
                            {"trivial"});
            server->take_transcript();
            LookupOptions options;
            if (honest.base->manifest().has_partitions()) options.partition = "x";
            options.keys.are_prefixes = honest.base->manifest().table().page_keys() > 0;
            const auto works = [&](const std::string& key) {
              return succeeds([&] { get(*server, {key}, options); });
            };
            require(works("1") == works("2"), "no failure singles a key out");
          }};
}

// The server's own reading of a request, in two pieces, against Protobuf's.
FuzzTarget request_target() {
  v1::FetchRequest request;
  *request.mutable_frame() = FrameSlice({300, v1::KIND_QUERY}, 0, 200).frame;
  request.mutable_frame()->set_data(std::string(200, 'x'));
  return {{request.SerializeAsString()}, [](std::string_view input) {
            const ByteView bytes = bytes_of(input);
            const auto view = view_frame(
                std::array{bytes.first(bytes.size() % 7), bytes.subspan(bytes.size() % 7)});
            v1::FetchRequest parsed;
            if (!view || !parse_quietly(input, parsed)) return;
            v1::Frame frame = view->header;
            for (const ByteView piece : view->data) *frame.mutable_data() += text_of(piece);
            require(frame.data().size() == view->bytes, "a view knows its size");
            require(frame.SerializeAsString() == parsed.frame().SerializeAsString(),
                    "a view is the frame that Protobuf reads");
          }};
}

}  // namespace

FuzzTargets message_targets() {
  FuzzTargets targets{{"description", description_target}, {"request", request_target}};
  targets["delta_table"] = [] {
    return delta_target("t.jsonl", R"({"k": 1, "p": "x"})", R"({"k": 2, "p": "x"})",
                        {.key = "k", .partition = "p"});
  };
  targets["delta_sorted"] = [] {
    return delta_target("t.csv", "k,v\n1,a\n", "k,v\n2,b\n", {.sorted = true});
  };
  targets["delta_ranges"] = [] {
    return delta_target("t.csv", "k,v\n1,a\n", "k,v\n2,b\n", {.range = "k"});
  };
  const auto add = [&](const std::string& name, const std::function<FuzzedStream()>& stream) {
    targets["query_" + name] = [stream] { return query_target(stream()); };
    targets["reply_" + name] = [stream] { return reply_target(stream()); };
  };
  for (const ServerScheme& scheme : server_schemes()) {
    add(std::string(scheme.name), std::bind_front(plain_stream, std::string(scheme.name)));
  }
  add("lwe_levels", stream_with_levels);
  add("lwe_batch", [] { return batch_stream("lwe", 300, 3); });
  add("goldberg_batch", [] { return batch_stream("goldberg", 60000, 200); });
  return targets;
}

}  // namespace blindfetch::testing
