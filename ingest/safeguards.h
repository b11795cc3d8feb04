// Checks that keep a failed export or a slip in the options from replacing good data.
#pragma once

#include "ingest/build.h"

namespace blindfetch {

// Throws kInput if the input of that name gave no records, unless the options allow it.
void require_records(const v1::Manifest& built, const std::string& input_name,
                     const BuildOptions& options);

// Throws kInput, unless the options force it, if the new version has under half the records of the
// earlier one, or is not asked with the same keys. `name` is the database's, for the message.
void require_like(const v1::Manifest& earlier, const v1::Manifest& built, const std::string& name,
                  const BuildOptions& options);

}  // namespace blindfetch
