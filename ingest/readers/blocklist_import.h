// Reads the domains of a hosts file or an adblock list.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// The name of the one column, which is also that of its key format.
inline constexpr std::string_view kDomainColumn = "domain";

// Returns "hosts" or "adblock" if a text starts as such a file does, or else an empty string.
std::string_view blocklist_format(std::string_view start);

// Each gives `sink` a record for each domain, and counts in one notice what it leaves out. The
// domains of one line have the same number. `import_hosts` throws kInput for a line that is not an
// address and its names, or a domain alone.
void import_hosts(LineReader& lines, const TableSource& source, const RecordSink& sink);
void import_adblock(LineReader& lines, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
