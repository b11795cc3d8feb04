#include "client/lookup.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/progress.h"
#include "client/plan.h"

namespace blindfetch {
namespace {

// The look-ups of one stream with each party.
struct Window {
  const Plan* plan;
  Secret<uint64_t> first_slots;
  std::vector<std::optional<ByteSource>> replies;
  Decoder decoder;
};

struct Fetched {
  const Plan* plan;
  uint64_t first_slot;
  ByteSource slots;
};

// One party's, from its first message to its last.
struct Stream {
  explicit Stream(std::unique_ptr<Transport> opened)
      : transport(std::move(opened)), channel(*transport) {}

  std::unique_ptr<Transport> transport;
  Channel channel;
};

class Lookup {
 public:
  Lookup(const Connections& servers, const LookupOptions& options)
      : options_(options),
        trust_(Trust::among(servers.size(), options.threshold, options.ramp)),
        parties_(servers, options.wait),
        agreement_(parties_, {options.database, options.partition}, trust_.needed()),
        traffic_(servers.size()),
        scratch_(8 * kMiB, options.spool_folder) {
    while (replies_.size() < servers.size()) replies_.emplace_back(8 * kMiB, options.spool_folder);
  }

  void fetch_all(std::span<const std::string> keys) {
    plan_afresh(keys);
    std::optional<Progress> progress;
    if (keys_.size() > plans_.back().scheme->lookups_per_stream()) {
      progress.emplace("fetching", keys_.size());
    }
    while (asked_ < keys_.size()) {
      const size_t before = asked_;
      if (!fetch_window(plans_.back())) plan_afresh(keys);
      if (progress) progress->advance(asked_ - before);
    }
  }

  void answer_all(const AnswerSink& sink) {
    const std::vector<Fetched> fetched = decode();
    check_slots(fetched);
    for (size_t i = 0; i < keys_.size(); ++i) fetched[i].plan->layout->check_key(keys_[i]);
    for (size_t i = 0; i < keys_.size(); ++i) {
      const Plan& plan = *fetched[i].plan;
      const ByteSource contents = slot_contents(fetched[i].slots, plan.manifest.slot_size());
      sink(plan.manifest, keys_[i], plan.layout->resolve(keys_[i], contents));
    }
  }

  LookupStats stats() const {
    LookupStats stats{plans_.back().scheme_name};
    for (size_t party = 0; party < parties_.size(); ++party) {
      stats.traffic += traffic_[party];
      const std::optional<Error>& fault = parties_.fault(party);
      if (liars_.contains(party) || (fault && fault->kind() == ErrorKind::kVerification)) {
        stats.liars.push_back(parties_[party].name());
      }
      if (fault) stats.left_out.push_back({parties_[party].name(), fault->what()});
    }
    return stats;
  }

 private:
  void plan_afresh(std::span<const std::string> keys) {
    Agreed agreed = agreement_.reach();
    if (options_.check_manifest) options_.check_manifest(agreed.manifest);
    if (asked_ == 0) {
      keys_.clear();
      if (options_.leading_keys) keys_ = options_.leading_keys(agreed.manifest);
      keys_.insert(keys_.end(), keys.begin(), keys.end());
    }
    plans_.push_back(
        make_plan(std::move(agreed), parties_, trust_, options_, keys_.size() - asked_));
  }

  // False if the description was stale and may be asked for again.
  bool fetch_window(const Plan& plan) {
    const size_t count = std::min(keys_.size() - asked_, plan.scheme->lookups_per_stream());
    Window window{&plan};
    for (const std::string& key : std::span(keys_).subspan(asked_, count)) {
      window.first_slots.push_back(plan.layout->locate(key));
    }
    const std::unique_ptr<Inquiry> inquiry = plan.scheme->inquire(window.first_slots);
    const size_t needed = plan.scheme->needed();
    const auto enough = [&](const Parties::Indices& done) { return done.size() >= needed; };
    std::vector<std::unique_ptr<Stream>> streams(parties_.size());
    if (inquiry->needs_greetings()) {
      parties_.ask(
          [&](size_t party) {
            on_stream(plan, party, streams[party],
                      [&](Channel& channel) { inquiry->greet(party, channel); });
          },
          enough);
    }
    const uint64_t heard = stats().traffic.down;
    window.replies.resize(parties_.size());
    if (parties_.present().size() >= needed) {
      parties_.ask(
          [&](size_t party) {
            window.replies[party] = ask(plan, *inquiry, party, std::move(streams[party]));
          },
          enough);
    }
    bool stale = false;
    for (size_t party = 0; party < parties_.size(); ++party) {
      const std::optional<Error>& fault = parties_.fault(party);
      stale = stale || (fault && fault->kind() == ErrorKind::kStale);
    }
    if (parties_.present().size() < needed && stale && stats().traffic.down == heard &&
        agreement_.may_ask_again()) {
      return false;
    }
    parties_.require(needed);
    window.decoder = inquiry->decoder();
    windows_.push_back(std::move(window));
    asked_ += count;
    return true;
  }

  ByteSource ask(const Plan& plan, Inquiry& inquiry, size_t party, std::unique_ptr<Stream> stream) {
    Spool& replies = replies_[party];
    const uint64_t start = replies.size();
    on_stream(plan, party, stream, [&](Channel& channel) {
      inquiry.ask(party, channel, replies);
      channel.close();
    });
    return replies.source().slice(start, replies.size() - start);
  }

  // Opens it if need be, and counts its bytes whatever happens.
  void on_stream(const Plan& plan, size_t party, std::unique_ptr<Stream>& stream,
                 const std::function<void(Channel&)>& work) {
    if (!stream) {
      traffic_[party].up += wire_bytes(plan.opens[party]);
      stream = std::make_unique<Stream>(parties_[party].fetch(plan.opens[party]));
    }
    try {
      work(stream->channel);
    } catch (const Error&) {
      traffic_[party] += stream->channel.take_traffic();
      throw;
    }
    traffic_[party] += stream->channel.take_traffic();
  }

  std::vector<Fetched> decode() {
    std::vector<Fetched> fetched;
    fetched.reserve(keys_.size());
    for (const Window& window : windows_) {
      const Decoded decoded = window.decoder(window.replies, scratch_);
      liars_.insert(decoded.liars.begin(), decoded.liars.end());
      for (size_t i = 0; i < decoded.slots.size(); ++i) {
        fetched.push_back({window.plan, window.first_slots[i], decoded.slots[i]});
      }
    }
    return fetched;
  }

  void check_slots(const std::vector<Fetched>& fetched) const {
    uint64_t total = 0;
    for (const Fetched& one : fetched) total += one.slots.size;
    Progress progress("checking", total);
    for (const Fetched& one : fetched) {
      SlotVerifier verifier(one.first_slot, one.plan->manifest.slot_size());
      one.slots.for_each_piece([&](ByteView piece) {
        verifier.add(piece);
        progress.advance(piece.size());
      });
      if (!verifier.first_damaged()) continue;
      fail(ErrorKind::kVerification, "the reply failed its check: ",
           parties_.size() == 1 ? "the server's data is damaged or was tampered with"
                                : "more parties are wrong than the others can correct",
           "; do not retry, since asking again could show the server which key it was");
    }
  }

  const LookupOptions& options_;
  Trust trust_;
  Parties parties_;
  Agreement agreement_;
  std::vector<std::string> keys_;
  size_t asked_ = 0;
  std::deque<Plan> plans_;
  std::vector<Window> windows_;
  std::deque<Spool> replies_;
  std::vector<Traffic> traffic_;
  Spool scratch_;
  std::set<size_t> liars_;
};

}  // namespace

LookupStats look_up(const Connections& servers, const LookupOptions& options,
                    std::span<const std::string> keys, const AnswerSink& sink) {
  Lookup lookup(servers, options);
  lookup.fetch_all(keys);
  // Or the time until they close would show how long the answers are.
  for (const auto& server : servers) server->close();
  lookup.answer_all(sink);
  return lookup.stats();
}

}  // namespace blindfetch
