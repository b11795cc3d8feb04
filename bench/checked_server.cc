#include "bench/checked_server.h"

#include "base/stopwatch.h"
#include "base/text.h"
#include "bench/generated.h"
#include "layouts/hashes/reader.h"
#include "layouts/registry.h"
#include "layouts/slot_verifier.h"

namespace blindfetch::bench {
namespace {

std::string key_of(const v1::Manifest& manifest, uint64_t index) {
  if (manifest.has_hashes()) return to_hex(generated(index, hashes::kSha1.bytes));
  return manifest.has_ct_log() ? to_hex(merkle::leaf_hash(generated_leaf(index)))
                               : std::to_string(index);
}

bool is_right(const v1::Manifest& manifest, const Layout& layout, uint64_t index, Bytes slots) {
  const std::string key = key_of(manifest, index);
  SlotVerifier verifier(manifest, layout.locate(key));
  verifier.add(slots);
  if (verifier.first_damaged()) return false;
  const Answer answer =
      layout.resolve(key, slot_contents(ByteSource::holding(std::move(slots)), manifest));
  if (manifest.has_ct_log()) return answer.proof && answer.proof->index == index;
  if (manifest.has_hashes())
    return answer.found && answer.records[0][1] == concat(generated_count(index));
  return answer.bytes.all() == generated(index, manifest.array().record_size());
}

}  // namespace

CheckedServer::CheckedServer(const SchemeBench& options, const HostLimits& limits)
    : batcher({choose_device(options.device).first, nullptr}, {}, limits),
      deployment(batcher, options.scheme, options.scheme_options),
      batch_(options.batch),
      threads_(std::max<size_t>(1, options.device.threads)) {}

double CheckedServer::prepare(const std::shared_ptr<const Database>& database) {
  layout_ = open_layout(database->manifest());
  layout_->set_catalog(database->catalog().all());
  const Stopwatch watch;
  deployment.publish(database);
  return watch.seconds();
}

Round CheckedServer::round(bool ends_with_last) {
  const v1::Database description = deployment.registry(0).describe().databases(0);
  const v1::Manifest& manifest = description.manifest();
  std::vector<uint64_t> wanted(batch_);
  for (uint64_t& index : wanted) index = random_() % manifest.record_count();
  if (ends_with_last) wanted.back() = manifest.record_count() - 1;
  std::vector<uint64_t> first_slots;
  first_slots.reserve(wanted.size());
  for (const uint64_t index : wanted)
    first_slots.push_back(layout_->locate(key_of(manifest, index)));
  deployment.wait_for_pools();
  Round round = run_round(deployment, batcher, description, first_slots, threads_);
  deployment.wait_for_pools();
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!is_right(manifest, *layout_, wanted[i], std::move(round.slots[i]))) {
      fail(ErrorKind::kVerification, "record ", wanted[i], " came back wrong");
    }
  }
  return round;
}

}  // namespace blindfetch::bench
