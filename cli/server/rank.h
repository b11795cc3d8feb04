// `serve` as one of several ranks under mpirun.
#pragma once

#include "host/shards/shards.h"
#include "server/database_loader.h"

namespace blindfetch {

// Gives this rank its GPU and its part of the machine's threads. Throws kInput for options that
// several ranks cannot serve with.
void fit_to_rank(ServeOptions& options, const RankPlace& place);

// Returns a watchdog that logs a lost rank and ends the process, upon which mpirun ends the rest.
Watchdog fatal_watchdog();

// Runs a rank other than 0, and ends the process when rank 0 has finished.
void follow(Ranks& ranks, const ServeOptions& options, DatabaseLoader& loader, HostEvents events);

}  // namespace blindfetch
