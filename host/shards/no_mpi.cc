// Stands in for mpi_ranks.cc in a build without MPI.
#include "base/error.h"
#include "host/shards/ranks.h"

namespace blindfetch {

std::unique_ptr<Ranks> join_ranks() {
  if (launched_ranks() > 1) {
    fail(ErrorKind::kInput,
         "this build has no MPI, so it cannot run as several ranks; install Open MPI and rebuild");
  }
  return nullptr;
}

}  // namespace blindfetch
