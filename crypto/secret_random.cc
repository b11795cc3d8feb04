#include "crypto/secret_random.h"

#include <openssl/crypto.h>
#include <sys/random.h>

#include <array>
#include <cerrno>
#include <cmath>

#include "base/bytes.h"
#include "base/error.h"
#include "kernels/modular.h"

namespace blindfetch {
namespace {

Secret<uint64_t> random_words(size_t count) {
  Secret<uint64_t> words(count);
  fill_with_secrets(writable_bytes_of(words));
  return words;
}

// Entry k is 2^63 times the chance that an error's magnitude exceeds k. Later ones round to zero.
constexpr size_t kTails = 30;

std::array<uint64_t, kTails> tail_table() {
  std::array<long double, kTails> tails{};
  long double beyond = 0;
  for (size_t k = 2 * kTails; k > 0; --k) {
    const long double deviations = static_cast<long double>(k) / kErrorDeviation;
    beyond += 2 * std::exp(-deviations * deviations / 2);
    if (k <= kTails) tails[k - 1] = beyond;
  }
  std::array<uint64_t, kTails> table{};
  for (size_t k = 0; k < kTails; ++k) {
    table[k] = static_cast<uint64_t>(std::round(std::ldexp(tails[k] / (1 + beyond), 63)));
  }
  return table;
}

}  // namespace

void fill_with_secrets(ByteSpan bytes) {
  while (!bytes.empty()) {
    const ssize_t got = getrandom(bytes.data(), bytes.size(), 0);
    if (got >= 0) {
      bytes = bytes.subspan(static_cast<size_t>(got));
    } else if (const int code = errno; code != EINTR) {
      fail(ErrorKind::kUnavailable, "the system gives no randomness: ", system_message(code));
    }
  }
}

Digest fresh_public_seed() { return sha256({bytes_of(random_words(4))}); }

Secret<int8_t> sample_ternary(size_t count) {
  const Secret<uint64_t> words = random_words(count);
  Secret<int8_t> values(count);
  for (size_t i = 0; i < count; ++i) {
    values[i] = static_cast<int8_t>(multiply_high(words[i], 3) - 1);
  }
  return values;
}

Secret<int8_t> sample_errors(size_t count) {
  static const std::array<uint64_t, kTails> kTable = tail_table();
  const Secret<uint64_t> words = random_words(count);
  Secret<int8_t> values(count);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t draw = words[i] >> 1U;
    uint64_t magnitude = 0;
    for (const uint64_t tail : kTable) magnitude += (draw - tail) >> 63U;
    const uint64_t negative = 0 - (words[i] & 1U);
    values[i] = static_cast<int8_t>((magnitude ^ negative) - negative);
  }
  return values;
}

}  // namespace blindfetch
