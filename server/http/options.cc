#include "server/http/options.h"

#include "base/error.h"
#include "base/text.h"

namespace blindfetch::http {

std::string parse_origin(std::string_view text) {
  std::string origin = ascii_lower(trim_ascii(text));
  if (origin == "*") return origin;
  if (origin.ends_with('/')) origin.pop_back();
  const size_t colon = origin.find("://");
  const std::string scheme = origin.substr(0, colon);
  const std::string host = colon == std::string::npos ? "" : origin.substr(colon + 3);
  const auto is_made_of = [](const std::string& part, const char* marks) {
    const std::string allowed = concat("abcdefghijklmnopqrstuvwxyz0123456789", marks);
    return !part.empty() && part.find_first_not_of(allowed) == std::string::npos;
  };
  if (!is_made_of(scheme, "+-.") || !is_made_of(host, "-._:[]")) {
    fail(ErrorKind::kInput, "--allow-origin ", quote(text),
         " is not an origin; give a scheme and one host in ASCII, with no path, as "
         "https://app.example.org, or * for all");
  }
  if ((scheme == "https" && host.ends_with(":443")) ||
      (scheme == "http" && host.ends_with(":80"))) {
    origin.resize(origin.rfind(':'));
  }
  return origin;
}

}  // namespace blindfetch::http
