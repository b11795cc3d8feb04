#include "layouts/layout.h"

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {

void Layout::set_key_options(const KeyOptions& options) {
  if (!options.are_prefixes) return;
  fail(ErrorKind::kInput, "--prefix needs a database that was built with --sorted");
}

Answer Layout::resolve_over(std::string_view /*key*/, const ByteSource& /*contents*/,
                            const Layout& /*base*/, const ByteSource& /*base_contents*/) const {
  throw std::logic_error("this layout has no deltas");
}

Digest Layout::oprf_input(std::string_view /*key*/, size_t /*part*/) const {
  throw std::logic_error("this layout hides no records");
}

void append_varint(Bytes& to, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) to.push_back(static_cast<uint8_t>(value | 0x80U));
  to.push_back(static_cast<uint8_t>(value));
}

void pad_slot(const SlotSink& sink, uint64_t zeros) {
  static constexpr std::array<uint8_t, 16 * kKiB> kZeros{};
  for (; zeros > kZeros.size(); zeros -= kZeros.size()) sink(kZeros, false);
  sink(ByteView(kZeros).first(zeros), true);
}

void refuse_unknown(std::string_view field, std::string_view value) {
  fail(ErrorKind::kInput, "the database has the unknown ", field, " ", quote(value),
       "; upgrade blindfetch");
}

void refuse_inconsistent(std::string_view fault) {
  fail(ErrorKind::kVerification, "the database's manifest is invalid: ", fault);
}

}  // namespace blindfetch
