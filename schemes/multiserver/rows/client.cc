#include "schemes/multiserver/rows/client.h"

#include <algorithm>

namespace blindfetch::rows {
namespace {

// Returns how many queries the message with this number holds, if the stream has `queries` in all.
size_t queries_in_message(const Sizes& sizes, size_t queries, uint32_t number) {
  const size_t each = queries_per_message(sizes.query_bytes);
  return std::min(each, queries - (number * each));
}

class SharedBatch final : public QueryBatch {
 public:
  SharedBatch(const Sizes& sizes, size_t queries, std::unique_ptr<Sharing> sharing, Decoder decoder)
      : sizes_(sizes),
        queries_(queries),
        sharing_(std::move(sharing)),
        decoder_(std::move(decoder)) {}

  void write(size_t party, MessageId id, Bytes& message) override {
    if (id.kind != v1::KIND_QUERY) {
      sharing_->write_handshake(party, message);
      return;
    }
    append(message, sharing_->of_party(party, id.query * queries_per_message(sizes_.query_bytes),
                                       queries_in_message(sizes_, queries_, id.query)));
  }

  void read(size_t party, MessageId id, ByteView part, ByteStore& replies) override {
    if (id.kind == v1::KIND_REPLY) {
      replies.append(part);
    } else {
      sharing_->read_handshake(party, part);
    }
  }

  Decoder decoder() const override { return decoder_; }

 private:
  const Sizes& sizes_;
  size_t queries_;
  std::unique_ptr<Sharing> sharing_;
  Decoder decoder_;
};

class Client final : public SchemeClient {
 public:
  explicit Client(std::shared_ptr<const Scheme> scheme)
      : scheme_(std::move(scheme)), sizes_(scheme_->sizes()) {}

  std::optional<uint32_t> security() const override { return sizes_.security; }
  size_t parties() const override { return sizes_.parties; }
  size_t needed() const override { return sizes_.needed; }

  size_t lookups_per_stream() const override {
    return std::clamp<uint64_t>(sizes_.most_queries / sizes_.shape.rows_per_lookup(), 1,
                                kUsualLookupsPerStream);
  }

  Schedule schedule(size_t lookups) const override {
    const size_t queries = queries_for(lookups);
    const auto query = [this, queries](uint32_t number) {
      const size_t count = queries_in_message(sizes_, queries, number);
      return Schedule::query_and_reply(number, count * sizes_.query_bytes,
                                       count * sizes_.reply_bytes);
    };
    return {.handshake = scheme_->handshake(queries),
            .queries =
                static_cast<uint32_t>(divide_up(queries, queries_per_message(sizes_.query_bytes))),
            .query = query,
            .window = window(sizes_.query_bytes)};
  }

  Estimate estimate(size_t lookups) const override {
    return scheme_->estimate(queries_for(lookups));
  }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    Wanted wanted = wanted_rows(sizes_.shape, first_slots);
    const size_t queries = queries_for(first_slots.size());
    wanted.rows.resize(queries * sizes_.ramp);
    return std::make_unique<SharedBatch>(sizes_, queries, scheme_->share(std::move(wanted.rows)),
                                         decoder_for(std::move(wanted.row_starts)));
  }

 private:
  size_t queries_for(size_t lookups) const {
    return divide_up(lookups * sizes_.shape.rows_per_lookup(), sizes_.ramp);
  }

  Decoder decoder_for(Secret<uint64_t> starts) const {
    return [scheme = scheme_, starts = std::move(starts)](
               std::span<const std::optional<ByteSource>> replies, ByteStore& rows) {
      const Shape& shape = scheme->sizes().shape;
      uint64_t at = rows.size();
      Decoded decoded;
      decoded.liars = scheme->combine(replies, starts.size() * shape.rows_per_lookup(),
                                      shape.row_bytes(), rows);
      const uint64_t size = shape.rows_per_lookup() * shape.row_bytes();
      for (const uint64_t start : starts) {
        decoded.runs.push_back({start, rows.source().slice(at, size)});
        at += size;
      }
      return decoded;
    };
  }

  std::shared_ptr<const Scheme> scheme_;
  const Sizes& sizes_;
};

}  // namespace

Estimate Scheme::estimate(size_t queries) const {
  const uint64_t up = queries * sizes_.query_bytes;
  const uint64_t down = queries * sizes_.reply_bytes;
  return {.ask = Work(Unit::kPack, 2 * sizes_.parties * up),
          .answer = scan() * shared_scans(queries) + Work(Unit::kCopy, up + down),
          .decode = Work(Unit::kPack, sizes_.parties * down),
          .bytes_up = sizes_.parties * up,
          .bytes_down = sizes_.parties * down,
          .resident_bytes = resident_bytes(),
          .working_bytes = sizes_.query_bytes + sizes_.reply_bytes};
}

void xor_replies(std::span<const std::optional<ByteSource>> replies, uint64_t count, uint64_t width,
                 ByteStore& rows) {
  for (uint64_t row = 0; row < count; ++row) {
    for (uint64_t column = 0; column < width; column += kMiB) {
      Bytes sum(std::min(kMiB, width - column));
      for (const std::optional<ByteSource>& reply : replies) {
        if (!reply) throw std::logic_error("an XOR needs every party's reply");
        xor_into(sum, reply->slice((row * round_up(width, 64)) + column, sum.size()).all());
      }
      rows.append(sum);
    }
  }
}

Wanted wanted_rows(const Shape& shape, std::span<const uint64_t> first_slots) {
  Wanted wanted;
  for (const uint64_t slot : first_slots) {
    const uint64_t first = shape.first_row(slot);
    wanted.row_starts.push_back(first * shape.slots_per_row());
    wanted.starts.push_back(slot - wanted.row_starts.back());
    for (uint64_t i = 0; i < shape.rows_per_lookup(); ++i) {
      wanted.rows.push_back(static_cast<uint32_t>(first + i));
    }
  }
  return wanted;
}

std::unique_ptr<SchemeClient> make_client(std::shared_ptr<const Scheme> scheme) {
  return std::make_unique<Client>(std::move(scheme));
}

}  // namespace blindfetch::rows
