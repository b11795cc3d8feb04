// What an operator can say about how a database is served.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/sizes.h"

namespace blindfetch {

// The most bytes that one stripe's answer to one query should have. Schemes cut their stripes to
// fit. scheme_server.h defines stripes and scans.
inline constexpr uint64_t kStripeOutputBytes = 4 * kMiB;

struct CostModel;

// An option that belongs to a scheme, or to a family of them. The scheme declares it as a constant
// in its own folder. If the scheme also lists it in ServerScheme::options, it becomes a flag of
// `serve`, `plan` and the benchmark; if not, only code can set it.
struct SchemeOption {
  enum class Kind : uint8_t {
    kNumber,  // a whole number from `least` to `most`
    kSize,    // bytes, from `least`, which the user may write with a unit
    kName,    // a word, usually one of `choices`
  };

  std::string_view flag;  // such as "--depth"
  std::string_view help;
  Kind kind = Kind::kNumber;
  uint64_t least = 1;
  uint64_t most = UINT64_MAX;
  // The only values that are allowed, or empty to allow any.
  std::span<const std::string_view> choices;
  // The scheme that is served if this option is given and --scheme is not. Empty for none.
  std::string_view implies;
};

// The value that one such option has been given.
struct OptionValue {
  OptionValue(const SchemeOption& option, uint64_t number) : option(&option), value(number) {}
  OptionValue(const SchemeOption& option, std::string name)
      : option(&option), value(std::move(name)) {}

  const SchemeOption* option;
  std::variant<uint64_t, std::string> value;
};

// Everything that a scheme may consult when it chooses parameters or prepares a database.
struct SchemeOptions {
  // Returns the value of an option of the kind kNumber or kSize, or nothing if it was not given.
  std::optional<uint64_t> number(const SchemeOption& option) const;

  // Returns the value of an option of the kind kName, or nothing if it was not given.
  std::optional<std::string> name(const SchemeOption& option) const;

  // Returns whether the option was given.
  bool has(const SchemeOption& option) const;

  // Gives an option a value, in place of any that it had.
  void set(OptionValue value);

  // These mean the same to every scheme.
  uint32_t security = 128;                            // the least level, in bits
  uint64_t stripe_output_bytes = kStripeOutputBytes;  // tests lower it
  uint64_t most_resident_bytes = UINT64_MAX;  // of prepared data, where a scheme has a choice
  bool dynamic = false;        // prepare nothing, and transform the file in each scan
  bool may_precompute = true;  // whether answers may be worked on ahead of queries
  size_t threads = 0;          // for work outside the device; zero for all
  uint32_t party = 0;          // this server's number from 1, or zero if it has none
  uint32_t parties = 0;        // how many parties there are, where `party` is given
  // The schemes that serve the same database, so that they can cut it alike and share its tiles.
  std::vector<std::string_view> offered;
  // What schemes of one server choose their parameters by. If it is null, each uses its own
  // default.
  std::shared_ptr<const CostModel> cost_model;

  // The schemes' own options. A scheme chooses for itself whatever is not here.
  std::vector<OptionValue> given;
};

}  // namespace blindfetch
