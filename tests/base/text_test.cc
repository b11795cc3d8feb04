#include "base/text.h"

#include <gtest/gtest.h>

#include "base/address.h"
#include "base/plural.h"
#include "base/progress.h"
#include "base/sizes.h"
#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

TEST(Text, PrintableEscapesWhatSteersATerminal) {
  EXPECT_EQ(printable("a\033[2J\r\n\tb"), R"(a\u001b[2J\r\n\tb)");
  EXPECT_EQ(printable("\xC2\x9B \xE2\x80\xA8 \xFF"), R"(\u009b \u2028 \xff)");
  EXPECT_EQ(printable("Z\u00FCrich \u6771\u4EAC"), "Z\u00FCrich \u6771\u4EAC");
  EXPECT_EQ(printable_json("{\"a\":\n\"\xC2\x9B\"}"), R"({"a": "\u009b"})");
}

TEST(Text, QuoteCutsBetweenCharacters) {
  const std::string quoted = quote(std::string(79, 'a') + "\u6771\u4EAC");
  EXPECT_EQ(quoted, '"' + std::string(79, 'a') + "...\"");
}

TEST(Text, OnlyOneIsSingular) {
  EXPECT_EQ(counted(0, "key"), "0 keys");
  EXPECT_EQ(counted(1, "key"), "1 key");
  EXPECT_EQ(counted(1, "leaf", "leaves"), "1 leaf");
  EXPECT_EQ(counted(21, "leaf", "leaves"), "21 leaves");
}

TEST(Text, Utf8IsStrict) {
  EXPECT_TRUE(is_utf8("\U0010FFFF\uD7FF"));
  for (const char* bad : {"\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82", "\x80"}) {
    EXPECT_FALSE(is_utf8(bad)) << printable(bad);
  }
}

TEST(Sizes, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("4096", "x"), 4096);
  EXPECT_EQ(parse_size("16KiB", "x"), 16384);
  EXPECT_EQ(parse_size("16k", "x"), 16384);
  EXPECT_EQ(parse_size("2 GB", "x"), 2000000000);
  for (const char* bad : {"", "-1", "1.5GiB", "KiB", "3 cubits", "99999999999TiB"}) {
    EXPECT_THAT([&] { parse_size(bad, "--size"); }, fails(ErrorKind::kInput, "--size")) << bad;
  }
  EXPECT_EQ(format_size(512), "512 B");
  EXPECT_EQ(format_size(3 * kGiB / 2), "1.5 GiB");
}

TEST(Address, IsAHostAndAPort) {
  EXPECT_EQ(Address::parse("Example.org:80").to_string(), "example.org:80");
  for (const char* bad : {"7077", "host:", ":1", "host:65536", "::1:80", "unix:/tmp/s", "a b:1"}) {
    EXPECT_THAT([&] { Address::parse(bad); }, fails(ErrorKind::kInput, "HOST:PORT")) << bad;
  }
}

TEST(Address, KnowsLoopback) {
  for (const char* near : {"127.0.0.1:1", "127.9.9.9:1", "localhost:1", "[::1]:1"}) {
    EXPECT_TRUE(Address::parse(near).is_loopback()) << near;
  }
  for (const char* far : {"0.0.0.0:1", "[::]:1", "127.0.0.1.example.org:1", "192.0.2.1:1"}) {
    EXPECT_FALSE(Address::parse(far).is_loopback()) << far;
  }
}

TEST(Progress, NeverPassesTheWhole) {
  Progress progress("reading", 200);
  progress.advance(50);
  EXPECT_EQ(progress.line(), "reading: 25%");
  progress.advance(500);
  EXPECT_EQ(progress.line(), "reading: 100%");
}

TEST(Text, HexTakesItsDigitsAndNoOtherByte) {
  for (int code = 0; code < 256; ++code) {
    const std::string digit(1, static_cast<char>(code));
    const size_t value = std::string_view("0123456789abcdef").find(ascii_lower(digit));
    const bool is_digit = value != std::string_view::npos;
    EXPECT_EQ(from_hex("f" + digit),
              is_digit ? std::optional(Bytes{static_cast<uint8_t>(0xF0 + value)}) : std::nullopt)
        << code;
    EXPECT_EQ(from_hex(digit + "0"),
              is_digit ? std::optional(Bytes{static_cast<uint8_t>(16 * value)}) : std::nullopt)
        << code;
  }
}

}  // namespace
}  // namespace blindfetch::testing
