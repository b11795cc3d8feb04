#include "schemes/multiserver/dpf/params.h"

#include <bit>
#include <cmath>

#include "base/error.h"
#include "blindfetch/v1/dpf.pb.h"
#include "schemes/api/work.h"

namespace blindfetch::dpf {
namespace {

// The bytes on the wire, times what padding and further queries multiply the scan by. Padding is
// memory too, and so counts twice.
double lookup_cost(const Params& params) {
  const double padding =
      static_cast<double>(params.columns()) / static_cast<double>(params.row_bytes());
  const uint64_t queries = params.rows_per_lookup();
  return static_cast<double>(queries * (params.key_bytes() + params.columns())) * padding *
         padding * shared_scans(queries);
}

}  // namespace

uint32_t Params::levels() const {
  return static_cast<uint32_t>(std::bit_width((rows() - 1) / point_function::kLeafRows));
}

bool Params::is_within_limits() const {
  return rows_per_lookup() <= kMostQueries && levels() <= point_function::kMostLevels &&
         product_within(columns(), rows_per_lookup(), kMaxDownloadBytes);
}

Params Params::choose(const v1::Manifest& manifest, const SchemeOptions& options) {
  if (options.security > kSecurity) {
    fail(ErrorKind::kInput, "dpf has ", kSecurity,
         "-bit security; lower --security, or use chor or goldberg");
  }
  const auto best = rows::cheapest_shape(manifest, options, [](const Shape& shape) {
    const Params params(shape);
    return params.is_within_limits() ? lookup_cost(params) : HUGE_VAL;
  });
  if (!best)
    fail(ErrorKind::kInput, "dpf cannot serve this database within a client's limits; split it");
  return Params(*best);
}

Params Params::parse(const v1::Manifest& manifest, std::string_view parameters) {
  const auto message = parse_offer<v1::DpfParameters>(kName, parameters);
  const Params params(Shape::checked(kName, manifest, message.slots_per_row()));
  if (!params.is_within_limits()) {
    refuse_offer(kName, concat(params.rows(), " rows of ", format_size(params.row_bytes()),
                               " are past the client's limits"));
  }
  return params;
}

std::string Params::serialize() const {
  v1::DpfParameters message;
  message.set_slots_per_row(slots_per_row());
  return message.SerializeAsString();
}

}  // namespace blindfetch::dpf
