// What SIGINT and SIGTERM do while there is nothing to wind down.
#pragma once

namespace blindfetch {

// Makes both signals end the process at once. The first process of a container needs a handler for
// that, since the system discards the signals that it leaves to their default.
void die_of_stop_signals();

}  // namespace blindfetch
