#include "ingest/safeguards.h"

#include "base/text.h"
#include "layouts/registry.h"

namespace blindfetch {
namespace {

std::string lost_protection(const v1::Manifest& earlier, const v1::Manifest& built) {
  if (earlier.has_signing() && !built.has_signing()) return "without --sign it would be unsigned";
  if (earlier.has_signing() && earlier.signing().public_key() != built.signing().public_key()) {
    return "it would be signed with another key";
  }
  if (!earlier.has_hiding() || earlier.hiding().public_key() == built.hiding().public_key()) {
    return "";
  }
  return built.has_hiding() ? "its records would be hidden with another secret"
                            : "without --hide-records anyone could copy its records";
}

std::string difference(const v1::Manifest& earlier, const v1::Manifest& built) {
  if (std::string lost = lost_protection(earlier, built); !lost.empty()) return lost;
  if (built.record_count() < earlier.record_count() - (earlier.record_count() / 2)) {
    return describe_change("records", earlier.record_count(), built.record_count());
  }
  if (earlier.record_count() == 0) return "";  // there is nothing to lose
  if (built.layout() != earlier.layout())
    return describe_change("layout", earlier.layout(), built.layout());
  if (const LayoutKind* kind = find_layout_kind(built);
      kind != nullptr && kind->suspect_change != nullptr) {
    if (std::string found = kind->suspect_change(earlier, built); !found.empty()) return found;
  }
  if (built.key_format() != earlier.key_format()) {
    return describe_change("key format", earlier.key_format(), built.key_format());
  }
  return "";
}

}  // namespace

void require_records(const v1::Manifest& built, const std::string& input_name,
                     const BuildOptions& options) {
  if (built.record_count() > 0 || options.allow_empty) return;
  fail(ErrorKind::kInput, input_name, " has no records; if that is meant, give --allow-empty");
}

void require_like(const v1::Manifest& earlier, const v1::Manifest& built, const std::string& name,
                  const BuildOptions& options) {
  const std::string found = options.force ? "" : difference(earlier, built);
  if (found.empty()) return;
  fail(ErrorKind::kInput, name, " is left as it was, since ", found,
       "; if that is meant, give --force");
}

}  // namespace blindfetch
