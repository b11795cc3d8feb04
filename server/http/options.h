// What an operator chooses about the HTTP port.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace blindfetch::http {

// A file that is served as it is. Its text must last as long as the server.
struct StaticFile {
  std::string_view path;  // such as "/"
  std::string_view content_type;
  std::string_view contents;
};

struct Options {
  std::optional<Address> address;            // none for no HTTP
  std::vector<std::string> allowed_origins;  // as `parse_origin` gives them
  std::vector<StaticFile> files;
};

// Returns an origin as a browser would send it, or "*" for that. Throws kInput for any other text.
std::string parse_origin(std::string_view text);

}  // namespace blindfetch::http
