// The parsers of a tiled log: its checkpoint, its key and its tiles.
#include "base/text.h"
#include "ingest/readers/tiles_import.h"
#include "layouts/ct_log/checkpoint.h"
#include "proto/base64.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

// A real checkpoint and its log's key, from the tests of github.com/transparency-dev/formats.
const std::string kSignedCheckpoint =
    "rome.ct.filippo.io/2024h1\n115474666\n2q1K6aiIJR+F7TyhiWOghoWOjY0/3dVBLsBbAvB4xCw=\n\n"
    "\u2014 rome.ct.filippo.io/2024h1 ePSrrgAAAY5+gVlSBAMARzBFAiEAv8bOMzo3Ed/GbU9fzzJvaStX6i8xTsmEF"
    "+NqvpGhIO0CIEn1X+zzVEerdix64GEn97XCXObA2G5JQ8UDDqCKdG5m\n";
const std::string kSigningLogKey =
    "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEAXM8Ld9qn64g1zVFDh5FtgxS3zj5sqQDwYMs3wrBV3MCBiFhK/iRLxdKF4"
    "YsAcJaEglMlu4Lewvzxs0xO2uwEw==";

FuzzTarget checkpoint_target() {
  const auto honest = ct_log::Checkpoint::parse(kSignedCheckpoint, "seed");
  const ct_log::LogKey key(kSigningLogKey);
  honest.verify(key);
  return {{kSignedCheckpoint, kSignedCheckpoint + "\u2014 witness AAAAAAAA\r\n",
           honest.text + "extension\n\n\u2014 a AAAAAAAA\n"},
          [honest, key](std::string_view input) {
            const bool is_recognized = ct_log::starts_as_checkpoint(input);
            const auto checkpoint = ct_log::Checkpoint::parse(input, "input");
            require(is_recognized, "a checkpoint starts as one");
            checkpoint.verify(key);
            require(checkpoint.text == honest.text, "only the signed text verifies");
          }};
}

FuzzTarget log_key_target() {
  const auto checkpoint = ct_log::Checkpoint::parse(kSignedCheckpoint, "seed");
  const std::string der(text_of(from_base64(kSigningLogKey).value_or(Bytes())));
  const auto verifier_key = [&](const std::string& typed) {
    return concat(checkpoint.origin, "+78f4abae+", to_base64(bytes_of(typed)));
  };
  return {{kSigningLogKey, der, verifier_key('\5' + der), verifier_key('\1' + der.substr(0, 32)),
           concat("-----BEGIN PUBLIC KEY-----\n", kSigningLogKey, "\n-----END PUBLIC KEY-----\n")},
          [checkpoint](std::string_view input) { checkpoint.verify(ct_log::LogKey(input)); }};
}

// The input stands in turn for a hash tile and a data tile, of a log with two leaves.
FuzzTarget tile_target() {
  const Bytes entries =
      from_hex(concat("0000000000000001", "0000", "000001aa", "0000", "0020", std::string(64, 'f'),
                      "0000000000000002", "0001", std::string(64, 'e'), "000001bb",
                      "00080000050000000001", "000001cc", "0000"))
          .value_or(Bytes());
  const std::vector<Digest> hashes = data_tile_hashes(entries);
  const Digest root = merkle::Tree(hashes).root();
  const auto folder = std::make_shared<const Folder>();
  for (const char* log : {"0", "data"}) {
    folder->write(concat(log, "/checkpoint"),
                  concat("log\n2\n", to_base64(root), "\n\n\u2014 log AAAAAAAA\n"));
  }
  return {{std::string(text_of(entries)), std::string(text_of(bytes_of(hashes)))},
          [folder, root](std::string_view input) {
            for (const char* log : {"0", "data"}) {
              folder->write(concat(log, "/tile/", log, "/000.p/2"), input);
              ct_log::Builder builder(folder->path());
              std::ostringstream notices;
              if (succeeds([&] { import_tiles(*folder / log, {}, builder, notices); })) {
                require(builder.root() == root, "only the checkpoint's leaves are taken");
              }
            }
          }};
}

}  // namespace

FuzzTargets log_targets() {
  return {{"checkpoint", checkpoint_target}, {"log_key", log_key_target}, {"tiles", tile_target}};
}

}  // namespace blindfetch::testing
