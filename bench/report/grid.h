// The points of a report: one scheme over one database, at each batch.
#pragma once

#include "bench/figures.h"
#include "bench/report/report.h"
#include "bench/scheme_bench.h"
#include "host/storage/database.h"

namespace blindfetch::bench {

// Adds a point for each batch, up to the first that the scheme refuses or that would take too much
// time or memory. That one goes to `skipped`, with the reason.
void measure_batches(const SchemeBench& options, const std::shared_ptr<const Database>& database,
                     const Report& report, Json& points, Json& skipped);

}  // namespace blindfetch::bench
