#include "server/head_watch.h"

#include <utility>

#include "base/error.h"
#include "layouts/signing/head.h"
#include "server/log.h"

namespace blindfetch {

void HeadWatch::check(const std::string& name, const v1::Head& head, WallTime now) {
  const std::string fault = signing::term_fault(head, name, now);
  const uint64_t life = head.expires() - std::min(head.expires(), head.serial() / 1000);
  if (fault.empty() && head.expires() - unix_seconds(now) > life / 4) return;
  const std::pair saying(head.serial(), !fault.empty());
  if (std::exchange(last_said_, saying) == saying && now < next_time_) return;
  next_time_ = now + std::chrono::hours(1);
  const std::string advice =
      concat("; its publisher must run `blindfetch-server renew",
             head.name() == name ? "`" : " --name NAME`, or the file must have the signed name");
  if (fault.empty()) {
    log::write(log::Level::kWarning, "signature_expiring",
               concat(name, ": its signature expires at ", format_time(head.expires()), advice),
               {{"database", name}, {"expires", format_time(head.expires())}});
  } else {
    log::write(log::Level::kError, "signature_refused",
               concat(name, ": clients with the publisher's key refuse it, since ", fault, advice),
               {{"database", name}, {"expires", format_time(head.expires())}});
  }
}

}  // namespace blindfetch
