#include "schemes/batch/separate_buckets.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"

namespace blindfetch::batch {
namespace {

// Calls the two functions with each message from the client, and each from the server.
template <class OnSent, class OnReceived>
void for_each_message(Schedule& schedule, Schedule::RoundTrip& query, OnSent sent,
                      OnReceived received) {
  if (schedule.handshake) {
    sent(schedule.handshake->request);
    received(schedule.handshake->reply);
  }
  sent(query.request);
  received(query.reply);
  std::ranges::for_each(schedule.setup, sent);
}

class SeparateBatch final : public QueryBatch {
 public:
  SeparateBatch(const SchemeClient& bucket, std::span<const uint64_t> positions) {
    Schedule schedule = bucket.schedule(1);
    Schedule::RoundTrip query = schedule.query(0);
    for_each_message(
        schedule, query, [](const Schedule::Sent& /*message*/) {},
        [&](const Schedule::Received& message) {
          part_bytes_[message.id.kind] = message.part_bytes;
        });
    for (const uint64_t& position : positions)
      buckets_.push_back(bucket.make_batch({&position, 1}));
  }

  void write(size_t party, MessageId id, Bytes& message) override {
    for (const auto& bucket : buckets_) bucket->write(party, id, message);
  }

  // A part is the whole message of the next bucket.
  void read(size_t party, MessageId id, ByteView part, ByteStore& replies) override {
    QueryBatch& bucket = *buckets_[parts_read_[party]++ % buckets_.size()];
    while (!part.empty()) {
      const size_t size = std::min<uint64_t>(part.size(), part_bytes_.at(id.kind));
      bucket.read(party, id, part.first(size), replies);
      part = part.subspan(size);
    }
  }

  // Each bucket has kept equally many bytes of a party's reply.
  Decoder decoder() const override {
    std::vector<Decoder> decoders;
    decoders.reserve(buckets_.size());
    for (const auto& bucket : buckets_) decoders.push_back(bucket->decoder());
    return [decoders = std::move(decoders)](std::span<const std::optional<ByteSource>> replies,
                                            ByteStore& scratch) {
      Decoded all;
      std::set<size_t> liars;
      for (const Decoder& decoder : decoders) {
        std::vector<std::optional<ByteSource>> own(replies.begin(), replies.end());
        for (std::optional<ByteSource>& reply : own) {
          if (!reply) continue;
          const uint64_t each = reply->size / decoders.size();
          reply = reply->slice(all.runs.size() * each, each);
        }
        Decoded decoded = decoder(own, scratch);
        all.runs.push_back(std::move(decoded.runs[0]));
        liars.insert(decoded.liars.begin(), decoded.liars.end());
      }
      all.liars.assign(liars.begin(), liars.end());
      return all;
    };
  }

 private:
  std::vector<std::unique_ptr<QueryBatch>> buckets_;
  std::map<v1::Kind, uint64_t> part_bytes_;  // in which one bucket takes each message
  std::map<size_t, size_t> parts_read_;      // from each party
};

class SeparateClient final : public SchemeClient {
 public:
  SeparateClient(std::string_view scheme, std::unique_ptr<SchemeClient> bucket, size_t buckets)
      : bucket_(std::move(bucket)), buckets_(buckets), schedule_(bucket_->schedule(1)) {
    if (schedule_.queries != 1 || schedule_.preamble) {
      refuse_offer(scheme, "a bucket must take one query message, and send nothing unasked");
    }
    const auto repeat = [&](uint64_t& bytes) {
      if (!product_within(bytes, buckets, kMaxMessageBytes)) {
        refuse_offer(scheme, concat("a message of ", format_size(bytes), " for each of ", buckets,
                                    " buckets is past the client's limits"));
      }
      bytes *= buckets;
    };
    Schedule::RoundTrip query = schedule_.query(0);
    for_each_message(
        schedule_, query, [&](Schedule::Sent& message) { repeat(message.bytes); },
        [&](Schedule::Received& message) {
          message.part_bytes = message.bytes;
          repeat(message.bytes);
        });
    schedule_.query = [query](uint32_t /*number*/) { return query; };
  }

  std::optional<uint32_t> security() const override { return bucket_->security(); }
  size_t parties() const override { return bucket_->parties(); }
  size_t needed() const override { return bucket_->needed(); }
  size_t lookups_per_stream() const override { return buckets_; }
  Schedule schedule(size_t /*lookups*/) const override { return schedule_; }

  Estimate estimate(size_t /*lookups*/) const override {
    Estimate all = bucket_->estimate(1);
    for (Work* work : {&all.ask, &all.answer, &all.decode, &all.import}) *work = *work * buckets_;
    for (uint64_t* bytes :
         {&all.bytes_up, &all.bytes_down, &all.resident_bytes, &all.working_bytes}) {
      *bytes *= buckets_;
    }
    return all;
  }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<SeparateBatch>(*bucket_, first_slots);
  }

 private:
  std::unique_ptr<SchemeClient> bucket_;
  size_t buckets_;
  Schedule schedule_;
};

}  // namespace

std::unique_ptr<SchemeClient> ask_separately(std::string_view scheme,
                                             std::unique_ptr<SchemeClient> bucket, size_t buckets) {
  return std::make_unique<SeparateClient>(scheme, std::move(bucket), buckets);
}

}  // namespace blindfetch::batch
