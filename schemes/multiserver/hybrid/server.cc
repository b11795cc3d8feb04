// The server half of `hybrid`. The outer scheme's replies stay here, as the inner one's databases.
#include <algorithm>

#include "schemes/api/scheme_server.h"
#include "schemes/multiserver/cip/params.h"
#include "schemes/multiserver/goldberg/params.h"
#include "schemes/multiserver/hybrid/params.h"

namespace blindfetch::hybrid {
namespace {

// The outer reply, a block at a time, without the padding of its rows.
class HeldReply final : public Blocks {
 public:
  explicit HeldReply(const rows::Shape& shape)
      : shape_(shape), columns_(round_up(shape.row_bytes(), 64)) {}

  bool is_held() const { return reply_ != nullptr; }

  // Returns the number of blocks.
  uint64_t hold(std::unique_ptr<Reply> reply) {
    const uint64_t each = shape_.rows_per_lookup() * columns_;
    if (reply->size() % each != 0) {
      fail(ErrorKind::kInput, "malformed query: a block takes ", shape_.rows_per_lookup(),
           " outer queries");
    }
    reply_ = std::move(reply);
    return reply_->size() / each;
  }

  size_t block_bytes() const override { return shape_.rows_per_lookup() * shape_.row_bytes(); }

  // No part spans two rows, and the padding is in a row's last.
  bool poll_block(ByteSpan to, const Waker& wake) override {
    while (done_ < shape_.rows_per_lookup() * columns_) {
      const std::optional<SharedBytes> part = reply_->poll_part(wake);
      if (!part) return false;
      const uint64_t column = done_ % columns_;
      std::copy_n(part->begin(), std::min<uint64_t>(part->size(), shape_.row_bytes() - column),
                  &to[(done_ / columns_ * shape_.row_bytes()) + column]);
      done_ += part->size();
    }
    done_ = 0;
    return true;
  }

 private:
  rows::Shape shape_;
  uint64_t columns_;
  std::unique_ptr<Reply> reply_;
  uint64_t done_ = 0;  // of the next block's rows, with their padding
};

class Queries final : public Session {
 public:
  Queries(const rows::Shape& shape, std::unique_ptr<Session> outer, const BlockServer& inner)
      : outer_(std::move(outer)), blocks_(shape), inner_(inner.open(blocks_)) {}

  size_t largest_message(v1::Kind kind) const override {
    if (kind == v1::KIND_SEEDS) return outer_->largest_message(kind);
    return kind == v1::KIND_BLOCKS ? outer_->largest_message(v1::KIND_QUERY)
                                   : inner_->largest_message(kind);
  }

  size_t largest_for_one_query(v1::Kind kind) const override {
    return kind == v1::KIND_BLOCKS ? outer_->largest_for_one_query(v1::KIND_QUERY)
                                   : largest_message(kind);
  }

  size_t window() const override { return inner_->window(); }

  uint64_t answer_bytes(v1::Kind kind, size_t message_bytes) const override {
    if (kind == v1::KIND_SEEDS) return outer_->answer_bytes(kind, message_bytes);
    return kind == v1::KIND_BLOCKS ? outer_->answer_bytes(v1::KIND_QUERY, message_bytes)
                                   : inner_->answer_bytes(kind, message_bytes);
  }

  std::unique_ptr<Reply> accept(v1::Kind kind, const Request& request) override {
    if (kind == v1::KIND_SEEDS) return outer_->accept(kind, request);
    if (kind == v1::KIND_BLOCKS) {
      if (blocks_.is_held())
        fail(ErrorKind::kInput, "malformed query: a stream picks its blocks once");
      unused_ = blocks_.hold(outer_->accept(v1::KIND_QUERY, request));
      return nullptr;
    }
    if (kind == v1::KIND_QUERY) {
      if (unused_ == 0)
        fail(ErrorKind::kInput,
             "malformed query: each takes a block, and this stream has none left");
      --unused_;
    }
    return inner_->accept(kind, request);
  }

 private:
  std::unique_ptr<Session> outer_;
  HeldReply blocks_;
  std::unique_ptr<Session> inner_;
  uint64_t unused_ = 0;
};

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, Params params)
      : manifest_(context.database->manifest()),
        params_(std::move(params)),
        inner_(server_scheme_named(params_.inner.scheme())
                   .prepare_for_blocks(context, block_manifest(manifest_, params_.shape),
                                       params_.inner.parameters())),
        outer_(server_scheme_named(params_.outer.scheme())
                   .prepare(context, params_.outer.parameters())) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(kName, [&] {
      return Params::parse(manifest_, parameters).serialize() == params_.serialize();
    });
    return std::make_unique<Queries>(params_.shape, outer_->open(params_.outer.parameters()),
                                     *inner_);
  }

  std::optional<PoolStatus> pool() const override { return outer_->pool(); }

 private:
  v1::Manifest manifest_;
  Params params_;
  std::unique_ptr<BlockServer> inner_;
  std::unique_ptr<SchemeServer> outer_;
};

// A look-up of several slots may straddle two rows, and no more. Every look-up has the cover of
// half a block, and by default what a client accepts, so rows grow until the last is not short.
// A delta is one block, or its blocks and the base's together would narrow a key down further.
rows::Shape block_rows(const v1::Manifest& manifest, std::optional<uint64_t> given_bytes) {
  if (manifest.has_delta()) return {manifest, manifest.slot_count()};
  const uint64_t block_bytes = given_bytes.value_or(2 * kLeastCoverBytes);
  const uint64_t cover = given_bytes ? divide_up(block_bytes, 2) : default_cover(manifest);
  const uint64_t more_slots = manifest.slots_per_lookup() - 1;
  const uint64_t filling = divide_up(block_bytes, manifest.slot_size());
  for (uint64_t slots = std::max(more_slots, divide_up(filling, more_slots > 0 ? 2 : 1));
       slots < manifest.slot_count(); ++slots) {
    const rows::Shape shape(manifest, slots);
    if (least_cover(manifest, shape) >= cover) return shape;
  }
  return {manifest, manifest.slot_count()};
}

// Over `goldberg`, the field is fixed and nothing is precomputed.
OptionList options_taken(const SchemeOptions& given) {
  OptionList all{&kOuterOption, &kInnerOption, &kBlockSizeOption};
  if (given.name(kOuterOption).value_or("cip") == "cip") {
    all.insert(all.end(), {&chunks::kChunksOption, &cip::kPoolOption});
  }
  return all;
}

std::string propose(const v1::Manifest& manifest, const SchemeOptions& options) {
  const rows::Shape shape = block_rows(manifest, options.number(kBlockSizeOption));
  if (const uint64_t bytes = shape.rows_per_lookup() * shape.row_bytes(); bytes > kMostBlockBytes) {
    fail(ErrorKind::kInput, "hybrid cannot serve this database: a block would take ",
         format_size(bytes), ", past the limit of ", format_size(kMostBlockBytes),
         manifest.has_delta() ? "; run `blindfetch-server compact`"
                              : "; lower --block-size, or use cip for look-ups this large");
  }
  SchemeOptions outer = options;
  outer.set({goldberg::kFieldOption, "gf256"});
  outer.set({rows::kSlotsPerRowOption, shape.slots_per_row()});
  const Params params{
      server_scheme_named(options.name(kOuterOption).value_or(std::string(kOuterSchemes[0])))
          .offer(manifest, outer),
      server_scheme_named(options.name(kInnerOption).value_or(std::string(kInnerSchemes[0])))
          .offer(block_manifest(manifest, shape), {.security = options.security, .dynamic = true}),
      shape};
  try {
    return Params::parse(manifest, params.serialize()).serialize();
  } catch (const Error&) {
    fail(ErrorKind::kInput, "hybrid cannot pick among ", shape.rows(),
         " rows in one message; raise --block-size");
  }
}

}  // namespace

ServerScheme server_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .propose = propose,
          .prepare = [](const ServerContext& context,
                        std::string_view parameters) -> std::unique_ptr<SchemeServer> {
            return std::make_unique<Server>(
                context, Params::parse(context.database->manifest(), parameters));
          },
          .several_parties = true,
          .numbered_parties = true,
          .options = options_taken};
}

}  // namespace blindfetch::hybrid
