// libFuzzer's entry points. $FUZZ_TARGET names the target, whose seeds are first written into the
// folder $FUZZ_CORPUS. Without it, the targets are listed.
#include <google/protobuf/stubs/logging.h>

#include <filesystem>
#include <fstream>

#include "base/bytes.h"
#include "tests/fuzz/targets.h"

namespace {

using blindfetch::testing::FuzzTarget;

FuzzTarget& chosen() {
  static FuzzTarget target;
  return target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  google::protobuf::SetLogHandler(nullptr);
  auto targets = blindfetch::testing::file_targets();
  targets.merge(blindfetch::testing::input_targets());
  targets.merge(blindfetch::testing::log_targets());
  targets.merge(blindfetch::testing::message_targets());
  targets.merge(blindfetch::testing::protection_targets());
  targets["http"] = blindfetch::testing::http_target;
  const char* name = secure_getenv("FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& [known, make] : targets) std::cout << known << '\n' << std::flush;
    std::_Exit(0);
  }
  FuzzTarget target = targets.at(name)();
  if (const char* corpus = secure_getenv("FUZZ_CORPUS")) {
    for (size_t i = 0; i < target.seeds.size(); ++i) {
      std::ofstream(std::filesystem::path(corpus) / blindfetch::concat("seed-", i))
          << target.seeds[i];
    }
  }
  chosen() = std::move(target);  // made last, so that it ends before any static that it uses
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  blindfetch::testing::succeeds([&] { chosen().run(blindfetch::text_of({data, size})); });
  return 0;
}
// NOLINTEND(readability-identifier-naming)
