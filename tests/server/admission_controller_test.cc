#include "server/admission_controller.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;

const AdmissionController::Clock::time_point kStart = AdmissionController::Clock::now();

// How many calls are taken at one instant.
size_t burst(AdmissionController& admission, const Caller& caller,
             AdmissionController::Clock::time_point now = kStart) {
  for (size_t taken = 0; taken < 1000; ++taken) {
    try {
      admission.admit_call(caller, now);
    } catch (const OverLimit&) {
      return taken;
    }
  }
  return 1000;
}

// Two clients share a rate bucket once in 65,536 salts, so it takes two controllers to show that
// they are one.
bool are_one_client(const Caller& first, const Caller& second,
                    const std::vector<std::string>& tokens = {}) {
  for (size_t tries = 0; tries < 2; ++tries) {
    AdmissionController admission({.rate = 1});
    if (!tokens.empty()) admission.set_tokens(tokens);
    burst(admission, first);
    if (burst(admission, second) > 0) return false;
  }
  return true;
}

TEST(AdmissionController, ARateAllowsABurstAndThenKeepsPace) {
  AdmissionController admission({.rate = 5});
  const Caller caller{.peer = "ipv4:192.0.2.1:1"};
  EXPECT_EQ(burst(admission, caller), 50);
  EXPECT_EQ(burst(admission, caller, kStart + 100ms), 0);
  EXPECT_EQ(burst(admission, caller, kStart + 2s), 10);
  EXPECT_EQ(burst(admission, caller, kStart + 1h), 50);
  AdmissionController slow({.rate = 0.1});
  EXPECT_EQ(burst(slow, caller), 16);
  AdmissionController open({});
  EXPECT_EQ(burst(open, caller), 1000);
}

TEST(AdmissionController, AClientIsItsTokenOrElseItsCertificateOrElseItsNetwork) {
  EXPECT_TRUE(are_one_client({.peer = "ipv4:192.0.2.1:1"}, {.peer = "ipv4:192.0.2.1:2"}));
  EXPECT_FALSE(are_one_client({.peer = "ipv4:192.0.2.1:1"}, {.peer = "ipv4:192.0.2.2:1"}));
  EXPECT_TRUE(
      are_one_client({.peer = "ipv6:%5B2001:db8::1%5D:1"}, {.peer = "ipv6:[2001:db8::9:2]:2"}));
  EXPECT_FALSE(
      are_one_client({.peer = "ipv6:[2001:db8::1]:1"}, {.peer = "ipv6:[2001:db8:0:1::1]:1"}));
  EXPECT_TRUE(are_one_client({"", "a", "ipv4:192.0.2.1:1"}, {"", "a", "ipv4:192.0.2.2:1"}));
  EXPECT_FALSE(are_one_client({"", "a", "ipv4:192.0.2.1:1"}, {"", "b", "ipv4:192.0.2.1:1"}));
  EXPECT_TRUE(are_one_client({"Bearer x", "a"}, {"bearer x", "b"}, {"x", "y"}));
  EXPECT_FALSE(are_one_client({"Bearer x", "a"}, {"Bearer y", "a"}, {"x", "y"}));
}

TEST(AdmissionController, OnlyAWholeTokenPasses) {
  AdmissionController admission({});
  admission.set_tokens({"first", "second"});
  EXPECT_NO_THROW(admission.admit_call({"Bearer second"}));
  for (const char* header :
       {"", "Bearer", "Bearer ", "first", "Basic first", "Bearer firs", "Bearer first1"}) {
    EXPECT_THROW(admission.admit_call({header}), NotAuthenticated) << header;
    EXPECT_THROW(admission.admit_stream({header}), NotAuthenticated) << header;
  }
}

TEST(AdmissionController, AStreamHoldsItsPlaceUntilItIsDropped) {
  AdmissionController admission({.streams = 2, .client_streams = 1});
  std::vector<Reservation> places{admission.admit_stream({.certificate = "a"}).place};
  EXPECT_THAT([&] { admission.admit_stream({.certificate = "a"}); },
              fails(ErrorKind::kUnavailable, "this client"));
  places.clear();
  EXPECT_NO_THROW(admission.admit_stream({.certificate = "a"}));
  EXPECT_EQ(admission.open_streams(), 0);
}

}  // namespace
}  // namespace blindfetch::testing
