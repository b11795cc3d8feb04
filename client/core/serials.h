// Refusing a version that is older than one which the same server has shown before.
#pragma once

#include "client/core/options.h"
#include "client/core/version_quorum.h"

namespace blindfetch {

// Returns the head with the highest serial among those of the present parties, which may differ in
// their renewals.
v1::SignedHead latest_head(const AgreedVersion& agreed, const Parties& parties);

// Remembers a head that `require_signed` has taken, for each of the servers. Throws kVerification
// if one of them showed a later version more than the allowed lag ago; or if the options name no
// database, and it gave another of this publisher's the first time that none was named. Without a
// key it does nothing.
//
// The connections must have closed by now, or a server could tell what the client remembers.
void require_no_rollback(const v1::SignedHead& head, const Parties& parties,
                         const LookupOptions& options);

}  // namespace blindfetch
