#include "client/core/parties.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace blindfetch {

Parties::Parties(const Driver& driver, std::chrono::milliseconds wait, std::string advice)
    : driver_(driver), wait_(wait), advice_(std::move(advice)) {
  for (std::string& name : driver.names()) parties_.push_back({std::move(name)});
}

Parties::Indices Parties::present() const {
  Indices all;
  for (size_t party = 0; party < size(); ++party) {
    if (!fault(party)) all.push_back(party);
  }
  return all;
}

void Parties::leave_out(size_t party, const Error& fault) {
  parties_[party].fault = fault;
  parties_[party].call = nullptr;
}

void Parties::readmit(size_t party) {
  const std::optional<Error> fault = std::exchange(parties_[party].fault, std::nullopt);
  if (!fault) return;
  // A server that is stopping goes on with a connection that it has, and takes no new one.
  const bool was_refused = fault->remedy() == Remedy::kWait || fault->remedy() == Remedy::kAskLess;
  if (!was_refused && (size() > 1 || fault->remedy() == Remedy::kReconnect)) {
    parties_[party].needs_new_connection = true;
  }
}

void Parties::readmit_all() {
  for (size_t party = 0; party < size(); ++party) readmit(party);
}

void Parties::cancel_calls() {
  for (Party& party : parties_) party.call = nullptr;
}

bool Parties::has_reached(TimePoint time) {
  if (driver_.now() >= time) return true;
  wake_time_ = std::min(wake_time_.value_or(time), time);
  return false;
}

void Parties::require(size_t needed, std::string_view reason) const {
  const size_t count = present().size();
  if (count >= needed) return;
  std::set<ErrorKind> kinds;
  std::vector<std::string> reasons;
  size_t within_reach = count;
  Remedy remedy = Remedy::kNone;
  for (size_t party = 0; party < size(); ++party) {
    const std::optional<Error>& fault = parties_[party].fault;
    if (!fault) continue;
    if (size() == 1) throw Error(*fault);
    kinds.insert(fault->kind());
    within_reach += fault->remedy() == Remedy::kNone ? 0 : 1;
    remedy = std::max(remedy, fault->remedy());
    reasons.push_back(concat('[', name(party), ": ", fault->what(), ']'));
  }
  ErrorKind kind = kinds.size() == 1 ? *kinds.begin() : ErrorKind::kUnavailable;
  if (kinds.contains(ErrorKind::kVerification)) kind = ErrorKind::kVerification;
  throw Error(
      kind,
      concat("only ", count, " of ", size(), " parties can be used, and it takes ", needed, reason,
             ": ", join(reasons, " "), kind == ErrorKind::kInput || !reason.empty() ? "" : advice_),
      within_reach >= needed ? remedy : Remedy::kNone);
}

}  // namespace blindfetch
