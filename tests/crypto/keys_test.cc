// Signatures, derived keys and sealed data, and the files that hold keys.
#include <gtest/gtest.h>

#include "base/text.h"
#include "base/times.h"
#include "crypto/key_files.h"
#include "crypto/symmetric.h"
#include "ingest/sealed_source.h"
#include "ingest/secret_file.h"
#include "tests/support/errors.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

// As Windows saves it, and as it comes out of a mail.
std::vector<std::string> spellings_of(const std::string& text) {
  std::string crlf;
  std::string wide = "\xFF\xFE";
  for (const char c : text) crlf += c == '\n' ? "\r\n" : std::string{c};
  for (const char c : crlf) wide += std::string{c, 0};
  return {crlf, wide, "\xEF\xBB\xBF" + text, "\n" + text + "\n\n", text.substr(0, text.size() - 1)};
}

TEST(Ed25519, ItGivesTheFirstVectorOfRfc8032) {
  const ed25519::SigningKey key(
      from_hex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
          .value_or(Bytes()));
  EXPECT_EQ(to_hex(key.public_key()),
            "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a");
  const ed25519::Signature signature = key.sign({});
  EXPECT_EQ(to_hex(signature),
            "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
            "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b");
  EXPECT_TRUE(ed25519::verifies(key.public_key(), {}, signature));
  EXPECT_FALSE(ed25519::verifies(key.public_key(), Bytes{0}, signature));
  EXPECT_FALSE(ed25519::verifies({}, {}, signature));
  EXPECT_FALSE(ed25519::verifies(key.public_key(), {}, {}));
}

TEST(Symmetric, HmacGivesTheSecondVectorOfRfc4231) {
  const auto of = [](std::string_view text) { return bytes_of(text); };
  EXPECT_EQ(to_hex(hmac_sha512(of("Jefe"), {of("what do ya "), of("want for nothing?")})),
            "164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea250554"
            "9758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737");
}

TEST(Symmetric, AChangedValueHasAnotherKeyStreamAndNoChangeIsMissed) {
  const Bytes key(kSivKeyBytes, 7);
  Bytes plain(40);
  Bytes sealed = siv_seal(key, Bytes{1}, plain);
  EXPECT_EQ(siv_open(key, Bytes{1}, sealed), plain);
  plain.back() = 1;
  EXPECT_NE(to_hex(siv_seal(key, Bytes{1}, plain)).substr(32, 32), to_hex(sealed).substr(32, 32));
  EXPECT_FALSE(siv_open(key, Bytes{2}, sealed));
  EXPECT_FALSE(siv_open(Bytes(kSivKeyBytes, 8), Bytes{1}, sealed));
  for (size_t i = 0; i < sealed.size(); ++i) {
    EXPECT_FALSE(siv_open(key, Bytes{1}, ByteView(sealed).first(i)));
    sealed[i] ^= 1U;
    EXPECT_FALSE(siv_open(key, Bytes{1}, sealed));
    sealed[i] ^= 1U;
  }
}

TEST(SealedSource, AnyPartCanBeReadAndNoChunkMovedOrDropped) {
  constexpr ptrdiff_t kChunk = (16 * kKiB) + kSivOverheadBytes;
  const Secret<uint8_t> key(kSivKeyBytes, 7);
  const auto opened = [&](const Bytes& sealed) {
    return open_source(ByteSource::holding(sealed), key, "db");
  };
  for (const size_t size : {1U, 16384U, 16385U, 40000U}) {
    const std::string plain = random_bytes(size);
    const ByteSource source = opened(seal_source(ByteSource::viewing(bytes_of(plain)), key).all());
    EXPECT_EQ(text_of(source.slice(size / 3, size / 2).all()), plain.substr(size / 3, size / 2));
    EXPECT_EQ(text_of(source.all()), plain);
  }
  Bytes sealed = seal_source(ByteSource::holding(Bytes(32 * kKiB)), key).all();
  for (const ptrdiff_t size : {ptrdiff_t{0}, kChunk, kChunk + 3}) {
    EXPECT_THAT([&] { opened({sealed.begin(), sealed.begin() + size}).all(); },
                fails(ErrorKind::kVerification, "db is damaged"));
  }
  std::ranges::rotate(sealed, sealed.begin() + kChunk);
  EXPECT_THAT([&] { opened(sealed).all(); }, fails(ErrorKind::kVerification));
}

TEST(KeyFiles, EverySpellingOfOpenSslsFilesGivesTheKey) {
  const Folder folder;
  const KeyPair pair(folder, "a");
  const ed25519::PublicKey key = read_signing_key(pair.private_path).public_key();
  for (const std::string& text : spellings_of(read_file(pair.private_path))) {
    EXPECT_EQ(read_signing_key(folder.write("other", text)).public_key(), key);
  }
  for (const std::string& text : spellings_of(read_file(pair.public_path))) {
    EXPECT_EQ(read_publisher_keys(std::array{folder.write("other", text)}), std::vector{key});
  }
  const std::string both =
      read_file(KeyPair(folder, "b").public_path) + read_file(pair.public_path);
  EXPECT_THAT(read_publisher_keys(std::array{folder.write("both", both)}),
              ::testing::ElementsAre(::testing::Ne(key), key));
}

TEST(KeyFiles, AWrongFileIsRefusedWithItsCause) {
  const Folder folder;
  const KeyPair pair(folder, "a");
  const KeyPair exchange(folder, "x", {"-algorithm", "x25519"});
  const KeyPair locked(folder, "l", {"-algorithm", "ed25519", "-aes256", "-pass", "pass:1234"});
  const std::string text = read_file(pair.private_path);
  for (const auto& wrong : std::map<std::string, std::string>{
           {pair.public_path, "holds \"PUBLIC KEY\""},
           {exchange.private_path, "not Ed25519"},
           {locked.private_path, "has a password"},
           {folder.write("two", text + text), "several private keys"},
           {folder.write("cut", text.substr(0, 60)), "cut short"},
           {folder.write("empty", ""), "no key in PEM"},
           {folder / "none", "cannot open"}}) {
    EXPECT_THAT([&] { read_signing_key(wrong.first); }, fails(ErrorKind::kInput, wrong.second));
  }
  for (const auto& wrong : std::map<std::string, std::string>{{pair.private_path, "-pubout"},
                                                              {exchange.public_path, "not Ed25519"},
                                                              {folder / "empty", "no key in PEM"},
                                                              {"", "is empty"}}) {
    EXPECT_THAT([&] { read_publisher_keys(std::array{wrong.first}); },
                fails(ErrorKind::kInput, wrong.second));
  }
}

TEST(SecretFile, ItIsMadeOnceForItsOwnerAndReadInEverySpelling) {
  namespace fs = std::filesystem;
  const Folder folder;
  const std::string path = folder / "secret";
  EXPECT_TRUE(make_secret_file(path));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  const std::string text = read_file(path);
  EXPECT_FALSE(make_secret_file(path));
  EXPECT_EQ(read_file(path), text);
  EXPECT_THAT(folder.names(), ::testing::ElementsAre("secret"));
  const auto key_in = [](const std::string& file) {
    return read_secret_file(file)->oprf().public_key();
  };
  for (const std::string& other : spellings_of(text)) {
    EXPECT_EQ(key_in(folder.write("other", other)), key_in(path));
  }
  make_secret_file(folder / "second");
  EXPECT_NE(key_in(folder / "second"), key_in(path));
  EXPECT_THAT([&] { key_in(folder.write("other", text.substr(0, 50))); },
              fails(ErrorKind::kInput, "cut short"));
  EXPECT_THAT([&] { key_in(folder.write("other", "")); }, fails(ErrorKind::kInput, "not a secret"));
  EXPECT_THAT([&] { make_secret_file(folder / "no/folder"); },
              fails(ErrorKind::kInput, "cannot create"));
}

TEST(Times, AreReadAndWrittenAsPeopleDo) {
  for (const auto& [text, seconds] : std::map<std::string, int64_t>{
           {"45s", 45}, {"90m", 5400}, {"12H", 43200}, {"30 days", 2592000}, {"1 week", 604800}}) {
    EXPECT_EQ(parse_duration(text, "it").count(), seconds);
  }
  for (const char* text : {"", "30", "d", "0d", "-1d", "1.5h", "1M", "1mo", "5ms", "11y",
                           "99999999999999999999999s"}) {
    EXPECT_THAT([&] { parse_duration(text, "it"); }, fails(ErrorKind::kInput)) << text;
  }
  EXPECT_EQ(format_time(1'709'210'096), "2024-02-29T12:34:56Z");
  EXPECT_EQ(format_time(UINT64_MAX), "9999-12-31T23:59:59Z");
}

}  // namespace
}  // namespace blindfetch::testing
