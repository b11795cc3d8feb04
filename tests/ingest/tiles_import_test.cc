// Tiled logs: folders of tiles, checkpoints, and `blindfetch proof --checkpoint`. What is written
// here follows the specifications, and shares no code with what reads it.
#include <gtest/gtest.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/core/tree_head.h"
#include "layouts/ct_log/checkpoint.h"
#include "proto/base64.h"
#include "tests/cli/expect.h"
#include "tests/support/errors.h"
#include "tests/support/logs.h"

namespace blindfetch::testing::tiled {
namespace {

using enum ErrorKind;
using ::testing::HasSubstr;
using Files = std::map<std::string, std::string>;

const std::string kOrigin = "log.example/2027h1";

std::string big_endian(uint64_t value, size_t bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

std::string counted(const std::string& text, size_t length_bytes) {
  return big_endian(text.size(), length_bytes) + text;
}

std::string hash_of(const std::string& text) {
  return std::string(text_of(sha256({bytes_of(text)})));
}
std::string base64(const std::string& text) { return to_base64(bytes_of(text)); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string zipped(const std::string& text) {
  const Folder folder;
  gzFile file = gzopen((folder / "z").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return read_file(folder / "z");
}

std::string body_of(uint64_t size, const Digest& root) {
  return concat(kOrigin, '\n', size, '\n', to_base64(root), '\n');
}

class Signer {
 public:
  explicit Signer(const std::string& type = "EC") : type_(type) {
    EVP_PKEY* key = nullptr;
    if (type == "EC") key = EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256");
    if (type == "RSA") key = EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{2048});
    if (type == "ED25519") key = EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
    key_.reset(key, EVP_PKEY_free);
  }

  std::string der() const {
    std::string der(static_cast<size_t>(i2d_PUBKEY(key_.get(), nullptr)), 0);
    uint8_t* next = writable_bytes_of(der).data();
    i2d_PUBKEY(key_.get(), &next);
    return der;
  }

  std::string checkpoint(uint64_t size, const Digest& root, const std::string& more = "") const {
    const std::string text = body_of(size, root) + more;
    const std::string time = big_endian(1'800'000'000'000, 8);
    const std::string head = concat(big_endian(1, 2), time, big_endian(size, 8), text_of(root));
    const std::string signature =
        type_ == "ED25519"
            ? id('\1' + der().substr(12)) + sign(nullptr, text)
            : concat(id('\5' + hash_of(der())), time, '\4', type_ == "RSA" ? '\1' : '\3',
                     counted(sign(EVP_sha256(), head), 2));
    return concat(text, "\n\u2014 grease.invalid AAAAAAAA\n\u2014 ", kOrigin, " BBBBBBBB\n\u2014 ",
                  kOrigin, ' ', base64(signature), '\n');
  }

 private:
  static std::string id(const std::string& key) {
    return hash_of(kOrigin + '\n' + key).substr(0, 4);
  }

  std::string sign(const EVP_MD* hash, const std::string& message) const {
    std::string signature(512, 0);
    size_t length = signature.size();
    const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    EVP_DigestSignInit(context.get(), nullptr, hash, nullptr, key_.get());
    EVP_DigestSign(context.get(), writable_bytes_of(signature).data(), &length,
                   bytes_of(message).data(), message.size());
    return signature.substr(0, length);
  }

  std::string type_;
  std::shared_ptr<EVP_PKEY> key_;
};

// A log of 700 entries, of which every third is a precertificate.
class Tiles : public ::testing::Test {
 protected:
  Tiles() {
    for (uint64_t i = 0; i < 700; ++i) {
      const bool precert = i % 3 == 1;
      const std::string entry =
          concat(big_endian(1'700'000'000'000 + i, 8), big_endian(precert ? 1 : 0, 2),
                 precert ? hash_of("issuer") : "", counted(random_bytes(200 + i, i), 3),
                 counted('\0' + counted(big_endian(i, 5), 2), 2));
      leaves_.push_back(big_endian(0, 2) + entry);
      items_["0"].push_back(hash_of('\0' + leaves_.back()));
      items_["data"].push_back(concat(entry, precert ? counted("precertificate", 3) : "",
                                      counted(std::string(32 * (i % 4), 'f'), 2)));
    }
  }

  std::span<const std::string> first(size_t size) const { return std::span(leaves_).first(size); }
  std::string checkpoint(size_t size) const {
    return log_.checkpoint(size, plain_root(first(size)));
  }

  // The tiles of one kind for a tree of `tiled` leaves, and a checkpoint of `size`.
  Files mirror(const std::string& level, size_t tiled, size_t size) const {
    Files files{{"checkpoint", checkpoint(size)}, {"issuer/" + std::string(64, 'f'), "issuer"}};
    for (size_t start = 0; start < tiled; start += 256) {
      const size_t width = std::min<size_t>(256, tiled - start);
      files[concat("tile/", level, "/00", start / 256, width < 256 ? concat(".p/", width) : "")] =
          join(std::span(items_.at(level)).subspan(start, width), "");
    }
    return files;
  }

  std::string version_from_json(size_t size) const {
    nlohmann::json entries = nlohmann::json::array();
    for (const std::string& leaf : first(size)) entries.push_back({{"leaf_input", base64(leaf)}});
    return build("e.json", nlohmann::json{{"entries", entries}}.dump())->manifest().version();
  }

  std::string version_of(const Files& files) const {
    return build_files(files, {.log_key = key_})->manifest().version();
  }

  void expect_refused(const Files& files, ErrorKind kind, const std::string& cause) const {
    EXPECT_THAT([&] { version_of(files); }, fails(kind, cause));
  }

  Folder folder_;
  Signer log_;
  std::string key_ = folder_.write("key.der", log_.der());
  Leaves leaves_;
  std::map<std::string, std::vector<std::string>> items_;
};

TEST_F(Tiles, EitherKindGivesTheDatabaseOfGetEntries) {
  for (const size_t size : {0U, 1U, 255U, 256U, 257U, 600U}) {
    const std::string expected = version_from_json(size);
    for (const char* level : {"0", "data"}) {
      for (const size_t tiled : {size, size + 1, size_t{700}}) {
        EXPECT_EQ(version_of(mirror(level, tiled, size)), expected)
            << level << ' ' << tiled << ' ' << size;
      }
    }
  }
  EXPECT_EQ(version_of({{"checkpoint", checkpoint(0)}}), version_from_json(0));
}

TEST_F(Tiles, KindsMayBeMixedAndGzipped) {
  Files hashes = mirror("0", 600, 600);
  Files data = mirror("data", 600, 600);
  Files files = mirror("0", 0, 600);
  files["tile/data/000"] = zipped(data["tile/data/000"]);
  files["tile/0/001"] = zipped(hashes["tile/0/001"]);
  files["tile/0/002.p/87"] = "too narrow to be read";
  files["tile/data/002.p/88.gz"] = zipped(data["tile/data/002.p/88"]);
  EXPECT_EQ(version_of(files), version_from_json(600));
}

TEST_F(Tiles, AHashThatStartsAsGzipDoesIsAHash) {
  const Digest hash{0x1F, 0x8B, 8};
  const auto database = build_files(
      {{"checkpoint", log_.checkpoint(1, hash)}, {"tile/0/000.p/1", std::string(text_of(hash))}});
  EXPECT_EQ(database->manifest().ct_log().root_hash(), text_of(hash));
}

TEST_F(Tiles, TheThousandthTileIsInAFolder) {
  Files files{{"checkpoint", log_.checkpoint((1000 * 256) + 7, {})}};
  for (size_t i = 1000; i < 2000; ++i) files["tile/0/" + concat(i).substr(1)].resize(8192);
  expect_refused(files, kInput, "neither tile/0/x001/000.p/7 nor tile/data/x001/000.p/7");
}

TEST_F(Tiles, AMissingOrShortTileIsNamed) {
  expect_refused(mirror("0", 599, 600), kInput, "neither tile/0/002.p/88 nor tile/data/002.p/88");
  expect_refused(mirror("0", 0, 600), kInput, "neither tile/0/000 nor");
  Files files = mirror("0", 600, 600);
  files["tile/0/001"].resize(8160);
  expect_refused(files, kInput, "tile/0/001: it has 8160 bytes, not the 8192");
  files.erase("tile/0/001");
  expect_refused(files, kInput, "neither tile/0/001 nor tile/data/001");
  files.erase("checkpoint");
  expect_refused(files, kInput, "no file named checkpoint");

  files = mirror("data", 600, 600);
  const std::string whole = files["tile/data/001"];
  for (const auto& [contents, cause] :
       Files{{whole.substr(0, whole.size() - 1), "entry 255: the tile ends within it"},
             {items_["data"][256], "it has 1 entries, not 256"},
             {whole + '\0', "it goes on after 256 entries"},
             {zipped(whole).substr(0, 999), "its gzip data is truncated"},
             {"<html>Not Found</html>", "entry 0: its type"}}) {
    files["tile/data/001"] = contents;
    expect_refused(files, kInput, "tile/data/001: " + cause);
  }
}

TEST_F(Tiles, AWrongTileIsNamedWhereAnotherShowsIt) {
  Files files = mirror("0", 600, 600);
  files["tile/0/001"][99] ^= 1;
  expect_refused(files, kVerification, "do not have the checkpoint's root: a tile is damaged");
  Files with_data = mirror("data", 600, 600);
  with_data.insert(files.begin(), files.end());
  expect_refused(with_data, kVerification, "tile/0/001 does not match tile/data/001");
  files["tile/1/000.p/2"] =
      concat(text_of(plain_root(first(256))), text_of(plain_root(first(512).subspan(256))));
  expect_refused(files, kVerification, "tile/0/001 does not match tile/1/000.p/2");
}

TEST_F(Tiles, OtherFoldersStayFiles) {
  const Files others{{"checkpoint", "model_checkpoint_path: \"a\"\n"}, {"tile/0/0/0.png", "map"}};
  EXPECT_TRUE(build_files(others)->manifest().has_files());
  EXPECT_TRUE(build_files({{"checkpoint", checkpoint(9)}, {"a", "b"}})->manifest().has_files());
  EXPECT_TRUE(build_files(mirror("0", 9, 9), {.layout = "files"})->manifest().has_files());
  expect_refused(others, kInput, "takes no option but");
}

TEST_F(Tiles, OptionsThatWouldDoNothingAreRefused) {
  EXPECT_THAT([&] { build_files(mirror("0", 9, 9), {.key = "k"}); }, fails(kInput, "ct-log takes"));
  EXPECT_THAT([&] { build("checkpoint", checkpoint(9)); }, fails(kInput, "give the folder"));
  EXPECT_THAT([&] { build("e.json", R"({"entries": []})", {.log_key = key_}); },
              fails(kInput, "not a folder"));
  EXPECT_THAT([&] { build("e.json", R"({"entries": []})", {.more_inputs = {"/dev/null"}}); },
              fails(kInput, "join them"));
}

TEST_F(Tiles, TheProgramsBuildServeAndProve) {
  for (const auto& [name, contents] : mirror("data", 700, 600)) {
    folder_.write("log/" + name, contents);
  }
  const std::string database = folder_ / "log.bfdb";
  const std::string stranger = folder_.write("stranger", Signer().der());
  const Command build{"blindfetch-server", "build", folder_ / "log", "-o", database};
  expect_error(run(build + Command{"--log-key", stranger}), 4, "not signed by --log-key");
  EXPECT_FALSE(std::filesystem::exists(database));
  EXPECT_THAT(run(build).err, HasSubstr("its signature was not checked"));
  const Finished built = run(build + Command{"--log-key", key_});
  EXPECT_EQ(built.err, "");
  EXPECT_THAT(built.out, HasSubstr(to_hex(plain_root(first(600)))));

  const Served server({database});
  const Command prove{"proof", "299", "--json", "--checkpoint", folder_ / "head", "--log-key"};
  const auto against = [&](const std::string& note, const std::string& key) {
    folder_.write("head", note);
    return server.client(prove + Command{key});
  };
  for (const size_t size : {300U, 600U}) {
    const Finished proved = against("\uFEFF" + replaced(checkpoint(size), "\n", "\r\n"), key_);
    ASSERT_EQ(proved.code, 0) << proved.err;
    const auto answer = nlohmann::json::parse(proved.out);
    std::vector<std::string> path;
    for (const Digest& node : plain_proof(first(size), 299).path) path.push_back(to_hex(node));
    EXPECT_EQ(answer["path"], path);
    EXPECT_EQ(answer["verified"], true);
  }
  expect_error(against(checkpoint(600), stranger), 4, "no signature of that key");
  expect_error(against(log_.checkpoint(600, {}), key_), 4, "does not have the root");
  expect_error(against(checkpoint(700), key_), 3, "has 600 leaves");
  expect_error(against("<html>\n</html>\n", key_), 2, "is not a checkpoint: line 2");
  expect_error(against(R"({"tree_size": 1})", key_), 2, "give it as --sth");
  folder_.write("head", checkpoint(600));
  expect_error(server.client({"proof", "1", "--sth", folder_ / "head", "--log-key", key_}), 2,
               "give it as --checkpoint");
  expect_error(server.client({"proof", "1", "--checkpoint", folder_ / "head"}), 2, "one pair");
  expect_error(server.client(prove + Command{key_, "--sth", key_}), 2, "one pair");
}

// The checkpoint and keys of a real log, from the documentation of the crate static_ct_api in
// github.com/cloudflare/azul. It has two GREASE signatures, an RFC 6962 one and an Ed25519 one.
const std::string kRealCheckpoint =
    "static-ct-dev.cloudflareresearch.com/logs/dev2024h2b\n"
    "5\n"
    "YsndMEZccH1fI4kviHLu/Z1Ye3MgKkDwUHluUAOYuoY=\n"
    "\n"
    "\u2014 grease.invalid DLzQSDHFSzQAoz8nHm/h+UEP9JGkNhwVb9IP1sW3lvI+zQ==\n"
    "\u2014 static-ct-dev.cloudflareresearch.com/logs/dev2024h2b "
    "sFXEux8xfyu4r8oNjISiP7KHW+We4qeOjAtSpKFgGUiD9agTzD81XyNWGMw=\n"
    "\u2014 static-ct-dev.cloudflareresearch.com/logs/dev2024h2b "
    "30nmRgAAAZSU01GqBAMASDBGAiEAps+yrlD9GB9pxdNomlfgABvNTI+NGlMFEsiJTynTkqwCIQDcxRtu9jY1gjLV1S+W55"
    "rCrr2yvl1PqSPY2UWh3dZ+eQ==\n"
    "\u2014 static-ct-dev.cloudflareresearch.com/logs/dev2024h2b "
    "P6OcbFTzjZ8KFH9Oi3qOwgVdtJI5XiPcCbtLDeB/"
    "GrpzhtvSIZKAq8QgmAL5YwW6wFgpcp4PYuAhbQQ87R1S2nVAqAM=\n";
const std::string kRealKey =
    "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAES4yrL7jarwxEdSWrJp35uef789UYLma/F0x7bfBpW2KWnN5yuDE5XgeOAK"
    "eWM3RpycCZF2xRGAp2iHFCa4PtqA==";
const std::string kRealEd25519Key = "MCowBQYDK2VwAyEARN4KXLGKQrfUUGU1zwbFvEN1AckVY76d4CnuNRc20vI=";

void expect_no_head(const std::string& note, const std::string& key, ErrorKind kind,
                    const std::string& cause) {
  EXPECT_THAT([&] { TreeHead::of_checkpoint(note, key); }, fails(kind, cause)) << note;
}

TEST(Checkpoints, ARealOneVerifiesWithEachFormOfItsKeys) {
  const auto bytes = [](const std::string& text) {
    return std::string(text_of(from_base64(text).value_or(Bytes())));
  };
  const std::string name = kRealCheckpoint.substr(0, kRealCheckpoint.find('\n'));
  for (const std::string& key :
       {kRealKey, bytes(kRealKey), kRealEd25519Key,
        concat("-----BEGIN PUBLIC KEY-----\r\n", kRealKey, "\r\n-----END PUBLIC KEY-----\r\n"),
        concat(name, "+df49e646+", base64('\5' + bytes(kRealKey))),
        concat(name, "+3fa39c6c+", base64('\1' + bytes(kRealEd25519Key).substr(12)), '\n')}) {
    const TreeHead head = TreeHead::of_checkpoint(kRealCheckpoint, key);
    EXPECT_EQ(head.size, 5);
    EXPECT_EQ(to_base64(head.root), "YsndMEZccH1fI4kviHLu/Z1Ye3MgKkDwUHluUAOYuoY=");
    for (const auto& [from, to] :
         Files{{"\n5\n", "\n6\n"}, {"Ysnd", "Zsnd"}, {"h2b\n", "h2c\n"}, {"h2b ", "h2c "}}) {
      expect_no_head(replaced(kRealCheckpoint, from, to), key, kVerification, "not signed");
    }
  }
}

TEST(Checkpoints, OnlyASignatureOnTheTextAdmitsExtensionLines) {
  for (const char* type : {"EC", "RSA"}) {
    const Signer log(type);
    EXPECT_EQ(TreeHead::of_checkpoint(log.checkpoint(7, {}), log.der()).size, 7);
    expect_no_head(log.checkpoint(7, {}, "more\n"), log.der(), kVerification, "extension lines");
  }
  const Signer log("ED25519");
  const std::string note = log.checkpoint(7, {}, "more\n");
  EXPECT_EQ(TreeHead::of_checkpoint(note, log.der()).size, 7);
  expect_no_head(replaced(note, "more\n", "less\n"), log.der(), kVerification, "does not match");
}

TEST(Checkpoints, EverySignatureOfTheKeyMustHold) {
  const Signer log;
  const std::string note = log.checkpoint(7, {});
  const std::string other = log.checkpoint(8, {});
  expect_no_head(note + other.substr(other.rfind("\u2014")), log.der(), kVerification,
                 "does not match");
  expect_no_head(note.substr(0, note.rfind(' ') + 9), log.der(), kVerification, "does not match");
  expect_no_head(body_of(7, {}), log.der(), kVerification, "has no signature");
}

TEST(Checkpoints, SixteenLargeSignaturesFit) {
  std::string note = kRealCheckpoint;
  for (int i = 0; i < 16; ++i) note += concat("\u2014 w", i, ' ', base64(random_bytes(5000)), '\n');
  EXPECT_LT(note.size(), ct_log::kMostCheckpointBytes);
  EXPECT_EQ(TreeHead::of_checkpoint(note, kRealKey).size, 5);
  for (int i = 0; i < 81; ++i) note += "\u2014 witness AAAAAAAA\n";
  expect_no_head(note, kRealKey, kInput, "limit of 100 signatures");
}

TEST(Checkpoints, HowTheFileEndsMakesNoDifference) {
  for (const char* end : {"", "\r\n", "\n\n", "\n  \n"}) {
    const std::string note = concat(trim_ascii(kRealCheckpoint), end);
    EXPECT_EQ(TreeHead::of_checkpoint(note, kRealEd25519Key).size, 5);
  }
}

TEST(Checkpoints, AMalformedOneNamesItsLine) {
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {"\n5\n", "\n05\n", "line 2"},
           {"\n5\n", "\n5 \n", "ends in a space"},
           {"\n5\n", "\n18446744073709551616\n", "line 2"},
           {"uoY=", "uoY", "line 3"},
           {"uoY=", "uoZ=", "line 3"},
           {"\n\n", "\n", "no blank line"},
           {"\n\n", "\n\n\n", "line 5"},
           {"\u2014", "-", "em dash"},
           {"\u2014", "\x97", "not UTF-8"},
           {"grease.invalid", "grease\tinvalid", "control character"},
           {"grease.invalid", "grease+invalid", "key name"},
           {"grease.invalid", "grease\u00A0invalid", "key name"},
           {"zQ==", "zQ=", "base64"}}) {
    expect_no_head(replaced(kRealCheckpoint, from, to), kRealKey, kInput, cause);
  }
  expect_no_head("", kRealKey, kInput, "is empty");
  expect_no_head('\n' + kRealCheckpoint, kRealKey, kInput, "line 1");
}

TEST(Checkpoints, AMalformedKeyIsNamed) {
  const std::string bytes(32, 'k');
  for (const auto& [key, cause] : Files{{"", "not a public key"},
                                        {"a+b", "not a public key"},
                                        {"a+01234567+" + base64("\1short"), "not a public key"},
                                        {"a+01234567+" + base64('\1' + bytes), "has the ID"},
                                        {"a+01234567+" + base64('\4' + bytes), "of type 4"}}) {
    expect_no_head(kRealCheckpoint, key, kInput, cause);
  }
}

}  // namespace
}  // namespace blindfetch::testing::tiled
