#include "server/key_quota.h"

#include "server/limits.h"

namespace blindfetch {

// Clients know this refusal by the words "keys a day", and do not wait it out.
void KeyQuota::spend(uint64_t client, uint64_t keys, uint64_t more, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  while (!by_end_.empty() && days_.at(by_end_.front()).end <= now) {
    days_.erase(by_end_.front());
    by_end_.pop_front();
  }
  if (!days_.contains(client) && days_.size() >= most_clients_) {
    client %= divide_up(most_clients_, 16);
  }
  const auto found = days_.find(client);
  Day day = found != days_.end() ? found->second : Day{now + std::chrono::hours(24)};
  if (const uint64_t left = keys_per_day_ - day.spent; keys > left || more > left - keys) {
    const auto wait = std::chrono::ceil<std::chrono::minutes>(day.end - now).count();
    const bool is_ever_allowed = keys <= keys_per_day_ && more <= keys_per_day_ - keys;
    throw OverLimit(
        "keys_per_day",
        concat("this client may ask for ", keys_per_day_, " keys a day, and has ", left, " left; ",
               is_ever_allowed ? concat("its day ends in ", wait / 60, " h ", wait % 60, " min")
                               : "ask for fewer"));
  }
  day.spent += keys;
  if (days_.insert_or_assign(client, day).second) by_end_.push_back(client);
}

}  // namespace blindfetch
