// Domain names, as the key format `domain` has them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace blindfetch {

// Returns a name as DNS has it: in ASCII, in lower case and without a last dot. Returns nothing for
// any other text. Only a label that is not ASCII goes through libidn2, and one that its release
// does not know is refused.
std::optional<std::string> ascii_domain(std::string_view name);

}  // namespace blindfetch
