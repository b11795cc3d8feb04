#include "layouts/table/builder.h"

#include <utility>

#include "layouts/table/batch_shape.h"
#include "layouts/table/frames.h"
#include "layouts/table/slot_writer.h"

namespace blindfetch::table {
namespace {

// Up to this size, a look-up's own length is little of its price.
constexpr uint64_t kShortLookupBytes = 8 * kKiB;

uint32_t least_revision(const v1::Manifest& manifest) {
  if (manifest.has_delta()) return kRevision;
  const v1::TableLayout& schema = manifest.table();
  const bool is_plain = schema.compression().empty() && !schema.has_stored_keys() &&
                        schema.key_parts().empty() && lookups_per_key(manifest) == 1 &&
                        Column(schema, schema.key_column()).is_there();
  return is_plain ? 1 : 2;
}

}  // namespace

void require_slot_size(const BuildOptions& options) {
  const uint64_t least = 8 + options.check_bytes;
  if (const uint64_t size = options.slot_size;
      size != 0 && (size < least || size > kMaxHeldBytes)) {
    fail(ErrorKind::kInput, "--slot-size for a table must be from ", least, " to ",
         format_size(kMaxHeldBytes));
  }
}

PricedShape shape_for(const Grouped& grouped, const BuildOptions& options) {
  if (options.batch_keys == 0) return choose_shape(grouped, options);
  const SlotShape chosen = choose_batch_shape(
      grouped.groups, {options.batch_keys, options.slot_size, kMaxHeldBytes,
                       kSlotHeaderBytes + options.check_bytes, options.check_bytes});
  // No group leaves its home, so placing them would change none of the dimensions.
  return {{chosen.slot_size, chosen.home_slots, options.check_bytes}};
}

void require_held(const Shape& shape) {
  if (product_within(shape.slots_per_lookup(), shape.slot_size(), kMaxHeldBytes)) return;
  fail(ErrorKind::kInput, "a look-up would pass a table's limit of ", format_size(kMaxHeldBytes));
}

Builder::Builder(BuildOptions options, const v1::TableLayout& schema)
    : Collector(std::move(options), schema, Order::kByHash) {
  require_slot_size(this->options());
}

Built Builder::finish(const SlotSink& sink, const KeptSink& kept) {
  const Grouped plain = group(kept);
  PricedShape chosen = shape_for(plain, options());
  const bool is_long = options().price && options().batch_keys == 0 &&
                       chosen.shape.lookup_bytes() > kShortLookupBytes;
  std::optional<Grouped> frames;
  if (is_long && !schema().no_compress()) {
    Grouped compressed = compress(plain, options().scratch_folder);
    // Clients of revision 1 could not read it, so it must gain much.
    const PricedShape other = choose_shape(compressed, options(), options().may_have_catalog);
    if (other.price.score < 0.8 * chosen.price.score) {
      chosen = other;
      frames = std::move(compressed);
    }
  }
  const Grouped& written = frames ? *frames : plain;
  const Shape& shape = chosen.shape;
  require_held(shape);
  if (is_long) costly_keys_ = find_costly_keys(plain, written, chosen, options(), stored());

  Built built{describe(written), write_slots(written, frames ? 1 : stored().width(), shape, sink)};
  v1::Manifest& manifest = built.manifest;
  manifest.set_layout(std::string(kName));
  manifest.set_key_hash(std::string(kKeyHash));
  manifest.set_slots_per_lookup(shape.slots_per_lookup());
  manifest.mutable_table()->set_home_slots(shape.home_slots());
  if (frames) manifest.mutable_table()->set_compression(std::string(kZstd));
  manifest.set_layout_revision(least_revision(manifest));
  return built;
}

}  // namespace blindfetch::table
