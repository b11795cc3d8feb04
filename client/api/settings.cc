#include "client/api/settings.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "crypto/pem_keys.h"
#include "crypto/security.h"
#include "schemes/api/threat_model.h"

namespace blindfetch::api {
namespace {

using std::chrono::milliseconds;

constexpr std::chrono::hours kLongestOption(24);

// An option's value, which is read as the member that takes it needs.
struct OptionValue {
  void into(std::string& member) const { member = text; }

  void into(bool& member) const {
    if (text != "true" && text != "false") fail(ErrorKind::kInput, name, " is true or false");
    member = text == "true";
  }

  void into(unsigned& member) const {
    const std::optional<uint64_t> number = from_decimal(text);
    if (!number) fail(ErrorKind::kInput, name, " is not a whole number: ", quote(text));
    member = static_cast<unsigned>(std::min<uint64_t>(*number, UINT32_MAX));
  }

  void into(uint64_t& member) const { member = parse_size(text, name); }

  void into(milliseconds& member) const {
    double seconds = NAN;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, seconds).ptr != end || std::isnan(seconds) ||
        seconds < 0 || std::chrono::duration<double>(seconds) > kLongestOption) {
      fail(ErrorKind::kInput, name, " must be from 0 to 86400 seconds, and is ", quote(text));
    }
    member = milliseconds(std::llround(seconds * 1000));
  }

  template <class Member>
  void into(std::optional<Member>& member) const {
    Member value{};
    into(value);
    member = std::move(value);
  }

  // An empty one, as from a variable that is not set, must not turn a protection off.
  std::string filled() const {
    if (text.empty()) fail(ErrorKind::kInput, name, " is empty");
    return std::string(text);
  }

  std::string_view name;
  std::string_view text;
};

using Setter = void (*)(Settings&, const OptionValue&);

template <auto Member>
void set_member(Settings& settings, const OptionValue& value) {
  value.into(settings.options.*Member);
}

template <auto Member>
void set_path(Settings& settings, const OptionValue& value) {
  settings.options.*Member = value.filled();
}

template <auto Member>
void add_item(Settings& settings, const OptionValue& value) {
  (settings.options.*Member).push_back(value.filled());
}

void add_server(Settings& settings, const OptionValue& value) {
  std::string server = value.filled();
  if (!std::exchange(settings.has_named_server, true)) settings.options.servers.clear();
  settings.options.servers.push_back(std::move(server));
}

void add_token(Settings& settings, const OptionValue& value) {
  settings.options.tokens.push_back(OptionValue{value.name, trim_ascii(value.text)}.filled());
}

void add_token_file(Settings& settings, const OptionValue& value) {
  settings.token_files.push_back(value.filled());
}

void add_publisher_pem(Settings& settings, const OptionValue& value) {
  std::ranges::copy(parse_public_keys(value.text, std::string(value.name)),
                    std::back_inserter(settings.publisher_keys));
}

const std::map<std::string_view, Setter>& lookup_setters() {
  static const std::map<std::string_view, Setter> kSetters{
      {"server", add_server},
      {"db", set_member<&ClientOptions::db>},
      {"scheme", set_member<&ClientOptions::scheme>},
      {"partition", set_member<&ClientOptions::partition>},
      {"country", set_member<&ClientOptions::country>},
      {"security", set_member<&ClientOptions::security>},
      {"threshold", set_member<&ClientOptions::threshold>},
      {"ramp", set_member<&ClientOptions::ramp>},
      {"cover", set_member<&ClientOptions::cover>},
      {"wait", set_member<&ClientOptions::wait>},
      {"patience", set_member<&ClientOptions::patience>},
      {"max-download", set_member<&ClientOptions::max_download>},
      {"no-cache", set_member<&ClientOptions::no_cache>},
      {"up", set_member<&ClientOptions::up>},
      {"down", set_member<&ClientOptions::down>},
      {"optimize", set_member<&ClientOptions::optimize>},
      {"publisher-key-pem", add_publisher_pem},
      {"max-lag", set_member<&ClientOptions::max_lag>}};
  return kSetters;
}

const std::map<std::string_view, Setter>& io_setters() {
  static const std::map<std::string_view, Setter> kSetters{
      {"tls", set_member<&ClientOptions::tls>},
      {"tls-ca", set_path<&ClientOptions::tls_ca>},
      {"tls-cert", set_path<&ClientOptions::tls_cert>},
      {"tls-key", set_path<&ClientOptions::tls_key>},
      {"allow-plaintext", set_member<&ClientOptions::allow_plaintext>},
      {"token", add_token},
      {"token-file", add_token_file},
      {"timeout", set_member<&ClientOptions::timeout>},
      {"publisher-key", add_item<&ClientOptions::publisher_keys>}};
  return kSetters;
}

Preferences preferences_of(const ClientOptions& options) {
  Preferences preferences;
  if (!options.up.empty()) preferences.up = parse_rate(options.up, "up");
  if (!options.down.empty()) preferences.down = parse_rate(options.down, "down");
  if (options.optimize.empty()) return preferences;
  const auto* named = std::ranges::find(kObjectiveNames, options.optimize);
  if (named == kObjectiveNames.end()) {
    fail(ErrorKind::kInput, "optimize is one of ", join(kObjectiveNames), ", not ",
         quote(options.optimize));
  }
  preferences.objective = static_cast<Objective>(named - kObjectiveNames.begin());
  return preferences;
}

}  // namespace

void Settings::set(std::string_view name, std::string_view value) {
  if (const auto found = lookup_setters().find(name); found != lookup_setters().end()) {
    found->second(*this, {name, value});
  } else if (const auto other = io_setters().find(name); other != io_setters().end()) {
    other->second(*this, {name, value});
    io_option = name;
  } else {
    fail(ErrorKind::kInput, "there is no option ", quote(name));
  }
}

LookupOptions Settings::for_lookup() const {
  if (std::ranges::count(kSecurityLevels, options.security) == 0) {
    fail(ErrorKind::kInput, "the security level is 128, 192 or 256, not ", options.security);
  }
  if (options.servers.empty()) fail(ErrorKind::kInput, "no server was given");
  if (options.after && !options.prefix) fail(ErrorKind::kInput, "`after` needs `prefix`");
  if (options.threshold == 0U) fail(ErrorKind::kInput, "a threshold of 0 would hide nothing");
  if (options.ramp == 0) fail(ErrorKind::kInput, "a ramp of 0 would fetch nothing");
  for (const milliseconds time : {options.max_lag, options.wait}) {
    if (time < milliseconds::zero() || time > kLongestOption) {
      fail(ErrorKind::kInput, "`max_lag` and `wait` must be from zero to a day");
    }
  }
  ThreatModel::among(options.servers.size(), options.threshold, options.ramp);
  return {.database = options.db,
          .partition = options.partition,
          .scheme = options.scheme,
          .security = options.security,
          .keys = {options.prefix, options.after, options.country},
          .publisher = {publisher_keys, options.max_lag},
          .threshold = options.threshold,
          .ramp = options.ramp,
          .least_cover_bytes = options.cover,
          .wait = options.wait,
          .patience = options.patience,
          .most_download_bytes = options.max_download,
          .preferences = preferences_of(options)};
}

}  // namespace blindfetch::api
