// `serve` as one of several ranks under mpirun.
#pragma once

#include "host/shards/shards.h"
#include "server/database_loader.h"

namespace blindfetch {

// Shares the machine among its ranks, and refuses what several cannot do.
void fit_to_rank(ServeOptions& options, const RankPlace& place);

// It ends the process, upon which mpirun ends the rest.
Watchdog fatal_watchdog();

// All that a rank other than 0 does. It ends the process when rank 0 has finished.
void follow(Ranks& ranks, const ServeOptions& options, DatabaseLoader& loader, HostEvents events);

}  // namespace blindfetch
