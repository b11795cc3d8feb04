// The options of the installed interfaces: setting them by name, and what they mean to a look-up.
#pragma once

#include "client/core/options.h"
#include "client/include/blindfetch/client.h"

namespace blindfetch::api {

struct Settings {
  // Sets an option as blindfetch_options_set describes. Throws kInput for an unknown name or a
  // value of the wrong form. Of a token, that shows nothing.
  void set(std::string_view name, std::string_view value);

  // Returns the options of a look-up, with no cache, no store of serials and no key from a file.
  // Throws kInput for a value that is out of range.
  LookupOptions for_lookup() const;

  ClientOptions options;
  std::vector<std::string> token_files;
  std::vector<ed25519::PublicKey> publisher_keys;  // that were given as text
  bool has_named_server = false;
  std::string io_option;  // the name of one that was set and is about connections or files, if any
};

}  // namespace blindfetch::api
