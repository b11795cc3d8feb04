#include "client/core/serials.h"

#include <algorithm>

#include "base/text.h"
#include "layouts/signing/head.h"

namespace blindfetch {
namespace {

// Of one database, within the lag. Past this, the latest takes the place of the one before it.
constexpr size_t kMostSightings = 32;

// The first time that a serial was seen. One with a `name` of zeros has instead, as its `version`,
// the name of the database that was taken when none was given. They are kept end to end, oldest
// first, before their hash.
struct Sighting {
  ed25519::PublicKey key;
  Digest name;
  Digest version;
  uint64_t serial;
  uint64_t time;  // in milliseconds since 1970
};

using Sightings = std::vector<Sighting>;

Sightings decode_sightings(ByteView kept) {
  const ByteView all = kept.first(kept.size() / sizeof(Sighting) * sizeof(Sighting));
  if (!std::ranges::equal(sha256({all}), kept.subspan(all.size()))) return {};
  Sightings sightings(all.size() / sizeof(Sighting));
  std::ranges::copy(all, writable_bytes_of(sightings).begin());
  return sightings;
}

Bytes encode_sightings(const Sightings& sightings) {
  Bytes kept;
  append(kept, bytes_of(sightings));
  append(kept, sha256({bytes_of(sightings)}));
  return kept;
}

// `earlier` are of the same database, with rising serials. A time in the future counts as long
// past, so that setting the clock back allows nothing.
void admit(const Sighting& now, uint64_t lag, Sightings& earlier) {
  const auto binding = std::ranges::find_if(
      earlier.rbegin(), earlier.rend(),
      [&](const Sighting& one) { return one.time > now.time + lag || one.time + lag <= now.time; });
  if (binding != earlier.rend()) {
    earlier.erase(earlier.begin(), binding.base() - 1);
    // A renewal has a higher serial, and makes its own version no older.
    if (now.serial < earlier[0].serial &&
        std::ranges::count(earlier, now.version, &Sighting::version) == 0) {
      signing::refuse(concat("it has the serial ", now.serial, ", and the later ",
                             earlier[0].serial, " was seen here at ",
                             format_time(earlier[0].time / 1000)));
    }
  }
  if (!earlier.empty() && now.serial <= earlier.back().serial) return;
  if (earlier.size() >= kMostSightings) earlier.pop_back();
  earlier.push_back(now);
}

void admit_unnamed(const Sighting& now, const std::string& name,
                   const std::function<bool(const Sighting&)>& is_trusted, Sightings& all) {
  bool is_noted = false;
  for (const Sighting& one : all) {
    if (one.name != Digest() || !is_trusted(one)) continue;
    is_noted = is_noted || one.key == now.key;
    if (one.version == now.name) continue;
    signing::refuse(concat("it is ", quote(name),
                           ", where the server had another of this publisher's before; if that is "
                           "meant, name it with --db"));
  }
  if (!is_noted) all.push_back({now.key, {}, now.name, 0, now.time});
}

}  // namespace

v1::SignedHead latest_head(const AgreedVersion& agreed, const Parties& parties) {
  v1::SignedHead latest;
  for (const size_t party : parties.present()) {
    const v1::SignedHead& its = agreed.back().databases[party].head();
    if (its.head().serial() >= latest.head().serial()) latest = its;
  }
  return latest;
}

// What a key that is no longer trusted has signed counts for nothing, so whoever stole that cannot
// lock clients out with a serial far ahead.
void require_no_rollback(const v1::SignedHead& signed_head, const Parties& parties,
                         const LookupOptions& options) {
  const PublisherTrust& trust = options.publisher;
  if (trust.keys.empty() || !trust.serials) return;
  const v1::Head& head = signed_head.head();
  Sighting now{load_le<ed25519::PublicKey>(bytes_of(signed_head.public_key()).data()),
               sha256({bytes_of(head.name())}),
               sha256({bytes_of(head.base_hash()), bytes_of(head.delta_hash())}), head.serial(), 0};
  const auto is_trusted = [&](const Sighting& one) {
    return std::ranges::count(trust.keys, one.key) > 0;
  };
  const auto change = [&](ByteView kept) {
    now.time = unix_milliseconds(trust.now());
    Sightings own;
    Sightings others;
    for (const Sighting& one : decode_sightings(kept)) {
      (is_trusted(one) && one.name == now.name ? own : others).push_back(one);
    }
    if (options.database.empty()) {
      admit_unnamed(now, head.name(), is_trusted, others);
    }
    std::ranges::sort(own, {}, &Sighting::serial);
    admit(now, static_cast<uint64_t>(trust.most_lag.count()), own);
    others.insert(others.end(), own.begin(), own.end());
    return encode_sightings(others);
  };
  for (size_t party = 0; party < parties.size(); ++party) {
    trust.serials->update(sha256({bytes_of(parties.name(party))}), change);
  }
}

}  // namespace blindfetch
